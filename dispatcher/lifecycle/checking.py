"""Running a dispatch's checks in its worktree, and putting the results in its turn."""

from collections.abc import Callable, Mapping

from dispatcher.checks import jobs
from dispatcher.checks.runner import Runner
from dispatcher.lifecycle.new_turns import worklog_of
from dispatcher.model.checks import CheckResult
from dispatcher.model.turn import Turn
from dispatcher.project import Config
from dispatcher.turns.recorder import TurnRecorder


def run_checks(
    recorder: TurnRecorder,
    turn: Turn,
    config: Config,
    env: Mapping[str, str],
    meanwhile: Callable[[], None],
    afresh: bool = False,
) -> list[CheckResult]:
    """Run the checks of a turn whose agent is at rest. What they create is not held against the agent."""
    marker = recorder.marker
    runner = Runner(
        recorder.repo, recorder.ledger, config, marker.worktree_path, marker.token, env, afresh, meanwhile
    )
    worklog = worklog_of(recorder)
    before = worklog.unsaved_files(turn)
    try:
        return runner.run(jobs.for_a_turn(config, marker.must_pass))
    finally:
        worklog.note_made_by_checks(turn, before)
