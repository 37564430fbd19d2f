"""The tokens in opencode's database."""

from dispatcher.model.usage import Usage
from dispatcher.runtimes.meter import Spent, tokens
from dispatcher.runtimes.opencode.cursor import OpencodeCursor, Position
from dispatcher.runtimes.opencode.database import Database
from dispatcher.runtimes.opencode.messages import Message


def spent_in(message: Message) -> Spent | None:
    """Return what a reply cost. Its counts are zero until the model has finished."""
    if not message.step:
        return None
    counts = message.step.tokens
    cache = counts.get("cache", {})
    usage = Usage(
        input_tokens=tokens(counts, "input") + tokens(cache, "write"),
        output_tokens=tokens(counts, "output", "reasoning"),
        cached_tokens=tokens(cache, "read"),
    )
    return Spent(message.position.message_id, message.created_at, usage)


def count_subagents(database: Database, cursor: OpencodeCursor) -> None:
    meter = cursor.meter
    if not meter or not cursor.session:
        return
    for session in database.descendants(cursor.session):
        after = Position(round(meter.last_counted_at(session) * 1000) + 1)
        for message in database.messages(session, after):
            meter.count(spent_in(message), speaker=session)
