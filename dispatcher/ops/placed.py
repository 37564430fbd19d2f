"""Files that a runtime put in a checkout for its agent. They go with the pane, if the checkout stays."""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path

from dispatcher.runtimes.base import read_object
from dispatcher.store.files import write_whole
from dispatcher.work import fingerprint

_LIST = "placed.json"


def note(pane_folder: Path, checkout: Path, paths: Sequence[Path]) -> None:
    if paths:
        files = {str(path.relative_to(checkout)): fingerprint(path) for path in paths}
        write_whole(pane_folder / _LIST, json.dumps({"checkout": str(checkout), "files": files}).encode())


def remove(pane_folder: Path) -> None:
    """Those that nobody has changed since, and the folders that this leaves empty."""
    noted = read_object(pane_folder / _LIST)
    for name, as_placed in noted.get("files", {}).items():
        if fingerprint(path := Path(noted["checkout"], name)) == as_placed:
            with contextlib.suppress(OSError):
                path.unlink()
                for folder in Path(name).parents[:-1]:
                    Path(noted["checkout"], folder).rmdir()
