"""Running a dispatch's checks in its worktree, and putting the results in its turn."""

from collections.abc import Callable, Mapping
from pathlib import Path

from dispatcher.checks import jobs
from dispatcher.checks.runner import Runner
from dispatcher.lifecycle.new_turns import worklog_of
from dispatcher.model.checks import CheckResult
from dispatcher.model.turn import Turn
from dispatcher.project import Config
from dispatcher.store import codec
from dispatcher.store.folders import check_logs, ensure_state_dir
from dispatcher.system.files import write_whole
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.workspace.fingerprints import fingerprint
from dispatcher.workspace.status import read_status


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
    worktree = marker.worktree_path
    # On disk, so that after a kill the next run can still tell what the checks have made.
    folder = ensure_state_dir(recorder.repo, *check_logs(marker.token))
    listing = folder / f"unsaved-before-{turn.number}-{turn.progress.heard_at}.json"
    unsaved = _unsaved_before_checks(recorder, turn, listing)
    runner = Runner(recorder.repo, recorder.ledger, config, worktree, marker.token, env, afresh, meanwhile)
    for path in sorted(set(unsaved).intersection(read_status(worktree).untracked)):
        runner.untracked[path] = fingerprint(worktree / path)
    try:
        return runner.run(jobs.for_a_turn(config, marker.must_pass))
    finally:
        worklog_of(recorder).note_made_by_checks(turn, unsaved)
        listing.unlink(missing_ok=True)


def _unsaved_before_checks(recorder: TurnRecorder, turn: Turn, listing: Path) -> list[str]:
    """Return the files that no commit holds, as an unfinished run has listed them, or else as of now."""
    try:
        return codec.decode(listing.read_bytes(), list[str])
    except (FileNotFoundError, ValueError):
        unsaved = worklog_of(recorder).unsaved_files(turn)
        write_whole(listing, codec.encode(unsaved).encode(), durable=False)
        return unsaved
