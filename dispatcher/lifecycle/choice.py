"""Which agent CLI a launch runs, and with which of the role's settings."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field

from dispatcher.brief.settings import WantedAgent
from dispatcher.model.errors import BadInput
from dispatcher.project import Role
from dispatcher.runtimes import registry
from dispatcher.runtimes.common import this_checkout
from dispatcher.runtimes.permissions import Permissions
from dispatcher.runtimes.protocol import Runtime

_DEFAULT_RUNTIME = "claude"
_NO_WISH = WantedAgent()


@dataclass
class Choice:
    runtime: Runtime
    executable: str
    model: str | None = None
    effort: str | None = None
    args: Sequence[str] = ()
    allow_commits: bool = False
    warnings: list[str] = field(default_factory=list)
    in_main_checkout: bool = False
    of_brief: WantedAgent = _NO_WISH  # What the brief wants, if that is for this runtime.

    @property
    def cannot_commit(self) -> str | None:
        """Why the agent cannot commit, with the setting that mends it. None if it can."""
        obstacle = self.runtime.launcher.sandbox_obstacle(
            self.args, self.allow_commits, self.in_main_checkout
        )
        return obstacle or self._permissions().refusal(self.runtime.title)

    @property
    def stops_at_permissions(self) -> str | None:
        """A warning, if the agent will ask a person at its first edit or commit. It names the setting."""
        return self._permissions().warning(self.runtime.title)

    def _permissions(self) -> Permissions:
        return self.runtime.launcher.permissions(self.args, this_checkout())


def choose(
    role: Role | None, asked: str | None, in_main_checkout: bool = False, wanted: WantedAgent = _NO_WISH
) -> Choice:
    """Return the runtime that was asked for, else the brief's, else the role's, else the role's fallback."""
    names = _candidates(role, asked or wanted.runtime)
    first = registry.named(names[0])
    for name in names:
        runtime = registry.named(name)
        executable = shutil.which(runtime.executable)
        if not executable:
            continue
        choice = Choice(runtime, os.path.abspath(executable), in_main_checkout=in_main_checkout)
        if role:
            settings = role.launch(runtime.name)
            choice.model = settings.model
            choice.effort = settings.effort
            choice.args = settings.args
            choice.allow_commits = role.allow_commits
        _take_from_brief(choice, wanted, role)
        if runtime is not first:
            choice.warnings.append(
                f"{first.title} is not installed, so the role's fallback runs: {runtime.title}"
            )
        if obstacle := runtime.launcher.sandbox_obstacle(choice.args, choice.allow_commits, in_main_checkout):
            choice.warnings.append(obstacle)
        return choice
    raise BadInput(
        f"{first.title} is not installed; run `{first.install_command}`, or choose another with --runtime"
    )


def _take_from_brief(choice: Choice, wanted: WantedAgent, role: Role | None) -> None:
    """Lay a brief's model and effort over the role's. They mean nothing to another runtime than its own."""
    meant_for = _candidates(role, wanted.runtime)[0]
    if meant_for == choice.runtime.name:
        choice.of_brief = wanted
        choice.model = wanted.model or choice.model
        choice.effort = wanted.effort or choice.effort
    elif wanted.model or wanted.effort:
        choice.warnings.append(
            f"the brief's model and effort are for {meant_for}, so {choice.runtime.title} does not get them"
        )


def _candidates(role: Role | None, asked: str | None) -> list[str]:
    if asked:
        return [asked]
    if not role:
        return [_DEFAULT_RUNTIME]
    if role.fallback_runtime:
        return [role.runtime, role.fallback_runtime]
    return [role.runtime]
