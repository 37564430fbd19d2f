"""Telling a home of each change of its guests, until it hangs up."""

import select
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

from dispatcher.guests import pictures
from dispatcher.hosts.messages import Known, Picture, Reply, Request
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.looking import current_turn
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store import marker_files, markers
from dispatcher.turns.recorder import Closed, TurnRecorder

# A glance reads the ledger, where each turn's watcher puts its changes, and the times of the agents' files.
_GLANCE_S = 0.1
# With nothing to tell, an empty reply lets home ask itself whether it still wants any.
_HEARTBEAT_S = 2.0
# How often a running turn is told of, even if it has not changed, so that home knows how quiet it is.
_RETELL_S = 20.0


@dataclass
class _Guest:
    known: Known
    recorder: TurnRecorder | None = None
    told: Picture | None = None

    @property
    def told_turn(self) -> Turn | None:
        return self.told.turns[-1].turn if self.told and self.told.turns else None


def replies(context: Context, request: Request) -> Iterator[tuple[Reply, bytes]]:
    guests = {known.token: _Guest(known) for known in request.about}
    live_ids = None
    told_at = 0.0
    while not _has_hung_up():
        ids = marker_files.live_ids(context.repo)
        if ids != live_ids or time.monotonic() - told_at >= _HEARTBEAT_S:
            live_ids = ids
            _find_guests(context, request.home, guests)
        due = [guest for guest in guests.values() if _has_news(context, guest)]
        if due or time.monotonic() - told_at >= _HEARTBEAT_S:
            told_at = time.monotonic()
            yield _reply(context, request.home, due)
        for guest in due:
            if guest.told and guest.told.is_closed:
                del guests[guest.known.token]


def _has_hung_up() -> bool:
    """Wait for a moment. Home sends nothing after its request, so anything to read is the end."""
    return bool(select.select([sys.stdin], [], [], _GLANCE_S)[0])


def _find_guests(context: Context, home: str, guests: dict[str, _Guest]) -> None:
    for marker in markers.live(context.repo):
        if marker.guest and marker.guest.home == home:
            guest = guests.setdefault(marker.guest.token, _Guest(Known(marker.guest.token, marker.id)))
            if not guest.recorder or guest.recorder.marker.token != marker.token:
                guest.recorder = context.recorder_for(marker)


def _has_news(context: Context, guest: _Guest) -> bool:
    told, turn, recorder = guest.told, guest.told_turn, guest.recorder
    if not told:
        return True
    if not turn or not recorder:
        has_a_turn = recorder is not None and recorder.latest() is not None
        return has_a_turn or told.is_underway != pictures.is_being_served(context.repo, told.token)
    if not context.ledger.turns.is_current(turn):
        return True
    if not recorder.news.is_due():
        return False
    if told.is_underway or (turn.state is State.STALLED and not turn.announced):
        return True
    try:
        now = current_turn(recorder)
    except Closed:
        return True
    is_stale = not turn.state.is_over and time.time() - told.taken_at > _RETELL_S
    return is_stale or (now.number, now.revision) != (turn.number, turn.revision)


def _reply(context: Context, home: str, due: list[_Guest]) -> tuple[Reply, bytes]:
    before = [guest.known for guest in due]
    for guest in due:
        guest.told = pictures.of_one(context, guest.known, guest.recorder)
        guest.known = pictures.known_after(guest.known, guest.told)
    found = [guest.told for guest in due if guest.told]
    return Reply(found), pictures.pack(context.repo, home, before, found)
