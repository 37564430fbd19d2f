"""The messages in opencode's database, as far as we read them. Fields have opencode's own names."""

import json
from dataclasses import dataclass, field
from typing import Any

from dispatcher.runtimes.opencode.cursor import Position
from dispatcher.store import codec


@dataclass
class TextPart:
    text: str = ""
    synthetic: bool = False  # opencode added it, as it does the content of a mentioned file.


@dataclass
class SubtaskPart:
    """A prompt that a command handed straight to a subagent."""

    prompt: str = ""


@dataclass
class CompactionPart:
    auto: bool = False
    overflow: bool = False


@dataclass
class ToolState:
    error: str | None = None


@dataclass
class ToolPart:
    state: ToolState = field(default_factory=ToolState)
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def ran_at_provider(self) -> bool:
        return bool(self.metadata.get("providerExecuted"))


@dataclass
class Parts:
    """The content of one message."""

    texts: list[TextPart] = field(default_factory=list)
    tools: list[ToolPart] = field(default_factory=list)
    subtasks: list[SubtaskPart] = field(default_factory=list)
    compaction: CompactionPart | None = None

    def add(self, data: str) -> None:
        """Take in a row of the table `part`. One of a kind that we do not know is passed over."""
        fields = json.loads(data)
        match fields["type"]:
            case "text":
                self.texts.append(codec.convert(fields, TextPart))
            case "tool":
                self.tools.append(codec.convert(fields, ToolPart))
            case "subtask":
                self.subtasks.append(codec.convert(fields, SubtaskPart))
            case "compaction":
                self.compaction = codec.convert(fields, CompactionPart)

    @property
    def text(self) -> str:
        """What the person or the model said."""
        said = "\n".join(part.text for part in self.texts if not part.synthetic)
        if not said and self.subtasks:
            return self.subtasks[0].prompt
        return said


@dataclass
class Times:
    completed: float | None = None


@dataclass
class ErrorData:
    message: str = ""
    statusCode: int | None = None
    isRetryable: bool = False
    responseBody: str | None = None


@dataclass
class Error:
    name: str = ""
    data: ErrorData = field(default_factory=ErrorData)


@dataclass
class Step:
    """How one request to the model went."""

    time: Times = field(default_factory=Times)
    finish: str | None = None  # Why the model stopped, such as "stop", "tool-calls" or "length".
    error: Error | None = None
    summary: bool = False  # It is the summary of a compaction.
    tokens: dict[str, Any] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        return self.time.completed is not None


@dataclass
class Message:
    position: Position
    is_from_user: bool = False
    step: Step | None = None  # If it is the model's.

    @classmethod
    def parse(cls, position: Position, data: str) -> "Message":
        """Return a row of the table `message`. Raises if it has another shape than we know."""
        fields = json.loads(data)
        if fields["role"] == "assistant":
            return cls(position, step=codec.convert(fields, Step))
        return cls(position, is_from_user=fields["role"] == "user")

    @property
    def created_at(self) -> float:
        return self.position.created_ms / 1000
