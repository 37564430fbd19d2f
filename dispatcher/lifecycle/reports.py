"""Making the `Dispatch` that callers see, from a marker and a turn."""

import contextlib
import time
from collections.abc import Iterator

from dispatcher.checks.worklog import Tally, WorkLog
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.fence_config import is_fenced
from dispatcher.lifecycle.looking import current_turn
from dispatcher.lifecycle.relocate import move_warnings
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import BadInput, DispatchError
from dispatcher.model.events import Event
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store import marker_files, markers, mirrors
from dispatcher.store.folders import log_error
from dispatcher.store.ledger import Ledger
from dispatcher.store.markers import Marker
from dispatcher.store.mirrors import Mirror
from dispatcher.system.git import Repo
from dispatcher.turns import sight
from dispatcher.turns.recorder import Closed, TurnRecorder
from dispatcher.workspace.status import Status, status_if_readable

# For this long after a turn's end, its snapshot stands for the worktree.
_FRESH_S = 1.0


def report_marker(repo: Repo, marker: Marker, state: State, detail: str) -> Dispatch:
    """Return all that a marker tells. Every other report begins with this.

    The turn's keys, such as `turn` and `gated`, are placeholders here. `_report_turn` fills them in.
    """
    dispatch = Dispatch(
        id=marker.id,
        state=state,
        turn=1,
        gated=True,
        pane=marker.pane.id if marker.pane else None,
        runtime=marker.runtime,
        marker=str(marker_files.path_of(repo, marker.id)),
        worktree=marker.worktree,
        branch=marker.branch,
        base=marker.base,
        base_commit=marker.base_commit,
        ticket=marker.ticket,
        pull_request=marker.published.url if marker.published else None,
        detail=detail,
        fenced=is_fenced(repo, marker),
        overridden=marker.overridden,
        footprint=marker.footprint,
        output_path=marker.output_path,
        attach=marker.pane.attach_command() if marker.pane else None,
    )
    if marker.host:
        _add_what_its_host_tells(dispatch, marker.host.name, mirrors.load(repo, marker.token))
    return dispatch


def _add_what_its_host_tells(dispatch: Dispatch, host: str, mirror: Mirror) -> None:
    dispatch.host = host
    dispatch.reachable = not mirror.out_of_reach
    dispatch.warnings = tuple(filter(None, (mirror.out_of_reach, mirror.branch_problem)))
    if told := mirror.report:
        dispatch.attach = attach_command(dispatch.id)
        dispatch.pane = told.pane
        dispatch.runtime = told.runtime
        dispatch.worktree = told.worktree
        dispatch.fenced = told.fenced


def attach_command(hosted_id: str) -> str:
    return f"dispatch-ticket attach {hosted_id}"


def _report_turn(repo: Repo, marker: Marker, turn: Turn, tally: Tally) -> Dispatch:
    """Return all that a marker and a stored turn tell. Every report of a turn begins with this."""
    dispatch = report_marker(repo, marker, turn.state, turn.detail)
    dispatch.turn = turn.number
    dispatch.gated = turn.gated
    dispatch.watcher_pid = None if turn.state.is_over else turn.watcher_pid
    dispatch.reply = turn.progress.reply
    dispatch.usage = turn.progress.usage
    dispatch.delivered = turn.progress.received and not turn.progress.fault
    if turn.state is State.PARKED and turn.progress.resumes_at:
        dispatch.resumes_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(turn.progress.resumes_at))
    dispatch.checks = tuple(turn.progress.checks)
    dispatch.retrying = turn.is_being_sent_back
    if turn.progress.verification and turn.progress.verdict:
        dispatch.verdict = turn.progress.verification.review
    dispatch.commits = tally.commits
    dispatch.dirty = tally.dirty
    return dispatch


def _tally(repo: Repo, ledger: Ledger, marker: Marker, turn: Turn, status: Status | None = None) -> Tally:
    """Return the commits and uncommitted changes. Without a `status`, git is asked only if need be."""
    if marker.host:
        told = mirrors.load(repo, marker.token).report
        return Tally(told.commits, told.dirty) if told else Tally()
    worklog = WorkLog(repo, ledger, marker)
    with contextlib.suppress(BadInput, OSError):
        if status:
            return worklog.tally(turn, status)
        if turn.number == 1 and not turn.progress.replied:
            return Tally()  # The agent has done nothing yet, and a large worktree is slow to ask.
        if time.time() - turn.changed_at < _FRESH_S and (recorded := worklog.recorded_tally(turn)):
            return recorded
        return worklog.tally(turn)
    return Tally()


