"""`Worktree:` is an absolute path: a checkout of this repository, or a place where one can be made."""

import os
from collections.abc import Iterator
from pathlib import Path

from dispatcher.brief.compile import Compiled
from dispatcher.brief.paths import can_be_path
from dispatcher.gate.absent import absent
from dispatcher.gate.facts import Facts
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "worktree"
WAIVABLE = False


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    if brief.typed and not brief.id and "worktree" not in brief.typed.values:
        return  # it follows from the id, which has its own finding
    yield from absent(brief, ID, "worktree", "an absolute path")
    written, path = brief.get("worktree"), brief.worktree
    if not written:
        return
    if not path:
        example = facts.project.config.worktree_root / (brief.id or "ID")
        fix = f"give one such as {example}" if can_be_path(str(example)) else "set `worktree_root` to one"
        message = f"{quoted(written)} is not a usable absolute path; {fix}"
    elif _is_occupied(path) and path not in facts.checkouts:
        message = (
            f"{quoted(written)} exists, but is not the top of a worktree of this repository; name another"
        )
    elif path.is_relative_to(facts.project.repo.common_dir) and not os.path.exists(path):
        message = f"{quoted(written)} is inside git's own folder; name another place"
    else:
        return
    yield brief.finding(ID, message, "worktree")


def _is_occupied(path: Path) -> bool:
    try:
        with os.scandir(path) as entries:
            return any(entries)
    except FileNotFoundError:
        return False
    except OSError:
        return True
