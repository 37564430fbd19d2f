"""Following a repository or a worktree that was moved while its agent ran."""

import os

from dispatcher.hooks import programs
from dispatcher.hooks.inputs import CONFIG_FILE

# A running agent's hook names the pane's old folder. This tmux option of the pane has the new one, in hex.
FORWARDING_OPTION = "@dispatch_folder"
# In the pane's folder, after a move: the worktree's former paths, and a flag until the agent has been told.
_FORMER = "former-worktrees"
_UNTOLD = "move-untold"


def note_move(pane_dir: str, old_worktree: str, new_worktree: str) -> None:
    """Have the hook tell the agent where its worktree went, and keep its edits from the old path."""
    if old_worktree == new_worktree:
        return
    with open(os.path.join(pane_dir, _FORMER), "ab") as former:
        former.write(os.fsencode(old_worktree) + b"\0")
    if os.path.realpath(old_worktree) != new_worktree:
        open(os.path.join(pane_dir, _UNTOLD), "wb").close()


def former_worktrees(pane_dir: str) -> list[str]:
    """Return the paths that the worktree has had since the pane was opened, oldest first."""
    try:
        with open(os.path.join(pane_dir, _FORMER), "rb") as file:
            return os.fsdecode(file.read()).split("\0")[:-1]
    except FileNotFoundError:
        return []


def denial(pane_dir: str, worktree: str, edited: list[str]) -> str | None:
    """Return a denial for the first call after a move, and for each edit at a former path."""
    former = former_worktrees(pane_dir)
    if not former:
        return None
    news = f"Your worktree has moved to {worktree}. Work there from now on, and make this call again."
    if _take_untold_flag(pane_dir):
        return news
    former_prefixes = tuple(f"{path}/" for path in former)
    for target in edited:
        if target.startswith(former_prefixes) and not target.startswith(f"{worktree}/"):
            return news
    return None


def _take_untold_flag(pane_dir: str) -> bool:
    """Remove the flag, and return whether it was there."""
    try:
        os.unlink(os.path.join(pane_dir, _UNTOLD))
    except FileNotFoundError:
        return False
    return True


def current_pane_dir(pane_dir: str) -> str:
    """Return where the pane's folder is now. If no command has followed a move yet, have that done."""
    if os.path.exists(os.path.join(pane_dir, CONFIG_FILE)):
        return pane_dir
    if forwarded := _forwarded_pane_dir():
        return forwarded
    if agents_folder := programs.pane_variable("pane_current_path"):
        programs.run_module("dispatcher.lifecycle.relocate", [agents_folder])
    return _forwarded_pane_dir() or pane_dir


def _forwarded_pane_dir() -> str | None:
    folder = os.fsdecode(bytes.fromhex(programs.pane_variable(FORWARDING_OPTION)))
    return folder if os.path.isdir(folder) else None
