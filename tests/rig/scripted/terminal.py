"""The screen and the keyboard: a composer, or a dialog in its place."""

import os
import re
import select
import sys
import tty

ENTER, ESCAPE, BACKSPACE, CTRL_C, CTRL_U = "\r", "\x1b", "\x7f", "\x03", "\x15"
PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"
KEY = re.compile(rb"\x1b\[[0-9;]*[A-Z~]|[\x00-\x1a\x1c-\x7f]|[\xc0-\xff][\x80-\xbf]*")
# An Escape that nothing follows for this long is the key, and not the start of a sequence.
ESCAPE_ALONE_S = 0.05


class Escaped(Exception):
    """The person pressed Escape."""


class Terminal:
    """`draft` is what the composer holds, as pairs of what is shown and the text that it stands for."""

    def __init__(self):
        self.draft = []
        self.history = []
        self._submitted = []
        self._dialog = []
        self._unread = b""
        self._pastes = 0
        tty.setraw(0)
        self._write("\x1b[?2004h")  # Ask for bracketed pastes.

    def next_draft(self):
        """Wait until a draft is submitted, and return it."""
        while not self._submitted:
            self._edit(self._next_key())
        return self._submitted.pop(0)

    def read_all(self, descriptor):
        """Read a pipe or a socket to its end, while the composer takes keys. Raises `Escaped`."""
        data = b""
        while True:
            if self._unread or 0 in select.select([0, descriptor], [], [])[0]:
                key = self._next_key()
                if key == ESCAPE:
                    raise Escaped
                self._edit(key)
            elif chunk := os.read(descriptor, 65536):
                data += chunk
            else:
                return data.decode(errors="replace")

    def open_dialog(self, lines, choices):
        numbered = [f" {' ' if index else '❯'} {index + 1}. {label}" for index, label in enumerate(choices)]
        self._dialog = [*(f" {line}" for line in lines), *numbered, "", " Esc to cancel"]
        self.draw()

    def choose(self, count):
        """Wait for one of the dialog's choices, and return its index. Raises `Escaped`."""
        indexes = {str(index + 1): index for index in range(count)} | {ENTER: 0}
        key = self._next_key()
        while key != ESCAPE and key not in indexes:
            key = self._next_key()
        self._dialog = []
        self.draw()
        if key == ESCAPE:
            raise Escaped
        return indexes[key]

    def show(self, text):
        """Add a line to the conversation above the composer."""
        self.history.append(re.sub(r"[\x00-\x1f]", " ", text))
        self.draw()

    def draw(self):
        width, height = os.get_terminal_size()
        rule = "─" * width
        rows = [rule, *self._dialog] if self._dialog else self._composer(rule, width - 3, height - 4)
        rows = [*(line[: width - 1] for line in self.history), *rows][-height:]
        self._write("\x1b[H" + "\r\n".join(f"\x1b[2K{row}" for row in rows) + "\x1b[J\x1b8")

    def _composer(self, rule, width, height):
        lines = "".join(shown for shown, _ in self.draft).split("\n")
        wrapped = [line[at : at + width] for line in lines for at in range(0, len(line) or 1, width)]
        rows = [f"❯\xa0{wrapped[0]}", *(f"  {row}" for row in wrapped[1:])]
        rows[-1] += "\x1b7"  # The cursor returns here once all is drawn.
        top = rule if len(rows) <= height else f"─↑{rule[2:]}"
        return [top, *rows[-height:], rule, " " if self.draft else "  ? for shortcuts"]

    def _edit(self, key):
        if isinstance(key, bytes):
            self._paste(key.decode().replace("\r", "\n"))
        elif key == ENTER and self.draft:
            self._submitted.append(self.draft)
            self.draft = []
        elif key == BACKSPACE:
            self.draft = self.draft[:-1]
        elif key in (CTRL_C, CTRL_U):
            self.draft = []
        elif key.isprintable():
            self.draft.append((key, key))
        self.draw()

    def _paste(self, text):
        breaks = text.count("\n")
        if breaks < 3 and len(text) <= 800:
            self.draft += [(character, character) for character in text]
            return
        self._pastes += 1
        size = f" +{breaks} line{'s' if breaks > 1 else ''}" if breaks else ""
        self.draft.append((f"[Pasted text #{self._pastes}{size}]", text))

    def _next_key(self):
        """Return the next key as text, or the next paste as bytes."""
        while True:
            if self._unread.startswith(PASTE_START):
                pasted, ended, rest = self._unread.removeprefix(PASTE_START).partition(PASTE_END)
                if ended:
                    self._unread = rest
                    return pasted
            elif key := KEY.match(self._unread):
                self._unread = self._unread[key.end() :]
                return key[0].decode(errors="replace")
            elif self._starts_with_escape_key():
                self._unread = self._unread[1:]
                return ESCAPE
            self._unread += os.read(0, 65536) or sys.exit()

    def _starts_with_escape_key(self):
        if self._unread == b"\x1b":
            return not select.select([0], [], [], ESCAPE_ALONE_S)[0]
        return self._unread.startswith(b"\x1b") and not self._unread.startswith(b"\x1b[")

    def _write(self, text):
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
