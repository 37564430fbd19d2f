"""Copying a host's picture of a dispatch into home's ledger. A picture may come twice, or late."""

import time
from collections.abc import Iterable
from dataclasses import replace

from dispatcher.hosts import exchange, inbound
from dispatcher.hosts.messages import Known, Picture, PicturedTurn
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.reports import attach_command
from dispatcher.model.events import Event, EventKind
from dispatcher.model.states import State
from dispatcher.model.turn import Turn, Verdict
from dispatcher.runtimes import registry
from dispatcher.runtimes.protocol import Runtime
from dispatcher.store import audit, codec, markers, mirrors
from dispatcher.store.markers import Marker
from dispatcher.store.mirrors import Mirror
from dispatcher.store.snapshots import Moment
from dispatcher.turns.agent_pane import decode_cursor

# Our places in the host's events, and in the revisions of each of its turns, are kept as readers' are.
_EVENTS = "host"
_TURN = "host-turn-{}"
_LARGEST_COUNT = 2**62  # The ledger's columns hold no more.


def known(context: Context, marker: Marker) -> Known:
    mirror = mirrors.load(context.repo, marker.token)
    latest = context.ledger.turns.latest(marker.token)
    event = context.ledger.events.position(_EVENTS, marker.token)
    return Known(
        marker.token, marker.id, latest.number if latest else 0, event, mirror.tip, mirror.output_sha256
    )


def note_out_of_reach(context: Context, marker: Marker, why: str) -> None:
    with mirrors.changing(context.repo, marker.token, durable=False) as mirror:
        if _is_live(context, marker):
            mirror.out_of_reach = why


def take(context: Context, marker: Marker, picture: Picture) -> None:
    assert marker.host
    with mirrors.changing(context.repo, marker.token, durable=False) as mirror:
        if not _is_live(context, marker):
            return
        try:
            _check(context, picture)
            _Copy(context, marker, mirror, picture).take()
        except ValueError as error:
            raise exchange.bad_answer(marker.host, str(error)) from None


def _is_live(context: Context, marker: Marker) -> bool:
    found = markers.find(context.repo, marker.id)
    return found is not None and found.token == marker.token


def _check(context: Context, picture: Picture) -> None:
    """Raise ValueError for what has the right types, but would break a later command."""
    _check_turn_numbers(picture, context.ledger.turns.latest(picture.token))
    _check_counts(event.id for event in picture.events)
    if not picture.report:
        return
    runtimes = {runtime.name: runtime for runtime in registry.RUNTIMES}
    if picture.report.runtime not in runtimes:
        raise ValueError("it names an unknown runtime")
    for pictured in picture.turns:
        _check_counts([pictured.turn.revision, pictured.turn.retries_used])
        _check_cursor(runtimes[picture.report.runtime], pictured.turn.cursor)
        if pictured.start:
            _check_commit_id(pictured.start.snapshot.head)
        if pictured.end:
            _check_commit_id(pictured.end.work.snapshot.head)


def _check_turn_numbers(picture: Picture, latest: Turn | None) -> None:
    numbers = [pictured.turn.number for pictured in picture.turns]
    if not numbers:
        if picture.report or picture.events:
            raise ValueError("it tells of a turn that it did not send")
        return
    if not picture.report:
        raise ValueError("it has turns, but no report")
    next_here = latest.number + 1 if latest else 1
    in_a_row = list(range(numbers[0], numbers[0] + len(numbers)))
    if numbers != in_a_row or not 1 <= numbers[0] <= next_here:
        raise ValueError("its turns do not follow those that we have")
    if not all(1 <= event.turn <= numbers[-1] for event in picture.events):
        raise ValueError("it tells of a turn that it did not send")


def _check_counts(counts: Iterable[int]) -> None:
    if not all(0 <= count < _LARGEST_COUNT for count in counts):
        raise ValueError("it holds a number that is out of range")


def _check_cursor(runtime: Runtime, cursor: str) -> None:
    # Without a format it would be taken for an older release's, and those had no hosts.
    if "format" not in codec.decode(cursor, dict[str, object]):
        raise ValueError("it holds a cursor of no known format")
    decode_cursor(runtime, cursor)


def _check_commit_id(head: str | None) -> None:
    if head and not inbound.OBJECT_ID.fullmatch(head):
        raise ValueError("it names a commit by something else than its id")


