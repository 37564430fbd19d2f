"""Having git show a diff's two trees."""

import os
from typing import NoReturn

from dispatcher.model.history import Diff
from dispatcher.system.git import Repo, environment, git

# For a program to read, whatever the user's settings.
_PLAIN = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")


def as_text(repo: Repo, diff: Diff, stat: bool) -> str:
    return git(repo.main, "diff", *_PLAIN, *_arguments(diff, stat)).decode(errors="replace")


def become_git(repo: Repo, diff: Diff, stat: bool) -> NoReturn:
    """Replace this process with `git diff`, which then has the terminal for its pager."""
    os.execvpe("git", ["git", "-C", str(repo.main), "diff", *_arguments(diff, stat)], environment())


def _arguments(diff: Diff, stat: bool) -> list[str]:
    options = ["--stat"] if stat else []
    return [*options, diff.before, diff.after, "--"]
