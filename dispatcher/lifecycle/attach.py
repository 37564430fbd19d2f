"""Sending to a pane that is already running an agent."""

from pathlib import Path
from typing import Any, NamedTuple

from dispatcher.brief.compile import Place
from dispatcher.checks.verify import listed
from dispatcher.lifecycle.claims import Stake
from dispatcher.model.errors import BadInput, PaneNotReady, Refused
from dispatcher.runtimes.base import Agent, Cursor
from dispatcher.system import processes, tmux
from dispatcher.system.git import Repo, git, git_maybe
from dispatcher.turns import composer
from dispatcher.turns.agent_pane import Seat, find_agent, launch_of, pane_folder
from dispatcher.turns.deliver import clear_conversation, make_way
from dispatcher.workspace.status import Status, read_status

FENCED = "fenced"


class Target(NamedTuple):
    listed: tmux.Listed
    seat: Seat | None  # As it was when the pane was named.

    def place(self, repo: Repo, fresh: bool) -> Place:
        """Where a typed brief for this pane works."""
        folder = (
            self.seat.runtime.folder(self.seat.agent) if self.seat else processes.folder(self.listed.pane.pid)
        )
        worktree = _checkout(repo, folder)
        if not worktree:
            raise PaneNotReady(
                f"pane {self.listed} is in {folder}, which is no checkout of {repo.main}; name another"
            )
        if fresh and worktree != repo.main:
            return Place(worktree, None, fresh=True)
        return Place(worktree, git_maybe(worktree, "branch", "--show-current") or None)


def _seat(repo: Repo, listed: tmux.Listed) -> Seat | None:
    if not (found := find_agent(listed.pane)):
        return None
    runtime, process = found
    hooks = pane_folder(repo, launch) if (launch := launch_of(listed)) else None
    return Seat(
        runtime, listed.pane, process, Agent(process.pid, hooks if hooks and hooks.is_dir() else None)
    )


def _checkout(repo: Repo, folder: Path | None) -> Path | None:
    try:
        found = Repo.discover(folder) if folder else None
    except BadInput:
        return None
    return found.here if found and found.common_dir == repo.common_dir else None


def resolve(repo: Repo, name: str, socket: str | None) -> Target:
    """The one pane that `name` names exactly; of several, the one with an agent. Never by prefix."""
    panes = tmux.list_panes(socket)
    named = {item.pane.id: item for item in panes if name.removeprefix("=") in item.names}
    targets = [Target(item, _seat(repo, item)) for item in named.values()]
    chosen = targets if len(targets) == 1 else [target for target in targets if target.seat]
    if len(chosen) == 1:
        return chosen[0]
    if targets:
        candidates = listed([str(target.listed) for target in chosen or targets])
        raise BadInput(f"{name!r} names several panes; give --pane one of {candidates}")
    near = [item for item in panes if any(known.startswith(name) for known in item.names)]
    raise BadInput(
        f"no pane is called exactly {name!r}; give --pane one of {listed([*map(str, near or panes)])}"
    )


def seat_in(repo: Repo, target: Target, worktree: Path, runtime: str | None) -> Seat:
    """The pane's agent, provided that it is the one that the brief is for."""
    seat = target.seat or _seat(repo, target.listed)
    if not seat:
        raise PaneNotReady(
            f"no known agent runs in pane {target.listed}; start one there, or leave out --pane"
        )
    if runtime and runtime != seat.runtime.name:
        raise PaneNotReady(
            f"--runtime is {runtime}, but that is {seat}; leave out --runtime, or name another pane"
        )
    folder = seat.runtime.folder(seat.agent)
    # The gate has seen to it that a Worktree which exists is one of this repository's.
    checkout = worktree if folder == worktree and (worktree / ".git").exists() else _checkout(repo, folder)
    if checkout != worktree:
        other_way = (
            "use the role `solo` for the main checkout" if checkout == repo.main else "leave out --pane"
        )
        raise PaneNotReady(
            f"{seat} works in {folder}, not in the brief's worktree {worktree}; "
            f"name another pane, or {other_way}"
        )
    return seat


def attach(
    stake: Stake, target: Target, text: str, runtime: str | None, when_ready: float, fresh: bool
) -> tuple[Seat, Cursor]:
    assert stake.marker
    repo, worktree = stake.desk.repo, Path(stake.marker.worktree)

    def ready() -> tuple[Seat, Cursor]:
        seat = seat_in(repo, target, worktree, runtime)
        return seat, make_way(seat, text, leftover="/clear" if fresh else None)

    seat, cursor = composer.when_ready(ready, when_ready)
    if fresh:
        if worktree != repo.main:
            _move(stake, worktree)
        clear_conversation(seat)
        seat, cursor = composer.when_ready(ready, composer.ECHO_S)
    return seat, cursor


def check_movable(repo: Repo, worktree: Path, start: str | None) -> Status:
    """Refuse a worktree that `--fresh` could not move to another branch without loss."""
    from dispatcher.workspace import strays, worktrees
    from dispatcher.workspace.caches import Caches

    now = read_status(worktree)
    caches = Caches(worktree)
    unsaved = [*now.tracked, *(path for path in now.untracked if path not in caches)]
    if git_dir := worktrees.git_dir_of(repo, worktree):
        unsaved += [f"commit {commit[:12]}, on no branch" for commit in strays.at_head(repo, git_dir)]
    if unsaved:
        raise Refused(
            f"--fresh needs a clean worktree, and {worktree} has {listed(unsaved)}; commit or remove that"
        )
    if not start:
        raise BadInput("--fresh needs a Base that is a commit; correct the brief")
    return now


def _move(stake: Stake, worktree: Path) -> None:
    """Put a clean worktree on the brief's branch, which starts at Base unless it exists."""
    from dispatcher.workspace import worktrees

    assert stake.marker
    repo, branch, start = stake.desk.repo, stake.marker.branch, stake.marker.start_commit or ""
    now = check_movable(repo, worktree, start)
    new = bool(branch) and not worktrees.branch_tip(repo, branch or "")
    stake.amend(moved_from=now.branch or now.head, made=("branch",) * new)
    where = (
        ["--detach", start] if not branch else ["--no-track", "-c", branch, start] if new else ["--", branch]
    )
    git(worktree, "switch", "-q", "--no-overwrite-ignore", *where)


def seated(seat: Seat) -> dict[str, Any]:
    """What a marker keeps of its agent."""
    hooks = seat.agent.hooks
    fields = {"runtime": seat.runtime.name, "pane": seat.pane, "agent": seat.process}
    return fields | {"launch": hooks and hooks.name, "fenced": bool(hooks and (hooks / FENCED).exists())}