class _Copy:
    """The copying of one picture."""

    def __init__(self, context: Context, marker: Marker, mirror: Mirror, picture: Picture) -> None:
        assert marker.host
        self._repo = context.repo
        self._ledger = context.ledger
        self._marker = marker
        self._host = marker.host.name
        self._mirror = mirror
        self._picture = picture
        self._positions = context.ledger.events.positions(marker.token)
        if mirror.clock_offset is None:
            mirror.clock_offset = time.time() - picture.taken_at
        self._offset = mirror.clock_offset

    def take(self) -> None:
        """Copy it. Commits and the output come first, so that whoever sees `done` finds them."""
        mirror, picture = self._mirror, self._picture
        mirror.out_of_reach = ""
        if picture.turns and self._is_older(picture.turns[-1].turn):
            return
        mirror.is_underway = picture.is_underway
        fault = None
        if picture.report:
            inbound.take_commits(self._repo, self._marker, mirror, picture)
            fault = inbound.take_output(self._repo, self._ledger, self._marker, mirror, picture)
            mirror.report = replace(picture.report, reply=None)
            self._take_turns(fault)
        if (picture.is_closed or not picture.report) and not mirror.is_being_closed:
            self._note_gone()

    def _is_older(self, turn: Turn) -> bool:
        has_later_turn = _TURN.format(turn.number + 1) in self._positions
        return has_later_turn or turn.revision < self._positions.get(_TURN.format(turn.number), 0)

    def _take_turns(self, output_fault: str | None) -> None:
        token = self._marker.token
        changed = [
            one
            for one in self._picture.turns
            if one.turn.revision > self._positions.get(_TURN.format(one.turn.number), -1)
        ]
        events = [event for event in self._picture.events if event.id > self._positions.get(_EVENTS, 0)]
        for one in changed:
            self._log_if_new(one)
        with self._ledger.unsynced(), self._ledger.transaction():
            for one in changed:
                self._store(one)
            for event in events:
                self._ledger.events.append(self._event_at_home(event, output_fault))
                self._ledger.events.advance(_EVENTS, token, event.id)
            if self._marker.output_path:
                self._judge_output(output_fault)

    def _judge_output(self, fault: str | None) -> None:
        """Keep a turn from being done while its output cannot come home."""
        turn = self._ledger.turns.latest(self._marker.token)
        theirs = self._picture.turns[-1].turn.progress.verdict
        if not turn or not theirs or theirs.state is not State.DONE:
            return
        verification = turn.progress.verification
        verdict = Verdict(State.INCOMPLETE, fault) if fault else theirs
        if turn.progress.verdict != verdict and not (verification and verification.was_turned_away):
            turn.progress.verdict = verdict
            self._ledger.turns.save(turn)

    def _log_if_new(self, one: PicturedTurn) -> None:
        turn = one.turn
        if turn.number == 1 or not one.text or _TURN.format(turn.number) in self._positions:
            return
        facts = {"turn": turn.number, "host": self._host, "sha256": audit.digest(one.text)}
        audit.record(self._repo, _audit_event(turn), self._marker.id, **facts)

    def _store(self, one: PicturedTurn) -> None:
        turn = self._turn_at_home(one.turn)
        if stored := self._ledger.turns.get(turn.token, turn.number):
            turn.revision = stored.revision
            self._ledger.turns.save(turn)
        else:
            self._ledger.turns.add(turn, one.text)
        if one.start:
            self._ledger.snapshots.put(turn, Moment.START, one.start)
        if one.end:
            self._ledger.snapshots.put(
                turn, Moment.END, replace(one.end, heard_at=self._ours(one.end.heard_at))
            )
        self._ledger.events.advance(_TURN.format(turn.number), turn.token, one.turn.revision)

    def _turn_at_home(self, theirs: Turn) -> Turn:
        """Return a turn with our names and our clock. The host's pids mean nothing here."""
        turn = replace(theirs, token=self._marker.token, dispatch_id=self._marker.id, watcher_pid=None)
        turn.typed_at = self._ours(turn.typed_at)
        turn.changed_at = self._ours(turn.changed_at)
        turn.detail = self._for_home(turn.detail)
        turn.remedies = tuple(replace(attempt, at=self._ours(attempt.at)) for attempt in turn.remedies)
        turn.progress = progress = replace(turn.progress, heard_at=self._ours(turn.progress.heard_at))
        if progress.verdict:
            progress.verdict = Verdict(progress.verdict.state, self._for_home(progress.verdict.detail))
        if verification := progress.verification:
            # Only `land` fills the last three in, here, and `run` reads the logs that they name.
            progress.verification = replace(
                verification,
                heard_at=self._ours(verification.heard_at),
                was_turned_away=False,
                advice="",
                failed_at_land=[],
            )
        return turn

    def _event_at_home(self, theirs: Event, output_fault: str | None) -> Event:
        event = Event(EventKind.CHANGED, self._marker.token, theirs.turn, self._ours(theirs.at), theirs.state)
        event.detail = self._for_home(theirs.detail)
        event.dialog = theirs.dialog
        event.retrying = theirs.retrying
        if output_fault and event.state is State.DONE:
            event.state = State.INCOMPLETE
            event.detail = output_fault
        return event

    def _ours(self, moment: float) -> float:
        return moment + self._offset if moment else 0

    def _for_home(self, detail: str) -> str:
        there = self._picture.report.attach if self._picture.report else None
        return detail.replace(there, attach_command(self._marker.id)) if there else detail

    def _note_gone(self) -> None:
        """The host has answered, and has the dispatch no more."""
        with self._ledger.transaction():
            turn = self._ledger.turns.latest(self._marker.token)
            if not turn or turn.state is State.GONE:
                return
            turn.state = State.GONE
            turn.detail = (
                f"{self._host} has it no more, as after a `close` there; `close` frees its claim here"
            )
            turn.announced = State.GONE
            turn.changed_at = time.time()
            self._ledger.turns.save(turn)
            event = Event(
                EventKind.CHANGED, turn.token, turn.number, turn.changed_at, turn.state, turn.detail
            )
            self._ledger.events.append(event)


def _audit_event(turn: Turn) -> str:
    """Return what the audit log calls the start of such a turn."""
    if not turn.gated:
        return "typed"
    if any(attempt.turn == turn.number - 1 for attempt in turn.remedies):
        return "go-on"
    return "send-back" if turn.retries_used else "say"
