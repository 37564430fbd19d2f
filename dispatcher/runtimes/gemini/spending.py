"""The tokens in Gemini CLI's transcripts."""

from collections.abc import Iterator
from pathlib import Path

from dispatcher.model.usage import Usage
from dispatcher.runtimes.common import time_of
from dispatcher.runtimes.gemini.cursor import GeminiCursor
from dispatcher.runtimes.meter import Spent, tokens
from dispatcher.system.json_files import JsonObject


def spent_in(record: JsonObject) -> Spent | None:
    """Return what a reply cost. It is written again, with the same id, as its tool calls proceed."""
    counts = record.get("tokens")
    if not counts or record.get("type") != "gemini":
        return None
    cached = tokens(counts, "cached")
    usage = Usage(
        input_tokens=tokens(counts, "input", "tool") - cached,
        output_tokens=tokens(counts, "output", "thoughts"),
        cached_tokens=cached,
    )
    return Spent(record["id"], time_of(record), usage)


def count_subagents(cursor: GeminiCursor) -> None:
    if cursor.meter and cursor.transcript and cursor.session:
        chats = Path(cursor.transcript).parent
        cursor.meter.count_subagents(_subagents(chats, cursor.session), spent_in)


def _subagents(chats: Path, session: str) -> Iterator[Path]:
    """Yield the transcripts of a session's subagents, which lie in a folder of its name."""
    return (chats / session).glob("*.jsonl")
