"""Files that a runtime put in a checkout for its agent. They go with the pane, if the checkout stays."""

import contextlib
import json
import stat
import zlib
from collections.abc import Sequence
from pathlib import Path

from dispatcher.system.files import write_whole
from dispatcher.system.json_files import read_object

_LIST = "placed.json"


def note(pane_folder: Path, checkout: Path, paths: Sequence[Path]) -> None:
    if paths:
        files = {str(path.relative_to(checkout)): _fingerprint(path) for path in paths}
        write_whole(pane_folder / _LIST, json.dumps({"checkout": str(checkout), "files": files}).encode())


def move(pane_folder: Path, checkout: Path) -> None:
    """Record that the checkout is now at this path."""
    if noted := read_object(pane_folder / _LIST):
        noted["checkout"] = str(checkout)
        write_whole(pane_folder / _LIST, json.dumps(noted).encode())


def remove(pane_folder: Path) -> None:
    """Those that nobody has changed since, and the folders that this leaves empty."""
    noted = read_object(pane_folder / _LIST)
    for name, as_placed in noted.get("files", {}).items():
        if _fingerprint(path := Path(noted["checkout"], name)) == as_placed:
            with contextlib.suppress(OSError):
                path.unlink()
                for folder in Path(name).parents[:-1]:
                    Path(noted["checkout"], folder).rmdir()


def _fingerprint(path: Path) -> str:
    """Return a text that changes with the file's mode or content. Its form is stored, and must stay."""
    try:
        facts = path.lstat()
        checksum = zlib.crc32(path.read_bytes()) if stat.S_ISREG(facts.st_mode) else 0
    except OSError:
        return "missing"
    return f"{facts.st_mode:o} {facts.st_size} {checksum:x}"
