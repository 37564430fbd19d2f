"""The practice agent's record: a JSON line for each prompt and each reply."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dispatcher.model.record_entries import Ended, Entry, Prompt, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.protocol import Cursor, Record
from dispatcher.runtimes.values import Activity, Agent, Doing, Encoded
from dispatcher.system import processes
from dispatcher.system.json_files import read_lines, size_of
from dispatcher.system.screen import Screen


@dataclass
class PracticeCursor(Cursor):
    path: str
    offset: int


class PracticeRecord(Record[PracticeCursor]):
    cursor_type = PracticeCursor

    def mark(self, agent: Agent) -> PracticeCursor:
        arguments = processes.argv(agent.pid)
        path = arguments[-1] if arguments else ""
        return PracticeCursor(path, size_of(path))

    def read(self, agent: Agent, cursor: PracticeCursor, awaited: Encoded | None) -> Iterator[Entry]:
        for line, offset in read_lines(cursor.path, cursor.offset):
            cursor.offset = offset
            if "prompt" in line:
                yield Prompt(line["prompt"])
            elif "reply" in line:
                yield Reply(line["reply"])
                yield Ended(State.DONE)

    def activity(self, agent: Agent, cursor: PracticeCursor, look: Callable[[], Screen]) -> Activity:
        # It records a prompt and its reply in one write, so it is never seen at work.
        return Activity(Doing.IDLE)

    def transcript(self, cursor: PracticeCursor) -> str | None:
        return cursor.path

    def signals(self, agent: Agent, cursor: PracticeCursor) -> Sequence[Path]:
        return [Path(cursor.path)]


RECORD = PracticeRecord()
