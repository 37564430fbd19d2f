"""The watcher: a detached process that records one turn's changes, and ends with that turn."""

import contextlib
import os
import sys
import time
from pathlib import Path

from dispatcher.model.errors import DispatchError
from dispatcher.store import markers
from dispatcher.store.ledger import Ledger
from dispatcher.system.git import Repo
from dispatcher.turns.recorder import Closed, Tracker

# Nobody waits on the watcher (`wait` looks for itself), so it can be sparing.
_GLANCE_S = 0.2
# However busy the agent's files are: this share of a core, after an allowance that covers a short turn.
_CPU_SHARE, _CPU_ALLOWANCE_S, _LONGEST_REST_S = 0.003, 0.05, 3.0


def _overdraft_s() -> float:
    """Grows by the time it takes to earn the CPU used, tmux calls included, and shrinks as time passes."""
    return sum(os.times()[:4]) / _CPU_SHARE - time.monotonic()


def watch(repo: Repo, dispatch_id: str, token: str, number: int) -> None:
    marker = markers.find(repo, dispatch_id)
    if not marker or marker.token != token:
        return
    tracker = Tracker(repo, Ledger(repo), marker)
    allowed = _overdraft_s() + _CPU_ALLOWANCE_S / _CPU_SHARE
    while markers.path_of(repo, dispatch_id).exists():
        try:
            turn = tracker.refresh()
            if turn.number != number:
                tracker.ensure_watcher(turn)
            if turn.number != number or turn.state.is_over:
                return
        except Closed:
            return
        except (DispatchError, OSError):
            time.sleep(1)  # A full disk or a hung tmux may pass.
        time.sleep(min(max(_overdraft_s() - allowed, 0), _LONGEST_REST_S))
        while True:
            time.sleep(_GLANCE_S)
            if tracker.is_due():
                break


if __name__ == "__main__":
    common_dir, main, watched_id, watched_token, watched_number = sys.argv[1:]
    with contextlib.suppress(KeyboardInterrupt):
        watch(Repo(Path(common_dir), Path(main), Path(main)), watched_id, watched_token, int(watched_number))
