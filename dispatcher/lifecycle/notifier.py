"""A short-lived process that gives each change to the project's `notify` command, in order."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from dispatcher.lifecycle import callers, leftovers
from dispatcher.lifecycle.reactions.notify import NOTIFIER, notify_command
from dispatcher.lifecycle.reports import report_event
from dispatcher.model.errors import DispatchError
from dispatcher.model.events import Event
from dispatcher.store import markers
from dispatcher.store.events import EVERY_DISPATCH
from dispatcher.store.folders import log_error
from dispatcher.store.ledger import Ledger
from dispatcher.store.locks import lock_path
from dispatcher.store.markers import Marker
from dispatcher.system import processes
from dispatcher.system.files import try_lock
from dispatcher.system.git import Repo
from dispatcher.turns.recorder import Closed, TurnRecorder

# A command that takes longer goes on by itself, so that it delays no later change for long.
_PATIENCE_S = 2
# A tracker must hear of a landing, so that counts as given only when the command has ended.
_LANDING_PATIENCE_S = 60
_OTHER_NOTIFIER_S = 600


def give_pending_changes(repo: Repo) -> None:
    command = notify_command(repo)
    ledger = Ledger(repo)
    with try_lock(lock_path(repo, "notifier"), patience=_OTHER_NOTIFIER_S) as held:
        if held is None or not command:
            return
        while event := ledger.events.next_change(ledger.events.position(NOTIFIER, EVERY_DISPATCH)):
            marker = _marker_of(repo, ledger, event)
            if marker and not marker.guest and (notice := _notice_of(repo, ledger, marker, event)):
                patience = _LANDING_PATIENCE_S if event.landed else _PATIENCE_S
                _give(command, notice, repo.main, _senders_environment(marker), patience)
            ledger.events.advance(NOTIFIER, EVERY_DISPATCH, event.id)


def _marker_of(repo: Repo, ledger: Ledger, event: Event) -> Marker | None:
    """Return the marker of the event's dispatch, which may have been closed since."""
    turn = ledger.turns.get(event.token, event.turn)
    with contextlib.suppress(DispatchError):
        marker = markers.find(repo, turn.dispatch_id) if turn else None
        if marker and marker.token == event.token:
            return marker
    return ledger.closed.by_token(event.token)


def _notice_of(repo: Repo, ledger: Ledger, marker: Marker, event: Event) -> str | None:
    """Return the JSON for a change. One that cannot be made is logged, so that it holds up no later one."""
    try:
        if event.state.is_over and (turn := ledger.turns.get(event.token, event.turn)):
            with contextlib.suppress(Closed):  # `close` has counted them.
                TurnRecorder(repo, ledger, marker).with_usage(turn)
        return json.dumps(report_event(repo, ledger, marker, event).as_json())
    except Exception as error:
        log_error(repo, f"making a notice of {marker.id}", error)
        return None


def _senders_environment(marker: Marker) -> dict[str, str] | None:
    """Return the environment that the dispatch was launched with, while its agent is there to hold it.

    Ours is that of whoever noticed a change first, who may have sent another dispatch, or none.
    """
    if marker.created.pane and marker.agent and marker.agent.is_alive():
        return processes.environment(marker.agent.pid) or None
    return None


def _give(command: str, notice: str, folder: Path, env: dict[str, str] | None, patience: float) -> None:
    env = dict(env or os.environ)
    env.pop(leftovers.MARK, None)  # Or `close` would take the command for the agent's, and end it.
    env.pop(callers.ID_VARIABLE, None)  # Or `close` would refuse it, as it does the agent.
    # A file, not a pipe: a command that never reads cannot block us.
    with tempfile.TemporaryFile() as stdin, contextlib.suppress(subprocess.TimeoutExpired):
        stdin.write(f"{notice}\n".encode())
        stdin.seek(0)
        subprocess.Popen(["/bin/sh", "-c", command], stdin=stdin, cwd=folder, env=env).wait(patience)


def main(common_dir: str, main_checkout: str) -> None:
    repo = Repo(Path(common_dir), Path(main_checkout), Path(main_checkout))
    try:
        give_pending_changes(repo)
    except Exception as error:
        log_error(repo, "running `notify`", error)


if __name__ == "__main__":
    main(*sys.argv[1:])
