"""The files of the main checkout that git leaves out of a new worktree, and that an agent needs there."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from dispatcher.system.git import git_text
from dispatcher.workspace import include_file
from dispatcher.workspace.caches import is_cache_folder, is_placeholder

# The agents read these in any folder of a project.
_IN_ANY_FOLDER = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", ".claude")
_AT_THE_TOP = (
    *(".mcp.json", ".agents", ".codex", ".gemini", ".geminiignore"),
    *(".opencode", "opencode.json", "opencode.jsonc", "tui.json", "tui.jsonc"),
)
# What an agent keeps at the top of its folder for its own running. It is no instruction and no setting.
_AGENT_STATE = frozenset(
    {
        *("worktrees", "cache", "tmp", "log", "logs", "sessions", "projects", "history.jsonl"),
        *("scheduled_tasks.json", "scheduled_tasks.lock", "auth.json", ".credentials.json"),
    }
)


def find(main: Path, worktree: Path, hooks_folder: str | None) -> list[str]:
    """Return the files to copy into a worktree that was just checked out. None of them is there yet."""
    wanted = list(_agent_files(main, _folders_at_head(worktree)))
    if hooks_folder:
        wanted += files_at(main, hooks_folder)
    missing = [path for path in wanted if not os.path.lexists(worktree / path)]
    # A tracked file that is missing came after the worktree's commit, or is outside a sparse checkout.
    untracked = set(missing) - _tracked(main) if missing else set()
    included = {path for path in include_file.listed(main) if not os.path.lexists(worktree / path)}
    return sorted(untracked | included)


def among(main: Path, untracked: Collection[str]) -> set[str]:
    """Return those of the files that a new worktree gets as agents' files, or by `.worktreeinclude`."""
    folders = {str(folder) for path in untracked for folder in Path(path).parents[:-1]}
    return {*_agent_files(main, folders), *include_file.listed(main)}.intersection(untracked)


def files_at(main: Path, path: str, skipped: Collection[str] = ()) -> Iterator[str]:
    """Yield a file, or the files of a folder less its `skipped` names, its caches and other checkouts."""

    def visit(path: str, skipped: Collection[str], above: tuple[Path, ...]) -> Iterator[str]:
        place = main / path
        if os.path.isfile(place):
            yield path
            return
        if not os.path.isdir(place) or not os.access(place, os.R_OK):
            return
        real = place.resolve()
        leads_back = any(folder.is_relative_to(real) for folder in above)
        if leads_back or is_cache_folder(place) or os.path.isfile(place / ".git"):
            return
        for name in sorted(os.listdir(place)):
            if name != ".git" and name not in skipped:
                yield from visit(f"{path}/{name}", (), (*above, real))

    return visit(path, skipped, (main,))


def _agent_files(main: Path, folders: Collection[str]) -> Iterator[str]:
    # In the home folder these are the user's own, which an agent reads wherever it runs.
    places = [] if main == Path.home().resolve() else [*_AT_THE_TOP, *_IN_ANY_FOLDER]
    places += [f"{folder}/{name}" for folder in folders for name in _IN_ANY_FOLDER]
    for place in places:
        if os.access(f"{main}/{place}", os.F_OK):
            found = files_at(main, place, _AGENT_STATE)
            yield from (path for path in found if not is_placeholder(main, path))


def _folders_at_head(worktree: Path) -> list[str]:
    """Return the commit's folders, without its submodules."""
    entries = git_text(worktree, "ls-tree", "-r", "-d", "-z", "HEAD").split("\0")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith("040000 ")]


def _tracked(main: Path) -> set[str]:
    return set(git_text(main, "ls-files", "-z").split("\0"))
