"""An agent in its pane, and whether it can take text now."""

import re
import time
from pathlib import Path
from typing import NamedTuple

from dispatcher import runtimes
from dispatcher.model.errors import PaneNotReady
from dispatcher.runtimes.base import (
    Activity,
    Agent,
    Cursor,
    Dialog,
    DialogKind,
    Doing,
    Encoded,
    Runtime,
    View,
)
from dispatcher.store.files import state_dir
from dispatcher.store.markers import Marker
from dispatcher.system import processes
from dispatcher.system.git import Repo
from dispatcher.system.processes import Process
from dispatcher.system.screen import Screen
from dispatcher.system.tmux import Listed, Pane

_START_UP_S = 30
_FRAME_S = 0.3


class Gone(PaneNotReady):
    """The agent or its pane is no more."""


class Starting(PaneNotReady):
    """Not ready, and nothing but time may be needed."""


class InDialog(PaneNotReady):
    """A dialog has the keyboard."""


def find_agent(pane: Pane) -> tuple[Runtime, Process] | None:
    for pid in processes.family(pane.pid):
        if (runtime := runtimes.of_process(processes.argv(pid))) and (process := Process.of(pid)):
            return runtime, process
    return None


def pane_folder(repo: Repo, launch: str) -> Path:
    return state_dir(repo).joinpath("panes", launch)


def launch_of(listed: Listed) -> str | None:
    """The name of the pane's folder, if we launched it."""
    found = re.search(r"/dispatch-ticket/panes/([0-9a-f]+)/start", listed.start_command)
    return found[1] if found else None


def summary(dialog: Dialog) -> str:
    """Return its kind and its words. They come from the screen, so this is not for the audit log."""
    return f"{_kind(dialog)} ({_excerpt(dialog)})"


def _kind(dialog: Dialog) -> str:
    return "dialog" if dialog.kind is DialogKind.OTHER else f"{dialog.kind} dialog"


def _excerpt(dialog: Dialog) -> str:
    return " ".join(dialog.text.split())[:300]


class Seat(NamedTuple):
    runtime: Runtime
    pane: Pane
    process: Process
    agent: Agent

    @classmethod
    def of(cls, repo: Repo, marker: Marker) -> "Seat":
        assert marker.runtime and marker.pane and marker.agent, "a turn is recorded only once its agent is"
        hooks = pane_folder(repo, marker.launch) if marker.launch else None
        return cls(runtimes.named(marker.runtime), marker.pane, marker.agent, Agent(marker.agent.pid, hooks))

    def __str__(self) -> str:
        return f"{self.runtime.title} in pane {self.pane.id}"

    def is_alive(self) -> bool:
        own_pane = self.pane.pid == self.process.pid
        return self.process.is_alive() and (own_pane or self.pane.pid in processes.lineage(self.process.pid))

    def look(self) -> Screen:
        if screen := self.pane.look():
            return screen
        if not Path(self.pane.socket).exists() and self.is_alive():
            remedy = f"`kill -USR1 {self.pane.server_pid}` has tmux make it again"
            raise Gone(f"{self} is out of reach, since the socket {self.pane.socket} was deleted; {remedy}")
        raise Gone(f"pane {self.pane.id} is gone")

    def encode(self, text: str) -> Encoded:
        return self.runtime.encode_for(self.agent, text)

    def whole_frame(self) -> Screen:
        return self.runtime.whole_frame(self.look, _FRAME_S)

    def activity(self, cursor: Cursor, screen: Screen | None = None) -> Activity:
        return self.runtime.activity(self.agent, cursor, lambda: screen or self.look())

    def is_running(self, cursor: Cursor) -> bool:
        return self.activity(cursor).doing.in_turn

    def check_listening(self) -> None:
        """Keys would reach the agent, not a shell."""
        if not self.is_alive():
            raise Gone(f"{self} has exited")
        if processes.is_stopped(self.process.pid) or not processes.has_terminal(
            self.process.pid, self.pane.pid
        ):
            raise PaneNotReady(
                f"{self} is stopped or in the background; bring it back with `fg`, then try again"
            )

    def composer(self, cursor: Cursor) -> tuple[Screen, View, str]:
        """The screen, its composer and the draft there, provided that the agent is at rest with no dialog."""
        screen = self.whole_frame()
        view, activity = self.runtime.view(screen), self.activity(cursor, screen)
        if not self.process.is_alive():
            raise Gone(f"{self} has exited")
        attach = f"`{self.pane.attach_command()}`"
        if dialog := activity.dialog or view.dialog:
            raise InDialog(
                f"{self} shows a {_kind(dialog)}; a person answers it after {attach}", output=_excerpt(dialog)
            )
        if activity.doing.in_turn:
            raise PaneNotReady(
                f"{self} is in a turn; `wait` for it, `interrupt` it, or add --when-ready SECONDS"
            )
        young = time.time() - self.process.started < _START_UP_S
        if view.draft is None:
            raise (Starting if young else PaneNotReady)(f"{self} shows no composer; see why with {attach}")
        if activity.doing is Doing.UNKNOWN:
            raise (Starting if young else PaneNotReady)(f"{self} does not report its state. {self.drift()}")
        return screen, view, view.draft

    def leave_to_person(self, dialog: Dialog) -> str:
        return f"{summary(dialog)}; a person answers it after `{self.pane.attach_command()}`"

    def drift(self) -> str:
        return (
            f"Its version may have stopped writing what we read (tested: {self.runtime.tested_version}); "
            "run `dispatch-ticket doctor`"
        )
