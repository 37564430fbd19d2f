"""The worktrees that an agent has added for itself, in which the fence lets it do as it likes."""

import os

_LIST_FILE = "scratch-worktrees"  # In the pane's folder.


def note(pane_dir: str, path: str) -> None:
    """Note a worktree that the agent is about to add, unless the folder is in use, which git will refuse."""
    if os.path.isdir(path) and os.listdir(path):
        return
    with open(os.path.join(pane_dir, _LIST_FILE), "ab") as file:
        file.write(os.fsencode(os.path.realpath(path)) + b"\0")


def worktrees(pane_dir: str) -> list[str]:
    """Return the real path of each worktree that was noted."""
    try:
        with open(os.path.join(pane_dir, _LIST_FILE), "rb") as file:
            return os.fsdecode(file.read()).split("\0")[:-1]
    except FileNotFoundError:
        return []
