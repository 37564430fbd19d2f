"""The follower: a detached process that brings one host's news home, for as long as anyone needs that.

It is to a host's dispatches what the watcher is to a local turn, and it reconnects by itself.
"""

import contextlib
import sys
import time
from pathlib import Path

from dispatcher.hosts import asking, exchange, mirroring
from dispatcher.hosts.messages import VERSION, Follow, Request
from dispatcher.lifecycle import watchers
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.looking import look
from dispatcher.model.errors import DispatchError
from dispatcher.store import markers, mirrors
from dispatcher.store.folders import log_error
from dispatcher.store.ledger import Ledger
from dispatcher.store.locks import lock_path
from dispatcher.store.markers import Marker
from dispatcher.system.files import try_lock
from dispatcher.system.git import Repo
from dispatcher.system.polling import poll
from dispatcher.turns.recorder import Closed

_ASKED_FOR_S = 5  # How long a `watchers.follow` counts.
_FIRST_PAUSE_S = 0.1
# Between two tries to reconnect, while a command waits, and while none does.
_LONGEST_PAUSE_S = 1.0
_LONGEST_IDLE_PAUSE_S = 30.0
_LOCK_PATIENCE_S = 0.2  # Whoever asks whether there is a follower holds the lock for a moment.


class Follower:
    def __init__(self, context: Context, host_key: str) -> None:
        self._context = context
        self._host_key = host_key
        self._lock = lock_path(context.repo, watchers.follower_lock(host_key))
        self._pause_s = _FIRST_PAUSE_S

    def run(self) -> None:
        # Asked again without the lock, since someone who found it held has started no other.
        while self._is_needed(self._dispatches()):
            with try_lock(self._lock, _LOCK_PATIENCE_S) as held:
                if held is None:
                    return
                while self._is_needed(there := self._dispatches()):
                    self._follow_or_pause(there)

    def _dispatches(self) -> list[Marker]:
        live = markers.live(self._context.repo)
        there = [marker for marker in live if marker.host and marker.host.key == self._host_key]
        return [marker for marker in there if not self._context.was_never_sent(marker)]

    def _is_asked_for(self) -> bool:
        return time.time() - self._lock.stat().st_mtime < _ASKED_FOR_S

    def _is_needed(self, there: list[Marker]) -> bool:
        return bool(there) and (self._is_asked_for() or any(map(self._may_change, there)))

    def _may_change(self, marker: Marker) -> bool:
        mirror = mirrors.load(self._context.repo, marker.token)
        if mirror.is_underway or (mirror.is_unanswered and mirror.out_of_reach):
            return True
        turn = self._context.ledger.turns.latest(marker.token)
        return turn is not None and turn.needs_watcher

    def _follow_or_pause(self, there: list[Marker]) -> None:
        try:
            self._follow(there)
        except DispatchError as error:
            asking.note_out_of_reach(self._context, self._dispatches(), error)
            self._pause()

    def _pause(self) -> None:
        """Wait before the next try, twice as long as last time. A waiting command cuts a long pause short."""
        at_least_s = min(self._pause_s, _LONGEST_PAUSE_S)
        time.sleep(at_least_s)
        poll(lambda: not self._dispatches() or self._is_asked_for(), self._pause_s - at_least_s, 1.0)
        self._pause_s = min(2 * self._pause_s, _LONGEST_IDLE_PAUSE_S)

    def _follow(self, there: list[Marker]) -> None:
        context, host = self._context, there[0].host
        assert host
        about = [mirroring.known(context, marker) for marker in there]
        request = Request(VERSION, host.path, there[0].home_name, Follow(), about)
        with exchange.replies(context.repo, host, request) as replies:
            for number, reply in enumerate(replies):
                if number == 0:
                    asking.take_answer(context, host, there, reply)
                else:
                    asking.take_look(context, host, self._dispatches(), reply)
                    # Not at the first: a host that answers and hangs up is asked ever less often.
                    self._pause_s = _FIRST_PAUSE_S
                there = self._dispatches()
                pictured = {picture.token for picture in reply.pictures}
                for marker in there:
                    if marker.token in pictured:
                        self._react(marker)
                    elif mirrors.load(context.repo, marker.token).out_of_reach:
                        return  # Another command's call was lost. Ask afresh what came of it.
                if not self._is_needed(there):
                    return

    def _react(self, marker: Marker) -> None:
        recorder = self._context.recorder_for(marker)
        with contextlib.suppress(Closed):
            if recorder.latest():
                look(recorder)


def main(common_dir: str, main_checkout: str, host_key: str) -> None:
    repo = Repo(Path(common_dir), Path(main_checkout), Path(main_checkout))
    try:
        Follower(Context(repo, Ledger(repo)), host_key).run()
    except Exception as error:
        # The next command that looks at one of its dispatches starts another.
        log_error(repo, f"following {host_key}", error)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main(*sys.argv[1:])
