"""The `Runtime` protocol: all that is particular to one agent CLI. docs/runtimes.md explains it."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from dispatcher.store.ledger import State
from dispatcher.system import bundle, processes
from dispatcher.system.polling import poll
from dispatcher.system.screen import Screen

# Where reading the agent's record has come to. JSON, and never changed in place. Only its runtime
# looks inside, except for "session": the id that `Launch.resume` takes; and for "identity": what a
# receipt has shown about which record is this agent's, which each turn hands on to the next.
Cursor = dict[str, Any]

ENTER, ESCAPE, BACKSPACE = "\r", "\x1b", "\x7f"
LOCAL_COMMANDS = ("/compact", "/clear")


def pasted(*pieces: str) -> str:
    """Each piece as a bracketed paste of its own."""
    return "".join(f"\x1b[200~{piece}\x1b[201~" for piece in pieces)


def split_command(text: str) -> tuple[str | None, str]:
    """("/flow:implement", its arguments), or (None, text). A leading space keeps a slash as text."""
    if not text.startswith("/"):
        return None, text
    command, *rest = text.split(maxsplit=1)
    return command, "".join(rest)


class Agent(NamedTuple):
    pid: int
    hooks: Path | None = None  # `Launch.folder`, if we launched it.


class Launch(NamedTuple):
    worktree: Path
    folder: Path  # Private to this pane, for the files that the runtime needs.
    fence: Sequence[str]  # A hook command: JSON with `tool_name` and `tool_input` in; exit 2 denies.
    model: str | None = None
    effort: str | None = None
    args: Sequence[str] = ()
    resume: str | None = None


class Command(NamedTuple):
    args: Sequence[str]  # What follows the executable.
    env: Mapping[str, str] = {}
    fenced: bool = False
    placed: Sequence[Path] = ()  # Files put in the worktree. Unless edited, they go when the pane is closed.


class Encoded(NamedTuple):
    pieces: Sequence[str]  # Each is pasted on its own.
    expected: str  # What the record should then show.
    # For each piece, the label that `View.draft` may show in its place. `#N` stands for any number.
    collapsed: Sequence[str] = ()
    command: str | None = None  # As the brief spells it.


class DialogKind(StrEnum):
    QUESTION = "question"
    PERMISSION = "permission"
    TRUST = "trust"
    LOGIN = "login"
    OTHER = "other"


class Dialog(NamedTuple):
    kind: DialogKind
    text: str
    options: Sequence[str] = ()
    several: bool = False  # More than one option may be chosen.
    touched: bool = False  # Someone has begun to answer it.
    confirm: str = ""  # If this only asks to confirm the answers given: the keys that do so.
    drawn: str = ""  # Its choices as they stand on screen, which show whether a key was taken.


class View(NamedTuple):
    """The composer. Anything that is not plainly a composer has `draft=None`."""

    draft: str | None = None  # Without placeholders. Spaces alone are kept, up to the cursor.
    scrolled: bool = False  # Only a part of the draft is visible.
    dialog: Dialog | None = None
    enter_swallowed: bool = False  # The agent shows that it took Enter for something else.
    blank: bool = False  # No conversation is open. Set by an agent that keeps no record of `/clear`.


class Doing(Enum):
    UNKNOWN = auto()  # Starting, or no longer telling us.
    IDLE = auto()
    BUSY = auto()
    WAITING = auto()  # On a dialog.
    BACKGROUND = auto()  # Idle, with work running behind.

    @property
    def in_turn(self) -> bool:
        return self in (Doing.BUSY, Doing.WAITING)


class Activity(NamedTuple):
    doing: Doing
    since: float = 0  # Epoch seconds, if the agent says.
    dialog: Dialog | None = None


class Prompt(NamedTuple):
    """The agent took this from its composer, as one turn."""

    text: str
    fault: str = ""  # Why it did not arrive as it should, such as a command that did not run; with the fix.
    local: bool = False  # A command of the CLI's own, with no model turn.
    at: float = 0  # Epoch seconds, if the record says.


class Reply(NamedTuple):
    """The model spoke, or with no text went on working."""

    text: str = ""


class Ended(NamedTuple):
    state: State  # DONE, FAILED or INTERRUPTED.
    detail: str = ""
    local: bool = False  # The end of a local command.
    background: bool = False  # Work was started that may yet wake the agent.
    wake_at: float = 0


class Rejected(NamedTuple):
    """The agent took text from its composer and ran no turn."""

    detail: str
    unknown_command: bool = False


class Dropped(NamedTuple):
    """The agent took the turn's text back out of its conversation. It counts until the next `Reply`."""


Event = Prompt | Reply | Ended | Rejected | Dropped


