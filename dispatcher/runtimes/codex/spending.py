"""The tokens in Codex's rollouts."""

import time
from collections.abc import Iterator
from pathlib import Path

from dispatcher.model.usage import Usage
from dispatcher.runtimes.codex.cursor import CodexCursor
from dispatcher.runtimes.codex.rollout import header_of
from dispatcher.runtimes.common import time_of
from dispatcher.runtimes.meter import Meter, Spent, tokens
from dispatcher.system.json_files import JsonObject

_DAY_S = 86400


def spent_in(record: JsonObject) -> Spent | None:
    """Return what a reply cost. The events `token_count` only repeat these lines."""
    if record.get("type") != "token_usage_record":
        return None
    payload = record["payload"]
    counts = payload.get("usage")
    if not counts:
        return None
    cached = tokens(counts, "cached_input_tokens")
    usage = Usage(
        input_tokens=tokens(counts, "input_tokens") - cached,
        output_tokens=tokens(counts, "output_tokens"),
        cached_tokens=cached,
    )
    return Spent(payload.get("response_id") or record["timestamp"], time_of(record), usage)


def count_subagents(cursor: CodexCursor) -> None:
    if cursor.meter and cursor.session:
        cursor.meter.count_subagents(_subagents(cursor, cursor.meter), spent_in)


def _subagents(cursor: CodexCursor, meter: Meter) -> Iterator[Path]:
    """Yield the rollouts of the threads that descend from the agent's, whether or not they still run."""
    for rollout in _recent_rollouts(cursor.home):
        if rollout.name not in meter.parents and meter.was_written_since_start(rollout):
            header = header_of(str(rollout))
            if header.folder:  # Until then, its first line is not whole.
                meter.parents[rollout.name] = header.root if header.is_subagent else None
        if meter.parents.get(rollout.name) == cursor.session:
            yield rollout


def _recent_rollouts(home: str) -> Iterator[Path]:
    """Yield the rollouts that were begun today, in whichever time zone Codex is."""
    now = time.time()
    for moment in (now - _DAY_S, now, now + _DAY_S):
        day = time.strftime("%Y/%m/%d", time.gmtime(moment))
        yield from Path(home, "sessions", day).glob("*.jsonl")
