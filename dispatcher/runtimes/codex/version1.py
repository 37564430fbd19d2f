"""Upgrading the cursors that version 1 stored."""

from dispatcher.runtimes.codex.cursor import Cause
from dispatcher.system.json_files import JsonObject

_CAUSES = {None: Cause.UNKNOWN, "prompt": Cause.PROMPT, "/compact": Cause.COMPACT, "itself": Cause.AGENT}


def upgrade(old: JsonObject) -> JsonObject:
    """Return an old cursor with the keys of `CodexCursor`."""
    return {
        # Until a turn's first read, the thread that it was handed stood only in "identity".
        "session": old["session"] or old.get("identity"),
        "home": old["home"],
        "folder": old["folder"],
        "marked_at": old["at"],
        "in_process": old["own"],
        "passed": old["ends"],
        "rollout": old["path"],
        "offset": old["offset"],
        "runner_pid": old.get("runner", 0),
        "turn": _turn(old) if "open" in old else None,
    }


def _turn(old: JsonObject) -> JsonObject:
    return {
        "changed_at": old["since"],
        "cause": _CAUSES[old["said"]].value,
        "is_open": old["open"],
        "open_calls": {call: _questions(pairs) for call, pairs in old["calls"].items()},
        "asides": _questions(old["asides"]),
    }


def _questions(pairs: list[list[object]]) -> list[JsonObject]:
    return [{"text": text, "options": options} for text, options in pairs]
