"""`send --pane`: finding the pane that a name means, and readying the agent that runs there."""

from dataclasses import dataclass
from pathlib import Path

from dispatcher.brief.compile import Place
from dispatcher.model.errors import BadInput, PaneNotReady
from dispatcher.model.listing import listed
from dispatcher.store.folders import pane_dir
from dispatcher.system import processes, tmux
from dispatcher.system.git import Repo, git_maybe
from dispatcher.turns.agent_pane import AgentPane, pane_dir_name_of


@dataclass
class NamedPane:
    repo: Repo
    listed: tmux.Listed
    agent: AgentPane | None  # As it was when the pane was named.

    def place(self, fresh: bool) -> Place:
        """Return where a typed brief for this pane works."""
        folder = self.agent.folder() if self.agent else processes.folder(self.listed.pane.pid)
        worktree = _checkout_of(self.repo, folder)
        if not worktree:
            raise PaneNotReady(
                f"pane {self.listed} is in {folder}, which is no checkout of {self.repo.main}; name another"
            )
        if fresh and worktree != self.repo.main:
            return Place(worktree, None, fresh=True)
        return Place(worktree, git_maybe(worktree, "branch", "--show-current") or None)

    def agent_for(self, worktree: Path, runtime: str | None) -> AgentPane:
        """Return the pane's agent. Raises unless it is of this runtime, and works in this worktree."""
        agent = self.agent or _agent_in(self.repo, self.listed)
        if not agent:
            raise PaneNotReady(
                f"no known agent runs in pane {self.listed}; start one there, or leave out --pane"
            )
        if runtime and runtime != agent.runtime.name:
            raise PaneNotReady(
                f"the runtime is to be {runtime}, but that is {agent}; "
                f"name another pane, or give --runtime {agent.runtime.name}"
            )
        self._check_works_in(agent, worktree)
        return agent

    def _check_works_in(self, agent: AgentPane, worktree: Path) -> None:
        folder = agent.folder()
        # The gate has seen to it that a Worktree which exists is one of this repository's.
        if folder == worktree and (worktree / ".git").exists():
            return
        checkout = _checkout_of(self.repo, folder)
        # Not by name: a disk may ignore case.
        if checkout and worktree.exists() and checkout.samefile(worktree):
            return
        other_way = "leave out --pane"
        if checkout == self.repo.main:
            other_way = "use the role `solo` for the main checkout"
        raise PaneNotReady(
            f"{agent} works in {folder}, not in the brief's worktree {worktree}; "
            f"name another pane, or {other_way}"
        )


def resolve(repo: Repo, name: str, socket: str | None) -> NamedPane:
    """Return the one pane that `name` names exactly, or of several the one with an agent. Never by prefix."""
    panes = tmux.list_panes(socket)
    named = {item.pane.id: item for item in panes if name.removeprefix("=") in item.names}
    if not named:
        raise _no_such_pane(name, panes)
    found = [NamedPane(repo, item, _agent_in(repo, item)) for item in named.values()]
    candidates = [pane for pane in found if pane.agent] or found
    if len(candidates) > 1:
        choices = _choices([pane.listed for pane in candidates])
        raise BadInput(f"{name!r} names several panes; give --pane one of {choices}")
    return candidates[0]


def _no_such_pane(name: str, panes: list[tmux.Listed]) -> BadInput:
    near = [pane for pane in panes if any(known.startswith(name) for known in pane.names)]
    return BadInput(f"no pane is called exactly {name!r}; give --pane one of {_choices(near or panes)}")


def _choices(panes: list[tmux.Listed]) -> str:
    return listed([str(pane) for pane in panes])


def _agent_in(repo: Repo, pane: tmux.Listed) -> AgentPane | None:
    name = pane_dir_name_of(pane)
    if name and pane_dir(repo, name).is_dir():
        return AgentPane.find(pane.pane, pane_dir(repo, name))
    return AgentPane.find(pane.pane)


def _checkout_of(repo: Repo, folder: Path | None) -> Path | None:
    """Return the top of the repository's checkout that holds a folder, if one does."""
    if not folder:
        return None
    try:
        found = Repo.discover(folder)
    except BadInput:
        return None
    return found.here if found.common_dir == repo.common_dir else None
