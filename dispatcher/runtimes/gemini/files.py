"""Finding the log and the transcripts that Gemini CLI keeps for a folder."""

import os
import time
from pathlib import Path

from dispatcher.runtimes.gemini.cursor import GeminiCursor
from dispatcher.system.json_files import JsonObject, read_lines, read_object

LOG_NAME = "logs.json"


def find_store(cursor: GeminiCursor) -> str | None:
    """Return the folder that holds the log and the transcripts, once Gemini CLI has chosen one."""
    if cursor.store:
        return cursor.store
    projects = read_object(f"{cursor.home}/projects.json").get("projects", {})
    name = projects.get(cursor.folder)
    return f"{cursor.home}/tmp/{name}" if name else None


def transcripts(cursor: GeminiCursor) -> list[str]:
    """Return the transcripts of the agent's folder, the latest written first."""
    store = find_store(cursor)
    if not store:
        return []
    paths = [str(path) for path in Path(store, "chats").glob("session-*.jsonl")]
    return sorted(paths, key=modified_at, reverse=True)


def first_transcript(cursor: GeminiCursor, session: str) -> str | None:
    """Return the transcript in which a session began, if there is one."""
    named = [path for path in transcripts(cursor) if path.endswith(f"-{session[:8]}.jsonl")]
    begun = [path for path in named if _header(path)]
    return min(begun, key=_start_time, default=None)


def first_begun_since(cursor: GeminiCursor, since: str) -> str | None:
    """Return the first transcript that was begun at a timestamp or after it."""
    begun = [path for path in sorted(transcripts(cursor)) if _start_time(path) >= since]
    return min(begun, key=_start_time, default=None)


def session_of(transcript: str) -> str | None:
    return _header(transcript).get("sessionId")


def modified_at(path: str | None) -> float:
    """Return when a file was last written, or 0 if there is none."""
    if not path:
        return 0
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def timestamp(at: float) -> str:
    """Return epoch seconds as both files write a time. Such timestamps compare as text."""
    seconds = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(at))
    milliseconds = int(at % 1 * 1000)
    return f"{seconds}.{milliseconds:03}Z"


def _start_time(transcript: str) -> str:
    started: str = _header(transcript).get("startTime", "")
    return started


def _header(transcript: str) -> JsonObject:
    for record, _ in read_lines(transcript, 0):
        return record
    return {}
