"""Questions to git about trees: what differs between two, and what a file is in one."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dispatcher.system.git import GitError, git, git_text
from dispatcher.workspace.status import SUBMODULE_MODE

# One state of one file: "MODE OBJECT", as a tree lists it.
Version = str
ABSENT: Version = ""

RAW_DIFF = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
LITERAL_PATHS = {"GIT_LITERAL_PATHSPECS": "1"}

_FOLDER_MODE = "040000"
_FILE_MODES = ("100644", "100755")
_PATHS_AT_ONCE = 200


@dataclass(frozen=True)
class Change:
    old: Version
    new: Version


def mode_of(version: Version) -> str:
    return version.partition(" ")[0]


def object_of(version: Version) -> str:
    return version.partition(" ")[2]


def is_submodule(version: Version) -> bool:
    return mode_of(version) == SUBMODULE_MODE


def empty_tree(checkout: Path) -> str:
    return git_text(checkout, "hash-object", "-w", "-t", "tree", "--stdin")


def parse_change(header: str) -> Change:
    """Read the ":MODE MODE OBJECT OBJECT LETTER" that comes before each path in a raw diff."""
    old_mode, new_mode, old_object, new_object, letter = header.lstrip("\n:").split()
    old = ABSENT if letter == "A" else f"{old_mode} {old_object}"
    new = ABSENT if letter == "D" else f"{new_mode} {new_object}"
    return Change(old, new)


def diff(checkout: Path, before: str, after: str) -> dict[str, Change]:
    """Return the files that differ between two trees or commits."""
    if before == after:
        return {}
    fields = git_text(checkout, "diff-tree", "-r", *RAW_DIFF, before, after, "--").split("\0")
    headers, paths = fields[0:-1:2], fields[1::2]
    return {path: parse_change(header) for header, path in zip(headers, paths, strict=True)}


def renames(checkout: Path, before: str, after: str) -> dict[str, str]:
    """Return the new name of each file that was renamed between two commits."""
    if before == after:
        return {}
    options = ("-r", "-z", "--find-renames", "--diff-filter=R", "--name-status")
    fields = git_text(checkout, "diff-tree", *options, before, after, "--").split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def _entries(checkout: Path, tree: str, paths: Collection[str]) -> Iterator[tuple[str, Version]]:
    wanted = sorted(paths)
    for start in range(0, len(wanted), _PATHS_AT_ONCE):
        some = wanted[start : start + _PATHS_AT_ONCE]
        listing = git_text(checkout, "ls-tree", "-z", "-t", tree, "--", *some, env=LITERAL_PATHS)
        for entry in listing.split("\0")[:-1]:
            facts, _, path = entry.partition("\t")
            mode, _, object_id = facts.split()
            yield path, f"{mode} {object_id}"


def versions(checkout: Path, tree: str, paths: Collection[str]) -> dict[str, Version]:
    """Return what each of these files is in a tree or commit."""
    found = dict.fromkeys(paths, ABSENT)
    for path, version in _entries(checkout, tree, paths):
        if path in found and mode_of(version) != _FOLDER_MODE:
            found[path] = version
    return found


def folders(checkout: Path, tree: str, paths: Collection[str]) -> set[str]:
    """Return those of `paths` that are folders in a tree or commit."""
    return {path for path, version in _entries(checkout, tree, paths) if mode_of(version) == _FOLDER_MODE}


def hash_files(checkout: Path, paths: Sequence[str], store: bool = False) -> dict[str, str]:
    """Return the blob id of each file's exact bytes: no filter runs, and no line end is changed."""
    if not paths:
        return {}
    asked = os.fsencode("".join(f"{_quoted(path)}\n" for path in paths))
    options = ["-w"] if store else []
    ids = git_text(checkout, "hash-object", *options, "--no-filters", "--stdin-paths", stdin=asked).split()
    return dict(zip(paths, ids, strict=True))


def _quoted(path: str) -> str:
    escaped = re.sub(r'[\\"\n\r]', lambda char: f"\\{ord(char[0]):03o}", path)
    return f'"{escaped}"'


def merge(checkout: Path, base: Version, ours: Version, theirs: Version) -> Version | None:
    """Return the file that has both sides' changes to `base`, or None if they conflict."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if any(mode_of(version) not in _FILE_MODES for version in (base, ours, theirs)):
        return None
    try:
        merged = _merge_lines(checkout, base, ours, theirs)
    except GitError:
        return None
    mode = mode_of(theirs) if mode_of(ours) == mode_of(base) else mode_of(ours)
    return f"{mode} {git_text(checkout, 'hash-object', '-w', '--stdin', stdin=merged)}"


def _merge_lines(checkout: Path, base: Version, ours: Version, theirs: Version) -> bytes:
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        files = []
        for name, version in {"ours": ours, "base": base, "theirs": theirs}.items():
            file = Path(folder, name)
            file.write_bytes(git(checkout, "cat-file", "blob", object_of(version)))
            files.append(str(file))
        return git(checkout, "merge-file", "--stdout", *files)
