"""A brief's output: checking that the agent wrote it, and copying it to the main checkout."""

from pathlib import Path

from dispatcher.store.ledger import Ledger
from dispatcher.store.markers import Marker
from dispatcher.store.outputs import Delivered
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo, git, git_maybe
from dispatcher.system.hashing import sha256_of
from dispatcher.workspace.ownership import Work
from dispatcher.workspace.trees import LITERAL_PATHS

_ASK_FOR_IT = "ask for it with `dispatch-ticket say`"


def is_our_copy(repo: Repo, ledger: Ledger, path: str) -> bool:
    """Whether the main checkout's file at `path` is an output, as some dispatch delivered it."""
    noted = ledger.outputs.at(path)
    copy = repo.senders_files / path
    return noted is not None and copy.is_file() and noted.digest == sha256_of(copy.read_bytes())


def deliver(repo: Repo, ledger: Ledger, marker: Marker, work: Work) -> str | None:
    """Copy the output to the main checkout, unless a merge will bring it. Returns the fault, if any."""
    path = marker.output_path
    if not path:
        return None
    source = marker.worktree_path / path
    if not source.is_file() or not source.resolve().is_relative_to(marker.worktree):
        return f"the output {path} is missing; {_ASK_FOR_IT}"
    content = source.read_bytes()
    if not content.strip():
        return f"the output {path} is empty; {_ASK_FOR_IT}"
    is_delivered = ledger.outputs.at(path) == Delivered(marker.token, sha256_of(content))
    if not is_delivered and not _was_written(marker, source, work):
        return f"the output {path} was not written by this agent; {_ASK_FOR_IT}"
    if marker.worktree_path == repo.main:
        return None
    if _is_on_its_branch(marker, path, work):
        withdraw_copy(repo, ledger, path)
        ledger.outputs.note(path, Delivered(marker.token, sha256_of(content)))
        return None
    if is_delivered and (repo.senders_files / path).exists():
        return None
    return copy_in(repo, ledger, marker, path, content)


def copy_in(repo: Repo, ledger: Ledger, marker: Marker, path: str, content: bytes) -> str | None:
    """Write an output into the main checkout, over nothing but an earlier one. Returns the fault, if any."""
    copy = repo.senders_files / path
    if _is_in_the_way(repo, ledger, path, content):
        source = marker.worktree_path / path
        return f"the output was not copied, since {copy} holds someone else's file; it is at {source}"
    copy.parent.mkdir(parents=True, exist_ok=True)
    write_whole(copy, content, 0o666)
    ledger.outputs.note(path, Delivered(marker.token, sha256_of(content)))
    return None


def _was_written(marker: Marker, source: Path, work: Work) -> bool:
    """Whether the file is among the agent's changes: itself, the link to it, or its submodule."""
    real = source.resolve().relative_to(marker.worktree)
    names = [source.relative_to(marker.worktree), real, *real.parents]
    return any(str(name) in work.files.own for name in names)


def _is_on_its_branch(marker: Marker, path: str, work: Work) -> bool:
    is_on_branch = marker.branch is not None and work.snapshot.branch == marker.branch
    return is_on_branch and path in work.committed.own and path not in work.uncommitted


def withdraw_copy(repo: Repo, ledger: Ledger, path: str) -> None:
    """Remove our untracked copy of an earlier draft: `git merge` would refuse to write over it."""
    if not is_our_copy(repo, ledger, path):
        return
    if repo.stand_in or not git(repo.main, "ls-files", "--", path, env=LITERAL_PATHS):
        (repo.senders_files / path).unlink(missing_ok=True)


def _is_in_the_way(repo: Repo, ledger: Ledger, path: str, content: bytes) -> bool:
    copy = repo.senders_files / path
    if not copy.resolve().is_relative_to(repo.senders_files):
        return True
    return copy.exists() and not is_our_copy(repo, ledger, path) and copy.read_bytes() != content


def is_only_in_worktree(ledger: Ledger, marker: Marker) -> bool:
    """Whether there is an output that was neither copied nor committed as it is now."""
    path = marker.output_path
    worktree = marker.worktree_path
    if not path or not (worktree / path).is_file():
        return False
    if ledger.outputs.at(path) == Delivered(marker.token, sha256_of((worktree / path).read_bytes())):
        return False
    committed = git_maybe(worktree, "rev-parse", "-q", "--verify", f"HEAD:{path}")
    return not committed or committed != git_maybe(worktree, "hash-object", "--", path)
