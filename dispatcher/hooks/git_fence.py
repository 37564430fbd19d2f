"""The fence for shell commands: git may not write in another checkout of the repository."""

import os

from dispatcher.hooks import scratch
from dispatcher.hooks.git_calls import GitCall, git_calls
from dispatcher.hooks.git_writes import writes
from dispatcher.hooks.inputs import FenceConfig, Limits, ShellCommand
from dispatcher.hooks.shell_calls import UNKNOWN
from dispatcher.system.linked_worktrees import linked_worktrees


def denial(config: FenceConfig, limits: Limits, command: ShellCommand) -> str | None:
    """Return why the command may not run. None if it may, or if that cannot be read from it."""
    worktree = os.path.realpath(limits.worktree)
    for call in git_calls(command.script, command.folder, os.environ):
        if added := _named_worktree(call, ("add",)):
            scratch.note(config.pane_dir, added)
        written = [_named_worktree(call, ("move", "remove"))]
        if writes(call.subcommand, call.arguments):
            written += [call.git_dir or call.folder, call.work_tree]
        allowed = (None, worktree, *scratch.worktrees(config.pane_dir))
        for path in written:
            checkout = _checkout_of(path, config)
            if checkout not in allowed:
                return (
                    f"`git {call.subcommand}` would write in {checkout}, which is not your checkout, so "
                    f"nothing was run. Work only in your own worktree, {worktree}. For a scratch copy, run "
                    "`git worktree add --detach PATH` there, with PATH spelled out."
                )
    return None


def _named_worktree(call: GitCall, actions: tuple[str, ...]) -> str | None:
    """Return the path that a `git worktree ACTION` names, if the action is one of these."""
    if call.subcommand != "worktree" or not call.arguments or call.arguments[0] not in actions:
        return None
    words = iter(call.arguments[1:])
    for word in words:
        if word in ("-b", "-B", "--reason"):
            next(words, None)
        elif not word.startswith("-"):
            path = os.path.join(call.folder, word)
            return None if UNKNOWN in path else path
    return None


def _checkout_of(path: str | None, config: FenceConfig) -> str | None:
    """Return the checkout of our repository that a folder, or a git folder, belongs to.

    A submodule belongs to the checkout that holds it. A path that is not there yet belongs to none.
    """
    if not path or UNKNOWN in path or not os.path.exists(path):
        return None
    common_dir = os.path.realpath(config.common_dir)
    git_dir = _git_dir_above(os.path.realpath(path), common_dir)
    if not git_dir or not _is_within(git_dir, common_dir):
        return None
    for worktree, name in linked_worktrees(common_dir):
        if _is_within(git_dir, os.path.join(common_dir, "worktrees", name)):
            return worktree
    return os.path.realpath(config.main_checkout)


def _git_dir_above(path: str, common_dir: str) -> str | None:
    """Return the git folder that git would find from `path`."""
    if _is_within(path, common_dir):
        return path
    while True:
        dot_git = os.path.join(path, ".git")
        if os.path.isdir(dot_git):
            return os.path.realpath(dot_git)
        if os.path.isfile(dot_git):
            with open(dot_git, "rb") as file:
                link = os.fsdecode(file.read()).removeprefix("gitdir: ").removesuffix("\n")
            return os.path.realpath(os.path.join(path, link))
        if path == os.path.dirname(path):
            return None
        path = os.path.dirname(path)


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")
