"""`.worktreeinclude`: patterns, written as in `.gitignore`, for the ignored files that a worktree gets."""

import codecs
import os
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

from dispatcher.system.git import GitError, git, git_text
from dispatcher.workspace.trees import LITERAL_PATHS

NAME = ".worktreeinclude"
_LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")


def listed(main: Path) -> list[str]:
    """Return the files that git ignores and a pattern matches.

    A folder that is ignored whole, such as `node_modules`, is entered only if a pattern names it.
    """
    if not os.path.isfile(main / NAME):
        return []
    rules = _read(main / NAME)
    patterns = rules.splitlines()
    ignored = set(git_text(main, *_LIST_IGNORED, "--directory").split("\0")[:-1])
    folders = {path for path in ignored if path.endswith("/")}
    entered = _matching(rules, folders)
    entered |= {folder for folder in folders if any(_leads_into(line, folder) for line in patterns)}
    if entered:
        ignored.update(git_text(main, *_LIST_IGNORED, "--", *entered, env=LITERAL_PATHS).split("\0")[:-1])
    return sorted(path for path in _matching(rules, ignored) if os.path.isfile(main / path))


def _read(file: Path) -> str:
    data = file.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    return os.fsdecode(data.removeprefix(codecs.BOM_UTF8))


def _leads_into(pattern: str, folder: str) -> bool:
    """Whether a pattern names the folder on its way to a file, as `a/b/*.pem` and `**/b/key` name `a/b/`."""
    *wanted, _ = re.sub(r"^/|/?\s*$", "", pattern).split("/")
    names = folder.split("/")[:-1]
    if wanted[:1] == ["**"]:
        return len(wanted) > 1 and any(fnmatchcase(name, wanted[1]) for name in names)
    if "**" in wanted:
        wanted = wanted[: wanted.index("**")]
    elif len(wanted) < len(names):
        return False
    return all(map(fnmatchcase, names, wanted))


def _matching(rules: str, paths: Collection[str]) -> set[str]:
    """Ask git which paths the rules match, in an empty repository where no other rules apply."""
    if not paths:
        return set()

    import tempfile

    # After `./`, a name that starts with a colon is only a name.
    asked = os.fsencode("".join(f"./{path}\0" for path in paths))
    with tempfile.TemporaryDirectory() as folder:
        git(Path(folder), "init", "-q", "--template=")
        file = Path(folder, NAME)
        file.write_bytes(os.fsencode(rules))
        question = ("check-ignore", "--no-index", "-z", "--stdin")
        try:
            answer = git(Path(folder), *question, stdin=asked, config={"core.excludesFile": str(file)})
        except GitError as error:
            if error.output:
                raise
            return set()  # It fails in silence if none matches.
    return {path.removeprefix("./") for path in os.fsdecode(answer).split("\0")[:-1]}
