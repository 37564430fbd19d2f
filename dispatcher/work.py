"""What an agent has done in its worktree since a baseline, apart from what others did."""

import contextlib
import os
import stat
import time
import zlib
from pathlib import Path
from typing import NamedTuple

from dispatcher.git import GitError, git_maybe, git_text

_HASHED_BYTES = 1_000_000
_FILE_CLOCK_S = 0.02  # File times come from a coarse clock, and may lie this far behind.
# For each kind of entry in `git status --porcelain=v2`, the fields before its path.
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class Status(NamedTuple):
    head: str | None
    branch: str | None
    changed: list[str]  # Staged, edited or untracked.


class Baseline(NamedTuple):
    head: str | None
    changed: dict[str, str]  # Path to fingerprint.
    branch: str | None = None
    made_at: float = 0  # In place of `changed`, for a new worktree: files untouched since count as its own.


def status(worktree: Path) -> Status:
    options = (
        "--porcelain=v2",
        "-z",
        "--branch",
        "--no-ahead-behind",
        "--no-renames",
        "--untracked-files=all",
    )
    headers, changed = {}, []
    for entry in git_text(worktree, "status", *options, "--ignore-submodules=none").split("\0"):
        if entry.startswith("# "):
            _, name, headers[name] = entry.split(" ", 2)
        elif entry[:1] in _FIELDS_BEFORE_PATH:
            changed.append(entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])[-1].removesuffix("/"))
    head, branch = headers["branch.oid"], headers["branch.head"]
    return Status(None if head == "(initial)" else head, None if branch == "(detached)" else branch, changed)


def fingerprint(path: Path) -> str:
    try:
        facts = path.lstat()
        if stat.S_ISREG(facts.st_mode) and facts.st_size <= _HASHED_BYTES:
            return f"{facts.st_mode:o} {facts.st_size} {zlib.crc32(path.read_bytes()):x}"
    except OSError:
        return "missing"
    return f"{facts.st_mode:o} {facts.st_size} {facts.st_mtime_ns}"


def baseline(worktree: Path) -> Baseline:
    now = status(worktree)
    return Baseline(now.head, {path: fingerprint(worktree / path) for path in now.changed}, now.branch)


def just_checked_out(head: str, branch: str | None) -> Baseline:
    """Without asking git about every file, which is at its slowest right after a checkout."""
    return Baseline(head, {}, branch, time.time())


def forgiving(worktree: Path, start: Baseline, moment: float) -> Baseline:
    """`start`, with the uncommitted files that were last written before `moment`."""
    earlier = {}
    with contextlib.suppress(GitError):
        for path in status(worktree).changed:
            if (
                os.path.lexists(worktree / path)
                and (worktree / path).lstat().st_mtime < moment - _FILE_CLOCK_S
            ):
                earlier[path] = fingerprint(worktree / path)
    return start._replace(changed=start.changed | earlier)


def since(worktree: Path, start: Baseline, paths: set[str] | list[str]) -> list[str]:
    """Those of `paths` that are not just as the baseline found them."""

    def is_as_found(path: str) -> bool:
        if path in start.changed:
            return start.changed[path] == fingerprint(worktree / path)
        with contextlib.suppress(OSError):
            facts = (worktree / path).lstat()
            return not stat.S_ISDIR(facts.st_mode) and facts.st_ctime <= start.made_at
        return False

    return sorted(path for path in paths if not is_as_found(path))


def own_commits(worktree: Path, start: str | None, now: Status, base: str | None) -> list[str]:
    """Commits made here since `start`, newest first; not those that a rebase, pull or merge brought in."""
    if not start or not now.head or now.head == start:
        return []
    # Rebased copies of commits that were there at the start drop out as cherry-picks.
    walk = (
        "rev-list",
        "--topo-order",
        "--no-merges",
        "--right-only",
        "--cherry-pick",
        f"{start}...{now.head}",
    )
    log = git_maybe(worktree, "log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--") or ""
    moves = [line.split(" ", 1) for line in log.split("\n") if " " in line]
    if moves:
        made = {commit for commit, move in moves if _makes_commit(move)}
        return [commit for commit in git_text(worktree, *walk, "--").split() if commit in made]
    # With the reflog off, all that is known of other people's work is where Base stands now.
    tip = (
        base
        and base not in ("HEAD", now.branch)
        and git_maybe(worktree, "rev-parse", "-q", "--verify", "--end-of-options", base)
    )
    return git_text(worktree, *walk, "--first-parent", *([f"^{tip}"] if tip else []), "--").split()


def _makes_commit(move: str) -> bool:
    """Whether a reflog entry is of a new commit, not of HEAD moving to one that existed."""
    action, _, rest = move.partition(": ")
    moved = action.startswith(("checkout", "reset", "branch", "Branch", "clone", "merge")) or not action
    return not (
        moved
        or action.endswith(("(start)", "(finish)", "(abort)", "(reset)"))
        or rest.lower() == "fast-forward"
    )


def own_changes(worktree: Path, start: Baseline, now: Status, base: str | None) -> list[str]:
    """Files that the agent has changed, committed or not. One that it changed back is not among them."""
    paths = set(now.changed)
    if commits := own_commits(worktree, start.head, now, base):

        def names(*args: str, stdin: str = "") -> set[str]:
            options = ("-r", "-z", "--name-only", "--no-renames", "--no-commit-id")
            return set(git_text(worktree, "diff-tree", *options, *args, stdin=os.fsencode(stdin)).split("\0"))

        touched = names("--root", "--stdin", stdin="\n".join(commits) + "\n")
        fork = git_maybe(worktree, "rev-parse", "-q", "--verify", f"{commits[-1]}^")
        paths |= touched & names(fork, "HEAD", "--") if fork else touched
    return since(worktree, start, (paths | set(start.changed)) - {""})
