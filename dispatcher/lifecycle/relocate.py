"""Following a repository that was moved or renamed, so that its dispatches go on.

Markers, git's worktree links and each pane's fence hold absolute paths. `home.json` says where the
repository was when they were last right. It is written last, so a mend that was killed is made again.
"""

import contextlib
import json
import os
import signal
import sys
from pathlib import Path
from typing import NamedTuple

from dispatcher.hooks import fence
from dispatcher.lifecycle import placed
from dispatcher.model.errors import BadInput, DispatchError
from dispatcher.runtimes.base import read_object
from dispatcher.store import audit, markers
from dispatcher.store.files import Lock, locked, state_dir, write_whole
from dispatcher.store.ledger import Ledger, Turn
from dispatcher.store.markers import Marker
from dispatcher.system import processes
from dispatcher.system.git import Repo
from dispatcher.system.polling import poll
from dispatcher.turns.agent_pane import pane_folder
from dispatcher.turns.recorder import Tracker
from dispatcher.workspace.links import git_dir_of, relink

_HOME_FILE = "home.json"
_WATCHER_EXIT_S = 2


class Home(NamedTuple):
    """Where a repository is, or was."""

    common_dir: Path
    main: Path


def follow_move(repo: Repo, ledger: Ledger) -> None:
    """Mend the dispatches if the repository is not where it was. Usually this only reads one small file."""
    home_file = state_dir(repo) / _HOME_FILE
    recorded = _read_home(home_file)
    if recorded and recorded.common_dir == repo.common_dir:
        return
    if not recorded and not markers.live_ids(repo):
        return
    if not os.access(state_dir(repo), os.W_OK):
        return
    with locked(repo, "relocate"):
        recorded = _read_home(home_file)
        for marker in _readable_markers(repo):
            former = recorded or _infer_home(repo, marker)
            if not former or former.common_dir == repo.common_dir:
                continue
            if original := _original_of(repo, marker, former):
                _disown(repo, marker, original)
            else:
                _mend(Tracker(repo, ledger, marker), former)
        home = {"common_dir": str(repo.common_dir), "main": str(repo.main)}
        write_whole(home_file, json.dumps(home).encode(), durable=False)


def move_warnings(repo: Repo, marker: Marker) -> tuple[str, ...]:
    """Say how to restart an agent whose worktree was moved from under it."""
    if not marker.launch or not marker.pane:
        return ()
    former = fence.former_worktrees(str(pane_folder(repo, marker.launch)))
    if not former or os.path.realpath(former[0]) == marker.worktree:
        return ()
    warnings = [
        f"{marker.id} was started in {former[0]}, which has moved, so its fence and its shell may fail; "
        f"quit the agent in `{marker.pane.attach_command()}`, then run `dispatch-ticket resume {marker.id}`"
    ]
    if os.path.isdir(former[0]):
        warnings.append(f"{former[0]} exists again; look there for files that {marker.id} wrote since")
    return tuple(warnings)


def _readable_markers(repo: Repo) -> list[Marker]:
    """Return the markers, less the damaged ones, which `close --force` must still be able to reach."""
    found = []
    for dispatch_id in markers.live_ids(repo):
        with contextlib.suppress(BadInput):
            if marker := markers.find(repo, dispatch_id):
                found.append(marker)
    return found


def _read_home(path: Path) -> Home | None:
    fields = read_object(path)
    if "common_dir" not in fields or "main" not in fields:
        return None
    return Home(Path(fields["common_dir"]), Path(fields["main"]))


def _infer_home(repo: Repo, marker: Marker) -> Home | None:
    """Return where the repository was when this dispatch was sent, by the paths that it left behind."""
    if marker.launch and (posted := _read_home(pane_folder(repo, marker.launch) / fence.POST)):
        return posted
    worktree = Path(marker.worktree)
    # If it lay inside the main checkout, some end of its path leads to it from there.
    inside = [repo.main / worktree.relative_to(parent) for parent in worktree.parents]
    beside = repo.main.parent / worktree.parent.name / worktree.name
    for folder in [worktree, *inside, beside, repo.main.with_name(worktree.name)]:
        if git_dir := git_dir_of(repo, folder):
            common_dir = git_dir.parents[1]
            return Home(common_dir, common_dir.parent)
    # What is left is the main checkout itself, or a worktree that was deleted.
    agent_is_here = marker.agent and processes.folder(marker.agent.pid) == repo.main
    if "worktree" not in marker.made and worktree != repo.main and (marker.role == "solo" or agent_is_here):
        return Home(worktree / ".git", worktree)
    return None


