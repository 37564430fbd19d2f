"""A repository's linked worktrees, read from git's own files. The fence uses this, so it runs no git."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def linked_worktrees(common_dir: str) -> "Iterator[tuple[str, str]]":
    """Each one's path, and git's name for it; its folder may have been deleted."""
    linked = os.path.join(common_dir, "worktrees")
    for name in os.listdir(linked) if os.path.isdir(linked) else ():
        try:
            with open(os.path.join(linked, name, "gitdir"), "rb") as file:
                dot_git = os.fsdecode(file.read().removesuffix(b"\n"))
        except OSError:
            continue
        yield os.path.realpath(os.path.join(linked, name, os.path.dirname(dot_git))), name
