"""Closing dispatches whose locks are held: refuse any loss, save, and remove what `send` made."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from dispatcher.checks import outputs, runner
from dispatcher.history import changes
from dispatcher.lifecycle import teardown, watchers
from dispatcher.lifecycle.closed import Closing
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.new_turns import worklog_of
from dispatcher.lifecycle.reports import look_and_report, report_marker
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import DispatchError, Finding, Refused, summary_of
from dispatcher.model.listing import listed
from dispatcher.model.states import Stage, State
from dispatcher.store import audit
from dispatcher.store.folders import log_error
from dispatcher.store.locks import Lock, locked
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo
from dispatcher.system.polling import poll
from dispatcher.turns import composer
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.workspace import inventory, losses, worktrees
from dispatcher.workspace.rescue import Rescue


@dataclass
class _Held:
    """A dispatch whose lock we hold, and how it stands."""

    recorder: TurnRecorder
    report: Dispatch
    is_underway: bool = False  # It is stalled, but may have begun to run.


def close_held(context: Context, recorders: Sequence[TurnRecorder], keep: bool, force: bool) -> list[Closing]:
    """Close all of these dispatches, or raise and close none."""
    held = [_last_look(context, recorder, force) for recorder in recorders]
    if not force:
        _refuse_any_loss(context, held, keep)
    return [_close(context, one, keep, force) for one in held]


def check_can_close(context: Context, recorders: Sequence[TurnRecorder], keep: bool) -> None:
    """Raise what `close_held` would raise without `force`, and close nothing."""
    _refuse_any_loss(context, [_last_look(context, recorder, force=False) for recorder in recorders], keep)


def _last_look(context: Context, recorder: TurnRecorder, force: bool) -> _Held:
    """Look at the dispatch. With `force`, no failure to do so stands in the way."""

    def is_told_apart() -> bool:
        recorder.record()
        return not recorder.outcome.underway

    try:
        # Just after a submit, it takes a moment to tell a stalled turn from a running one.
        is_underway = recorder.latest() is not None and not poll(is_told_apart, recorder.agent.record_lag_s)
        if last := recorder.latest():
            recorder.await_last_reply(last)
        return _Held(recorder, look_and_report(context, recorder), is_underway)
    except Exception as error:
        if not force:
            raise
        log_error(context.repo, f"closing {recorder.marker.id}", error)
        detail = f"its state could not be read: {summary_of(error)}"
        return _Held(recorder, report_marker(context.repo, recorder.marker, State.FAILED, detail))


def _refuse_any_loss(context: Context, held: list[_Held], keep: bool) -> None:
    findings = []
    for one in held:
        found = _still_running(one)
        if not keep:
            found += _would_be_lost(context, one)
        if found:
            audit.record(
                context.repo, "refusal", one.report.id, error="close", findings=[str(f) for f in found]
            )
        findings += [Finding(finding.rule, finding.message, file=one.report.id) for finding in found]
    if findings:
        raise Refused(
            "refused: nothing was closed. Have the agent commit, or use --keep to leave the files, "
            "or --force to save them and close.",
            findings,
        )


def _still_running(one: _Held) -> list[Finding]:
    report = one.report
    if report.state is State.CHECKING:
        return [Finding("running", f"turn {report.turn} is being checked; `wait` for it")]
    if not report.state.is_running and not one.is_underway:
        return []
    advice = "`wait` for it, or `interrupt` it"
    if report.dialog and not report.dialog.can_be_declined:
        advice = f"answer its {report.dialog.name} after `{report.attach}`, or add --force"
    return [Finding("running", f"turn {report.turn} is {report.state}; {advice}")]


def _would_be_lost(context: Context, one: _Held) -> list[Finding]:
    """Return the reasons not to remove the pane and the worktree. What is saved does not depend on them."""
    marker = one.recorder.marker
    found = _in_worktree(one.recorder) if marker.created.worktree else []
    if context.has_lost_turns(marker):
        found.append(Finding("running", one.report.detail))
    if one.recorder.latest() and one.recorder.outcome.unreadable:
        message = "its record cannot be read, so its agent may still be at work; add --keep or --force"
        found.append(Finding("running", message))
    return found


def _in_worktree(recorder: TurnRecorder) -> list[Finding]:
    repo, marker = recorder.repo, recorder.marker
    try:
        strays = losses.find(repo, marker, inventory.load(repo, marker.token)).stray_work
    except losses.Obstacle as obstacle:
        if obstacle.cause is losses.Cause.HALF_MADE:
            return []
        message = f"{marker.worktree} cannot be removed, since {obstacle}; {obstacle.fix}"
        return [Finding(obstacle.cause.value, message)]
    found = []
    if files := _uncommitted(recorder):
        found.append(Finding("uncommitted", listed(files)))
    if strays:
        found.append(Finding("stray-commit", f"commits on no branch: {listed(strays)}"))
    return found


def _uncommitted(recorder: TurnRecorder) -> list[str]:
    marker = recorder.marker
    if not worktrees.is_checkout(recorder.repo, marker.worktree_path):
        return []
    unsaved = worklog_of(recorder).unsaved_files(recorder.latest())
    files = [path for path in unsaved if path != marker.output_path]
    if marker.output_path and outputs.is_only_in_worktree(recorder.ledger, marker):
        files.append(marker.output_path)
    return files


def _close(context: Context, one: _Held, keep: bool, force: bool) -> Closing:
    repo, marker = context.repo, one.recorder.marker
    pane_stays = keep or not marker.created.pane
    removes_worktree = marker.created.worktree and not keep
    _leave_the_turn(one.recorder, pane_stays)
    saved = Rescue()
    ended = []
    warnings = []
    with locked(repo, Lock.CLOSING.of(marker.id)):
        runner.end_left_behind(repo, marker.token, marker.worktree_path)
        if not pane_stays:
            ended = teardown.end_agent(repo, marker)
        with contextlib.suppress(DispatchError, OSError, ValueError):  # Only `diff` needs it.
            changes.note_unfinished_work(repo, context.ledger, marker)
        if removes_worktree:
            # Only now can the agent and its background work write no more.
            saved = teardown.save_worktree(repo, marker)
        audit.record(
            repo, "close", marker.id, state=one.report.state, keep=keep, force=force, **saved.as_json()
        )
        if removes_worktree:
            warnings = teardown.remove_worktree(repo, marker, saved)
        if not keep:
            teardown.remove_branch(repo, marker)
        teardown.free_claim(context, marker)
    one.report.watcher_pid = None
    one.report.warnings = (*one.report.warnings, *warnings)
    kept = _still_there(repo, marker, pane_stays)
    return Closing(marker.id, one.report, saved.refs, kept, saved, ended)


def _leave_the_turn(recorder: TurnRecorder, pane_stays: bool) -> None:
    """End the watcher, and take our text out of a pane that stays: there it would be a draft for ever."""
    try:
        turn = recorder.latest()
        if not turn:
            return
        watchers.stop(turn)
        may_be_in_composer = not turn.progress.received or turn.progress.returned
        if pane_stays and turn.stage is not Stage.INTENT and may_be_in_composer:
            agent = recorder.agent
            composer.withdraw(agent, recorder.cursor(turn), agent.encode(recorder.text(turn)))
    except DispatchError:
        return
    except Exception as error:
        log_error(recorder.repo, f"closing {recorder.marker.id}", error)


def _still_there(repo: Repo, marker: Marker, pane_stays: bool) -> list[str]:
    there = []
    if pane_stays and marker.pane and marker.pane.look():
        there.append("pane")
    if marker.worktree_path.is_dir():
        there.append("worktree")
    if marker.branch and worktrees.branch_tip(repo, marker.branch):
        there.append("branch")
    return there
