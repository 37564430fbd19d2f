"""Footprint patterns: which files they cover, and whether two of them can meet in one file.

The fence runs this on every tool call, so it imports nothing.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

_MAX_LENGTH = 400
_MAX_ALTERNATIVES = 64
_FILE_ENDINGS = ("file", "ignore", "attributes", "modules", "rc", "config", "env", "version")


def clean(pattern: str, is_folder: "Callable[[str], bool]" = lambda _: False) -> str:
    """The pattern relative to the repository's top, or ValueError with the reason."""
    pattern = pattern.strip()
    if not pattern:
        raise ValueError("is empty")
    if len(pattern) > _MAX_LENGTH:
        raise ValueError(f"is longer than {_MAX_LENGTH} characters")
    if any(char < " " or "\x7f" <= char <= "\x9f" for char in pattern):
        raise ValueError("holds a control character")
    if "\\" in pattern:
        raise ValueError("holds a backslash; part folders with /")
    for alternative in _alternatives(pattern):
        if alternative.startswith(("/", "~/")):
            raise ValueError("is absolute; give it from the top of the repository")
        if ".." in alternative.split("/"):
            raise ValueError("goes through `..`; give it from the top of the repository")
    cleaned = "/".join(_segments(pattern)) or "**"
    reads_as_folder = cleaned.endswith("**") or _is_folder(cleaned, "")
    if not reads_as_folder and (pattern.endswith("/") or is_folder(cleaned)):
        return cleaned + "/**"
    return cleaned


def covers(patterns: "Iterable[str]", relative_path: str) -> bool:
    """Whether any pattern matches this file. A plain path also covers everything below it."""
    # No file name holds a slash, so one can mark a name as having no wildcards.
    path = ["/" + name for name in _segments(relative_path)]
    return any(
        _meet(_steps(alternative, and_below=_is_plain(alternative)), path, "**", _names_meet)
        for pattern in patterns
        for alternative in _alternatives(pattern)
    )


def overlap(a: str, b: str) -> bool:
    """Whether some file, existing or not, would belong to both patterns."""
    first, second = fixed_start(a), fixed_start(b)
    if not (first.startswith(second) or second.startswith(first)):
        return False
    others = _alternatives(b)
    return any(
        _meet(_steps(x, _is_folder(x, y)), _steps(y, _is_folder(y, x)), "**", _names_meet)
        for x in _alternatives(a)
        for y in others
    )


def fixed_start(pattern: str) -> str:
    """The folders before the first wildcard. Patterns overlap only if one of these starts the other."""
    start = ""
    for segment in _segments(pattern):
        if "*" in segment or "?" in segment or "[" in segment or "{" in segment:
            break
        start += segment + "/"
    return start


def _segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment not in ("", ".")]


def _is_plain(pattern: str) -> bool:
    return "*" not in pattern and "?" not in pattern


def _is_folder(pattern: str, other: str) -> bool:
    """Judged by name, or else `src/app.py` would meet `**/*.md` in `src/app.py/x.md`."""
    if not _is_plain(pattern):
        return False
    name = pattern.rstrip("/").rpartition("/")[2]
    named_as_file = (
        "." in name[1:]
        or name.isupper()
        or name.endswith("file")
        or (name.startswith(".") and name.endswith(_FILE_ENDINGS))
    )
    return not named_as_file or name in other.split("/")[:-1]


def _alternatives(pattern: str) -> list[str]:
    """The pattern as typed, since a file's name may hold braces, then each choice of its `{a,b}`."""
    done: list[str] = []
    waiting = [pattern]
    while waiting:
        choices = _split_braces(current := waiting.pop())
        waiting += choices
        if not choices:
            done.append(current)
        if len(done) + len(waiting) > _MAX_ALTERNATIVES:
            raise ValueError(f"has more than {_MAX_ALTERNATIVES} alternatives in braces; use a wildcard")
    return done if done == [pattern] else [pattern, *done]


def _split_braces(pattern: str) -> list[str]:
    """The choices of the first outermost `{a,b}`, each with the text around it."""
    open_groups: list[list[int]] = []
    outermost: list[int] = []
    for index, char in enumerate(pattern if "{" in pattern else ""):
        if char == "{":
            open_groups.append([index])
        elif char == "," and open_groups:
            open_groups[-1].append(index)
        elif char == "}" and open_groups:
            cuts = [*open_groups.pop(), index]
            if len(cuts) > 2 and (not outermost or cuts[0] < outermost[0]):
                outermost = cuts
    return [
        pattern[: outermost[0]] + pattern[outermost[n] + 1 : end] + pattern[outermost[-1] + 1 :]
        for n, end in enumerate(outermost[1:])
    ]


def _steps(pattern: str, and_below: bool) -> list[str]:
    steps: list[str] = []
    for segment in _segments(pattern):
        # `**.py` is meant as `**/*.py`.
        steps += ["**", segment[1:]] if segment.startswith("**") and segment != "**" else [segment]
    if steps and steps[-1] == "**":
        return [*steps, "*"]
    return [*steps, "**"] if and_below else steps


def _meet(xs: "Sequence[str]", ys: "Sequence[str]", star: str, agree: "Callable[[str, str], bool]") -> bool:
    """Whether two sequences with wildcards can spell the same thing. Visits each pair of places once."""
    seen = {(0, 0)}
    waiting = [(0, 0)]
    while waiting:
        i, j = waiting.pop()
        x = xs[i] if i < len(xs) else None
        y = ys[j] if j < len(ys) else None
        if x is None and y is None:
            return True
        if star in (x, y):
            moves = [(i + (x is not None), j), (i, j + (y is not None))]
        elif x is not None and y is not None and agree(x, y):
            moves = [(i + 1, j + 1)]
        else:
            continue
        waiting += [move for move in moves if move not in seen]
        seen.update(moves)
    return False


def _names_meet(a: str, b: str) -> bool:
    readings = set(zip(_readings(a), _readings(b), strict=True))
    return a == b or any(_meet(x, y, "*", _letters_meet) for x, y in readings)


def _readings(name: str) -> list[tuple[str, ...]]:
    """A name as `*`, `?`, `[set]` and `=letter` items. `[id]` is a set, and also those four letters."""
    if name.startswith("/"):
        return [tuple("=" + char for char in name[1:])] * 2
    letters = [char if char in "*?" else "=" + char for char in name]
    with_sets: list[str] = []
    index = 0
    while index < len(name):
        end = name.find("]", index + 2) if name[index] == "[" else -1
        with_sets.append(name[index : end + 1] if end > 0 else letters[index])
        index = max(index, end) + 1
    return [tuple(letters), tuple(with_sets)]


def _letters_meet(a: str, b: str) -> bool:
    if a[0] == "=" and b[0] == "=":
        return a == b
    # If two sets share a letter, they share one at or beside an end of one of their ranges.
    edges = {ord(char) + step for char in a + b for step in (-1, 0, 1)}
    return any(_admits(a, code) and _admits(b, code) for code in edges)


def _admits(item: str, code: int) -> bool:
    if item[0] != "[":
        return item == "?" or ord(item[1]) == code
    negated = item[1] in "!^"
    members = item[1 + negated : -1]
    while members:
        width = 3 if len(members) > 2 and members[1] == "-" else 1
        if ord(members[0]) <= code <= ord(members[width - 1]):
            return not negated
        members = members[width:]
    return negated