class Runtime(Protocol):
    name: str
    title: str
    executable: str
    tested_version: str
    install_command: str
    # Variables that the agent sets in its tools' shells, and no person does.
    shell_marks: Sequence[str] = ()
    # Each file-editing tool: (key of its input, a pattern whose group is a path or None for the whole).
    edit_tools: Mapping[str, tuple[str, str | None]] = {}
    # The longest that the record and `activity` may trail a submit or a turn's end.
    record_lag_s: float = 1.5
    # How long after a paste shows the agent still takes Enter as part of it.
    paste_guard_s: float = 0
    # How long it may look busy with no turn.
    false_busy_s: float = 0
    # Whether Enters that reach a slow agent together each submit the draft.
    enters_pile_up: bool = False
    # Whether it may rewrite files of the project as it starts, which are then not its work.
    edits_as_it_starts: bool = False
    interrupt_keys: Sequence[str] = (ESCAPE,)

    def is_process(self, argv: Sequence[str]) -> bool:
        """Whether a process is this agent. The nearest match in a pane is taken."""

    def launch(self, launch: Launch) -> Command: ...

    def start_probe(self, agent: Agent) -> Callable[[], bool] | None:
        """A cheap test of whether a launched agent is up, if more than its screen tells."""
        return None

    def encode(self, text: str) -> Encoded: ...

    def encode_for(self, agent: Agent, text: str) -> Encoded:
        """`encode`, for when the escapes depend on how this very agent is set up."""
        return self.encode(text)

    def view(self, screen: Screen) -> View: ...

    def whole_frame(self, look: Callable[[], Screen], patience: float) -> Screen:
        """A frame that is caught half drawn shows neither a composer nor a dialog."""
        return poll(lambda: self.view(seen := look()) != View() and seen, patience) or look()

    def clear_keys(self, screen: Screen) -> str:
        """Keys that remove some or all of a draft, or "" if none is safe just now."""

    def mark(self, agent: Agent) -> Cursor:
        """Where the record ends now. The agent may not have begun one."""

    def read(
        self, agent: Agent, cursor: Cursor, awaited: Encoded | None
    ) -> Iterator[tuple[Event | None, Cursor]]:
        """This agent's events after `cursor`, each with the cursor just past it; even once it has died.

        `awaited` is our text until its receipt, for finding a record that names no process.
        """

    def activity(self, agent: Agent, cursor: Cursor, look: Callable[[], Screen]) -> Activity:
        """`look` costs a tmux call."""

    def signals(self, agent: Agent, cursor: Cursor) -> Sequence[Path]:
        """Files that change when `read` or `activity` has news."""

    def arrived_whole(self, encoded: Encoded, recorded: str) -> bool:
        return recorded.strip() == encoded.expected.strip()

    def folder(self, agent: Agent) -> Path | None:
        """Where the agent works."""
        return processes.folder(agent.pid)

    def vet(self, agent: Agent, encoded: Encoded, screen: Screen) -> None:
        """Raise if it is known that the text would not arrive: TurnFailed for an unknown command."""
        return

    def unknown_command_fix(self, command: str) -> str:
        """The next step when the agent does not have `command`."""
        return f"install {command} in {self.title} and restart it, or leave out --pane"

    def cautions(self, args: Sequence[str]) -> Sequence[str]:
        """What a user should know about an agent started with `args`, each with its remedy."""
        return ()

    def awaits_next_interrupt_key(self, screen: Screen) -> bool:
        """Whether it has read one of several `interrupt_keys`. Two Escapes read together are another key."""
        return True

    def stop_background_keys(self, screen: Screen) -> Sequence[str]:
        """What stops subagents that an interrupt leaves running, if the screen shows any."""
        return ()

    def is_open_elsewhere(self, cursor: Cursor) -> bool:
        """Whether a running process has the cursor's conversation open."""

    def answer_keys(self, dialog: Dialog, picks: Sequence[int], text: str) -> Sequence[str]:
        """What answers a question with options `picks` (from 0) or else `text`; none if it cannot be."""
        return ()


def default_skills() -> dict[str, Path]:
    """The file of each skill that comes with us, by a name such as "flow:implement"."""
    files = sorted(bundle.SKILLS.glob("skills/*/SKILL.md"))
    return {f"{bundle.PLUGIN}:{path.parent.name}": path for path in files}


def time_of(record: Mapping[str, Any]) -> float:
    """A record's ISO `timestamp` in epoch seconds, or 0 if it has none."""
    return datetime.fromisoformat(record["timestamp"]).timestamp() if "timestamp" in record else 0


def program_names(argv: Sequence[str]) -> list[str]:
    """The paths that name a process's program: its own, and its script's if it is an interpreter."""
    if not argv:
        return []
    interpreted = os.path.basename(argv[0]).lower().startswith(("node", "bun", "python"))
    scripts = [word for word in argv[1:] if not word.startswith("-")][:1] if interpreted else []
    return [argv[0], *scripts]


def read_lines(path: Path | str, offset: int) -> Iterator[tuple[dict[str, Any], int]]:
    """Whole JSON lines from `offset`, each with the offset past it. A damaged line reads as {}."""
    try:
        file = open(path, "rb")  # noqa: SIM115
    except (FileNotFoundError, NotADirectoryError):
        return
    with file:
        file.seek(offset)
        for line in file:
            if not line.endswith(b"\n"):
                return
            offset += len(line)
            yield parse_object(line), offset


def parse_object(data: bytes) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def read_object(path: Path | str) -> dict[str, Any]:
    """A small JSON file that another program rewrites; {} while it is missing or half written."""
    try:
        with open(path, "rb") as file:
            return parse_object(file.read())
    except (FileNotFoundError, NotADirectoryError):
        return {}


def size_of(path: Path | str) -> int:
    try:
        return os.stat(path).st_size
    except (FileNotFoundError, NotADirectoryError):
        return 0
