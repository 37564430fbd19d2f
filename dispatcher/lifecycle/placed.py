"""Files that a runtime put in a checkout for its agent. They go with the pane, if the checkout stays."""

import contextlib
import stat
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dispatcher.store import codec
from dispatcher.system.files import write_whole

_LIST = "placed.json"


@dataclass
class _Placed:
    checkout: str
    files: dict[str, str]  # The fingerprint of each, by its path in the checkout.


def note(pane_dir: Path, checkout: Path, paths: Sequence[Path]) -> None:
    if paths:
        files = {str(path.relative_to(checkout)): _fingerprint(path) for path in paths}
        _save(pane_dir, _Placed(str(checkout), files))


def move(pane_dir: Path, checkout: Path) -> None:
    """Record that the checkout is now at this path."""
    if placed := _load(pane_dir):
        placed.checkout = str(checkout)
        _save(pane_dir, placed)


def remove(pane_dir: Path) -> None:
    """Remove the files that nobody has changed since, and the folders that this leaves empty."""
    placed = _load(pane_dir)
    if not placed:
        return
    for name, as_placed in placed.files.items():
        path = Path(placed.checkout, name)
        if _fingerprint(path) == as_placed:
            with contextlib.suppress(OSError):
                path.unlink()
                for folder in Path(name).parents[:-1]:
                    Path(placed.checkout, folder).rmdir()


def in_checkout(panes: Path, checkout: Path) -> set[str]:
    """Return the files that were placed in a checkout for any pane, and that nobody has changed since."""
    found = set()
    for placed in map(_load, panes.glob("*")):
        if placed and placed.checkout == str(checkout):
            found |= {name for name, first in placed.files.items() if _fingerprint(checkout / name) == first}
    return found


def _save(pane_dir: Path, placed: _Placed) -> None:
    write_whole(pane_dir / _LIST, codec.encode(placed).encode())


def _load(pane_dir: Path) -> _Placed | None:
    try:
        return codec.decode((pane_dir / _LIST).read_bytes(), _Placed)
    except (OSError, ValueError):
        return None


def _fingerprint(path: Path) -> str:
    """Return a text that changes with the file's mode or content. Its form is stored, and must stay."""
    try:
        facts = path.lstat()
        checksum = zlib.crc32(path.read_bytes()) if stat.S_ISREG(facts.st_mode) else 0
    except OSError:
        return "missing"
    return f"{facts.st_mode:o} {facts.st_size} {checksum:x}"
