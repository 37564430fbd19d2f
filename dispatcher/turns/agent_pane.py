"""An agent in its pane, and whether it can take text now."""

import json
import re
import time
from dataclasses import dataclass
from pathlib import Path

from dispatcher.model.errors import PaneNotReady
from dispatcher.runtimes import registry
from dispatcher.runtimes.common import whole_frame
from dispatcher.runtimes.protocol import Cursor, Runtime
from dispatcher.runtimes.values import Activity, Agent, Doing, Encoded, Keys, View
from dispatcher.store import codec
from dispatcher.store.folders import pane_dir
from dispatcher.store.markers import Marker
from dispatcher.system import processes
from dispatcher.system.git import Repo
from dispatcher.system.processes import Process
from dispatcher.system.screen import Screen
from dispatcher.system.tmux import FEWEST_ROWS, Listed, Pane

_START_UP_S = 30
_FRAME_S = 0.3


class Gone(PaneNotReady):
    """The agent or its pane is no more."""


class Starting(PaneNotReady):
    """Not ready, and nothing but time may be needed."""


class InDialog(PaneNotReady):
    """A dialog has the keyboard."""


@dataclass
class Composer:
    """The input box of an agent that is at rest, and the screen that shows it."""

    screen: Screen
    view: View
    draft: str


