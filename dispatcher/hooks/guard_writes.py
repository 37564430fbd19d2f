"""Which files a program's run plainly writes or removes."""

import os
import re

from dispatcher.hooks.git_calls import GitCall
from dispatcher.hooks.shell_calls import UNKNOWN, Call

# `-i`, alone or after options that take no value, as in `sed -Ei` and `perl -0pi`.
_IN_PLACE = re.compile(r"--in-place|-[0Ealnprsuwz]*i")
_GIT_CHANGES = (
    *("add", "am", "apply", "checkout", "cherry-pick", "clean", "commit", "merge", "mv", "pull"),
    *("rebase", "reset", "restore", "revert", "rm", "stash", "switch"),
)
_GIT_ONLY_LOOKS = ("list", "show", "--check", "--dry-run", "--help")


def edited_paths(call: Call) -> list[str]:
    """Return the real paths of the files that a call plainly writes or removes."""
    operands = [word for word in call.arguments if not word.startswith("-")]
    written = list(call.outputs)
    removed = []
    if call.program == "tee":
        written += operands
    elif call.program == "rm":
        removed = operands
    elif call.program in ("cp", "mv"):
        sources, targets = _sources_and_targets(call, operands)
        written += targets
        removed = sources if call.program == "mv" else []
    elif call.program in ("sed", "perl") and any(map(_IN_PLACE.match, call.arguments)):
        # One of the operands is its script.
        written += [name for name in operands if os.path.isfile(os.path.join(call.folder, name))]
    paths = [os.path.realpath(path) for path in _known_paths(call, written)]
    return paths + [_real_but_for_its_name(path) for path in _known_paths(call, removed)]


def folder_changed_by_git(call: Call) -> str | None:
    """Return the real path of a folder in the checkout that a run of git changes or removes, if it does."""
    if call.program != "git":
        return None
    git = GitCall(call.arguments, call.folder, call.variables)
    operands = [word for word in git.arguments if not word.startswith("-")]
    if git.subcommand == "worktree" and operands[:1] == ["remove"]:
        folder = os.path.join(git.folder, operands[-1])
    elif git.subcommand in _GIT_CHANGES and not any(word in _GIT_ONLY_LOOKS for word in git.arguments):
        folder = git.work_tree or git.folder
    else:
        return None
    return None if UNKNOWN in folder else os.path.realpath(folder)


def _sources_and_targets(call: Call, operands: list[str]) -> tuple[list[str], list[str]]:
    """Return what `cp` or `mv` takes, and the files that it makes of them."""
    if len(operands) < 2:
        return [], []
    if call.arguments[0] == "-t":
        target, *sources = operands
    else:
        *sources, target = operands
    if not os.path.isdir(os.path.join(call.folder, target)):
        return sources, [target]
    names = [os.path.basename(source.rstrip("/")) for source in sources]
    return sources, [target if UNKNOWN in name else os.path.join(target, name) for name in names]


def _known_paths(call: Call, names: list[str]) -> list[str]:
    paths = [os.path.join(call.folder, name) for name in names if name != os.devnull]
    return [path for path in paths if UNKNOWN not in path]


def _real_but_for_its_name(path: str) -> str:
    """Removing a link leaves alone the file that it points to."""
    folder, name = os.path.split(path)
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))
