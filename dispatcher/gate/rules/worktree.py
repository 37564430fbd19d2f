"""`Worktree:` is an absolute path: a checkout of this repository, or a place where one can be made.

Passes: `Worktree: /srv/worktrees/count`
Fails:  `Worktree: ../count`
"""

import os
from collections.abc import Iterator
from pathlib import Path

from dispatcher.brief.compile import Compiled
from dispatcher.brief.paths import can_be_path
from dispatcher.gate.absent import absent
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "worktree"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    if brief.typed and not brief.id and "worktree" not in brief.typed.values:
        return  # It follows from the id, which has its own finding.
    yield from absent(brief, ID, "worktree", "an absolute path")
    written = brief.get("worktree")
    if not written:
        return
    if fault := _fault(brief, facts):
        yield brief.finding(ID, f"{quoted(written)} {fault}", "worktree")


def _fault(brief: Compiled, facts: Facts) -> str | None:
    """Return what is wrong with the worktree that the brief names, or None."""
    path = brief.worktree
    if not path:
        example = facts.project.config.worktree_root / (brief.id or "ID")
        if can_be_path(str(example)):
            return f"is not a usable absolute path; give one such as {example}"
        return "is not a usable absolute path; set `worktree_root` to one"
    if _is_occupied(path) and path not in facts.checkouts:
        return "exists, but is not the top of a worktree of this repository; name another"
    if path.is_relative_to(facts.project.repo.common_dir) and not os.path.exists(path):
        return "is inside git's own folder; name another place"
    return None


def _is_occupied(path: Path) -> bool:
    """Return whether anything but an empty folder is at this path."""
    try:
        with os.scandir(path) as entries:
            return any(entries)
    except FileNotFoundError:
        return False
    except OSError:
        return True


RULE = Rule(ID, check, waivable=False)
