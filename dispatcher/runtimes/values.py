"""What goes into the parts of a runtime, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from dispatcher.model.dialogs import Dialog
from dispatcher.runtimes.terminal import ENTER, ESCAPE


class Agent(NamedTuple):
    pid: int
    pane_dir: Path | None = None  # That of its `Launch`, if we launched it.


class EditTool(NamedTuple):
    """Where a file-editing tool's input names the file."""

    key: str
    pattern: str | None = None  # A regular expression whose group is a path. With None, the value is one.


class ShellTool(NamedTuple):
    """Where a shell tool's input has the command, and the folder to run it in."""

    command_key: str
    folder_key: str | None = None


class SubagentTool(NamedTuple):
    """Where the input of a tool that starts a subagent has its type, and the types that cannot write."""

    type_key: str
    read_only_types: Sequence[str] = ()


class Orchestration(NamedTuple):
    """An orchestrator to start in the current folder. Nothing may be written outside `folder`."""

    folder: Path  # Temporary, for the files that the runtime needs.
    guard: Sequence[str]  # A hook command, as `Launch.fence` is.
    skill: Path  # A file whose text the model is to have from the start.
    args: Sequence[str]  # The user's own.


class Launch(NamedTuple):
    worktree: Path
    pane_dir: Path  # Private to this pane, for the files that the runtime needs.
    # A hook command: JSON with `tool_name` and `tool_input` in; exit 2 denies.
    # The agent also runs it once as it starts, with no tool, which shows that it runs our hooks.
    fence: Sequence[str]
    model: str | None = None
    effort: str | None = None
    args: Sequence[str] = ()
    resume: str | None = None
    allow_commits: bool = False  # A sandbox that blocks `git commit` is to be opened that far.


@dataclass
class Command:
    args: Sequence[str]  # What follows the executable.
    env: Mapping[str, str] = field(default_factory=dict)
    placed: Sequence[Path] = ()  # Files put in the worktree. Unless edited, they go when the pane is closed.
    own_files: Sequence[str] = ()  # Patterns for what the agent keeps in the worktree, such as its plans.


class Encoded(NamedTuple):
    pieces: Sequence[str]  # Each is pasted on its own.
    expected: str  # What the record should then show.
    # For each piece, the label that `View.draft` may show in its place. `#N` stands for any number.
    collapsed: Sequence[str] = ()
    command: str | None = None  # As the brief spells it.
    command_fix: str = ""  # The next step, if the agent turns out not to have that command.
    submit: str = ENTER  # The user may have bound Enter to something else.


class Keys(NamedTuple):
    clear: str  # Removes some or all of a draft. It is "" if no key is safe just now.
    interrupt: Sequence[str] = (ESCAPE,)  # Pressed one after the other.
    # Whether it shows that it has read one of those. Two Escapes that are read together are another key.
    awaits_next_interrupt_key: bool = True
    stop_background: Sequence[str] = ()  # Stops the subagents on screen, which an interrupt leaves running.


class View(NamedTuple):
    """The composer. Anything that is not plainly a composer has `draft=None`."""

    draft: str | None = None  # Without placeholders. Spaces alone are kept, up to the cursor.
    scrolled: bool = False  # Only a part of the draft is visible.
    dialog: Dialog | None = None
    enter_swallowed: bool = False  # The agent shows that it took Enter for something else.
    blank: bool = False  # No conversation is open. Set by an agent that keeps no record of `/clear`.
    obstacle: str = ""  # What it shows in place of a composer, and the next step.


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
