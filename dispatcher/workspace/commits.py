"""Commits, read with the files that they change."""

import os
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from dispatcher.system.git import git_maybe, git_text
from dispatcher.workspace import trees
from dispatcher.workspace.trees import Change

_FORMAT = "--format=%x01%H %ct %at %ae %s"
# The user's own settings for `git log` must not change what is read.
_PLAIN_LOG = (
    *("--no-show-signature", "--no-follow", "--no-notes", "--no-color", "--no-relative"),
    *("--root", "--encoding=UTF-8"),
)
_MOST_PATHS_NAMED = 200
# Matches the name of the git command that wrote an entry of a reflog, and never the commit's subject.
_MAKES_A_COMMIT = (
    r"^((commit|revert|cherry-pick|am)[^:]*|[^:]*\((pick|reword|edit|squash|fixup|continue)\)): "
)


@dataclass(frozen=True)
class Commit:
    id: str
    committed_at: int
    authorship: str  # Its author, their time and its subject.
    changes: dict[str, Change]

    @property
    def likeness(self) -> str:
        """What a commit shares with its rebased or cherry-picked copies."""
        return f"{zlib.crc32(ascii((self.authorship, sorted(self.changes))).encode()):08x}"


def revisions(tips: Iterable[str], but: Iterable[str]) -> bytes:
    """Spell, for git's `--stdin`, the commits that `tips` reach and `but` do not."""
    lines = [*tips, *(f"^{commit}" for commit in but)]
    return os.fsencode("".join(f"{line}\n" for line in lines))


def log(checkout: Path, wanted: bytes, *options: str, touching: Collection[str] = ()) -> list[Commit]:
    """Return the `wanted` revisions, newest first, without merges. `touching` may narrow them."""
    narrowing = ["--"]
    if 0 < len(touching) <= _MOST_PATHS_NAMED:
        narrowing = ["--full-history", "--full-diff", "--", *touching]
    arguments = ["--topo-order", "--no-merges", *_PLAIN_LOG, _FORMAT, *trees.RAW_DIFF, *options, "--stdin"]
    output = git_text(checkout, "log", *arguments, *narrowing, stdin=wanted, env=trees.LITERAL_PATHS)
    found: list[Commit] = []
    fields = iter(output.split("\0")[:-1])
    for field in fields:
        if field.startswith("\x01"):
            commit_id, committed_at, authorship = field[1:].split(" ", 2)
            found.append(Commit(commit_id, int(committed_at), authorship, {}))
        else:
            found[-1].changes[next(fields)] = trees.parse_change(field)
    return found


def ids(checkout: Path, wanted: bytes) -> set[str]:
    return set(git_text(checkout, "rev-list", "--stdin", stdin=wanted).split())


def made_in(checkout: Path, since: float) -> set[str]:
    """Return the commits that git's reflog says were made in this checkout. It may be switched off."""
    options = ("--walk-reflogs", "--extended-regexp", f"--grep-reflog={_MAKES_A_COMMIT}", "--format=%H %ct")
    listing = git_maybe(checkout, "log", *_PLAIN_LOG, *options, "HEAD", "--") or ""
    entries = (line.split() for line in listing.splitlines())
    return {commit_id for commit_id, committed_at in entries if int(committed_at) >= int(since)}