@dataclass
class AgentPane:
    runtime: Runtime
    pane: Pane
    process: Process
    pane_dir: Path | None  # If we launched it.

    @classmethod
    def of(cls, repo: Repo, marker: Marker) -> "AgentPane":
        """Return the agent that a marker records. Every dispatch that has a turn has one."""
        assert marker.runtime and marker.pane and marker.agent
        folder = pane_dir(repo, marker.pane_dir_name) if marker.pane_dir_name else None
        return cls(registry.named(marker.runtime), marker.pane, marker.agent, folder)

    @classmethod
    def find(cls, pane: Pane, folder: Path | None = None) -> "AgentPane | None":
        """Return the known agent that runs in a pane, directly or under a shell or a wrapper."""
        for pid in processes.family(pane.pid):
            runtime = registry.of_process(processes.argv(pid))
            process = Process.of(pid) if runtime else None
            if runtime and process:
                return cls(runtime, pane, process, folder)
        return None

    def __str__(self) -> str:
        return f"{self.runtime.title} in pane {self.pane.id}"

    @property
    def agent(self) -> Agent:
        return Agent(self.process.pid, self.pane_dir)

    @property
    def attach(self) -> str:
        """The command that takes a person to the pane, as a message quotes it."""
        return f"`{self.pane.attach_command()}`"

    @property
    def record_lag_s(self) -> float:
        return self.runtime.quirks.record_lag_s

    @property
    def drift_advice(self) -> str:
        """What to say when its record lacks something that it should hold."""
        return (
            f"Its version may have stopped writing what we read (tested: {self.runtime.tested_version}); "
            "run `dispatch-ticket doctor`"
        )

    def is_alive(self) -> bool:
        if not self.process.is_alive():
            return False
        return self.pane.pid in processes.lineage(self.process.pid)

    def look(self) -> Screen:
        if screen := self.pane.look():
            return screen
        if not Path(self.pane.socket).exists() and self.is_alive():
            remedy = f"`kill -USR1 {self.pane.server_pid}` has tmux make it again"
            raise Gone(f"{self} is out of reach, since the socket {self.pane.socket} was deleted; {remedy}")
        raise Gone(f"pane {self.pane.id} is gone")

    def view(self) -> View:
        return self.runtime.view(self.look())

    def whole_frame(self) -> Screen:
        return whole_frame(self.runtime.view, self.look, _FRAME_S)

    def keys(self, screen: Screen | None = None) -> Keys:
        return self.runtime.input.keys(screen or self.look())

    def encode(self, text: str) -> Encoded:
        return self.runtime.input.encode(text, self.agent)

    def folder(self) -> Path | None:
        return self.runtime.record.folder(self.agent)

    def mark(self) -> Cursor:
        """Return a cursor at the present end of the agent's record."""
        cursor: Cursor = self.runtime.record.mark(self.agent)
        return cursor

    def load_cursor(self, stored: str) -> Cursor:
        """Return the cursor that a turn holds."""
        return decode_cursor(self.runtime, stored)

    def activity(self, cursor: Cursor, screen: Screen | None = None) -> Activity:
        return self.runtime.record.activity(self.agent, cursor, lambda: screen or self.look())

    def is_running(self, cursor: Cursor) -> bool:
        return self.activity(cursor).doing.in_turn

    def check_listening(self) -> None:
        """Raise unless keys would reach the agent, and not a shell."""
        if not self.is_alive():
            raise Gone(f"{self} has exited")
        pid = self.process.pid
        if processes.is_stopped(pid) or not processes.has_terminal(pid, self.pane.pid):
            raise PaneNotReady(
                f"{self} is stopped or in the background; bring it back with `fg`, then try again"
            )

    def check_told_apart(self) -> None:
        """Raise if what another agent does could be taken for this one's work."""
        record = self.runtime.record
        if not record.is_known_by_folder(self.agent):
            return
        folder = self.folder()
        for pid in processes.running(self.runtime.is_process):
            other = Agent(pid)
            if self.pane.pid in processes.lineage(pid):
                continue
            if folder and record.folder(other) == folder and record.is_known_by_folder(other):
                raise PaneNotReady(
                    f"{self} cannot be told apart from another {self.runtime.title} (pid {pid}) that works "
                    f"in {folder}, so nothing was typed; quit that one, then try again"
                )

    def composer(self, cursor: Cursor) -> Composer:
        """Return the composer. Raises unless the agent is at rest, with no dialog."""
        screen = self.whole_frame()
        if self.pane_dir and len(screen.rows) < FEWEST_ROWS and self.pane.make_room():
            raise Starting(f"{self} is redrawing its window, which was too small; try again")
        view = self.runtime.view(screen)
        activity = self.activity(cursor, screen)
        if not self.process.is_alive():
            raise Gone(f"{self} has exited")
        if dialog := activity.dialog or view.dialog:
            advice = f"a person answers it after {self.attach}"
            if dialog.hint:
                advice += f"; {dialog.hint}"
            raise InDialog(f"{self} shows a {dialog.name}; {advice}", output=dialog.excerpt)
        if activity.doing.in_turn:
            raise PaneNotReady(
                f"{self} is in a turn; `wait` for it, `interrupt` it, or add --when-ready SECONDS"
            )
        if view.obstacle:
            raise PaneNotReady(f"{self} {view.obstacle}; get there with {self.attach}")
        if view.draft is None:
            raise self._not_ready(f"{self} shows no composer; see why with {self.attach}")
        if activity.doing is Doing.UNKNOWN:
            raise self._not_ready(f"{self} does not report its state. {self.drift_advice}")
        return Composer(screen, view, view.draft)

    def _not_ready(self, message: str) -> PaneNotReady:
        is_young = time.time() - self.process.started < _START_UP_S
        return Starting(message) if is_young else PaneNotReady(message)


def pane_dir_name_of(listed: Listed) -> str | None:
    """Return the name of a pane's folder, if we launched it."""
    found = re.search(r"/dispatch-ticket/panes/([0-9a-f]+)/start", listed.start_command)
    return found[1] if found else None


def decode_cursor(runtime: Runtime, stored: str) -> Cursor:
    """Return the cursor that a turn of this runtime holds, whichever release stored it."""
    fields = json.loads(stored)
    if "format" not in fields:
        fields = runtime.record.upgrade_cursor(fields)
    cursor: Cursor = codec.convert(fields, runtime.record.cursor_type)
    return cursor
