"""The practice agent: a terminal program with a composer, a record of its prompts, and no model."""

import json
import os
import re
import sys
import tty
from collections.abc import Iterator

from dispatcher.runtimes.practice.input import CLEAR
from dispatcher.runtimes.practice.screen import PROMPT, RULE, drawn
from dispatcher.runtimes.terminal import BACKSPACE, ENTER, command_of
from dispatcher.system.printable import escape_controls

_BANNER = "Practice agent. It has no model: it takes prompts and does no work. Ctrl-D quits."
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_QUIT = "\x04"


def _inputs() -> Iterator[tuple[str, bool]]:
    """Each key or paste, and whether it is a paste."""
    held = ""
    # With universal newlines, a lone CR would wait for an LF.
    with open(0, encoding="utf-8", errors="replace", newline="\n") as terminal:
        while character := terminal.read(1):
            held += character
            if held.startswith(_PASTE_START):
                if held.endswith(_PASTE_END):
                    yield held[len(_PASTE_START) : -len(_PASTE_END)], True
                    held = ""
            elif not re.fullmatch(r"\x1b(\[[0-9;]*)?", held):
                yield held, False
                held = ""


def _reply(prompt: str, number: int) -> str:
    command = command_of(prompt)
    kind = f"the command {command}" if command else "plain text"
    return f"Practice agent (no model): prompt {number} in this pane was {kind}, {len(prompt)} characters."


def _draw(reply: str, draft: list[str]) -> None:
    screen = escape_controls(f"{_BANNER}\n\n{reply}\n\n{RULE}\n{PROMPT}{''.join(map(drawn, draft))}")
    # Bracketed paste on, then the whole screen in one write, so that nobody sees half of it.
    os.write(1, f"\x1b[?2004h\x1b[H\x1b[J\x1b[3J{screen}".replace("\n", "\r\n").encode())


def converse(record_path: str) -> None:
    draft: list[str] = []
    reply, prompts = "", 0
    tty.setraw(0)
    with open(record_path, "ab", buffering=0) as record:
        _draw(reply, draft)
        for text, is_paste in _inputs():
            if is_paste or text.isprintable():
                draft.append(text)
            elif text == ENTER and (prompt := "".join(draft)).strip():
                prompts += 1
                reply, draft = _reply(prompt, prompts), []
                record.write(f"{json.dumps({'prompt': prompt})}\n{json.dumps({'reply': reply})}\n".encode())
            elif text in (BACKSPACE, CLEAR):
                draft = draft[:-1] if text == BACKSPACE else []
            elif text == _QUIT:
                return
            _draw(reply, draft)


if __name__ == "__main__":
    converse(sys.argv[1])
