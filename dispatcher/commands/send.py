"""`send`: the gated dispatch."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dispatcher import gate
from dispatcher.brief.compile import Compiled, compile_brief
from dispatcher.brief.load import Source, as_source
from dispatcher.brief.text import with_owned_elsewhere
from dispatcher.checks.worklog import Start, WorkLog
from dispatcher.lifecycle import attach, claims, teardown
from dispatcher.lifecycle.admit import admit
from dispatcher.lifecycle.context import Desk, Folder, open_desk, receipt
from dispatcher.lifecycle.reports import Dispatch
from dispatcher.model.claim import Claim
from dispatcher.model.errors import BadInput
from dispatcher.project import Project
from dispatcher.runtimes.base import Cursor
from dispatcher.store import audit, markers
from dispatcher.turns import composer
from dispatcher.turns.agent_pane import Seat
from dispatcher.turns.deliver import Delivery, make_way
from dispatcher.turns.recorder import Tracker
from dispatcher.workspace.branches import find_target

if TYPE_CHECKING:
    from dispatcher.brief.model import Brief, FleetBrief


class Options(NamedTuple):
    pane: str | None = None
    runtime: str | None = None
    socket: str | None = None
    fresh: bool = False
    submit: bool = True
    override: str | None = None
    receipt_timeout: float | None = None
    when_ready: float = 0
    peers: Sequence[Claim] = ()  # Being sent at the same time, so perhaps not live yet.
    facts: gate.Facts | None = None  # A fleet's, so that all start from the commits that were checked.
    watch_after: int | None = None  # A pipe whose closing lets the watcher begin.
    is_called_off: Callable[[], bool] = lambda: False  # Ctrl-C does not reach a sender in a thread.


class _Seating(NamedTuple):
    seat: Seat
    cursor: Cursor | None  # None if the agent needs a person before it can take the text.
    warnings: Sequence[str] = ()
    start: Start | None = None


def dispatch(desk: Desk, project: Project, source: Source | Compiled, options: Options) -> Dispatch:
    desk.check_writable()
    # 1. Read the brief, and resolve the pane's name.
    brief, target = read(project, source, options)
    # 2. Write the marker. Until the claim stands, any failure undoes all that it lists.
    with claims.stake(desk, project, brief, target and target.listed.pane) as stake:
        # 3. The gate, or a person's override.
        warnings = _pass_gate(stake, project, brief, options)
        # 4. Check the pane, or make worktree and pane and launch the agent.
        seating = _take_seat(stake, project, brief, target, options)
        # 5. Record the intent, and paste.
        delivery = _record_intent(stake, brief, seating, options)
        try:
            if seating.cursor:
                delivery.paste()
                # 6. Submit.
                delivery.submit(hold_back=not options.submit)
        finally:
            # 7. Start the watcher, for a stalled turn too.
            delivery.watch(options.watch_after)
        # 8. Wait for the receipt.
        delivery.await_receipt()
        return conclude(delivery)._replace(warnings=(*warnings, *seating.warnings))


def send(
    brief: "Brief | FleetBrief | Source | str | os.PathLike[str]",
    *,
    pane: str | None = None,
    runtime: str | None = None,
    socket: str | None = None,
    fresh: bool = False,
    submit: bool = True,
    override: str | None = None,
    receipt_timeout: float | None = None,
    when_ready: float = 0,
    wait: bool = False,
    cwd: Folder = None,
) -> Dispatch:
    """Gate a brief (an object, or a file's path) and deliver it to `pane`, or to an agent launched for it.

    Raises a `DispatchError` when nothing was sent; otherwise `state` tells how the turn stands.
    """
    options = Options(pane, runtime, socket, fresh, submit, override, receipt_timeout, when_ready)
    source = as_source(Path(brief) if isinstance(brief, os.PathLike) else brief)
    project = Project.load(Path(cwd) if cwd else None)
    with open_desk(project.repo) as desk:
        sent = dispatch(desk, project, source, options)
        if not wait:
            return sent
        from dispatcher.commands.wait import wait_after

        return wait_after(desk, sent)


def read(
    project: Project, source: Source | Compiled, options: Options
) -> tuple[Compiled, attach.Target | None]:
    if options.fresh and options.pane is None:
        raise BadInput("--fresh reuses a pane; add --pane, or leave it out to launch a new agent")
    if options.override is not None and not options.override.strip():
        raise BadInput("--override needs a reason, which goes on the record")
    target = None if options.pane is None else attach.resolve(project.repo, options.pane, options.socket)
    if isinstance(source, Compiled):
        return source, target
    place = target.place(project.repo, options.fresh) if target and (source.typed or options.fresh) else None
    return compile_brief(source, project, place), target


def _pass_gate(stake: claims.Stake, project: Project, brief: Compiled, options: Options) -> list[str]:
    report = gate.lint(brief, project, stake.others, options.facts)
    report = report._replace(findings=(*report.findings, *stake.findings))
    named = {"--pane": options.pane, "--runtime": options.runtime, "--socket": options.socket}
    words = [word for name, value in named.items() if value for word in (name, value)]
    words += ["--fresh"] if options.fresh else []
    overridden = admit(project.repo, brief, report, options.override, words)
    assert stake.marker, "no override waives an id, a worktree or a claim"
    # Written with the next amendment, which comes before anything is made or typed.
    stake.marker = stake.marker._replace(
        base_commit=report.base_commit,
        start_commit=report.start_commit,
        target=find_target(project.repo.here, brief.base, report.base_commit),
        overridden=overridden,
    )
    return [*map(str, report.warnings)]


def _take_seat(
    stake: claims.Stake, project: Project, brief: Compiled, target: attach.Target | None, options: Options
) -> _Seating:
    assert stake.marker
    if target:
        how = options.runtime, options.when_ready, options.fresh
        return _Seating(*attach.attach(stake, target, brief.text, *how))
    from dispatcher.lifecycle import launch, prepare

    choice = launch.choose(brief.role, options.runtime)
    stake.marker = launch.with_pane(stake.marker, options.socket)  # Written with the next amendment.
    head, warnings = prepare.prepare_worktree(project, stake.marker, stake.amend), choice.warnings
    if "worktree" not in stake.marker.made:
        warnings += prepare.check_existing_worktree(brief, stake.marker.start_commit, options.socket)
    seat = launch.open_seat(project, stake.marker, stake.amend, choice, options.socket)
    warnings += launch.check_fence(seat)
    worklog = WorkLog(project.repo, stake.desk.ledger, stake.marker)
    start = None if seat.runtime.edits_as_it_starts else worklog.first_start(head)  # While the agent starts.
    cursor = launch.await_composer(seat, lambda: make_way(seat, brief.text), options.when_ready)
    return _Seating(seat, cursor, warnings, start)


def _record_intent(stake: claims.Stake, brief: Compiled, seating: _Seating, options: Options) -> Delivery:
    if options.is_called_off():
        raise KeyboardInterrupt
    repo, seat = stake.desk.repo, seating.seat
    assert stake.marker
    marker = stake.amend(**attach.seated(seat), made=stake.marker.made_ready())
    everyone = {claim.id: claim for claim in (*options.peers, *markers.live_claims(repo))}
    text = with_owned_elsewhere(brief.text, [claim for claim in everyone.values() if claim.id != marker.id])
    facts = {"pane": seat.pane.id, "runtime": marker.runtime, "overridden": marker.overridden}
    audit.record(repo, "dispatch", marker.id, **facts, sha256=audit.digest(brief.text))
    tracker = Tracker(repo, stake.desk.ledger, marker)
    turn = tracker.begin(text, seating.cursor or seat.runtime.mark(seat.agent), seating.start)
    stake.stands = True
    return Delivery(tracker, turn, options.receipt_timeout)


def conclude(delivery: Delivery) -> Dispatch:
    """The report. If the agent knew no such command and so nothing has run, the dispatch is rolled back."""
    tracker, turn = delivery.tracker, delivery.turn
    result, progress = receipt(tracker, turn), tracker.seen.progress
    if turn.number > 1 or not progress.unknown_command:
        return result
    composer.withdraw(tracker.seat, progress.cursor, delivery.ours)
    saved = teardown.roll_back(tracker.repo, tracker.marker)
    audit.record(tracker.repo, "rollback", result.id, error=result.detail, saved=saved)
    return result._replace(
        detail=f"{result.detail}. No turn ran, and the dispatch was rolled back", attach=None
    )
