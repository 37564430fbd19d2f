"""`send`: gate a brief and deliver it. Its eight steps are in `lifecycle/execute.py`."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dispatcher.brief.load import Source, as_source
from dispatcher.brief.text import with_owned_elsewhere
from dispatcher.lifecycle import claims
from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.lifecycle.execute import send_brief
from dispatcher.lifecycle.plan import Options, Plan, plan
from dispatcher.lifecycle.wait_option import check_timeout, wait_after
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import Finding, refusal
from dispatcher.project import Project
from dispatcher.runtimes import registry
from dispatcher.runtimes.protocol import Runtime
from dispatcher.runtimes.values import Encoded
from dispatcher.turns import composer

if TYPE_CHECKING:
    from dispatcher.brief.model import Brief, FleetBrief


def send(
    brief: "Brief | FleetBrief | Source | str | os.PathLike[str]",
    *,
    pane: str | None = None,
    host: str | None = None,
    runtime: str | None = None,
    socket: str | None = None,
    fresh: bool = False,
    restart: bool = False,
    submit: bool = True,
    override: str | None = None,
    receipt_timeout: float | None = None,
    when_ready: float = 0,
    wait: bool = False,
    timeout: float | None = None,
    cwd: Folder = None,
    on_sent: Callable[[Dispatch], None] = lambda _: None,
) -> Dispatch:
    """Gate a brief (an object, or a file's path) and deliver it to `pane`, or to an agent launched for it.

    Raises a `DispatchError` when nothing was sent; otherwise `state` tells how the turn stands.
    `on_sent` is called before the `wait` begins.
    """
    check_timeout(wait, timeout)
    options = Options(pane, runtime, socket, fresh, submit, override, receipt_timeout, when_ready, restart)
    source = as_source(Path(brief) if isinstance(brief, os.PathLike) else brief)
    project = Project.load(Path(cwd or "."))
    options.host = project.host_called(host)
    with open_context(project.repo) as context:
        if options.host:
            from dispatcher.hosts import sending  # Only a dispatch on a host needs it.

            sent = sending.send(context, project, source, options)
        else:
            sent = send_brief(context, project, source, options)
        on_sent(sent)
        return wait_after(context, sent, timeout) if wait else sent


@dataclass
class Preview:
    """What a `send` would do."""

    id: str | None
    runtime: str
    pane: str | None
    worktree: str
    branch: str | None
    base: str | None
    base_commit: str | None
    text: str  # As it would be pasted, with the runtime's spelling and escapes.
    warnings: list[Finding]


def dry_run(source: Source, options: Options, host: str | None = None) -> Preview:
    """Make every check of a `send`, with nothing written, made or typed."""
    project = Project.load()
    options.host = project.host_called(host)
    with open_context(project.repo) as context:
        planned = plan(context, project, source, options)
        others = [marker.claim() for marker in claims.standing(context)]
    if planned.findings:
        raise refusal(planned.findings, planned.warnings, "A `send` would send nothing.")
    if planned.obstacle:
        raise planned.obstacle
    brief = planned.brief
    runtime, encoded = _as_it_would_be_pasted(planned, with_owned_elsewhere(brief.text, others))
    return Preview(
        id=brief.id,
        runtime=runtime.name,
        pane=planned.pane.listed.pane.id if planned.pane else None,
        worktree=f"{options.host.name}:{brief.id}" if options.host else str(planned.worktree),
        branch=brief.branch,
        base=brief.base,
        base_commit=planned.base_commit,
        text="".join(encoded.pieces).rstrip(),
        warnings=planned.warnings + planned.launch_warnings,
    )


def _as_it_would_be_pasted(planned: Plan, text: str) -> tuple[Runtime, Encoded]:
    """Raises if a named pane could not take the text now."""
    if planned.options.host:  # It is not asked.
        assert planned.brief.role
        runtime = registry.named(planned.runtime or planned.brief.role.runtime)
        return runtime, runtime.input.encode(text, None)
    if not planned.pane:
        assert planned.choice
        return planned.choice.runtime, planned.choice.runtime.input.encode(text, None)
    agent = planned.pane.agent_for(planned.worktree, planned.runtime)
    encoded = agent.encode(text)
    composer.inspect(agent, agent.mark(), coming=encoded)
    return agent.runtime, encoded
