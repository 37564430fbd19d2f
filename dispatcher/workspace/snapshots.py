"""Snapshots: the files of a worktree as they stand, as a git tree. Taking one changes no file or index."""

import os
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.system.git import Repo, git, git_maybe, git_text
from dispatcher.workspace import copies, ignores, trees
from dispatcher.workspace.caches import Caches, is_placeholder
from dispatcher.workspace.status import SUBMODULE_MODE, Index, Status, git_dir, status_if_readable
from dispatcher.workspace.trees import ABSENT, Version

# An uncommitted file of more bytes is not copied into git. A note of its size and time stands in for it.
LARGEST_COPIED = 10_000_000
REFS = "refs/dispatch-ticket/snapshots"

_DELETED: Version = "deleted"
_PLAIN_MODE = "100644"
# The file in git's folder that shows each operation to be under way.
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
}
# The ref that names the commit which each of these operations is applying.
_PICKS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
# A snapshot is ours: the user's hooks are not for it, and no check on line ends may stop it.
QUIET = {
    "core.hooksPath": os.devnull,
    "core.safecrlf": "false",
    "core.splitIndex": "false",
    "index.sparse": "false",
    "core.filesRefLockTimeout": "5000",  # Two processes may see a turn end at once.
}
_IDENTITY = {"user.name": "dispatch-ticket", "user.email": "dispatch-ticket@localhost"}


@dataclass(frozen=True)
class Snapshot:
    head: str | None
    branch: str | None
    committed: str  # HEAD, or the empty tree before the first commit.
    files: str  # The tree of the files. It is `committed` itself if nothing is uncommitted.
    # Uncommitted files that no tree holds: copies, those in nested repositories, and those once ignored.
    unstored: dict[str, Version] = field(default_factory=dict)
    # The files that were asked for, and that git ignores.
    ignored: dict[str, Version] = field(default_factory=dict)
    unfinished: str | None = None  # Such as "merge" or "rebase".

    def still_stands(self, status: Status) -> bool:
        """Whether the worktree was clean then, and by its status is clean at the same commit now."""
        was_clean = self.files == self.committed and not self.unstored
        return was_clean and status.head == self.head and not status.changed


def of_commit(head: str, branch: str | None) -> Snapshot:
    """Return the snapshot of a worktree that holds exactly this commit. It costs nothing."""
    return Snapshot(head, branch, committed=head, files=head)


def take(worktree: Path, status: Status, watched: Collection[str] = (), fork: str | None = None) -> Snapshot:
    """Take a snapshot. The `watched` paths are noted even if git ignores them, or they lie in a cache.

    No file is stored in git that is a copy, is ignored now, or was by the rules of the commit `fork`.
    """
    index = Index(worktree)
    committed = status.head or trees.empty_tree(worktree)
    untracked = _without_litter(worktree, Caches(worktree, index.tracks_below), status.untracked, watched)
    once_ignored = ignores.ignored_at(worktree, fork, untracked) if fork else set()
    builder = _TreeBuilder(worktree, committed, status.staged, {*once_ignored, *copies.of(worktree)})
    for path in dict.fromkeys([*status.tracked, *untracked, *_unwatched(worktree, index)]):
        builder.add(path)
    for path in index.submodules:
        builder.add_submodule(path)
    known = {*status.changed, *builder.unstored}
    ignored = [path for path in watched if path not in known and _is_ignored(worktree, index, path)]
    return Snapshot(
        head=status.head,
        branch=status.branch,
        committed=committed,
        files=builder.write(),
        unstored=builder.unstored,
        ignored=_unstored_versions(worktree, ignored),
        unfinished=_unfinished(worktree, status),
    )


def uncommitted(worktree: Path, snapshot: Snapshot) -> set[str]:
    """Return the files that differ from HEAD, in nested repositories too."""
    return {*trees.diff(worktree, snapshot.committed, snapshot.files), *snapshot.unstored}


