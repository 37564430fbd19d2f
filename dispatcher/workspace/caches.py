"""Files that tools leave in a worktree and can make again. Untracked, they are nobody's work."""

import os
import stat
from collections.abc import Callable
from pathlib import Path, PurePosixPath

_CACHE_FOLDERS = frozenset({"__pycache__", "node_modules"})
_BYTECODE = (".pyc", ".pyo")
# See https://bford.info/cachedir/.
_CACHE_TAG = "CACHEDIR.TAG"
_CACHE_SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55"
# While a command runs in Claude Code's sandbox, an empty file stands at each path that it may not create.
_GUARDED = (
    *(".bashrc", ".bash_profile", ".zshrc", ".zprofile", ".profile", ".ripgreprc", ".gitconfig"),
    *(".gitmodules", ".mcp.json", ".vscode", ".idea", ".claude"),
)


def is_placeholder(checkout: Path, path: str) -> bool:
    """Whether an untracked path is an empty file that a sandbox has put there."""
    try:
        facts = os.lstat(checkout / path)
    except OSError:
        return False
    if facts.st_size or not stat.S_ISREG(facts.st_mode):
        return False
    is_read_only = not facts.st_mode & stat.S_IWUSR
    return is_read_only or path.partition("/")[0] in _GUARDED


def is_cache_folder(folder: Path) -> bool:
    """Whether the folder is a cache, a virtual environment or installed dependencies."""
    if folder.name in _CACHE_FOLDERS:
        return True
    if os.path.isfile(folder / "pyvenv.cfg") and os.path.lexists(folder / "bin" / "python"):
        return True
    if not os.path.isfile(folder / _CACHE_TAG):
        return False
    try:
        with open(folder / _CACHE_TAG, "rb") as tag:
            return tag.read(len(_CACHE_SIGNATURE)) == _CACHE_SIGNATURE
    except OSError:
        return False


class Caches:
    """Tells the untracked paths of one checkout that are caches. It looks at each folder once."""

    def __init__(self, checkout: Path, tracks_below: Callable[[str], bool] = lambda _: False) -> None:
        self._checkout = checkout
        self._tracks_below = tracks_below  # A folder that holds a tracked file is never a cache.
        # The checkout itself is never a cache, whatever lies at its top.
        self._folders = {PurePosixPath(): False}

    def __contains__(self, path: str) -> bool:
        relative = PurePosixPath(path)
        if relative.suffix in _BYTECODE or relative.name in _CACHE_FOLDERS:
            return True
        return self._is_in_cache(relative.parent)

    def _is_in_cache(self, folder: PurePosixPath) -> bool:
        if folder not in self._folders:
            self._folders[folder] = self._is_in_cache(folder.parent) or self._is_cache(folder)
        return self._folders[folder]

    def _is_cache(self, folder: PurePosixPath) -> bool:
        return is_cache_folder(self._checkout / folder) and not self._tracks_below(str(folder))
