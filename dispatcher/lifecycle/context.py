"""A command's access to the repository's dispatches."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dispatcher.lifecycle.relocate import follow_move
from dispatcher.lifecycle.reports import Dispatch, report
from dispatcher.model.errors import BadInput, explaining_os_errors
from dispatcher.store import markers
from dispatcher.store.files import Lock, is_locked, locked, state_dir
from dispatcher.store.ledger import Ledger, Turn
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo
from dispatcher.turns.recorder import Tracker

Folder = str | os.PathLike[str] | None
Ref = str | Dispatch


def id_of(ref: Ref) -> str:
    return ref if isinstance(ref, str) else ref.id


class Desk(NamedTuple):
    repo: Repo
    ledger: Ledger

    def check_writable(self) -> None:
        folder = state_dir(self.repo)
        if not os.access(folder if folder.exists() else folder.parent, os.W_OK):
            raise BadInput(
                f"{folder} cannot be written; an agent's sandbox makes .git read-only, and blocks tmux. "
                "Run this outside the sandbox, or have a person allow it; for Codex: start it with "
                "`--sandbox danger-full-access`. If there is no sandbox, correct the folder's permissions"
            )

    def track(self, ref: Ref) -> Tracker:
        self.check_writable()
        return Tracker(self.repo, self.ledger, markers.get(self.repo, id_of(ref)))

    @contextlib.contextmanager
    def hold(self, ref: Ref) -> Iterator[Tracker]:
        """The dispatch, with the lock that every command which changes it takes."""
        self.track(ref)
        with locked(self.repo, Lock.COMMAND.of(id_of(ref))):
            yield self.track(ref)

    def lost_turns_of(self, marker: Marker) -> bool:
        """Whether its ledger is no more. It then has no turn, yet is not stale: its agent may be at work."""
        return marker.ledger != self.ledger.serial()

    def why_no_turn(self, marker: Marker) -> str:
        if self.lost_turns_of(marker):
            return "its turns were lost with the ledger; end it with `close --keep` or `close --force`"
        return "its `send` died before it typed anything; run that `send` again, or `close` it"

    def is_held(self, dispatch_id: str) -> bool:
        return is_locked(self.repo, Lock.COMMAND.of(dispatch_id))


@contextlib.contextmanager
def open_desk(place: Repo | Folder) -> Iterator[Desk]:
    repo = place if isinstance(place, Repo) else Repo.discover(Path(place) if place else None)
    with explaining_os_errors(), contextlib.closing(Ledger(repo)) as ledger:
        follow_move(repo, ledger)
        yield Desk(repo, ledger)


def current_turn(tracker: Tracker) -> Turn:
    """The latest turn as it is now, with a watcher if it needs one. The caller holds the dispatch."""
    if not tracker.latest():
        raise BadInput(
            f"{tracker.marker.id}: {Desk(tracker.repo, tracker.ledger).why_no_turn(tracker.marker)}"
        )
    return tracker.ensure_watcher(tracker.refresh())


def receipt(tracker: Tracker, turn: Turn) -> Dispatch:
    """The report of a command that typed: it names the watcher that it started, however short the turn."""
    return report(tracker, turn)._replace(watcher_pid=turn.watcher_pid)
