"""What the lines of a rollout say. Each is `{timestamp, type, payload}`."""

import mmap
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from dispatcher.runtimes.common import time_of
from dispatcher.system.json_files import JsonObject, read_lines

TURN_STARTED = "task_started"
TURN_ABORTED = "turn_aborted"
TURN_ENDS = ("task_complete", TURN_ABORTED)
# A skill's text is recorded milliseconds after the prompt that names it.
_SKILL_RECORDED_S = 3
# A rollout's times are cut to this.
_TIME_STEP_S = 0.001


@dataclass
class Line:
    record: JsonObject
    end: int  # The offset just past it.

    @property
    def payload(self) -> JsonObject:
        payload: JsonObject = self.record.get("payload", {})
        return payload

    @property
    def kind(self) -> str:
        kind: str = self.payload.get("type", "")
        return kind

    @property
    def at(self) -> float:
        return time_of(self.record)

    @property
    def is_model_item(self) -> bool:
        """Whether it is a part of the conversation as the model has it, and not an event."""
        return self.record.get("type") == "response_item"

    @property
    def typed_text(self) -> str | None:
        """The text that Codex took from its composer, if this line records that."""
        if self.kind != "item_completed":
            return None
        item = self.payload["item"]
        return text_of(item) if item.get("type") == "UserMessage" else None


def lines_of(rollout: str | None, offset: int) -> Iterator[Line]:
    """Yield the whole lines after `offset`."""
    if rollout:
        for record, end in read_lines(rollout, offset):
            yield Line(record, end)


def text_of(message: JsonObject) -> str:
    parts = message.get("content") or ()
    return "".join(part.get("text", "") for part in parts)


@dataclass
class Header:
    """What a rollout's first line says of its thread."""

    folder: str | None
    is_from_terminal: bool
    is_subagent: bool
    parent: str | None  # The thread that spawned it.
    root: str | None  # The thread from which it descends, through any number of parents.


def header_of(rollout: str) -> Header:
    first = next(lines_of(rollout, 0), None)
    about = first.payload if first else {}
    source = about.get("source")
    return Header(
        folder=about.get("cwd"),
        is_from_terminal=about.get("originator") == "codex-tui",
        is_subagent=about.get("thread_source", "user") != "user" or isinstance(source, dict),
        parent=_parent_in(source),
        root=about.get("session_id"),
    )


def _parent_in(source: object) -> str | None:
    """Return the parent that a thread's source names. How deep it stands depends on the kind of source."""
    if not isinstance(source, dict):
        return None
    if parent := source.get("parent_thread_id"):
        return str(parent)
    for inner in source.values():
        if parent := _parent_in(inner):
            return parent
    return None


@dataclass
class Opening:
    """A turn up to its prompt, or up to its end if it has none."""

    start: int
    end: int
    folder: str | None
    prompt: str


def openings(rollout: str, offset: int, not_before: float) -> Iterator[Opening]:
    """Yield the opening of each turn after `offset`."""
    start = None
    folder = None
    for line in lines_of(rollout, offset):
        if line.kind == TURN_STARTED and line.at >= not_before - _TIME_STEP_S:
            start = offset
        elif line.record.get("type") == "turn_context":
            folder = line.payload.get("cwd")
        elif start is not None and (line.typed_text is not None or line.kind in TURN_ENDS):
            yield Opening(start, line.end, folder, line.typed_text or "")
            start = None
        offset = line.end


def is_mid_turn(rollout: str) -> bool:
    """Whether a thread has yet to end its latest turn. A rollout may be long, so it is not parsed."""
    with open(rollout, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        last_end = max(data.rfind(_as_written(kind)) for kind in TURN_ENDS)
        if last_end < 0:
            return True
        return data.find(_as_written(TURN_STARTED), last_end) >= 0


def _as_written(kind: str) -> bytes:
    return f'"type":"{kind}"'.encode()


class SkillRun(Enum):
    RAN = auto()
    DID_NOT_RUN = auto()
    TOO_SOON_TO_TELL = auto()


def skill_run(name: str, rollout: str | None, prompt: Line) -> SkillRun:
    """Tell whether a skill's text follows the prompt, which is the only proof that it ran."""
    # The clock is read first, so that what was written in time is seen.
    is_overdue = time.time() - prompt.at > _SKILL_RECORDED_S
    for line in lines_of(rollout, prompt.end):
        role = line.payload.get("role")
        if role == "user" and text_of(line.payload).startswith(f"<skill>\n<name>{name}</name>"):
            return SkillRun.RAN
        model_answered = line.is_model_item and role not in ("user", "developer")
        if model_answered or line.kind in TURN_ENDS:
            return SkillRun.DID_NOT_RUN
    return SkillRun.DID_NOT_RUN if is_overdue else SkillRun.TOO_SOON_TO_TELL