def keep(worktree: Path, snapshot: Snapshot, token: str, name: str) -> None:
    """Put a dispatch's snapshot under a ref, or else `git gc` would delete it."""
    commit = snapshot.head
    if snapshot.files != commit:
        parent = ["-p", snapshot.head] if snapshot.head else []
        options = ["--no-gpg-sign", "-m", f"Snapshot {name}", *parent]
        commit = git(worktree, "commit-tree", *options, snapshot.files, config=_IDENTITY).decode().strip()
    git(worktree, "update-ref", f"{REFS}/{token}/{name}", commit, config=QUIET)


def forget(repo: Repo, token: str) -> None:
    """Delete the refs of a dispatch's snapshots."""
    deletions = git(repo.main, "for-each-ref", "--format=delete %(refname)", f"{REFS}/{token}/")
    if deletions:
        git(repo.main, "update-ref", "--stdin", stdin=deletions, config=QUIET)


class _TreeBuilder:
    """Lays the files that may differ from a commit over that commit's tree."""

    def __init__(self, worktree: Path, committed: str, staged: dict[str, Version], private: set[str]) -> None:
        self._worktree = worktree
        self._staged = staged
        self._private = private
        self._committed = committed
        self._regular: list[str] = []
        self._links: list[str] = []
        self._entries: dict[str, Version] = {}  # Those that git is told, and does not read from disk.
        self.unstored: dict[str, Version] = {}

    def add(self, path: str) -> None:
        facts = _lstat(self._worktree, path)
        if facts is None:
            self._entries[path] = ABSENT
        elif stat.S_ISDIR(facts.st_mode):
            self._add_folder(path)
        elif stat.S_ISLNK(facts.st_mode):
            self._links.append(path)
        elif path in self._private:
            self.unstored |= _unstored_versions(self._worktree, [path])
        elif _can_be_copied(self._worktree / path, facts):
            self._regular.append(path)
        else:
            self._entries[path] = self._staged.get(path) or _stand_in(self._worktree, facts)

    def add_submodule(self, path: str) -> None:
        """Add what `git status` does not tell of a submodule: overlooked edits, or files if it has no git."""
        folder = self._worktree / path
        if path in self._entries or folder.is_symlink():
            return
        if status := status_if_readable(folder):
            self._add_nested_files(path, status)
            return
        files = list(_files_below(self._worktree, path))
        files = _without_litter(self._worktree, Caches(self._worktree), files)
        self.unstored |= _unstored_versions(self._worktree, files)

    def _add_folder(self, path: str) -> None:
        """Add a nested repository, or a folder that stands where a file was."""
        self._entries[path] = ABSENT
        if status := status_if_readable(self._worktree / path):
            self._add_nested_files(path, status)
            if not status.head:
                return
            pointer = f"{SUBMODULE_MODE} {status.head}"
            if len(status.head) == len(self._committed):
                self._entries[path] = pointer
            else:  # A tree cannot point into a repository that uses another hash function.
                self.unstored[path] = pointer

    def _add_nested_files(self, path: str, status: Status) -> None:
        checkout = self._worktree / path
        inner = take(checkout, status)
        for name, change in trees.diff(checkout, inner.committed, inner.files).items():
            self.unstored[f"{path}/{name}"] = change.new or _DELETED
        for name, version in inner.unstored.items():
            self.unstored[f"{path}/{name}"] = version

    def write(self) -> str:
        """Return the tree, or the commit if there was nothing to lay over it."""
        to_read = [*self._really_changed(), *self._links]
        if not (to_read or self._entries):
            return self._committed
        index = git_dir(self._worktree) / f"dispatch-ticket-{os.urandom(6).hex()}.index"

        def run(*args: str, stdin: str = "") -> bytes:
            env = {"GIT_INDEX_FILE": str(index)}
            return git(self._worktree, *args, stdin=os.fsencode(stdin), env=env, config=QUIET)

        try:
            # From the commit, since the real index may hold conflicts, and marks that hide a file.
            run("read-tree", self._committed)
            if self._entries:
                run("update-index", "-z", "--index-info", stdin=self._index_info())
            if to_read:
                paths = "".join(f"{path}\0" for path in to_read)
                run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=paths)
            return run("write-tree").decode().strip()
        finally:
            index.unlink(missing_ok=True)

    def _index_info(self) -> str:
        removal = f"0 {'0' * len(self._committed)}"
        return "".join(f"{version or removal}\t{path}\0" for path, version in self._entries.items())

    def _really_changed(self) -> list[str]:
        """Leave out a file that has its committed bytes, and that git calls changed for its line ends."""
        before = trees.versions(self._worktree, self._committed, self._regular)
        tracked = [path for path in self._regular if before[path]]
        now = _unstored_versions(self._worktree, tracked)
        return [path for path in self._regular if now.get(path) != before[path]]


