"""The files of the main checkout that a brief's words name."""

import os
import re
from pathlib import Path

from dispatcher.brief.compile import Compiled
from dispatcher.brief.paths import inside_repository
from dispatcher.workspace.caches import Caches

_WORD = re.compile(r"[\w./+-]+")
_IN_BACKTICKS = re.compile(r"`([^`]+)`")


def named_files(brief: Compiled, main: Path) -> dict[str, int]:
    """Return the files that only git could bring to the brief's worktree, each with its first line."""
    if not brief.worktree:
        return {}
    words: dict[str, int] = {}
    # The first line is the command, and a snippet is not the sender's words.
    for number, line in enumerate(brief.parsed.lines[1:], 1):
        if not line.startswith("[snippet:"):
            for word in (*_IN_BACKTICKS.findall(line), *_WORD.findall(line)):
                words.setdefault(word.rstrip("."), number)

    files: dict[str, int] = {}
    caches = Caches(main)
    for word, number in words.items():
        path = _file_in(main, word) if "." in word or "/" in word else None
        if not path or path in caches or os.path.lexists(brief.worktree / path):
            continue
        if not _is_provided(brief, main, Path(path)):
            files.setdefault(path, number)
    return files


def _file_in(main: Path, word: str) -> str | None:
    """Return the path of the file that a word names, as git knows it."""
    if not os.path.isfile(f"{main}/{word}"):
        return None
    try:
        file = main / inside_repository(word)
        return str((file.parent.resolve() / file.name).relative_to(main))
    except ValueError:
        return None


def _is_provided(brief: Compiled, main: Path, path: Path) -> bool:
    """Whether the file is an input, the output, the brief itself, or part of a submodule."""
    folders = path.parents[:-1]
    if any(str(place) in brief.inputs for place in (path, *folders)):
        return True
    if str(path) == brief.output_path or os.path.realpath(brief.source.name) == str(main / path):
        return True
    return any(os.path.isfile(main / folder / ".git") for folder in folders)
