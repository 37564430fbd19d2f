"""The cursor as version 1 stored it."""

import dataclasses

from dispatcher.runtimes.claude.cursor import ClaudeCursor, questions_in
from dispatcher.system.json_files import JsonObject


def upgrade_cursor(old: JsonObject) -> JsonObject:
    """Return an old cursor with the keys of `ClaudeCursor`. It had most keys only once they were set."""
    # A task that had been cancelled stayed, as due at 0.
    wake_ups = {task: due for task, due in old.get("identity", {}).items() if due}
    cursor = ClaudeCursor(
        session=old["session"],
        config_dir=old["home"],
        status_file=old["status"],
        marked_at=old["at"],
        transcript=old["path"],
        offset=old["offset"],
        news_from=old.get("since", ""),
        prompt_id=old.get("prompt"),
        turn_is_open=old.get("open", False),
        ended_early=old.get("told", False),
        started_background_work=old.get("background", False),
        questions=questions_in(old.get("questions")),
        asked_at=old.get("asked_at", 0),
        wake_ups=wake_ups,
    )
    return dataclasses.asdict(cursor)
