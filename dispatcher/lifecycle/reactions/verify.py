"""When the agent comes to rest: check its work, and deliver its output."""

import copy

from dispatcher.checks import jobs
from dispatcher.checks.review import verdict_of
from dispatcher.checks.verify import shortfalls
from dispatcher.lifecycle.new_turns import worklog_of
from dispatcher.lifecycle.project_config import own_config
from dispatcher.model.checks import Delivers, ReviewVerdict
from dispatcher.model.errors import BadInput, summary_of
from dispatcher.model.events import Event
from dispatcher.model.states import State
from dispatcher.model.turn import Turn, Verdict, Verification
from dispatcher.store.folders import log_error
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.workspace.ownership import Work


def react(recorder: TurnRecorder, event: Event) -> None:
    """Fill in the turn's verification. `turns.step` makes the verdict of that."""
    turn = recorder.latest()
    asked = turn.progress.verification if turn else None
    if not turn or not asked or asked.faults is not None:
        return
    filled_in = copy.copy(asked)
    fill_in(recorder, turn, filled_in)

    def answer(stored: Turn) -> None:
        if stored.progress.verification == asked:  # Unless the agent has gone on meanwhile.
            stored.progress.verification = filled_in

    with recorder.ledger.unsynced():
        recorder.amend(turn.number, answer)


def fill_in(recorder: TurnRecorder, turn: Turn, verification: Verification) -> None:
    """Look at the turn's work, and note what is found. Work that cannot be looked at is a fault."""
    try:
        _verify(recorder, turn, verification)
    except (BadInput, OSError) as error:
        verification.faults = [f"its work could not be checked: {summary_of(error)}"]
    except Exception as error:
        log = log_error(recorder.repo, f"verifying {turn.dispatch_id}", error)
        verification.faults = [f"its work could not be checked; see {log}"]


def _verify(recorder: TurnRecorder, turn: Turn, verification: Verification) -> None:
    worklog = worklog_of(recorder)
    has_ended = verification.claimed.state is State.DONE
    # A parked turn may stay so for good, as with a dev server. It is verified now, but has not ended.
    work = worklog.at_end(turn) if has_ended else worklog.now(turn)
    if settled := _before_housekeeping(recorder, turn):
        verification.faults = []
        verification.review = settled.review
        verification.checks = settled.checks
        return
    marker = recorder.marker
    verification.faults = shortfalls(
        recorder.repo, recorder.ledger, marker, worklog.start(turn).baseline, work
    )
    if marker.is_review:
        verification.review = _review(recorder, turn)
    if has_ended and work and not verification.faults:
        verification.needs_checks = _needs_checks(recorder, work)


def _review(recorder: TurnRecorder, turn: Turn) -> ReviewVerdict | None:
    """Return the verdict of a reviewer's report: its output, or if the brief names none, its reply."""
    marker = recorder.marker
    if not marker.output_path:
        return verdict_of(turn.progress.reply or "")
    report = marker.worktree_path / marker.output_path
    return verdict_of(report.read_text(errors="replace")) if report.is_file() else None


def _needs_checks(recorder: TurnRecorder, work: Work) -> bool:
    marker = recorder.marker
    if not (work.commits or marker.must_pass or marker.delivers is Delivers.COMMITS):
        return False
    config = own_config(recorder.repo)
    if not config:
        return bool(marker.must_pass)  # Its check is lost, which running it will say.
    return bool(jobs.for_a_turn(config, marker.must_pass))


def _before_housekeeping(recorder: TurnRecorder, turn: Turn) -> Verification | None:
    """For a `/compact` or a `/clear` after a turn that was done, return that turn's verification."""
    if not turn.progress.local:
        return None
    before = recorder.ledger.turns.get(turn.token, turn.number - 1)
    if not before or before.state is not State.DONE:
        return None
    return before.progress.verification or Verification(Verdict(State.DONE), 0)
