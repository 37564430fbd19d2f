"""Cursors as version 1 stored them."""

from dispatcher.system.json_files import JsonObject


def upgrade_cursor(old: JsonObject) -> JsonObject:
    """Return an old cursor with the keys of `OpencodeCursor`."""
    process = None
    if old["process"]:
        pid, started, uptime = old["process"]
        process = {"pid": pid, "started": started, "uptime": uptime}
    created_ms, message_id = old["after"]
    return {
        "session": old["session"],
        "database": old["database"],
        "folder": old["folder"],
        "process": process,
        "after": {"created_ms": created_ms, "message_id": message_id},
        "named_session": old["named"],
        "known_session": old.get("identity"),
        "turn_is_open": old.get("open", False),
        "prompt_will_repeat": old.get("replay", False),
        "doubted_at": old.get("doubted", 0),
    }
