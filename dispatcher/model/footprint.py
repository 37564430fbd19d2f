"""Footprint patterns: how they are written, and which files they cover.

The fence runs this on every tool call, so it imports nothing. `gate.overlap` compares two patterns.

A pattern is read in three steps: its braces give alternatives, an alternative is a list of names, and a
name is a list of letters. In both kinds of list, None is the wildcard that stands for any number of items:
`**` among names, `*` among letters. A letter is the set of characters that fit it, one bit for each.
"""

TYPE_CHECKING = False  # in place of `typing`'s, which would be an import
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import TypeVar

    Item = TypeVar("Item")

MAX_LENGTH = 400
MAX_ALTERNATIVES = 64
MAX_EXPANDED_LENGTH = 2000
_ANY_CHARACTER = ~0


def clean(pattern: str, is_folder: "Callable[[str], bool]" = lambda _: False) -> str:
    """Return the pattern relative to the repository's top, or raise ValueError with the reason."""
    pattern = pattern.strip()
    _check_size(pattern)
    _check_characters(pattern)
    _check_stays_inside(pattern)

    cleaned = "/".join(split_path(pattern)) or "**"
    if cleaned.endswith("**") or _is_bare_name(cleaned):
        return cleaned
    if pattern.endswith("/") or is_folder(cleaned):
        return cleaned + "/**"
    return cleaned


def _is_bare_name(path: str) -> bool:
    """Return whether a plain path has no extension. It is then taken for a folder as it stands."""
    _, _, name = path.rpartition("/")
    return is_plain(path) and "." not in name.removeprefix(".")


def _check_size(pattern: str) -> None:
    if not pattern:
        raise ValueError("is empty")
    if len(pattern) > MAX_LENGTH:
        raise ValueError(f"is longer than {MAX_LENGTH} characters; use a wildcard")
    written_out = "".join(_expand_braces(pattern))
    if len(written_out) > MAX_EXPANDED_LENGTH:
        raise ValueError(
            f"is longer than {MAX_EXPANDED_LENGTH} characters with its braces written out; use a wildcard"
        )


def _check_characters(pattern: str) -> None:
    if any(char < " " or "\x7f" <= char <= "\x9f" for char in pattern):
        raise ValueError("holds a control character")
    if "\\" in pattern:
        raise ValueError("holds a backslash; part folders with /")


def _check_stays_inside(pattern: str) -> None:
    for alternative in alternatives(pattern):
        if alternative.startswith(("/", "~/")):
            raise ValueError("is absolute; give it from the top of the repository")
        if ".." in alternative.split("/"):
            raise ValueError("goes through `..`; give it from the top of the repository")


def may_change(
    path: str, footprint: "Sequence[str]", shared_paths: "Sequence[str] | None", output_path: str | None
) -> bool:
    """Return whether a path, relative to the worktree, is the dispatch's to change.

    With None for `shared_paths`, every path is.
    """
    if shared_paths is None or path == output_path:
        return True
    return covers([*footprint, *shared_paths], path)


def covers(patterns: "Iterable[str]", relative_path: str) -> bool:
    """Return whether any pattern matches this file. A plain path also covers everything below it."""
    path = split_path(relative_path)
    for pattern in patterns:
        for alternative in alternatives(pattern):
            names = read_names(alternative, and_below=is_plain(alternative))
            if matches(names, path, _name_matches):
                return True
    return False


def _name_matches(pattern: str, name: str) -> bool:
    """Return whether one name of a path matches. `[id]` may be a set of letters, or those four."""
    if pattern == name:
        return True
    if is_plain(pattern) and "[" not in pattern:
        return False
    letters = [1 << ord(char) for char in name]
    return any(matches(read_letters(pattern, sets), letters, letters_meet) for sets in (True, False))


def matches(
    pattern: "Sequence[Item | None]", items: "Sequence[Item]", fits: "Callable[[Item, Item], bool]"
) -> bool:
    """Return whether a list with wildcards matches a list that has none."""
    first, *others = split_at_wildcards(pattern)

    def fits_at(run: "list[Item]", start: int) -> bool:
        return all(map(fits, run, items[start : start + len(run)]))

    if not others:
        return len(first) == len(items) and fits_at(first, 0)
    *middle, last = others
    start = len(first)
    end = len(items) - len(last)
    if start > end or not fits_at(first, 0) or not fits_at(last, end):
        return False
    # The earliest place for each run leaves the most room for the rest, so no choice is ever taken back.
    for run in middle:
        while start + len(run) <= end and not fits_at(run, start):
            start += 1
        start += len(run)
    return start <= end


