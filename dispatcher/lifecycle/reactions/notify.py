"""When a turn changes: start the notifier, if the project has a `notify` command."""

from dispatcher.lifecycle import watchers
from dispatcher.lifecycle.project_config import own_config
from dispatcher.model.errors import BadInput
from dispatcher.model.events import Event
from dispatcher.store.events import EVERY_DISPATCH
from dispatcher.store.ledger import Ledger
from dispatcher.system import processes
from dispatcher.system.git import Repo
from dispatcher.turns.recorder import TurnRecorder

# The notifier's name among the readers of events.
NOTIFIER = "notifier"


def react(recorder: TurnRecorder, event: Event) -> None:
    if not recorder.marker.guest:  # Its home tells of that.
        give_what_is_pending(recorder.repo, recorder.ledger, up_to=event.id)


def give_what_is_pending(repo: Repo, ledger: Ledger, up_to: int = 0) -> None:
    """Start the notifier. With no `notify` command, pass over the events `up_to` this id."""
    try:
        command = notify_command(repo)
    except BadInput:
        return  # The change is given once the config has been mended.
    if command:
        processes.detach(watchers.program(repo, "lifecycle.notifier"))
        return
    # So that a command which is set later is not given the past.
    with ledger.unsynced():
        ledger.events.advance(NOTIFIER, EVERY_DISPATCH, up_to)


def notify_command(repo: Repo) -> str | None:
    config = own_config(repo)
    return config.notify if config else None