def _lstat(worktree: Path, path: str) -> os.stat_result | None:
    """Return None if there is no such file. To git, one that lies behind a link is none."""
    folder = os.path.dirname(path)
    while folder:
        if os.path.islink(worktree / folder):
            return None
        folder = os.path.dirname(folder)
    try:
        return os.lstat(worktree / path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _can_be_copied(file: Path, facts: os.stat_result) -> bool:
    return stat.S_ISREG(facts.st_mode) and facts.st_size <= LARGEST_COPIED and os.access(file, os.R_OK)


def _stand_in(worktree: Path, facts: os.stat_result) -> Version:
    note = f"Not copied into the snapshot: {facts.st_size} bytes, written at {facts.st_mtime_ns} ns.\n"
    return f"{_PLAIN_MODE} {git_text(worktree, 'hash-object', '-w', '--stdin', stdin=note.encode())}"


def _unstored_versions(worktree: Path, paths: Collection[str]) -> dict[str, Version]:
    """Tell the states of these files apart, and store none of their content in git."""
    found = {}
    modes = {}
    for path in paths:
        facts = os.lstat(worktree / path)
        if _can_be_copied(worktree / path, facts):
            modes[path] = "100755" if facts.st_mode & stat.S_IXUSR else _PLAIN_MODE
        else:
            found[path] = _stand_in(worktree, facts)
    for path, object_id in trees.hash_files(worktree, list(modes)).items():
        found[path] = f"{modes[path]} {object_id}"
    return found


def _without_litter(
    worktree: Path, caches: Caches, untracked: list[str], watched: Collection[str] = ()
) -> list[str]:
    wanted = [path for path in untracked if path in watched or path not in caches]
    return [path for path in wanted if not is_placeholder(worktree, path)]


def _unwatched(worktree: Path, index: Index) -> list[str]:
    """Return the files that `git status` does not look at, but for those that a sparse checkout left out."""
    left_out = set(index.skipped)
    return [path for path in index.overlooked if path not in left_out or os.path.lexists(worktree / path)]


def _files_below(worktree: Path, folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(worktree / folder):
        for name in names:
            yield os.path.relpath(os.path.join(parent, name), worktree)


def _is_ignored(worktree: Path, index: Index, path: str) -> bool:
    """Whether a file that `git status` does not list is there all the same, and untracked."""
    facts = _lstat(worktree, path)
    if facts is None or stat.S_ISDIR(facts.st_mode) or index.tracks(path):
        return False
    # In a nested repository, this index says nothing of it.
    folders = Path(path).parents[:-1]
    return not any(os.path.exists(worktree / folder / ".git") for folder in folders)


def _unfinished(worktree: Path, status: Status) -> str | None:
    folder = git_dir(worktree)
    for name, operation in _OPERATIONS.items():
        if os.path.exists(folder / name):
            return operation
    # In a sandbox, git cannot lock `packed-refs`, so these refs outlast a finished pick or rebase.
    # The message that waits for the commit does not.
    if os.path.exists(folder / "MERGE_MSG"):
        for ref, operation in _PICKS.items():
            if git_maybe(worktree, "rev-parse", "--quiet", "--verify", ref):
                return operation
    if os.path.exists(folder / "sequencer"):
        return "cherry-pick"
    # `merge --squash` and `stash pop` leave conflicts, and no other trace.
    return "merge" if status.conflicts else None
