"""Reading what version 1 stored, where its shape differs from today's."""

from dispatcher.system.json_files import JsonObject

_END_FIELDS = ("state", "detail", "local", "background", "wake_at")


def upgrade_marker(old: JsonObject) -> JsonObject:
    made = old["made"]
    return old | {
        "format": 2,
        "needs_adoption": True,
        "pane_dir_name": old["launch"],
        "created": {thing: thing in made for thing in ("branch", "worktree", "pane")},
        "worktree_is_ready": "unready" not in made,
    }


def upgrade_progress(old: JsonObject) -> JsonObject:
    """Return a turn's progress, whose end and verdict were lists."""
    new = dict(old)
    if old["end"]:
        new["end"] = dict(zip(_END_FIELDS, old["end"], strict=False))
    if old["verdict"]:
        state, detail = old["verdict"]
        new["verdict"] = {"state": state, "detail": detail}
    return new
