"""Files that tools leave in a worktree and can make again. Untracked, they are nobody's work."""

import os
from pathlib import Path, PurePosixPath

_CACHE_FOLDERS = frozenset({"__pycache__", "node_modules"})
_BYTECODE = (".pyc", ".pyo")
# See https://bford.info/cachedir/.
_CACHE_TAG = "CACHEDIR.TAG"
_CACHE_SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55"


def is_cache_folder(folder: Path) -> bool:
    """Whether the folder is a cache, a virtual environment or installed dependencies."""
    if folder.name in _CACHE_FOLDERS:
        return True
    if os.path.isfile(folder / "pyvenv.cfg") and os.path.lexists(folder / "bin" / "python"):
        return True
    try:
        with open(folder / _CACHE_TAG, "rb") as tag:
            return tag.read(len(_CACHE_SIGNATURE)) == _CACHE_SIGNATURE
    except OSError:
        return False


class Caches:
    """Tells the untracked paths of one checkout that are caches. It looks at each folder once."""

    def __init__(self, checkout: Path) -> None:
        self._checkout = checkout
        # The checkout itself is never a cache, whatever lies at its top.
        self._folders = {PurePosixPath(): False}

    def __contains__(self, path: str) -> bool:
        relative = PurePosixPath(path)
        if relative.suffix in _BYTECODE or relative.name in _CACHE_FOLDERS:
            return True
        return self._is_in_cache(relative.parent)

    def _is_in_cache(self, folder: PurePosixPath) -> bool:
        if folder not in self._folders:
            is_inside = self._is_in_cache(folder.parent)
            self._folders[folder] = is_inside or is_cache_folder(self._checkout / folder)
        return self._folders[folder]
