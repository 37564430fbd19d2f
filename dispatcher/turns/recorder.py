"""Keeps one dispatch's turns in the ledger: begins them, records each change, and runs what follows."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from dispatcher.checks import verify
from dispatcher.checks.worklog import Start, WorkLog
from dispatcher.hooks import fence
from dispatcher.model.errors import BadInput, summary_of
from dispatcher.runtimes.base import Cursor
from dispatcher.store import markers
from dispatcher.store.files import Lock, is_locked, lock_path, locked, try_lock, write_whole
from dispatcher.store.ledger import Ledger, Stage, State, Turn
from dispatcher.store.markers import Marker
from dispatcher.system import processes
from dispatcher.system.git import Repo
from dispatcher.turns.agent_pane import Seat
from dispatcher.turns.observe import Observation, observe
from dispatcher.turns.progress import Progress
from dispatcher.workspace.ownership import Work

_LONGEST_UNOBSERVED_S = 2.0


class Closed(BadInput):
    """The dispatch ended while we were looking at it."""

    def __init__(self, dispatch_id: str) -> None:
        super().__init__(f"{dispatch_id} was closed meanwhile; see `dispatch-ticket status`")


class Tracker:
    def __init__(self, repo: Repo, ledger: Ledger, marker: Marker) -> None:
        self.repo, self.ledger, self.marker = repo, ledger, marker
        self._texts: dict[int, str] = {}
        self._signals: list[str] = []
        self._signature: list[tuple[int, int]] = []
        self._news_at = self._observed_at = 0.0
        self.seen: Observation
        self.verified: Work | None = None  # The agent's work, if the last refresh looked at it.

    @cached_property
    def seat(self) -> Seat:
        return Seat.of(self.repo, self.marker)

    def latest(self) -> Turn | None:
        return self.ledger.turn(self.marker.token)

    def text(self, turn: Turn) -> str:
        if turn.number not in self._texts:
            self._texts[turn.number] = self.ledger.text(turn)
        return self._texts[turn.number]

    @property
    def worklog(self) -> WorkLog:
        return WorkLog(self.repo, self.ledger, self.marker)

    def unsaved_files(self) -> list[str]:
        """The files that no commit holds, in nested repositories too, less what `setup` made."""
        return self.worklog.unsaved_files(self.latest())

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        """A short lock on the dispatch's turns, with the marker as it is now."""
        with locked(self.repo, Lock.TURNS.of(self.marker.id)):
            self.reload()
            if self.marker.format < markers.FORMAT and (turn := self.latest()):
                from dispatcher.lifecycle.adoption import adopt

                self.use(adopt(self.repo, self.ledger, self.marker, turn))
                with contextlib.suppress(FileNotFoundError):
                    self.post(turn)
            yield

    def reload(self) -> None:
        marker = markers.find(self.repo, self.marker.id)
        if not marker or marker.token != self.marker.token:
            raise Closed(self.marker.id)
        self.use(marker)

    def use(self, marker: Marker) -> None:
        if marker != self.marker:
            self.marker = marker
            self.__dict__.pop("seat", None)

    def begin(self, text: str, cursor: Cursor, start: Start | None = None, gated: bool = True) -> Turn:
        """Record the intent. From here on the claim stands."""
        with self.recording():
            last = self.latest()
            if last and (identity := last.progress["cursor"].get("identity")):
                cursor = cursor | {"identity": identity}
            start = start or (self.worklog.next_start(last) if last else self.worklog.first_start())
            return self._add(text, Progress(cursor), start, gated=gated)

    def _add(self, text: str, progress: Progress, start: Start, **fields: Any) -> Turn:
        last = self.latest()
        number = last.number + 1 if last else 1
        turn = Turn(self.marker.token, number, self.marker.id, progress._asdict(), changed_at=time.time())
        turn = turn._replace(**fields)
        self.post(turn)
        self._texts[number] = text
        return self.worklog.add_turn(turn, text, start)

    def post(self, turn: Turn) -> None:
        """Tell the pane's fence which dispatch and turn it guards."""
        if hooks := self.seat.agent.hooks:
            post = {
                "marker": str(markers.path_of(self.repo, self.marker.id)),
                "token": turn.token,
                "turn": turn.number,
                "main": str(self.repo.main),
                "common_dir": str(self.repo.common_dir),
                "edit_tools": self.seat.runtime.edit_tools,
                # The watcher of no turn: it looks once, and hands over to that of the latest.
                "catch_up": turn.state.is_over and self._program("watcher", self.marker.id, turn.token, "0"),
            }
            write_whole(hooks / fence.POST, json.dumps(post).encode(), durable=False)

    def refresh(self, announce_stall: bool = False) -> Turn:
        """Observe the latest turn, record what is new, and return it. `seen` has the observation."""
        with self.recording():
            turn = self.latest()
            assert turn, "only dispatches with a turn are tracked"
            self._mind(turn)
            self.verified = None
            while True:
                with self.ledger.unsynced():
                    turn = self._record(turn, announce_stall)
                if not (typed := self.seen.successor):
                    return turn
                start = self.worklog.late_start(turn, typed.typed_at)
                turn = self._add(
                    typed.text, typed.progress, start, gated=False, stage=Stage.SUBMIT, state=State.WORKING
                )

    def amend(self, change: Callable[[Progress], Progress]) -> None:
        """Correct what the record says of the latest turn."""
        with self.recording():
            if turn := self.latest():
                self.ledger.update(turn, progress=change(Progress.load(turn.progress))._asdict())

    def _shortfalls(self, turn: Turn, progress: Progress, has_ended: bool) -> list[str]:
        try:
            self.verified = self.worklog.at_end(turn, progress) if has_ended else self.worklog.now(turn)
        except (BadInput, OSError) as error:
            return [f"its work could not be checked: {summary_of(error)}"]
        # `/compact` and `/clear` do no work, but must not hide what the turn before them left undone.
        before = progress.local and self.ledger.turn(turn.token, turn.number - 1)
        if progress.local and (not before or before.state is State.DONE):
            return []
        baseline = self.worklog.start(turn).baseline
        return verify.shortfalls(self.repo, self.ledger, self.marker, baseline, self.verified)

    def _record(self, turn: Turn, announce_stall: bool) -> Turn:
        seen = observe(self.seat, turn, lambda: self.text(turn))
        state, detail, progress = seen.state, seen.detail, seen.progress
        if state is State.GONE and is_locked(self.repo, Lock.CLOSING.of(self.marker.id)):
            raise Closed(self.marker.id)
        if state.is_over and not progress.verdict:
            if state is not State.DONE:
                self.worklog.note_end(turn, progress)
            elif faults := self._shortfalls(turn, progress, has_ended=True):
                state, detail = State.INCOMPLETE, "; ".join(faults)
            if state is not State.GONE:
                progress = progress._replace(verdict=(state, detail))
        elif state is State.PARKED:
            # It may stay so for good, as with a dev server, so its output is delivered now.
            known = turn.state is State.PARKED and progress.heard_at == turn.progress["heard_at"]
            if known:
                detail = turn.detail
            else:
                detail = "; ".join([detail, *self._shortfalls(turn, progress, has_ended=False)])
        self.seen = seen._replace(state=state, detail=detail, progress=progress)
        changes: dict[str, object] = {}
        if progress != Progress.load(turn.progress) or (state, detail) != (turn.state, turn.detail):
            changes = {"state": state, "detail": detail, "progress": progress._asdict()}
        # A second question is a change, even when the work between the two went unseen.
        news = (
            f"{state} {seen.since} {''.join(seen.dialog.text.split())[-200:]}" if seen.dialog else str(state)
        )
        # Every turn begins stalled: that is news only once its sender has given up.
        if news != turn.announced and (state is not State.STALLED or announce_stall or turn.announced):
            return self._announce(turn, changes | {"announced": news, "changed_at": time.time()})
        return self.ledger.update(turn, **changes) if changes else turn

    def _announce(self, turn: Turn, changes: dict[str, object]) -> Turn:
        notify = self._notify_is_configured()
        with self.ledger.transaction():
            turn = self.ledger.update(turn, **changes)
            if notify:
                from dispatcher.lifecycle.reports import report

                self.ledger.queue_notice(report(self, turn).as_json())
        if self.marker.quota and turn.state is not State.GONE:
            self.post(turn)
        if turn.state is not State.GONE or self.seat.pane.look():
            self.seat.pane.label({"@dispatch_id": self.marker.id, "@dispatch_state": turn.state})
        if notify:
            processes.detach(self._program("notifier"))
        return turn

    def _notify_is_configured(self) -> bool:
        # Only a hint, which spares every watcher a YAML parser; the notifier reads the config properly.
        try:
            return any(
                b"notify" in path.read_bytes() for path in self.repo.main.glob(".dispatch/config.y*ml")
            )
        except OSError:
            return False

    def _program(self, name: str, *args: str) -> list[str]:
        repo = str(self.repo.common_dir), str(self.repo.main)
        return [sys.executable, "-P", "-m", f"dispatcher.turns.{name}", *repo, *args]

    def watcher_lock(self, turn: Turn) -> Path:
        return lock_path(self.repo, f"{turn.token}-{turn.number}.watcher")

    def ensure_watcher(self, turn: Turn, after: int | None = None) -> Turn:
        """The watcher inherits this turn's lock, so there is never a second one, even as it starts."""
        if turn.state.is_over:
            return turn
        with try_lock(self.watcher_lock(turn)) as descriptor:
            if descriptor is None:
                stored = self.ledger.turn(turn.token, turn.number) or turn
                return turn._replace(watcher_pid=stored.watcher_pid)
            command = self._program("watcher", self.marker.id, turn.token, str(turn.number))
            with self.ledger.unsynced():
                return self.ledger.update(turn, watcher_pid=processes.detach(command, descriptor, after))

    def _mind(self, turn: Turn) -> None:
        """Note the evidence as it is before an observation, so that nothing during one is missed."""
        signals = self.seat.runtime.signals(self.seat.agent, turn.progress["cursor"])
        self._signals = [*map(str, signals), str(markers.path_of(self.repo, self.marker.id))]
        signature = self._stat()
        self._observed_at = time.monotonic()
        if signature != self._signature:
            self._signature, self._news_at = signature, self._observed_at

    def _stat(self) -> list[tuple[int, int]]:
        signature = []
        for path in self._signals:
            try:
                facts = os.stat(path)
                signature.append((facts.st_mtime_ns, facts.st_size))
            except OSError:
                signature.append((0, 0))
        return signature

    def is_due(self, longest: float = _LONGEST_UNOBSERVED_S) -> bool:
        """Whether to observe again: on news, and ever more rarely after it: not all evidence is a file."""
        pause = min(max((self._observed_at - self._news_at) / 4, 0.01), longest)
        return time.monotonic() - self._observed_at >= pause or self._stat() != self._signature

    def quiet_s(self) -> float:
        """How long the agent has left no trace."""
        last = max((modified for modified, _ in self._stat()), default=0) / 1e9
        return round(max(time.time() - last, 0), 1)
