"""All that is particular to one agent CLI: a few facts, and four parts."""

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from dispatcher.model.dialogs import Dialog
from dispatcher.model.errors import BadInput
from dispatcher.model.record_entries import Entry
from dispatcher.runtimes.meter import Meter, Spent
from dispatcher.runtimes.permissions import Permissions
from dispatcher.runtimes.values import (
    Activity,
    Agent,
    Command,
    EditTool,
    Encoded,
    Keys,
    Launch,
    Orchestration,
    ShellTool,
    SubagentTool,
    View,
)
from dispatcher.system import processes
from dispatcher.system.json_files import JsonObject
from dispatcher.system.screen import Screen


class Launcher(Protocol):
    """How the agent is started. It is `LAUNCHER` in the runtime's `launch.py`."""

    def command(self, launch: Launch) -> Command:
        """Write the files that the agent needs, and return its arguments and variables."""

    def orchestrator(self, orchestration: Orchestration) -> Command:
        """The same for an orchestrator. Its shells must get none of the variables."""
        raise BadInput("this runtime cannot orchestrate; choose another with --runtime")

    def start_probe(self, agent: Agent) -> Callable[[], bool] | None:
        """Return a cheap test of whether a launched agent is up, if more than its screen tells."""
        return None

    def sandbox_obstacle(
        self, args: Sequence[str], allow_commits: bool, in_main_checkout: bool
    ) -> str | None:
        """Return why its sandbox keeps the agent from committing, with the setting that mends it."""
        return None

    def permissions(self, args: Sequence[str], checkout: Path) -> Permissions:
        """Return what the agent's arguments and settings say to an edit, and to a commit."""
        return Permissions()


class Input(Protocol):
    """What is typed into the agent. It is `INPUT` in the runtime's `input.py`."""

    def encode(self, text: str, agent: Agent | None) -> Encoded:
        """Return the pastes that make `text` arrive as it is. There is no `agent` yet in a dry run."""

    def arrived_whole(self, encoded: Encoded, recorded: str) -> bool:
        """Whether a prompt in the record is our text."""
        return recorded.strip() == encoded.expected.strip()

    def check_can_receive(self, agent: Agent, encoded: Encoded, screen: Screen) -> None:
        """Raise if it is known that the text would not arrive: `TurnFailed` for an unknown command."""
        return

    def keys(self, screen: Screen) -> Keys:
        """Return the keys that clear and stop the agent, as far as they are safe on this screen."""

    def answer_keys(self, dialog: Dialog, picks: Sequence[int], text: str) -> Sequence[str]:
        """Return what answers a question with options `picks` (from 0) or else `text`, if anything can."""
        return ()


@dataclass(kw_only=True)
class Cursor:
    """Where reading the agent's record has come to. A runtime adds fields of its own; all are stored."""

    session: str | None = None  # The conversation, as `Launch.resume` takes it.
    format: int = 2
    meter: Meter | None = None  # None if the dispatch's tokens were not counted from its start.

    @property
    def is_ahead_of_record(self) -> bool:
        """Whether a turn's end was told early, so that its last reply is yet to be counted."""
        return False

    def count(self, spent: Spent | None) -> None:
        """Add a reply of the agent's own to the dispatch's tokens."""
        if self.meter:
            self.meter.count(spent)

    def inherit(self, earlier: Self) -> None:
        """Take over from the turn before what outlasts a turn, such as which record is this agent's."""
        return


C = TypeVar("C", bound=Cursor)


class Record(Protocol[C]):
    """The agent's own evidence. It is `RECORD` in the runtime's `record.py`."""

    cursor_type: type[C]

    def mark(self, agent: Agent) -> C:
        """Return a cursor at the present end of the record. The agent may not have begun one."""

    def read(self, agent: Agent, cursor: C, awaited: Encoded | None) -> Iterator[Entry]:
        """Yield this agent's entries after `cursor`, even once it has died, and move `cursor` on in place.

        While a `Prompt` is being yielded, `cursor` stands just past it. `awaited` is our text until its
        receipt, for finding a record that names no process. Raise if the record cannot be understood.
        """

    def activity(self, agent: Agent, cursor: C, look: Callable[[], Screen]) -> Activity:
        """Return what the agent is doing now. Each `look` costs a call of tmux."""

    def signals(self, agent: Agent, cursor: C) -> Sequence[Path]:
        """Return the files that change when `read` or `activity` has news."""

    def transcript(self, cursor: C) -> str | None:
        """Return the file that holds the cursor's conversation, if that is known. The agent may be gone."""
        return None

    def folder(self, agent: Agent) -> Path | None:
        """Return the folder in which the agent works."""
        return processes.folder(agent.pid)

    def is_known_by_folder(self, agent: Agent) -> bool:
        """Whether nothing but the folder tells this agent's record from that of another such agent."""
        return False

    def is_open_elsewhere(self, cursor: C) -> bool:
        """Whether a running process has the cursor's conversation open."""
        return False

    def upgrade_cursor(self, old: JsonObject) -> JsonObject:
        """Return a cursor that version 1 stored, with the keys of `cursor_type`."""
        return old


@dataclass
class Quirks:
    """Habits of the agent that the typing and the watching must allow for."""

    record_lag_s: float = 1.5  # The longest that its record may trail a submit or a turn's end.
    paste_guard_s: float = 0  # How long after a paste shows it still takes Enter as part of it.
    false_busy_s: float = 0  # How long it may look busy with no turn.
    enters_pile_up: bool = False  # Enters that reach it together each submit the draft.
    ends_are_guessed: bool = False  # No record says that a turn went well: it has to be seen at rest.
    edits_as_it_starts: bool = False  # It may rewrite files of the project, which are then not its work.


@dataclass
class Runtime:
    """It is `RUNTIME` in the `__init__.py` of a package that has the four parts.

    Every launch reads the facts of all runtimes, so a part is imported only when it is first used.
    """

    name: str  # That of its package too.
    title: str
    executable: str
    is_process: Callable[[Sequence[str]], bool]  # Given a process's arguments. A pane's nearest match counts.
    tested_version: str
    install_command: str
    shell_marks: Sequence[str] = ()  # Variables that it sets in its tools' shells, and no person does.
    edit_tools: Mapping[str, EditTool] = field(default_factory=dict)  # By the tool's name.
    shell_tools: Mapping[str, ShellTool] = field(default_factory=dict)  # Likewise.
    subagent_tools: Mapping[str, SubagentTool] = field(default_factory=dict)  # Likewise.
    package: str | None = None  # Its name on npm, by which `npx` starts it.
    chores: Sequence[str] = ()  # Its subcommands that start no agent.
    quirks: Quirks = field(default_factory=Quirks)

    def _part(self, module: str, name: str) -> Any:
        return getattr(importlib.import_module(f"dispatcher.runtimes.{self.name}.{module}"), name)

    @cached_property
    def launcher(self) -> Launcher:
        launcher: Launcher = self._part("launch", "LAUNCHER")
        return launcher

    @cached_property
    def input(self) -> Input:
        found: Input = self._part("input", "INPUT")
        return found

    @cached_property
    def view(self) -> Callable[[Screen], View]:
        """Reads the composer, or a dialog, off a screen. It is `view` in the runtime's `screen.py`."""
        view: Callable[[Screen], View] = self._part("screen", "view")
        return view

    @cached_property
    def record(self) -> Record[Any]:
        record: Record[Any] = self._part("record", "RECORD")
        return record

    def load(self) -> None:
        """Import now what typing into this agent will need."""
        _ = self.input, self.view, self.record
