"""Files to text."""

import codecs
import sys
from pathlib import Path

from dispatcher.model.errors import BadInput

STDIN = "<stdin>"
# Well above the limit on one brief: a fleet file holds many, and the gate explains a brief that is too long.
MAX_FILE_BYTES = 4_000_000


def name_of(path: str | Path) -> str:
    """Return what messages call this file."""
    return STDIN if str(path) == "-" else str(path)


def read_text(path: str | Path, or_utf_16: bool = False) -> str:
    """Return the UTF-8 text of a file (`-` is stdin), with its BOM and line endings as they are."""
    name = name_of(path)
    try:
        data = _read_bytes(path, MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise BadInput(f"cannot read {name[:300]}: {reason}; name a readable file") from None
    if len(data) > MAX_FILE_BYTES:
        raise BadInput(f"{name} is too large (over {MAX_FILE_BYTES:,} bytes); move the bulk to its own file")
    is_utf_16 = or_utf_16 and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_utf_16 else "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{name}:{line}: this is not UTF-8 text; save the file as UTF-8") from None


def _read_bytes(path: str | Path, most: int) -> bytes:
    if str(path) != "-":
        with open(path, "rb") as file:
            return file.read(most)
    if sys.stdin is None or sys.stdin.isatty():
        raise BadInput("`-` reads stdin, but nothing is piped in; pipe the text in or name a file")
    return sys.stdin.buffer.read(most)


def with_lf(text: str) -> str:
    """Return the text with every line ending as LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