def report(recorder: TurnRecorder, turn: Turn, status: Status | None = None) -> Dispatch:
    """Return the report of a turn that has just been looked at. `status` is its worktree's, if known."""
    tally = _tally(recorder.repo, recorder.ledger, recorder.marker, turn, status)
    dispatch = _report_turn(recorder.repo, recorder.marker, turn, tally)
    dispatch.quiet_s = recorder.quiet_s()
    dispatch.dialog = recorder.outcome.dialog
    return dispatch


def report_event(repo: Repo, ledger: Ledger, marker: Marker, event: Event) -> Dispatch:
    """Return the dispatch as it stood at an event, for `notify`."""
    turn = ledger.turns.get(event.token, event.turn)
    assert turn
    worklog = WorkLog(repo, ledger, marker)
    tally = worklog.recorded_tally(turn) if event.state.is_over else None
    turn.state = event.state
    turn.detail = event.detail
    dispatch = _report_turn(repo, marker, turn, tally or _tally(repo, ledger, marker, turn))
    dispatch.dialog = event.dialog
    dispatch.retrying = event.retrying
    dispatch.landed = event.landed
    if not event.state.is_over:
        dispatch.checks = ()
        dispatch.verdict = None
    if event.state is State.STALLED:
        dispatch.delivered = False
        dispatch.reply = None
    return dispatch


def report_closed(context: Context, marker: Marker, turn: Turn) -> Dispatch:
    """Return the report of a dispatch that was closed while we waited for it."""
    tally = WorkLog(context.repo, context.ledger, marker).recorded_tally(turn)
    dispatch = _report_turn(context.repo, marker, turn, tally or Tally())
    dispatch.attach = None
    dispatch.watcher_pid = None
    if not turn.state.is_over:
        dispatch.state = State.GONE
        dispatch.detail = ""
    dispatch.detail = dispatch.detail or "closed meanwhile"
    return dispatch


def report_unsent(context: Context, marker: Marker) -> Dispatch:
    """Return the report of a claim that has no turn."""
    is_being_sent = context.is_held(marker.id) and not context.has_lost_turns(marker)
    detail = "being sent" if is_being_sent else context.why_no_turn(marker)
    return report_marker(context.repo, marker, State.STALLED, detail)


def look_and_report(context: Context, recorder: TurnRecorder, status: Status | None = None) -> Dispatch:
    """Look at a dispatch and its worktree, and report it. A fault of ours affects this dispatch alone."""
    try:
        if not recorder.latest():
            return report_unsent(context, recorder.marker)
        turn = recorder.with_usage(current_turn(recorder))
        dispatch = report(recorder, turn, status or _status(recorder.marker))
    except (DispatchError, OSError):
        raise
    except Exception as error:
        log = log_error(context.repo, f"looking at {recorder.marker.id}", error)
        detail = f"its state cannot be read; see {log}. `close --force` ends it"
        return report_marker(context.repo, recorder.marker, State.FAILED, detail)
    dispatch.warnings += move_warnings(context.repo, recorder.marker) + sight.warnings(recorder.marker)
    return dispatch


def look_and_report_all(context: Context) -> list[Dispatch]:
    live = markers.live(context.repo)
    found = []
    for marker, status in zip(live, statuses(live), strict=True):
        with contextlib.suppress(Closed):
            found.append(look_and_report(context, context.recorder_for(marker), status))
    return found


def statuses(live: list[Marker]) -> Iterator[Status | None]:
    """Ask git about the worktrees side by side, while the caller reads the first answers."""
    if len(live) < 2:
        yield from map(_status, live)
        return
    from concurrent.futures import ThreadPoolExecutor  # Slow to import, and of no use to one dispatch.

    with ThreadPoolExecutor() as pool:
        yield from pool.map(_status, live)


def _status(marker: Marker) -> Status | None:
    return None if marker.host else status_if_readable(marker.worktree_path)
