"""When a turn would be done: run the project's checks, and decide whether a failure goes back."""

import contextlib
from dataclasses import dataclass, field

from dispatcher.lifecycle.looking import look
from dispatcher.lifecycle.new_turns import worklog_of
from dispatcher.model.checks import CheckResult, failures
from dispatcher.model.errors import BadInput, summary_of
from dispatcher.model.events import Event
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store.folders import log_error
from dispatcher.system import processes
from dispatcher.system.polling import at_most_every
from dispatcher.turns.recorder import Closed, TurnRecorder

_LOOK_EVERY_S = 1.0


class _Superseded(Exception):
    """The turn has moved on, or has got its results from elsewhere."""


@dataclass
class _Answer:
    results: list[CheckResult] = field(default_factory=list)
    obstacle: str = ""  # Why they could not be run.
    send_back: bool = False


def react(recorder: TurnRecorder, event: Event) -> None:
    """Fill in the checks of the turn's verification. `turns.step` makes the verdict of that."""
    turn = recorder.latest()
    if not turn or turn.state is not State.CHECKING:
        return
    asked = turn.progress.verification
    with contextlib.suppress(_Superseded):
        answer = _answer(recorder, turn)

        def store(stored: Turn) -> None:
            verification = stored.progress.verification
            if verification and verification == asked:
                verification.checks = answer.results
                verification.obstacle = answer.obstacle
                verification.send_back = answer.send_back

        recorder.amend(turn.number, store)


def _answer(recorder: TurnRecorder, turn: Turn) -> _Answer:
    next_step = f"run `dispatch-ticket check {turn.dispatch_id}`"
    # Never our own, which is that of whoever happened to start this watcher.
    env = processes.environment(recorder.agent.process.pid)
    if not env:
        return _Answer(obstacle=f"its checks have not run, since its environment cannot be read; {next_step}")
    try:
        return _run(recorder, turn, env)
    except (_Superseded, Closed):
        raise
    except (BadInput, OSError) as error:
        return _Answer(obstacle=f"its checks could not be run: {summary_of(error)}; then {next_step}")
    except Exception as error:
        log = log_error(recorder.repo, f"checking {turn.dispatch_id}", error)
        return _Answer(obstacle=f"its checks could not be run; see {log}, then {next_step}")


def _run(recorder: TurnRecorder, turn: Turn, env: dict[str, str]) -> _Answer:
    # Most watchers run no check, and are lighter without these.
    from dispatcher.lifecycle.checking import run_checks
    from dispatcher.project import load_project_config

    def has_moved_on() -> bool:
        now = look(recorder)
        return now.state is not State.CHECKING or now.progress.verification != turn.progress.verification

    is_superseded = at_most_every(_LOOK_EVERY_S, has_moved_on)

    def keep_watching() -> None:
        if is_superseded():
            raise _Superseded

    config = load_project_config(recorder.repo)
    results = run_checks(recorder, turn, config, env, keep_watching)
    retries = config.retries if recorder.marker.retries is None else recorder.marker.retries
    return _Answer(
        results, send_back=turn.retries_used < retries and _is_worth_sending_back(recorder, turn, results)
    )


def _is_worth_sending_back(recorder: TurnRecorder, turn: Turn, results: list[CheckResult]) -> bool:
    failed = failures(results)
    if not failed or any(result.is_set_up_fault for result in failed):
        return False
    # A person who typed the turn is at the pane. An agent that changed nothing has said all that it has to.
    return turn.gated and worklog_of(recorder).has_changed_anything(turn)
