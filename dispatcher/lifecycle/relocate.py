"""Following a repository that was moved or renamed, so that its dispatches go on.

Markers, git's worktree links and each pane's fence hold absolute paths. `home.json` says where the
repository was when they were last right. It is written last, so a mend that was killed is made again.
"""

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from dispatcher.hooks import moves
from dispatcher.hooks.inputs import CONFIG_FILE, HAS_RUN_FILE
from dispatcher.lifecycle import placed, watchers
from dispatcher.lifecycle.fence_config import write_fence_config
from dispatcher.model.errors import BadInput, DispatchError
from dispatcher.store import audit, marker_files, markers
from dispatcher.store.folders import pane_dir, state_dir
from dispatcher.store.ledger import Ledger
from dispatcher.store.locks import locked
from dispatcher.store.markers import Marker
from dispatcher.system import processes
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo
from dispatcher.system.json_files import read_object
from dispatcher.workspace.links import git_dir_of, relink

_HOME_FILE = "home.json"


class Home(NamedTuple):
    """Where a repository is, or was."""

    common_dir: Path
    main: Path
    inode: int | None = None  # That of the git folder. A rename keeps it, and a copy gets another.


def follow_move(repo: Repo, ledger: Ledger) -> None:
    """Mend the dispatches if the repository is not where it was. Usually this only reads one small file."""
    home_file = state_dir(repo) / _HOME_FILE
    recorded = _read_home(home_file)
    if recorded and recorded.common_dir == repo.common_dir:
        return
    if not recorded and not marker_files.live_ids(repo):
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
            elif not marker.host:
                _mend(repo, ledger, marker, former)
        note_home(repo)


def note_home(repo: Repo) -> None:
    """Record where the repository is. Its dispatches' paths must be right for that place."""
    home = {"common_dir": str(repo.common_dir), "main": str(repo.main), "inode": _inode(repo.common_dir)}
    write_whole(state_dir(repo) / _HOME_FILE, json.dumps(home).encode(), durable=False)


def move_warnings(repo: Repo, marker: Marker) -> tuple[str, ...]:
    """Say how to restart an agent whose worktree was moved from under it."""
    if not marker.pane_dir_name or not marker.pane:
        return ()
    former = moves.former_worktrees(str(pane_dir(repo, marker.pane_dir_name)))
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
    for dispatch_id in marker_files.live_ids(repo):
        with contextlib.suppress(BadInput):
            if marker := markers.find(repo, dispatch_id):
                found.append(marker)
    return found


def _read_home(path: Path) -> Home | None:
    fields = read_object(path)
    if "common_dir" not in fields or "main" not in fields:
        return None
    return Home(Path(fields["common_dir"]), Path(fields["main"]), fields.get("inode"))


def _inode(folder: Path) -> int | None:
    try:
        return folder.stat().st_ino
    except OSError:
        return None


def _infer_home(repo: Repo, marker: Marker) -> Home | None:
    """Return where the repository was when this dispatch was sent, by the paths that it left behind."""
    if marker.pane_dir_name and (posted := _read_home(pane_dir(repo, marker.pane_dir_name) / CONFIG_FILE)):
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
    if not marker.created.worktree and worktree != repo.main and (marker.role == "solo" or agent_is_here):
        return Home(worktree / ".git", worktree)
    return None


def _original_of(repo: Repo, marker: Marker, former: Home) -> Path | None:
    """Return the git folder of the repository that this one is a copy of, if that still exists.

    It may have moved too, so the worktree's link and the agent's folder are followed as well.
    """
    suspects = [former.common_dir]
    if former.inode:  # It may have been renamed, which a worktree beside it does not show.
        suspects += [beside for beside in former.main.parent.glob("*/.git") if _inode(beside) == former.inode]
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
    path = marker_files.path_of(repo, marker.id)
    path.replace(path.with_suffix(".copied"))


def _mend(repo: Repo, ledger: Ledger, marker: Marker, former: Home) -> None:
    """Give a dispatch its new paths. Every step can be repeated, and what `_infer_home` reads is last."""
    turn = ledger.turns.latest(marker.token)
    if turn:
        watchers.stop(turn)  # It was started with the old paths.
    worktree = _locate(repo, marker.worktree_path, former)
    if marker.pane_dir_name and pane_dir(repo, marker.pane_dir_name).is_dir():
        _mend_pane(pane_dir(repo, marker.pane_dir_name), marker, worktree)
    marker.worktree = str(worktree)
    markers.save(repo, marker)
    relink(repo, worktree)
    audit.record(repo, "moved", marker.id, worktree=str(worktree))
    if turn:
        write_fence_config(repo, marker, turn)
        watchers.ensure(repo, ledger, turn)


def _mend_pane(folder: Path, marker: Marker, worktree: Path) -> None:
    """Mend a pane's own files. If its worktree has moved, its fence has to be seen to run again."""
    placed.move(folder, worktree)
    moves.note_move(str(folder), marker.worktree, str(worktree))
    if marker.pane:
        marker.pane.label({moves.FORWARDING_OPTION: os.fsencode(folder).hex()})
    if marker.worktree_path.resolve() != worktree:
        # Some agents start hooks in the folder that they were started in, and carry on if that fails.
        (folder / HAS_RUN_FILE).unlink(missing_ok=True)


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
