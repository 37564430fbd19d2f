"""Following an agent from one conversation to the next: after `/clear`, `/resume` or the Left arrow."""

import itertools
import os
from datetime import UTC, datetime
from pathlib import Path

from dispatcher.runtimes.claude import files
from dispatcher.runtimes.claude.cursor import ClaudeCursor
from dispatcher.system.json_files import read_lines

# A transcript's first reply comes well within this many records.
_OPENING_RECORDS = 100
_CLEAR = "<command-name>/clear</command-name>"


def follow(cursor: ClaudeCursor) -> None:
    """Move the cursor to the agent's present transcript, if that is another one and has been begun."""
    status = _follow_job(cursor)
    if not status.session:
        if latest := _begun_unseen(cursor) or _last_begun_by_clear(cursor):
            _move(cursor, latest)
        return
    known = cursor.transcript if status.session == cursor.session else None
    if known and os.path.exists(known):
        return
    transcript = files.find_transcript(Path(cursor.config_dir), status.session, status.cwd)
    if not transcript:
        cursor.unbegun_session = None if known else status.session
        return
    if known:
        cursor.transcript = str(transcript)  # It moves with an agent that enters another worktree.
    else:
        _move(cursor, transcript)


def _follow_job(cursor: ClaudeCursor) -> files.Status:
    """Return the status of the process that has the conversation, and point the cursor at that."""
    status = files.read_status(cursor.status_file)
    if not status.moved_to_job:
        return status
    of_job = files.job_status_file(Path(cursor.config_dir), status.moved_to_job)
    if not of_job:
        return status
    cursor.status_file = str(of_job)
    return files.read_status(of_job)


def _move(cursor: ClaudeCursor, transcript: Path) -> None:
    cursor.transcript = str(transcript)
    cursor.session = transcript.stem
    cursor.unbegun_session = None
    cursor.offset = 0
    marked_at = datetime.fromtimestamp(cursor.marked_at, UTC)
    cursor.news_from = marked_at.isoformat(timespec="milliseconds").removesuffix("+00:00")
    cursor.wake_ups = {}


def _begun_unseen(cursor: ClaudeCursor) -> Path | None:
    """Return the transcript of an agent that began it and exited between two looks."""
    if not cursor.unbegun_session:
        return None
    return files.find_transcript(Path(cursor.config_dir), cursor.unbegun_session, cwd="")


def _last_begun_by_clear(cursor: ClaudeCursor) -> Path | None:
    """Return the last conversation of an agent that has exited, if `/clear` began it after the cursor's.

    The status file went with the process. Its records still name the session with which it began.
    """
    if not cursor.transcript or not cursor.first_session or not os.path.exists(cursor.transcript):
        return None
    known = Path(cursor.transcript)
    later = [path for path in known.parent.glob("*.jsonl") if _changed_at(path) > _changed_at(known)]
    ours = [path for path in later if _cleared_by(path) == cursor.first_session]
    return max(ours, key=_changed_at, default=None)


def _changed_at(path: Path) -> float:
    return path.stat().st_mtime


def _cleared_by(transcript: Path) -> str | None:
    """Return the first session of the process that began a transcript, if it did so with `/clear`."""
    was_cleared = False
    for record, _offset in itertools.islice(read_lines(transcript, 0), _OPENING_RECORDS):
        content = record.get("message", {}).get("content")
        if isinstance(content, str) and content.startswith(_CLEAR):
            was_cleared = True
        if was_cleared and "session_id" in record:
            return str(record["session_id"])
    return None
