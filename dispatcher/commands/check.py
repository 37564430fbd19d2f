"""`check`: verify a dispatch's work and run its checks afresh, with the caller's environment."""

from dispatcher.checks import jobs
from dispatcher.lifecycle import environment
from dispatcher.lifecycle.checking import run_checks
from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.lifecycle.looking import current_turn, look
from dispatcher.lifecycle.reactions import verify
from dispatcher.lifecycle.reports import look_and_report
from dispatcher.model.checks import CheckResult
from dispatcher.model.dispatch import Dispatch, Ref
from dispatcher.model.errors import BadInput, Refused
from dispatcher.model.states import State
from dispatcher.model.turn import Turn, Verdict, Verification
from dispatcher.project import load_project_config
from dispatcher.system.polling import at_most_every
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.workspace.status import status_if_readable

_LOOK_EVERY_S = 1.0


def check(dispatch: Ref, *, cwd: Folder = None) -> Dispatch:
    """Run the checks of a turn that has ended, and make its state follow. A failure is not sent back."""
    with open_context(cwd) as context:
        recorder = context.recorder_of(dispatch)
        if recorder.marker.is_review:
            raise Refused(
                f"{recorder.marker.id} is a review, which owes no code; `check` the work's own dispatch"
            )
        if recorder.marker.host:
            from dispatcher.hosts import steering  # Only a dispatch on a host needs it.

            return steering.check(context, recorder.marker)
        config = load_project_config(recorder.repo)
        if not jobs.for_a_turn(config, recorder.marker.must_pass):
            raise BadInput("the project has no check for a turn's end; add `checks` to .dispatch/config.yaml")
        turn = current_turn(recorder)
        _refuse_unless_ended(turn)
        worktree = recorder.marker.worktree_path
        if not status_if_readable(worktree):
            raise Refused(
                f"{worktree} is deleted or damaged; `close` {turn.dispatch_id}, and `land` checks its branch"
            )
        has_moved_on = at_most_every(_LOOK_EVERY_S, lambda: _has_moved_on(look(recorder), turn))

        def stop_if_moved_on() -> None:
            if has_moved_on():
                raise _moved_on(turn)

        env = environment.for_dispatch(context.repo, recorder.marker)
        results = run_checks(recorder, turn, config, env, stop_if_moved_on, afresh=True)
        if _has_moved_on(look(recorder), turn):
            raise _moved_on(turn)
        _store(recorder, turn, results)
        return look_and_report(context, recorder)


def _refuse_unless_ended(turn: Turn) -> None:
    end = turn.progress.end
    is_at_rest = turn.state.is_over or turn.state is State.CHECKING
    if not is_at_rest or not end or end.state is not State.DONE or turn.progress.fault:
        next_step = "`say` goes on with it" if turn.state.is_over else "`wait` for it"
        raise Refused(f"{turn.dispatch_id} is {turn.state}, and only a finished turn is checked; {next_step}")


def _has_moved_on(now: Turn, checked: Turn) -> bool:
    return now.number != checked.number or now.progress.heard_at != checked.progress.heard_at


def _moved_on(turn: Turn) -> Refused:
    return Refused(f"the agent of {turn.dispatch_id} went on during the checks; `wait` for it")


def _store(recorder: TurnRecorder, turn: Turn, results: list[CheckResult]) -> None:
    """Give the turn a new verification, since a person may have mended more than the checks."""
    assert turn.progress.end
    verification = Verification(Verdict(State.DONE, turn.progress.end.detail), turn.progress.heard_at)
    verify.fill_in(recorder, turn, verification)
    verification.checks = results

    def change(stored: Turn) -> None:
        stored.progress.verification = verification
        # A look would not decide this again if the agent is gone, and `land` needs it.
        stored.progress.verdict = verification.verdict

    recorder.amend(turn.number, change)
