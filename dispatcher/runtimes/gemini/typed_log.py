"""Gemini CLI's log of what was typed. All the agents in one folder share it."""

import json
from dataclasses import dataclass
from pathlib import Path

from dispatcher.model.record_entries import Ended, Entry, Prompt
from dispatcher.model.states import State
from dispatcher.runtimes.gemini import files, messages, slash_commands
from dispatcher.runtimes.gemini.cursor import GeminiCursor
from dispatcher.runtimes.terminal import command_of
from dispatcher.runtimes.values import Encoded
from dispatcher.system.json_files import read_lines, size_of


@dataclass
class Typed:
    """A line of the log."""

    at: str
    author: str | None
    text: str


@dataclass
class LogNews:
    size: int
    typed: Typed | None = None  # The next thing that was typed to this agent.


def read_news(cursor: GeminiCursor, awaited: Encoded | None) -> LogNews | None:
    """Return what the log holds after the cursor, or None while the log is being rewritten."""
    store = files.find_store(cursor)
    if not store:
        return LogNews(size=0)
    path = Path(store, files.LOG_NAME)
    size = size_of(path)
    if size == cursor.log_size:
        return LogNews(size)
    try:
        lines = json.loads(path.read_bytes())
    except FileNotFoundError:
        return LogNews(size=0)
    except ValueError:
        return None
    if not isinstance(lines, list):
        raise ValueError(f"{path} holds no list")
    for line in lines:
        typed = Typed(line.get("timestamp", ""), line.get("sessionId"), line.get("message", ""))
        if typed.at > cursor.since and _is_this_agents(typed, cursor, awaited):
            return LogNews(size, typed)
    return LogNews(size)


def take(typed: Typed, cursor: GeminiCursor) -> list[Entry] | None:
    """Move the cursor past a line of the log, and return what the line means.

    Returns None, and moves nothing, until there is a transcript to go on with.
    """
    command = command_of(typed.text) or ""
    if command in slash_commands.CLEARING:
        return _take_clear(typed, cursor)
    if command in slash_commands.SWITCHING:
        _move_past(typed, cursor)
        cursor.turn.pending_opening = messages.opening(typed.text)
        cursor.follow(None)
        cursor.set_session(None)
        return []
    if _leaves_conversation_alone(command):
        _move_past(typed, cursor)
        return []
    if not cursor.transcript:
        transcript = _transcript_that_took(typed, cursor)
        if not transcript:
            return None
        cursor.follow(transcript)
    _move_past(typed, cursor)
    if command in slash_commands.COMPACTING:
        cursor.turn.prompt_id = None
        cursor.turn.is_compacting = True
        return [Prompt(typed.text, local=True)]
    cursor.turn.pending_opening = messages.opening(typed.text)
    return []


def _is_this_agents(typed: Typed, cursor: GeminiCursor, awaited: Encoded | None) -> bool:
    if cursor.identity.author:
        return typed.author == cursor.identity.author
    if awaited:
        return messages.opening(typed.text) == messages.opening(awaited.expected)
    return False


def _leaves_conversation_alone(command: str) -> bool:
    if command in slash_commands.COMPACTING or command in slash_commands.PROMPTING:
        return False
    return slash_commands.is_built_in(command)


def _take_clear(typed: Typed, cursor: GeminiCursor) -> list[Entry] | None:
    transcript = files.first_begun_since(cursor, typed.at)
    if not transcript:
        return None
    _move_past(typed, cursor)
    cursor.follow(transcript)
    # Gemini CLI does not keep a session in which nothing was said.
    cursor.set_session(None)
    cursor.turn.prompt_id = None
    return [Prompt(typed.text, local=True), Ended(State.DONE, local=True)]


def _move_past(typed: Typed, cursor: GeminiCursor) -> None:
    cursor.since = typed.at
    cursor.store = files.find_store(cursor)
    cursor.identity.author = typed.author
    cursor.identity.last_typed_at = typed.at
    cursor.session = cursor.identity.session
    cursor.turn.pending_opening = ""


def _transcript_that_took(typed: Typed, cursor: GeminiCursor) -> str | None:
    """Return the transcript that has a line of the log as a prompt.

    Failing that, return one that has had nothing since but notices, as of a refusal.
    """
    opening = messages.opening(typed.text)
    with_notices_only = None
    for path in files.transcripts(cursor):
        if not _may_hold(path, typed, cursor):
            continue
        lines = read_lines(path, cursor.sizes_at_mark.get(path, 0))
        later = [record for record, _ in lines if record.get("timestamp", "") >= typed.at]
        for record in later:
            if record.get("type") == "user" and messages.opening(messages.as_typed(record)) == opening:
                return path
        kinds = {record.get("type") for record in later}
        if kinds and kinds.isdisjoint(("user", "gemini")):
            with_notices_only = path
    return with_notices_only


def _may_hold(transcript: str, typed: Typed, cursor: GeminiCursor) -> bool:
    is_stale = files.timestamp(files.modified_at(transcript) + 1) < typed.at
    if is_stale:
        return False
    return cursor.session is None or cursor.session == files.session_of(transcript)
