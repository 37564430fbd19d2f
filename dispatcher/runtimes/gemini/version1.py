"""The cursor as version 1 stored it. A key was missing until it had a value, and some were then `false`."""

from dataclasses import asdict

from dispatcher.runtimes.gemini import messages
from dispatcher.runtimes.gemini.cursor import GeminiCursor, Identity, TurnSoFar
from dispatcher.system.json_files import JsonObject
from dispatcher.system.processes import Process


def upgrade(old: JsonObject) -> JsonObject:
    """Return a cursor of version 1 with the keys of `GeminiCursor`."""
    cursor = GeminiCursor(
        session=old["session"],
        home=old["home"],
        folder=old["folder"],
        since=old["since"],
        worker=Process(*old["worker"]) if old["worker"] else None,
        session_argument=old["named"],
        store=old["store"],
        sizes_at_mark=old["sizes"],
        identity=_identity(old.get("identity")),
        is_identified="offset" in old,
        offset=old.get("offset", 0),
        log_size=old.get("log_size", 0),
        turn=_turn(old),
    )
    return asdict(cursor)


def _identity(old: JsonObject | None) -> Identity:
    if not old:
        return Identity()
    return Identity(
        pid=old["pid"],
        author=old["author"],
        session=old["session"],
        transcript=old["path"],
        last_typed_at=old.get("read"),
    )


def _turn(old: JsonObject) -> TurnSoFar:
    return TurnSoFar(
        pending_opening=old.get("typed") or "",
        prompt_id=old.get("prompt"),
        awaits_reply=old.get("unanswered", False),
        is_calling_tools=old.get("calling", False),
        is_compacting=old.get("compacting", False),
        was_stopped=old.get("ended", False),
        last_error=old.get("error", ""),
        cut_off_notice=old.get("cut_off", ""),
        cut_off_at=old.get("cut_off_at", 0),
        questions=messages.questions_in(old.get("questions", [])),
    )
