"""The watcher: a detached process that records one turn's changes and reacts to them, until it is over."""

import contextlib
import os
import sys
import time
from pathlib import Path

from dispatcher.lifecycle import watchers
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.looking import look
from dispatcher.lifecycle.reactions import run_pending
from dispatcher.lifecycle.slow_reactions import SLOW_REACTIONS
from dispatcher.model.errors import DispatchError
from dispatcher.store import marker_files, markers
from dispatcher.store.folders import log_error
from dispatcher.store.ledger import Ledger
from dispatcher.system.git import Repo
from dispatcher.turns.recorder import Closed, TurnRecorder

# Nobody waits on the watcher (`wait` looks for itself), so it can be sparing.
_GLANCE_S = 0.2
_AFTER_AN_ERROR_S = 1.0
# However busy the agent's files are, it takes this share of a core, after an allowance for a short turn.
_CPU_SHARE = 0.003
_CPU_ALLOWANCE_S = 0.05
_LONGEST_REST_S = 3.0


class _CpuBudget:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._used_before_s = self._used_s()

    @staticmethod
    def _used_s() -> float:
        used = os.times()
        return used.user + used.system + used.children_user + used.children_system

    def rest(self) -> None:
        """Sleep until the processor time that was used has been earned."""
        owed_s = self._used_s() - self._used_before_s - _CPU_ALLOWANCE_S
        earned_at = self._started + owed_s / _CPU_SHARE
        time.sleep(min(max(earned_at - time.monotonic(), 0), _LONGEST_REST_S))


def watch(recorder: TurnRecorder, number: int) -> None:
    repo, dispatch_id = recorder.repo, recorder.marker.id
    budget = _CpuBudget()
    last_error = ""
    while marker_files.path_of(repo, dispatch_id).exists():
        try:
            if not _goes_on(recorder, number):
                return
        except Closed:
            return
        except (DispatchError, OSError) as error:
            # A full disk or a hung tmux may pass.
            if str(error) != last_error:
                log_error(repo, f"watching {dispatch_id}", error)
            last_error = str(error)
            time.sleep(_AFTER_AN_ERROR_S)
        budget.rest()
        time.sleep(_GLANCE_S)
        while not recorder.news.is_due():
            time.sleep(_GLANCE_S)


def _goes_on(recorder: TurnRecorder, number: int) -> bool:
    """Look once, and return whether turn `number` still needs watching. A later turn gets its own watcher."""
    turn = look(recorder)
    while turn.number == number:
        run_pending(recorder, SLOW_REACTIONS)
        if recorder.ledger.turns.is_current(turn):
            break
        turn = look(recorder)
    if turn.number != number:
        watchers.ensure(recorder.repo, recorder.ledger, turn)
        return False
    if recorder.marker.limits.passed_by(turn, time.time()):
        from dispatcher.lifecycle import limiting  # Most watchers press no key, and are lighter without it.

        limiting.enforce(recorder, number)
    return turn.needs_watcher


def main(common_dir: str, main_checkout: str, dispatch_id: str, token: str, number: str) -> None:
    repo = Repo(Path(common_dir), Path(main_checkout), Path(main_checkout))
    try:
        marker = markers.find(repo, dispatch_id)
        if marker and marker.token == token:
            watch(Context(repo, Ledger(repo)).recorder_for(marker), int(number))
    except Exception as error:
        # The next command that looks at the dispatch starts another.
        log_error(repo, f"watching {dispatch_id}", error)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main(*sys.argv[1:])
