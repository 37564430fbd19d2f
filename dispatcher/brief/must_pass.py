"""`Must pass:`: checks of the project's, each with arguments. A brief can carry no command and no option."""

import posixpath
import re
import shlex
from typing import NamedTuple

from dispatcher.brief.fields import Kind
from dispatcher.brief.values import read_value, without_bullet

# `-x` is an option, `@file` holds options for many programs, and `NAME=value` is one to `make` and `env`.
# A command that leaves `$@` unquoted would split an argument at its spaces, so each word of it counts.
_OPTION = re.compile(r"(?:^|\s)(?:[-+@]|[A-Za-z_][\w.]*[:+?!]?=)")
_QUOTED = re.compile(r"'[^']*'" + r'|"(?:\\.|[^"\\])*"')
# A Windows path, a word processor's quotes, code in backticks, a comment. Each would become an argument that
# names no test, and so fails at the start for the wrong reason.
_MISREAD = re.compile(r"\\(?=\w)|[\u2018\u2019\u201c\u201d\xa0]|(?<=\s)[`#]")


class Demand(NamedTuple):
    """One entry of `Must pass:`."""

    check: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        return shlex.join([self.check, *self.arguments])


def entries_of(value: str) -> list[str]:
    """Return the entries of the field's value, which has one to a line. A remark after one is dropped."""
    lines = [read_value(without_bullet(line), Kind.WORD) for line in value.split("\n")]
    return [line for line in lines if line]


def read_demand(entry: str) -> Demand:
    """Read a check's name and its arguments, quoted as for a shell. Raises ValueError with the reason."""
    try:
        words = shlex.split(entry)
    except ValueError:
        raise ValueError("has a quotation mark that is not closed; close it") from None
    for word in words:
        if _OPTION.search(word):
            raise ValueError(f"holds the option {word!r}; put options in the check's command, in the config")
        if word.endswith((",", ";")) or word in ("&&", "||", "|"):
            raise ValueError("seems to name more than one check; give each a line of its own")
        if _leaves_the_worktree(word):
            raise ValueError(f"names {word!r}, outside the worktree; give a path from the repository's root")
    if misread := _MISREAD.search(_QUOTED.sub("", entry)):
        raise ValueError(f"holds {misread[0]!r}; remove it, or put the argument that needs it in 'quotes'")
    check, *arguments = words
    return Demand(check, tuple(arguments))


def _leaves_the_worktree(argument: str) -> bool:
    """Return whether an argument is a path by which a check would run code that is not the work's."""
    path, _, _ = argument.partition("::")
    return path.startswith("/") or posixpath.normpath(path).split("/")[0] == ".."