def _original_of(repo: Repo, marker: Marker, former: Home) -> Path | None:
    """Return the git folder of the repository that this one is a copy of, if that still exists.

    It may have moved too, so the worktree's link and the agent's folder are followed as well.
    """
    suspects = [former.common_dir]
    if git_dir := git_dir_of(repo, Path(marker.worktree)):
        suspects.append(git_dir.parents[1])
    if marker.agent and marker.agent.is_alive() and (folder := processes.folder(marker.agent.pid)):
        suspects += [above / ".git" for above in (folder, *folder.parents)]
    for suspect in suspects:
        if suspect.is_dir() and not suspect.samefile(repo.common_dir) and _is_twin(repo, suspect):
            return suspect
    return None


def _is_twin(repo: Repo, common_dir: Path) -> bool:
    """Return whether both have the same past. A fresh clone at the old path has not."""
    try:
        with audit.path_of(Repo(common_dir, repo.main, repo.here)).open("rb") as theirs:
            their_first = theirs.readline()
        with audit.path_of(repo).open("rb") as ours:
            return ours.readline() == their_first
    except FileNotFoundError:
        # Copied before anything was logged.
        return state_dir(Repo(common_dir, repo.main, repo.here)).is_dir() and not audit.path_of(repo).exists()
    except PermissionError:
        return True  # It cannot be told, so nothing is taken over.


def _disown(repo: Repo, marker: Marker, original: Path) -> None:
    """Set a copied marker aside: its pane and its worktree are the original's."""
    audit.record(repo, "copied", marker.id, original=str(original))
    path = markers.path_of(repo, marker.id)
    path.replace(path.with_suffix(".copied"))


def _mend(tracker: Tracker, former: Home) -> None:
    """What `_infer_home` reads is changed last. Every step can be repeated."""
    repo = tracker.repo
    turn = tracker.latest()
    if turn:
        _stop_watcher(turn)
    with locked(repo, Lock.TURNS.of(tracker.marker.id)):
        marker = markers.find(repo, tracker.marker.id)
        if not marker:
            return
        worktree = _locate(repo, Path(marker.worktree), former)
        if marker.launch and pane_folder(repo, marker.launch).is_dir():
            marker = _mend_pane(pane_folder(repo, marker.launch), marker, worktree)
        tracker.use(markers.write(repo, marker._replace(worktree=str(worktree))))
        relink(repo, worktree)
        audit.record(repo, "moved", marker.id, worktree=str(worktree))
        if turn:
            tracker.post(turn)
    if turn:
        tracker.ensure_watcher(turn)


def _mend_pane(folder: Path, marker: Marker, worktree: Path) -> Marker:
    """Mend a pane's own files, and return the marker with what is left of its fence."""
    from dispatcher.lifecycle.attach import FENCED  # That module needs the desk, which needs this one.

    placed.move(folder, worktree)
    fence.note_move(str(folder), marker.worktree, str(worktree))
    if marker.pane:
        marker.pane.label({fence.FORWARDING_OPTION: os.fsencode(folder).hex()})
    if Path(marker.worktree).resolve() == worktree:
        return marker
    # Some agents start hooks in the folder that they were started in, and carry on if that fails.
    (folder / FENCED).unlink(missing_ok=True)
    return marker._replace(fenced=False)


def _stop_watcher(turn: Turn) -> None:
    """It was started with the old paths."""
    pid = turn.watcher_pid
    if pid and turn.token in processes.argv(pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        poll(lambda: not processes.Process.of(pid), _WATCHER_EXIT_S)


def _locate(repo: Repo, worktree: Path, former: Home) -> Path:
    """Return where a dispatch's checkout is now."""
    if worktree == former.main:
        return repo.main
    carried = (repo.main / os.path.relpath(worktree, former.main)).resolve()
    for folder in (worktree.resolve(), carried):
        git_dir = git_dir_of(repo, folder)
        # Another repository may have taken the old path, and have a worktree of the same name.
        if git_dir and (not git_dir.exists() or git_dir.parents[1].samefile(repo.common_dir)):
            return folder
    # It was deleted, or is not made yet.
    was_inside = worktree.is_relative_to(former.main) and not worktree.is_relative_to(repo.main)
    return carried if was_inside or git_dir_of(repo, carried) else worktree


if __name__ == "__main__":
    # A fence that misses its pane's folder runs this, with the folder that its agent is in.
    start = Path(sys.argv[1])
    for above in (start, *start.parents):
        if (above / ".git").is_dir():
            with contextlib.suppress(DispatchError):
                found_repo = Repo.discover(above)
                follow_move(found_repo, Ledger(found_repo))
