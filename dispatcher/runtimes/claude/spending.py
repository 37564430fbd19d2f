"""The tokens in Claude Code's transcripts."""

from pathlib import Path

from dispatcher.model.usage import Usage
from dispatcher.runtimes.claude.cursor import ClaudeCursor
from dispatcher.runtimes.common import time_of
from dispatcher.runtimes.meter import Spent, tokens
from dispatcher.system.json_files import JsonObject


def spent_in(record: JsonObject) -> Spent | None:
    """Return what a reply cost. Each of its blocks has a line of its own, which repeats that."""
    if record.get("type") != "assistant":
        return None
    message = record.get("message", {})
    counts = message.get("usage")
    if not counts or "id" not in message:
        return None
    usage = Usage(
        input_tokens=tokens(counts, "input_tokens", "cache_creation_input_tokens"),
        output_tokens=tokens(counts, "output_tokens"),
        cached_tokens=tokens(counts, "cache_read_input_tokens"),
    )
    return Spent(message["id"], time_of(record), usage)


def count_subagents(cursor: ClaudeCursor) -> None:
    if cursor.meter and cursor.transcript:
        folder = Path(cursor.transcript).with_suffix("") / "subagents"
        cursor.meter.count_subagents(folder.rglob("agent-*.jsonl"), spent_in)