def split_at_wildcards(pattern: "Sequence[Item | None]") -> "list[list[Item]]":
    """Return the runs of items between the wildcards. The first and the last may be empty."""
    runs: list[list[Item]] = [[]]
    for item in pattern:
        if item is None:
            runs.append([])
        else:
            runs[-1].append(item)
    return runs


def split_path(path: str) -> list[str]:
    """Return the names in a path, without empty ones and `.`."""
    return [name for name in path.split("/") if name not in ("", ".")]


def is_plain(pattern: str) -> bool:
    """Return whether a pattern has no wildcard."""
    return "*" not in pattern and "?" not in pattern


def alternatives(pattern: str) -> list[str]:
    """Return the pattern as typed, since a file's name may hold braces, then each choice of its `{a,b}`."""
    return list(dict.fromkeys([pattern, *_expand_braces(pattern)]))


def _expand_braces(pattern: str) -> list[str]:
    """Return each pattern that the braces stand for, or raise ValueError if there are too many."""
    done: list[str] = []
    waiting = [pattern]
    while waiting:
        current = waiting.pop()
        if choices := _split_braces(current):
            waiting += choices
        else:
            done.append(current)
        if len(done) + len(waiting) > MAX_ALTERNATIVES:
            raise ValueError(f"has more than {MAX_ALTERNATIVES} alternatives in braces; use a wildcard")
    return done


def _split_braces(pattern: str) -> list[str]:
    """Return the choices of the first outermost `{a,b}`, each with the text around it."""
    groups = [group for group in _brace_groups(pattern) if len(group) > 2]  # `{a}` offers no choice.
    if not groups:
        return []
    opening, *ends = min(groups)
    closing = ends[-1]
    before = pattern[:opening]
    after = pattern[closing + 1 :]

    choices = []
    start = opening + 1
    for end in ends:
        choices.append(before + pattern[start:end] + after)
        start = end + 1
    return choices


def _brace_groups(pattern: str) -> list[list[int]]:
    """Return, for each pair of braces, the places of its opening brace, its commas and its closing brace."""
    if "{" not in pattern:
        return []
    open_groups: list[list[int]] = []
    groups = []
    for index, char in enumerate(pattern):
        if char == "{":
            open_groups.append([index])
        elif char == "," and open_groups:
            open_groups[-1].append(index)
        elif char == "}" and open_groups:
            group = open_groups.pop()
            group.append(index)
            groups.append(group)
    return groups


def read_names(alternative: str, and_below: bool) -> list[str | None]:
    """Return the names of a pattern that has no braces left, with None for each `**`."""
    names: list[str | None] = []
    for name in split_path(alternative):
        if name == "**":
            names.append(None)
        elif name.startswith("**"):  # `**.py` is meant as `**/*.py`.
            names += [None, name[1:]]
        else:
            names.append(name)
    if names and names[-1] is None:  # `docs/**` is what lies in `docs`, and no file of that name.
        names.append("*")
    elif and_below:
        names.append(None)
    return names


def read_letters(name: str, sets: bool) -> list[int | None]:
    """Return the letters of a name, with None for each `*`. `[id]` is one if `sets`, and else four."""
    letters: list[int | None] = []
    index = 0
    while index < len(name):
        char = name[index]
        if sets and char == "[" and (end := name.find("]", index + 2)) > 0:
            letters.append(_read_set(name[index + 1 : end]))
            index = end
        elif char == "*":
            letters.append(None)
        elif char == "?":
            letters.append(_ANY_CHARACTER)
        else:
            letters.append(1 << ord(char))
        index += 1
    return letters


def _read_set(members: str) -> int:
    """Return the letter for what stands between brackets, such as `a-z_` or `!0-9`."""
    negated = members[0] in "!^"
    if negated:
        members = members[1:]
    bits = 0
    while members:
        is_range = len(members) > 2 and members[1] == "-"
        width = 3 if is_range else 1
        low = ord(members[0])
        high = ord(members[width - 1])
        if low <= high:
            bits |= (2 << high) - (1 << low)  # every bit from `low` to `high`
        members = members[width:]
    return ~bits if negated else bits


def letters_meet(a: int, b: int) -> bool:
    """Return whether one character fits both."""
    return a & b != 0
