"""Whether one file could belong to two footprint patterns, and an index that spares trying every pair."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from dispatcher.gate.extensions import has_file_extension
from dispatcher.model import footprint
from dispatcher.model.claim import Claim

Item = TypeVar("Item")
_NOT_FIXED = re.compile(r"[*?\[\]]")
_read_letters = lru_cache(maxsize=1024)(footprint.read_letters)

# A name's place in a path, and a character's place in that name. Negative ones count from the end.
Place = tuple[int, int]


class Glob(NamedTuple):
    """One alternative of a pattern."""

    names: list[str | None]
    fixed: dict[Place, str]  # What every file that it covers has at these places.


class Reader:
    """Turns patterns into globs. It decides which plain paths may be folders, given all claims in play."""

    def __init__(self, checkout: Path, claims: Sequence[Claim], shared_paths: Sequence[str]) -> None:
        self._checkout = checkout
        self._claims = claims
        self._shared_paths = shared_paths
        self._globs: dict[str, list[Glob]] = {}

    def globs(self, pattern: str) -> list[Glob]:
        """Return the pattern's alternatives. One that lies within the shared paths has none."""
        if pattern not in self._globs:
            alternatives = [] if self._is_shared(pattern) else footprint.alternatives(pattern)
            self._globs[pattern] = [self._read(alternative) for alternative in alternatives]
        return self._globs[pattern]

    def _is_shared(self, pattern: str) -> bool:
        # Read as a file's name, `**` would fit inside a shared `*`; as two folders it fits only in a `**`.
        as_file = pattern.replace("**", "*/*")
        return pattern in self._shared_paths or footprint.covers(self._shared_paths, as_file)

    def _read(self, alternative: str) -> Glob:
        names = footprint.read_names(alternative, and_below=self._may_be_folder(alternative))
        return Glob(names, _fixed_characters(names))

    def _may_be_folder(self, alternative: str) -> bool:
        """Return whether a path also stands for what is below it. In doubt, it does."""
        if not footprint.is_plain(alternative):
            return False
        path = os.path.join(self._checkout, alternative)
        if alternative in self._named_folders or os.path.isdir(path):
            return True
        return not (has_file_extension(alternative) or os.path.isfile(path))

    @cached_property
    def _named_folders(self) -> set[str]:
        """The paths that some pattern goes below."""
        folders: set[str] = set()
        for claim in self._claims:
            for pattern in claim.footprint:
                for alternative in footprint.alternatives(pattern):
                    names = footprint.split_path(alternative)
                    folders.update("/".join(names[:depth]) for depth in range(1, len(names)))
        return folders


def _fixed_characters(names: list[str | None]) -> dict[Place, str]:
    """Return the characters that no wildcard can shift, being next to an end of the path and of a name."""
    fixed = {}
    for depth, name in _at_both_ends(footprint.split_at_wildcards(names)):
        for offset, char in _at_both_ends(_NOT_FIXED.split(name)):
            fixed[depth, offset] = char
    return fixed


def _at_both_ends(runs: Sequence[Sequence[str]]) -> Iterator[tuple[int, str]]:
    """Yield the items of the first run, counted from the start, and of the last, counted from the end."""
    first, last = runs[0], runs[-1]
    yield from enumerate(first)
    yield from enumerate(last, start=-len(last))


def globs_meet(a: Glob, b: Glob) -> bool:
    """Return whether one file could match both globs."""
    return _lists_meet(a.names, b.names, _names_meet)


def _names_meet(a: str, b: str) -> bool:
    """Return whether one name could match both patterns.

    Brackets are read alike in both, as sets or as text, so `[a-m]*` does not meet `[!a-m]*`.
    """
    if a == b:
        return True
    has_brackets = "[" in a or "[" in b
    if has_brackets and _spellings_meet(a, b, sets=True):
        return True
    return _spellings_meet(a, b, sets=False)


def _spellings_meet(a: str, b: str, sets: bool) -> bool:
    return _lists_meet(_read_letters(a, sets), _read_letters(b, sets), footprint.letters_meet)


def _lists_meet(
    a: Sequence[Item | None], b: Sequence[Item | None], fits: Callable[[Item, Item], bool]
) -> bool:
    """Return whether two lists with wildcards can spell the same thing."""
    runs_a = footprint.split_at_wildcards(a)
    runs_b = footprint.split_at_wildcards(b)
    if len(runs_a) == 1:
        return footprint.matches(b, runs_a[0], fits)
    if len(runs_b) == 1:
        return footprint.matches(a, runs_b[0], fits)
    # Each has a wildcard to take in the other's middle, so only their ends can disagree.
    starts_agree = all(map(fits, runs_a[0], runs_b[0]))
    ends_agree = all(map(fits, reversed(runs_a[-1]), reversed(runs_b[-1])))
    return starts_agree and ends_agree


class Owned(NamedTuple):
    """A glob, with the pattern that it came from and the id of the dispatch that has it."""

    owner: str
    pattern: str
    glob: Glob


class Index:
    """Globs that have an owner. Two globs that fix different characters at one place are never compared.

    A set of entries is kept as a number, with one bit for each.
    """

    def __init__(self) -> None:
        self._entries: list[Owned] = []
        # The entries that fix any character at a place, and those that fix a given one there.
        self._fixing: dict[Place, int] = defaultdict(int)
        self._fixing_as: dict[tuple[Place, str], int] = defaultdict(int)

    def add(self, entry: Owned) -> None:
        bit = 1 << len(self._entries)
        self._entries.append(entry)
        for place, char in entry.glob.fixed.items():
            self._fixing[place] |= bit
            self._fixing_as[place, char] |= bit

    def overlapping(self, glob: Glob) -> Iterator[Owned]:
        """Yield the entries that could share a file with this glob, oldest first."""
        candidates = (1 << len(self._entries)) - 1
        for place, char in glob.fixed.items():
            disagreeing = self._fixing[place] & ~self._fixing_as[place, char]
            candidates &= ~disagreeing
        while candidates:
            lowest = candidates & -candidates
            candidates -= lowest
            entry = self._entries[lowest.bit_length() - 1]
            if globs_meet(glob, entry.glob):
                yield entry
