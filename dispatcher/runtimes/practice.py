"""The practice agent of `demo`, which has no model. Its evidence: the record that its last argument names."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dispatcher import __version__
from dispatcher.runtimes.base import (
    Activity,
    Agent,
    Command,
    Cursor,
    Doing,
    Encoded,
    Ended,
    Event,
    Launch,
    Prompt,
    Reply,
    Runtime,
    View,
    read_lines,
    size_of,
    split_command,
)
from dispatcher.store.ledger import State
from dispatcher.system import processes
from dispatcher.system.screen import Screen

RULE, PROMPT, CLEAR = "-- composer --", "> ", "\x15"
_PROGRAM = ["-P", "-m", "dispatcher.demo.agent"]
_LONGEST_SHOWN = 60


def drawn(paste: str) -> str:
    """How the composer shows a paste."""
    shown = len(paste) <= _LONGEST_SHOWN and paste.isprintable()
    return paste if shown else f"[{len(paste)} characters pasted]"


class Practice(Runtime):
    name = "practice"
    title = "the practice agent"
    executable = sys.executable
    tested_version = __version__
    install_command = ""
    record_lag_s = 0.3
    interrupt_keys = ()

    def is_process(self, argv: Sequence[str]) -> bool:
        return list(argv[1:-1]) == _PROGRAM

    def launch(self, launch: Launch) -> Command:
        return Command([*_PROGRAM, str(launch.folder / "record.jsonl")])

    def encode(self, text: str) -> Encoded:
        return Encoded([text], text, [drawn(text)], split_command(text)[0])

    def view(self, screen: Screen) -> View:
        rows = screen.rows[: screen.cursor_y + 1]
        if RULE not in rows:
            return View()
        draft = "".join(rows[rows.index(RULE) + 1 :])[len(PROMPT) :]
        return View(draft or " " * (screen.cursor_x - len(PROMPT)))

    def clear_keys(self, screen: Screen) -> str:
        return CLEAR

    def mark(self, agent: Agent) -> Cursor:
        record = "".join(processes.argv(agent.pid)[-1:])
        return {"path": record, "offset": size_of(record), "session": None}

    def read(
        self, agent: Agent, cursor: Cursor, awaited: Encoded | None
    ) -> Iterator[tuple[Event | None, Cursor]]:
        for record, offset in read_lines(cursor["path"], cursor["offset"]):
            cursor = cursor | {"offset": offset}
            if "prompt" in record:
                yield Prompt(record["prompt"]), cursor
            elif "reply" in record:
                yield Reply(record["reply"]), cursor
                yield Ended(State.DONE), cursor

    def activity(self, agent: Agent, cursor: Cursor, look: Callable[[], Screen]) -> Activity:
        # It records a prompt and its reply in one write, so it is never seen at work.
        return Activity(Doing.IDLE)

    def signals(self, agent: Agent, cursor: Cursor) -> Sequence[Path]:
        return [Path(cursor["path"])]

    def is_open_elsewhere(self, cursor: Cursor) -> bool:
        return False


RUNTIME = Practice()
