"""What an agent has done in its worktree since a baseline."""

import contextlib
import os
import re
import stat
import time
import zlib
from collections.abc import Iterator, Sequence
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
    made_at: float = 0  # In place of `changed`, for a worktree that holds only what git checked out.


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


def _nested_status(path: Path) -> Status | None:
    """That of a submodule, or of another repository inside the checkout."""
    with contextlib.suppress(GitError):
        return status(path) if os.path.exists(path / ".git") and not path.is_symlink() else None
    return None


def fingerprint(path: Path) -> str:
    if inner := _nested_status(path):
        inside = [(name, fingerprint(path / name)) for name in inner.changed]
        return f"{inner.head} {zlib.crc32(ascii(inside).encode()):x}"
    try:
        facts = path.lstat()
        if stat.S_ISREG(facts.st_mode) and facts.st_size <= _HASHED_BYTES:
            return f"{facts.st_mode:o} {facts.st_size} {zlib.crc32(path.read_bytes()):x}"
    except OSError:
        return "missing"
    return f"{facts.st_mode:o} {facts.st_size} {facts.st_mtime_ns}"


def baseline(worktree: Path, also: Sequence[str] = ()) -> Baseline:
    now = status(worktree)
    nested = {path: inner.changed for path in now.changed if (inner := _nested_status(worktree / path))}
    inside = [f"{path}/{name}" for path, names in nested.items() for name in names]
    found = {path: fingerprint(worktree / path) for path in (*now.changed, *inside, *also)}
    return Baseline(now.head, found, now.branch)


def whole_baseline(worktree: Path) -> Baseline:
    """For a launch, whose `close` looks for overlooked changes too."""
    return baseline(worktree, overlooked(worktree))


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
    known = {path for path in paths if path in start.changed}
    as_found = {path for path in known if start.changed[path] == fingerprint(worktree / path)}
    return sorted({*paths} - as_found - _as_checked_out(worktree, start, {*paths} - known))


def uncommitted(worktree: Path, start: Baseline, changed: list[str]) -> list[str]:
    """Those of git's `changed` files that were touched since the baseline."""

    def is_left_behind(path: str) -> bool:
        """A rebase or merge moves a submodule's pointer, and not its checkout."""
        inner = _nested_status(worktree / path)
        if not inner or inner.changed or not start.head:
            return False
        return inner.head == git_maybe(worktree, "rev-parse", "-q", "--verify", f"{start.head}:{path}")

    return [path for path in since(worktree, start, changed) if not is_left_behind(path)]


def _as_checked_out(worktree: Path, start: Baseline, paths: set[str]) -> set[str]:
    """Files that git calls changed from their checkout on, as for line ends that were committed wrongly."""

    def is_old(path: str) -> bool:
        with contextlib.suppress(OSError):
            facts = (worktree / path).lstat()
            return stat.S_ISREG(facts.st_mode) and facts.st_ctime <= start.made_at
        return False

    if not start.head or not (aged := {*filter(is_old, paths)}):
        return set()
    old = [entry.path for entry in staged(worktree) if entry.path in aged]
    # Age is no proof: a file keeps it when its folder is moved. Where case is ignored, twins share a file.
    entries = git_text(worktree, "ls-tree", "-rz", start.head).split("\0")[:-1]
    committed = {(entry.split()[2], entry.partition("\t")[2].casefold()) for entry in entries}
    blobs = _blob_ids(worktree, old, "--no-filters")
    return {path for path, blob in zip(old, blobs, strict=True) if (blob, path.casefold()) in committed}


def _blob_ids(checkout: Path, files: list[str], *options: str) -> list[str]:
    quoted = (re.sub(r'[\\"\n\r]', lambda char: f"\\{ord(char[0]):03o}", path) for path in files)
    asked = os.fsencode("".join(f'"{path}"\n' for path in quoted))
    return git_text(checkout, "hash-object", *options, "--stdin-paths", stdin=asked).split()


class Staged(NamedTuple):
    path: str
    blob: str
    is_submodule: bool
    is_overlooked: bool  # Marked `--assume-unchanged` or `--skip-worktree`.


def staged(checkout: Path) -> Iterator[Staged]:
    for entry in git_text(checkout, "ls-files", "-z", "-v", "--stage").split("\0")[:-1]:
        facts, _, path = entry.partition("\t")
        tag, mode, blob, _ = facts.split()
        yield Staged(path, blob, mode == "160000", tag.islower() or tag == "S")


def overlooked(checkout: Path) -> list[str]:
    """Changes that `git status` leaves out: where it was told not to look, or in an unfetched submodule."""
    found, marked = [], {}
    for entry in (entry for entry in staged(checkout) if entry.is_submodule or entry.is_overlooked):
        if os.path.islink(path := checkout / entry.path):
            continue
        if entry.is_submodule and not (path / ".git").exists():
            found += [str(file.relative_to(checkout)) for file in path.rglob("*") if not file.is_dir()]
        elif path.is_file():
            marked[entry.path] = entry.blob
    blobs = _blob_ids(checkout, [*marked]) if marked else []
    return found + [path for path, blob in zip(marked, blobs, strict=True) if blob != marked[path]]


def every_change(checkout: Path) -> list[str]:
    """All that removing the checkout would lose, but for ignored files."""
    return [*status(checkout).changed, *overlooked(checkout)]


def nested_checkouts(worktree: Path) -> Iterator[Path]:
    """Submodules and untracked repositories, whose objects go when the worktree does."""
    paths = [entry.path for entry in staged(worktree) if entry.is_submodule]
    for path in dict.fromkeys([*paths, *status(worktree).changed]):
        if (worktree / path / ".git").exists() and not (worktree / path).is_symlink():
            yield worktree / path
            yield from nested_checkouts(worktree / path)
