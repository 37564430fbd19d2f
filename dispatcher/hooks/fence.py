"""The fence: it keeps an agent's edits inside its own worktree, and there inside its footprint."""

import os

from dispatcher.hooks import scratch
from dispatcher.hooks.inputs import FenceConfig, Limits
from dispatcher.model.footprint import may_change
from dispatcher.system.linked_worktrees import linked_worktrees

# The exit codes of `git check-ignore`. Any other means that it cannot tell.
_IGNORED = 0
_NOT_IGNORED = 1


def denial(config: FenceConfig, limits: Limits, edited: list[str]) -> str | None:
    """Return why one of these files may not be edited, or None if all may."""
    for target in edited:
        if reason := _denial_of(target, config, limits):
            return reason
    return None


def _denial_of(target: str, config: FenceConfig, limits: Limits) -> str | None:
    # Any of these may have become a link to where the repository was moved.
    worktree = os.path.realpath(limits.worktree)
    main_checkout = os.path.realpath(config.main_checkout)
    common_dir = os.path.realpath(config.common_dir)
    others = [path for path, _name in linked_worktrees(common_dir)]

    holder = _innermost_holder(target, [worktree, main_checkout, common_dir, *others])
    if holder is None:
        return None  # What lies outside the repository is for the agent's own permissions to decide.
    path = os.path.relpath(target, holder)
    if holder == common_dir:
        return f"{target} is among git's own files. Use git commands instead."
    if holder != worktree:
        if holder in scratch.worktrees(config.pane_dir):
            return None
        which = "the main checkout" if holder == main_checkout else "another worktree"
        return f"{target} is in {which}. Work only in your own worktree: use {os.path.join(worktree, path)}."
    if may_change(path, limits.footprint, limits.shared_paths, limits.output_path):
        return None
    if _is_ignored(worktree, target):
        return None
    return _outside_footprint(path, limits)


def _innermost_holder(target: str, folders: list[str]) -> str | None:
    """Return the deepest of the folders that hold `target`: worktrees may lie inside the main checkout."""
    holders = [folder for folder in folders if f"{target}/".startswith(f"{folder}/")]
    return max(holders, key=len, default=None)


def _is_ignored(worktree: str, target: str) -> bool:
    answer = _check_ignore(worktree, target)
    if answer not in (_IGNORED, _NOT_IGNORED):
        # Inside a submodule, only that can tell.
        answer = _check_ignore(_nearest_folder(target), target)
    return answer == _IGNORED


def _check_ignore(folder: str, target: str) -> int:
    import subprocess

    question = ["git", "-C", folder, "check-ignore", "-q", "--", f"./{os.path.relpath(target, folder)}"]
    return subprocess.run(question, stderr=subprocess.DEVNULL).returncode


def _nearest_folder(path: str) -> str:
    """Return the nearest folder above `path` that exists."""
    folder = os.path.dirname(path)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return folder


def _outside_footprint(path: str, limits: Limits) -> str:
    import shlex

    allowed = list(limits.footprint)
    if limits.output_path:
        allowed.append(limits.output_path)
    listed = ", ".join(allowed) or "no file"
    grant = f"dispatch-ticket say {limits.dispatch_id} --add-footprint {shlex.quote(path)}"
    return (
        f"{path} is outside your footprint ({listed}). If the ticket needs it, end your turn and say so: "
        f"your sender can grant it with `{grant}`."
    )
