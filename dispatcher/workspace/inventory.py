"""What hooks and `setup` left in a new worktree. While unchanged it can be made again, so it is not saved."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.store import codec
from dispatcher.store.folders import ensure_state_dir, state_dir
from dispatcher.system.files import write_whole
from dispatcher.system.git import GitError, Repo
from dispatcher.workspace import strays
from dispatcher.workspace.fingerprints import fingerprint
from dispatcher.workspace.gitdirs import GitDir
from dispatcher.workspace.survey import take_survey

_FOLDER = "inventories"


@dataclass
class Inventory:
    files: dict[str, str] = field(default_factory=dict)  # From a path in the worktree to its fingerprint.
    commits: list[str] = field(default_factory=list)  # Those of its nested repositories.
    staged_trees: list[str] = field(default_factory=list)

    def has(self, worktree: Path, file: Path) -> bool:
        """Whether the file is just as it was listed."""
        listed = self.files.get(str(file.relative_to(worktree)))
        return listed is not None and listed == fingerprint(file)

    def add(self, worktree: Path, file: Path) -> None:
        if found := fingerprint(file):
            self.files[str(file.relative_to(worktree))] = found


def record(repo: Repo, token: str, worktree: Path) -> None:
    """List what the worktree holds now. If it cannot be read, `close` just has more to save."""
    inventory = Inventory()
    with contextlib.suppress(GitError, OSError):
        for survey in take_survey(worktree, enter_caches=False).with_nested():
            for path in (*survey.changed, *survey.deleted, *survey.filtered, *survey.ignored):
                inventory.add(worktree, survey.folder / path)
            git_dir = GitDir(survey.git_dir)
            inventory.staged_trees.append(git_dir.staged_tree())
            if survey.folder != worktree:
                inventory.commits += strays.all_tips(git_dir)
    ensure_state_dir(repo, _FOLDER)
    write_whole(_path(repo, token), codec.encode(inventory).encode(), durable=False)


def load(repo: Repo, token: str) -> Inventory:
    """Return the dispatch's inventory, which is empty if none was taken or it is damaged."""
    try:
        return codec.decode(_path(repo, token).read_bytes(), Inventory)
    except (OSError, ValueError):
        return Inventory()


def forget(repo: Repo, token: str) -> None:
    _path(repo, token).unlink(missing_ok=True)


def _path(repo: Repo, token: str) -> Path:
    return state_dir(repo) / _FOLDER / f"{token}.json"
