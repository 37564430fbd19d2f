"""The practice agent: a terminal program with a composer, a record of its prompts, and no model."""

import json
import os
import re
import sys
import tty
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from dispatcher.demo.work import work_on
from dispatcher.runtimes.practice.input import CLEAR
from dispatcher.runtimes.practice.screen import PROMPT, RULE, drawn
from dispatcher.runtimes.terminal import BACKSPACE, ENTER, command_of
from dispatcher.system.printable import escape_controls

_BANNER = "Practice agent. It has no model: it takes prompts, and works only in the demo. Ctrl-D quits."
_REPLIES_SHOWN = 2
_PASTE_START = "\x1b[200~"
_PASTE_END = "\x1b[201~"
_UNFINISHED_ESCAPE = re.compile(r"\x1b(\[[0-9;]*)?")
_QUIT = "\x04"


@dataclass(frozen=True)
class _Input:
    text: str
    is_paste: bool


def _inputs() -> Iterator[_Input]:
    """Yield each key and each paste."""
    held = ""
    # With universal newlines, a lone CR would wait for an LF.
    with open(0, encoding="utf-8", errors="replace", newline="\n") as terminal:
        while character := terminal.read(1):
            held += character
            if held.startswith(_PASTE_START):
                if held.endswith(_PASTE_END):
                    yield _Input(held.removeprefix(_PASTE_START).removesuffix(_PASTE_END), is_paste=True)
                    held = ""
            elif not _UNFINISHED_ESCAPE.fullmatch(held):
                yield _Input(held, is_paste=False)
                held = ""


def _act_on(prompt: str, number: int) -> str:
    """Do what a prompt calls for, and return the reply."""
    command = command_of(prompt)
    kind = f"the command {command}" if command else "plain text"
    heard = f"Practice agent (no model): prompt {number} in this pane was {kind}, {len(prompt)} characters."
    return f"{heard}\n{work_on(prompt)}".rstrip()


class _Agent:
    def __init__(self, record: BinaryIO) -> None:
        self._record = record
        self._draft: list[str] = []  # Its keys and pastes.
        self._replies: list[str] = []

    def take(self, given: _Input) -> None:
        if given.is_paste or given.text.isprintable():
            self._draft.append(given.text)
        elif given.text == ENTER:
            self._submit()
        elif given.text == BACKSPACE:
            self._draft = self._draft[:-1]
        elif given.text == CLEAR:
            self._draft = []

    def _submit(self) -> None:
        prompt = "".join(self._draft)
        if not prompt.strip():
            return
        self._draft = []
        reply = _act_on(prompt, len(self._replies) + 1)
        self._replies.append(reply)
        lines = [json.dumps({"prompt": prompt}), json.dumps({"reply": reply})]
        self._record.write(("\n".join(lines) + "\n").encode())

    def draw(self) -> None:
        composer = PROMPT + "".join(map(drawn, self._draft))
        replies = "\n\n".join(self._replies[-_REPLIES_SHOWN:])
        screen = escape_controls(f"{_BANNER}\n\n{replies}\n\n{RULE}\n{composer}")
        # Bracketed paste on, then the whole screen in one write, so that nobody sees half of it.
        os.write(1, f"\x1b[?2004h\x1b[H\x1b[J\x1b[3J{screen}".replace("\n", "\r\n").encode())


def converse(record_path: str) -> None:
    """Take prompts from the terminal until Ctrl-D, and append each with its reply to the record."""
    tty.setraw(0)
    with open(record_path, "ab", buffering=0) as record:
        agent = _Agent(record)
        agent.draw()
        for given in _inputs():
            if given == _Input(_QUIT, is_paste=False):
                return
            agent.take(given)
            agent.draw()


if __name__ == "__main__":
    converse(sys.argv[1])
