"""`close`: end dispatches and free their claims, losing no work."""

import contextlib
import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dispatcher import salvage, work
from dispatcher.errors import BadInput, Finding, Refused
from dispatcher.ops import teardown
from dispatcher.ops.desk import Desk, Folder, Ref, id_of, open_desk
from dispatcher.ops.status import describe
from dispatcher.polling import poll
from dispatcher.processes import argv
from dispatcher.store import audit, markers
from dispatcher.store.files import Lock, locked
from dispatcher.store.ledger import Stage
from dispatcher.turns import composer, verify
from dispatcher.turns.report import Dispatch
from dispatcher.turns.tracker import Tracker
from dispatcher.workspace import worktrees


class Closing(NamedTuple):
    id: str
    dispatch: Dispatch | None  # As it last stood; None if its marker was damaged.
    saved: Sequence[str] = ()  # Refs that hold what would have been lost.
    kept: Sequence[str] = ()  # Of "pane", "worktree" and "branch", those still there.


def close(*dispatches: Ref, keep: bool = False, force: bool = False, cwd: Folder = None) -> list[Closing]:
    """All are closed, or none. Only a pane or worktree that `send` made is removed, and neither with `keep`.

    `force` closes a running turn too, and first saves unsaved work to git refs.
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
            "or --force to save them to a git ref.",
            findings,
        )


def _uncopied_output(tracker: Tracker) -> list[str]:
    path, worktree = tracker.marker.output_path, Path(tracker.marker.worktree)
    if not path or not (worktree / path).is_file():
        return []
    copied = tracker.ledger.output(path) == (
        tracker.marker.token,
        audit.digest((worktree / path).read_bytes()),
    )
    return [] if copied else [path]


def _output_only_here(tracker: Tracker) -> list[str]:
    """Its copy may have been moved on purpose, so this is saved, and is no reason to refuse."""
    marker, path = tracker.marker, tracker.marker.output_path
    at_risk = path and "worktree" in marker.made and Path(marker.worktree, path).is_file()
    return [path] if path and at_risk and not (tracker.repo.main / path).exists() else []


def _unsaved(tracker: Tracker) -> list[Finding]:
    """What removing the worktree would lose."""
    repo, marker, worktree = tracker.repo, tracker.marker, Path(tracker.marker.worktree)
    if "worktree" not in marker.made:
        return []
    strays = [sha[:12] for sha in salvage.stray_commits(repo, worktree, given=marker.start_commit)]
    files: list[str] = []
    worktrees.relink(repo, worktree)
    if worktrees.is_checkout(repo, worktree):
        turn = tracker.ledger.turn(marker.token, 1)
        # What `setup` made can be made again.
        start = tracker.baseline(turn) if turn else work.Baseline(None, {})
        changed = work.uncommitted(worktree, start, work.every_change(worktree))
        files = [path for path in changed if path != marker.output_path] + _uncopied_output(tracker)
        for nested in salvage.nested_checkouts(worktree):
            name = nested.relative_to(worktree)
            strays += [f"{sha[:12]} in {name}" for sha in salvage.own_unpushed(nested)]
            files += work.since(worktree, start, [f"{name}/{path}" for path in work.every_change(nested)])
    found = [Finding("uncommitted", verify.listed(files))] if files else []
    if strays:
        found.append(Finding("stray-commit", f"commits on no branch: {verify.listed(strays)}"))
    return found


def _close(tracker: Tracker, last: Dispatch, keep: bool, force: bool) -> Closing:
    repo, marker, worktree, saved = tracker.repo, tracker.marker, Path(tracker.marker.worktree), []
    if keep or "pane" not in marker.made:
        _withdraw_our_text(tracker)
    _end_watcher(last, marker.token)
    with locked(repo, Lock.CLOSING.of(marker.id)):
        if not keep:
            teardown.end_pane(repo, marker)
            if "worktree" in marker.made:
                worktrees.end_preparation(worktree)
            # Looked at again, now that the agent and its background work can write no more.
            if (output := _output_only_here(tracker)) or _unsaved(tracker):
                saved = salvage.save(repo, worktree, marker.id, output or _uncopied_output(tracker))
        audit.record(repo, "close", marker.id, state=last.state, keep=keep, force=force, saved=saved)
        if not keep:
            if "worktree" in marker.made:
                worktrees.remove(repo, worktree)
            teardown.remove_branch(repo, marker)
        teardown.free_claim(repo, marker)
    there = {
        "pane": marker.pane and (keep or "pane" not in marker.made) and marker.pane.look(),
        "worktree": os.path.isdir(marker.worktree),
        "branch": marker.branch and worktrees.branch_tip(repo, marker.branch),
    }
    return Closing(
        marker.id, last._replace(watcher_pid=None), saved, [name for name, found in there.items() if found]
    )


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
