"""Codex's record: the rollout of whichever thread the pane is in."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dispatcher.model.record_entries import Ended, Entry, Prompt
from dispatcher.model.states import State
from dispatcher.runtimes.codex import entries, spending, version1
from dispatcher.runtimes.codex.activity import activity_of
from dispatcher.runtimes.codex.cursor import CodexCursor
from dispatcher.runtimes.codex.folders import codex_home, working_folder
from dispatcher.runtimes.codex.following import follow
from dispatcher.runtimes.codex.input import INPUT, skill_of
from dispatcher.runtimes.codex.rollout import SkillRun, lines_of, skill_run
from dispatcher.runtimes.codex.threads import (
    codex_pids,
    held_by,
    is_server,
    own_runner,
    rollout_of,
    runner_of,
)
from dispatcher.runtimes.protocol import Record
from dispatcher.runtimes.values import Activity, Agent, Encoded
from dispatcher.system import processes
from dispatcher.system.json_files import JsonObject, size_of
from dispatcher.system.screen import Screen


class CodexRecord(Record[CodexCursor]):
    cursor_type = CodexCursor

    def mark(self, agent: Agent) -> CodexCursor:
        cursor = CodexCursor(
            home=str(codex_home(processes.environment(agent.pid))),
            folder=str(working_folder(agent.pid)),
            marked_at=time.time(),
            # We launch it with `--no-daemon`.
            in_process=bool(agent.pane_dir or own_runner(agent)),
        )
        for thread in runner_of(agent, cursor).threads:
            rollout = rollout_of(cursor.home, thread)
            cursor.passed[thread] = size_of(rollout) if rollout else 0
        return cursor

    def read(self, agent: Agent, cursor: CodexCursor, awaited: Encoded | None) -> Iterator[Entry]:
        if awaited and awaited.command == "/clear" and _has_new_thread(agent, cursor):
            # All that `/clear` leaves is the lock of a new thread.
            cursor.session = None
            cursor.rollout = None
            yield Prompt("/clear", local=True)
            yield Ended(State.DONE, local=True)
            return
        reader = _Reader(cursor, awaited)
        yield from reader.read_rollout()
        # Between turns, the pane may have gone on in another thread.
        if not cursor.open_turn:
            follow(agent, cursor, reader.awaited)
            yield from reader.read_rollout()
        spending.count_subagents(cursor)

    def activity(self, agent: Agent, cursor: CodexCursor, look: Callable[[], Screen]) -> Activity:
        return activity_of(agent, cursor, look)

    def transcript(self, cursor: CodexCursor) -> str | None:
        return cursor.rollout

    def signals(self, agent: Agent, cursor: CodexCursor) -> Sequence[Path]:
        files = []
        if not cursor.open_turn:
            # It grows with every prompt, of any pane.
            files.append(Path(cursor.home, "history.jsonl"))
        if cursor.rollout:
            files.append(Path(cursor.rollout))
        return files

    def folder(self, agent: Agent) -> Path | None:
        return working_folder(agent.pid)

    def is_known_by_folder(self, agent: Agent) -> bool:
        """Whether it is a client of the shared daemon, and so holds no thread of its own."""
        return not (agent.pane_dir or own_runner(agent) or is_server(agent.pid))

    def is_open_elsewhere(self, cursor: CodexCursor) -> bool:
        return any(cursor.session in held_by(pid) for pid in codex_pids())

    def upgrade_cursor(self, old: JsonObject) -> JsonObject:
        return version1.upgrade(old)


def _has_new_thread(agent: Agent, cursor: CodexCursor) -> bool:
    return any(thread not in cursor.passed for thread in runner_of(agent, cursor).threads)


class _Reader:
    """One read of the record, in the course of which our text may arrive."""

    def __init__(self, cursor: CodexCursor, awaited: Encoded | None) -> None:
        self.cursor = cursor
        self.awaited = awaited

    def read_rollout(self) -> Iterator[Entry]:
        """Yield what is new in the cursor's rollout. It stops before a prompt whose skill may yet run."""
        cursor = self.cursor
        for line in lines_of(cursor.rollout, cursor.offset):
            prompt = entries.prompt_in(line, cursor, self.awaited)
            if prompt and self.awaited:
                skill = skill_of(self.awaited.command)
                run = skill_run(skill, cursor.rollout, line) if skill else None
                if run is SkillRun.TOO_SOON_TO_TELL:
                    return
                if run is SkillRun.DID_NOT_RUN:
                    fault = f"Codex passed ${skill} on as plain text, so the turn was stopped"
                    prompt.fault = f"{fault}; {self.awaited.command_fix}"
                if INPUT.arrived_whole(self.awaited, prompt.text):
                    self.awaited = None
            cursor.count(spending.spent_in(line.record))
            yield from entries.take(line, cursor, prompt)


RECORD = CodexRecord()
