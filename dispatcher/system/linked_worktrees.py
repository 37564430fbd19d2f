"""A repository's linked worktrees, read from git's own files. The fence uses this, so it runs no git."""

import os


def linked_worktrees(common_dir: str) -> list[tuple[str, str]]:
    """Return each linked worktree's path, and git's name for it. Its folder may have been deleted."""
    records = os.path.join(common_dir, "worktrees")
    if not os.path.isdir(records):
        return []
    found = []
    for name in os.listdir(records):
        try:
            with open(os.path.join(records, name, "gitdir"), "rb") as file:
                dot_git = os.fsdecode(file.read().removesuffix(b"\n"))
        except OSError:
            continue
        path = os.path.join(records, name, os.path.dirname(dot_git))
        found.append((os.path.realpath(path), name))
    return found
