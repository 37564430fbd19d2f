"""A command's access to the repository's dispatches."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dispatcher.lifecycle.relocate import follow_move
from dispatcher.model.dispatch import Ref, id_of
from dispatcher.model.errors import BadInput, explaining_os_errors
from dispatcher.store import markers, mirrors
from dispatcher.store.folders import state_dir
from dispatcher.store.ledger import Ledger
from dispatcher.store.locks import Lock, is_locked, locked
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.turns.sight import check_in_sight

# The `cwd=` of the Python API.
Folder = str | os.PathLike[str] | None


@dataclass
class Context:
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

    def recorder_of(self, dispatch: Ref) -> TurnRecorder:
        """Return the recorder of a live dispatch. Raises if there is none with that id."""
        self.check_writable()
        return self.recorder_for(markers.get(self.repo, id_of(dispatch)))

    def recorder_for(self, marker: Marker) -> TurnRecorder:
        recorder = TurnRecorder(self.repo, self.ledger, marker)
        if marker.needs_adoption:
            from dispatcher.lifecycle.adoption import adopt  # Needed once, after an upgrade.

            check_in_sight(marker)
            adopt(self.repo, self.ledger, marker.id)
            recorder.reload_marker()
        return recorder

    @contextlib.contextmanager
    def hold(self, dispatch: Ref) -> Iterator[TurnRecorder]:
        """Give the dispatch's recorder, with the lock that every command which changes it takes."""
        recorder = self.recorder_of(dispatch)  # First, so that a wrong id leaves no lock file.
        check_in_sight(recorder.marker)
        with locked(self.repo, Lock.COMMAND.of(id_of(dispatch))):
            yield self.recorder_of(dispatch)

    def is_held(self, dispatch_id: str) -> bool:
        return is_locked(self.repo, Lock.COMMAND.of(dispatch_id))

    def has_lost_turns(self, marker: Marker) -> bool:
        """Whether the ledger that held the dispatch's turns is no more. Its agent may still be at work."""
        return marker.ledger != self.ledger.serial()

    def was_never_sent(self, marker: Marker) -> bool:
        """Whether its `send` is still under way, or died before it recorded a turn."""
        if marker.host and mirrors.load(self.repo, marker.token).was_asked:
            return False
        return not self.ledger.turns.latest(marker.token) and not self.has_lost_turns(marker)

    def why_no_turn(self, marker: Marker) -> str:
        if self.has_lost_turns(marker):
            return "its turns were lost with the ledger; end it with `close --keep` or `close --force`"
        if marker.host and not self.was_never_sent(marker):
            return f"{marker.host.name} has not confirmed its `send`; run that again, or `resubmit` it"
        return "its `send` died before it typed anything; run that `send` again, or `close` it"


@contextlib.contextmanager
def open_context(place: Repo | Folder) -> Iterator[Context]:
    """Give the context of a repository, or of the one that holds a folder."""
    repo = place if isinstance(place, Repo) else Repo.discover(Path(place or "."))
    with explaining_os_errors(), contextlib.closing(Ledger(repo)) as ledger:
        follow_move(repo, ledger)
        yield Context(repo, ledger)
