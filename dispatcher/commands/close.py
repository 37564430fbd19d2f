"""`close`: end dispatches and free their claims, losing no work."""

import contextlib
import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dispatcher.checks import verify
from dispatcher.commands.status import describe
from dispatcher.lifecycle import teardown
from dispatcher.lifecycle.context import Desk, Folder, Ref, id_of, open_desk
from dispatcher.lifecycle.reports import Dispatch
from dispatcher.model.errors import BadInput, Finding, Refused
from dispatcher.store import audit, markers
from dispatcher.store.files import Lock, locked
from dispatcher.store.ledger import Stage
from dispatcher.system.git import git_maybe
from dispatcher.system.polling import poll
from dispatcher.system.processes import argv
from dispatcher.turns import composer
from dispatcher.turns.recorder import Tracker
from dispatcher.workspace import inventory, losses, rescue, worktrees
from dispatcher.workspace.rescue import Rescue


class Closing(NamedTuple):
    id: str
    dispatch: Dispatch | None  # As it last stood; None if its marker was damaged.
    saved: Sequence[str] = ()  # Refs that hold what would have been lost.
    kept: Sequence[str] = ()  # Of "pane", "worktree" and "branch", those still there.
    rescue: Rescue = Rescue()  # Those refs, and the files and folders that were kept outside git.


def close(*dispatches: Ref, keep: bool = False, force: bool = False, cwd: Folder = None) -> list[Closing]:
    """All are closed, or none. Only a pane or worktree that `send` made is removed, and neither with `keep`.

    `force` closes a running turn too, and one with unsaved work. Work is always saved first.
    """
    with open_desk(cwd) as desk, contextlib.ExitStack() as held:
        ids = [*dict.fromkeys(map(id_of, dispatches))]
        closed = {name: Closing(name, None) for name in ids if force and _set_aside_if_damaged(desk, name)}
        if force:
            desk.ledger.set_aside_if_damaged()
        trackers = [held.enter_context(desk.hold(name)) for name in sorted({*ids} - {*closed})]
        reports = [_settled(desk, tracker) for tracker in trackers]
        if not force:
            _refuse_any_loss(desk, trackers, reports, keep)
        for tracker, last in zip(trackers, reports, strict=True):
            closed[last.id] = _close(tracker, last, keep, force)
        return [closed[name] for name in ids]


def _settled(desk: Desk, tracker: Tracker) -> Dispatch:
    """Just after a submit, it takes a moment to tell a stalled turn from a running one."""
    if tracker.latest():
        poll(lambda: tracker.refresh() and not tracker.seen.underway, tracker.seat.runtime.record_lag_s)
    return describe(desk, tracker)


def _set_aside_if_damaged(desk: Desk, dispatch_id: str) -> bool:
    try:
        markers.find(desk.repo, dispatch_id)
    except markers.Damaged:
        path = markers.path_of(desk.repo, dispatch_id)
        audit.record(desk.repo, "close", dispatch_id, damaged=True)
        path.rename(path.with_suffix(".damaged"))
        return True
    return False


def _refuse_any_loss(desk: Desk, trackers: list[Tracker], reports: list[Dispatch], keep: bool) -> None:
    findings = []
    for tracker, last in zip(trackers, reports, strict=True):
        found = [] if keep else _unsaved(tracker)
        if last.state.is_running or (tracker.latest() and tracker.seen.underway):
            found = [
                Finding("running", f"turn {last.turn} is {last.state}; `wait` for it, or `interrupt` it"),
                *found,
            ]
        if desk.lost_turns_of(tracker.marker) and not keep:
            found.append(Finding("running", last.detail))
        if found:
            audit.record(desk.repo, "refusal", last.id, error="close", findings=[*map(str, found)])
        findings += [finding._replace(file=last.id) for finding in found]
    if findings:
        raise Refused(
            "refused: nothing was closed. Have the agent commit, or use --keep to leave the files, "
            "or --force to save them and close.",
            findings,
        )


def _uncopied_output(tracker: Tracker) -> list[str]:
    """Return the output's path, if it was neither copied nor committed as it is now."""
    path, worktree = tracker.marker.output_path, Path(tracker.marker.worktree)
    if not path or not (worktree / path).is_file():
        return []
    if tracker.ledger.output(path) == (tracker.marker.token, audit.digest((worktree / path).read_bytes())):
        return []
    committed = git_maybe(worktree, "rev-parse", "-q", "--verify", f"HEAD:{path}")
    if committed and committed == git_maybe(worktree, "hash-object", "--", path):
        return []
    return [path]


def _unsaved(tracker: Tracker) -> list[Finding]:
    """Return the reasons not to remove the worktree. What is saved does not depend on them."""
    repo, marker, worktree = tracker.repo, tracker.marker, Path(tracker.marker.worktree)
    if "worktree" not in marker.made:
        return []
    try:
        strays = losses.find(repo, marker, inventory.load(repo, marker.token)).stray_work
    except losses.Obstacle as obstacle:
        if obstacle.cause is losses.Cause.HALF_MADE:
            return []
        return [
            Finding(obstacle.cause.value, f"{worktree} cannot be removed, since {obstacle}; {obstacle.fix}")
        ]
    found = []
    if worktrees.is_checkout(repo, worktree):
        files = [path for path in tracker.unsaved_files() if path != marker.output_path]
        files += _uncopied_output(tracker)
        if files:
            found.append(Finding("uncommitted", verify.listed(files)))
    if strays:
        found.append(Finding("stray-commit", f"commits on no branch: {verify.listed(strays)}"))
    return found


def _close(tracker: Tracker, last: Dispatch, keep: bool, force: bool) -> Closing:
    repo, marker = tracker.repo, tracker.marker
    removes_worktree = "worktree" in marker.made and not keep
    saved = Rescue()
    if keep or "pane" not in marker.made:
        _withdraw_our_text(tracker)
    _end_watcher(last, marker.token)
    with locked(repo, Lock.CLOSING.of(marker.id)):
        if not keep:
            teardown.end_pane(repo, marker)
        if removes_worktree:
            worktrees.end_preparation(Path(marker.worktree))
            # Only now can the agent and its background work write no more.
            saved = rescue.save(repo, marker)
        audit.record(repo, "close", marker.id, state=last.state, keep=keep, force=force, **saved.as_json())
        if removes_worktree:
            rescue.remove(repo, marker, saved)
        if not keep:
            teardown.remove_branch(repo, marker)
        teardown.free_claim(repo, marker)
    there = {
        "pane": marker.pane and (keep or "pane" not in marker.made) and marker.pane.look(),
        "worktree": os.path.isdir(marker.worktree),
        "branch": marker.branch and worktrees.branch_tip(repo, marker.branch),
    }
    kept = [name for name, found in there.items() if found]
    return Closing(marker.id, last._replace(watcher_pid=None), saved.refs, kept, saved)


def _withdraw_our_text(tracker: Tracker) -> None:
    """Left in the composer, it would be a draft that no command may erase."""
    if not (turn := tracker.latest()) or turn.stage is Stage.INTENT:
        return
    progress = tracker.seen.progress
    if not progress.received or progress.returned:
        with contextlib.suppress(BadInput):
            composer.withdraw(tracker.seat, progress.cursor, tracker.seat.encode(tracker.text(turn)))


def _end_watcher(last: Dispatch, token: str) -> None:
    """It would notice by itself, but not before `close` returns."""
    if (pid := last.watcher_pid) and token in argv(pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        poll(lambda: token not in argv(pid), 2)
