"""Making and removing worktrees and their branches."""

import os
import shlex
from pathlib import Path

from dispatcher.model.errors import BadInput
from dispatcher.store.locks import locked
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo, git, git_maybe, git_text
from dispatcher.system.linked_worktrees import linked_worktrees
from dispatcher.workspace import folders, hiding, preparation
from dispatcher.workspace.gitdirs import GitDir

# Unless the user's git config says otherwise. They wait on the disk too, so there are more than cores.
_CHECKOUT_WORKERS = min(2 * (os.cpu_count() or 1), 8)


def branch_tip(repo: Repo, branch: str) -> str | None:
    return git_maybe(repo.main, "rev-parse", "-q", "--verify", f"refs/heads/{branch}")


def is_checkout(repo: Repo, folder: Path) -> bool:
    """Whether `folder` is the top of one of this repository's checkouts, and git finished adding it."""
    try:
        found = Repo.discover(folder)
    except BadInput:
        return False
    if found.common_dir != repo.common_dir or found.here != folder:
        return False
    head = git_maybe(folder, "rev-parse", "HEAD")
    # While git adds a worktree, its HEAD is all zeros.
    return head is None or head.strip("0") != ""


def create(repo: Repo, worktree: Path, branch: str | None, head: str, new_branch: bool) -> bool:
    """Make a worktree at `head`: on `branch`, or with none detached.

    Returns whether a hook ran, which may have made files. These are the three steps of `git worktree add`.
    """
    _register(repo, worktree, branch, head, new_branch)
    # The long part is done outside the lock.
    settings = _settings(repo)
    workers = {"checkout.workers": settings.get("checkout.workers", str(_CHECKOUT_WORKERS))}
    git(
        worktree,
        "reset",
        "-q",
        "--hard",
        "--no-recurse-submodules",
        env=preparation.mark(worktree),
        config=workers,
    )
    hook = repo.main / settings.get("core.hookspath", repo.common_dir / "hooks") / "post-checkout"
    if not os.access(hook, os.X_OK):
        return False
    no_commit = "0" * len(head)
    preparation.run(worktree, "the post-checkout hook", shlex.join([str(hook), no_commit, head, "1"]), {})
    return True


def _register(repo: Repo, worktree: Path, branch: str | None, head: str, new_branch: bool) -> None:
    """Have git note the worktree, and make its branch, with no file checked out yet."""
    if not branch:
        arguments = ["--detach", "--", str(worktree), head]
    elif new_branch:
        arguments = ["--no-track", "-b", branch, "--", str(worktree), head]
    else:
        arguments = ["--", str(worktree), branch]
    # git reads every worktree's files while adding one, and fails on those that are half written.
    with locked(repo, "worktrees") as lock:
        hiding.hide(repo, worktree)
        # A worktree that was deleted by hand still holds its path and its branch.
        if not worktree.exists() and git_dir_of(repo, worktree):
            git_maybe(repo.main, "worktree", "remove", "--", str(worktree), lock=lock)
        git(repo.main, "worktree", "add", "-q", "--no-checkout", *arguments, lock=lock)


def _settings(repo: Repo) -> dict[str, str]:
    """Return the user's git settings that bear on a checkout."""
    names = r"^(checkout\.workers|core\.hookspath)$"
    found = git_maybe(repo.main, "config", "-z", "--type=path", "--get-regexp", names) or ""
    settings = {}
    for entry in found.split("\0"):
        name, _, value = entry.partition("\n")
        settings[name] = value
    return settings


def git_dir_of(repo: Repo, worktree: Path) -> GitDir | None:
    """Return the folder in which git keeps the worktree's HEAD and index, if git knows the worktree."""
    name = dict(linked_worktrees(str(repo.common_dir))).get(os.path.realpath(worktree))
    return GitDir(repo.common_dir / "worktrees" / name) if name else None


def relink(repo: Repo, worktree: Path) -> None:
    """Make a checkout again of one that was deleted and then written to, so that its files can be saved."""
    git_dir = git_dir_of(repo, worktree)
    if git_dir and not os.path.lexists(worktree / ".git"):
        write_whole(worktree / ".git", os.fsencode(f"gitdir: {git_dir.path}\n"), 0o666)


def forget(repo: Repo, worktree: Path) -> None:
    """Delete git's records of a worktree whose folder is gone."""
    with locked(repo, "worktrees") as lock:
        if git_dir := git_dir_of(repo, worktree):
            git_maybe(repo.main, "worktree", "remove", "--force", "--force", "--", str(worktree), lock=lock)
            folders.delete(git_dir.path)  # git gives up on one that is damaged or read-only.
        hiding.unhide(repo, worktree)


def remove_branch_if_unused(repo: Repo, branch: str, start: str | None) -> None:
    """Delete a branch if it still stands where it was made, at a commit that another ref holds too."""
    with locked(repo, "worktrees") as lock:
        if not start or branch_tip(repo, branch) != start:
            return
        keepers = ("refs/heads", "refs/tags", "refs/remotes")
        holders = git_text(
            repo.main, "for-each-ref", "--count=2", "--format=%(refname)", f"--contains={start}", *keepers
        )
        if len(holders.split()) > 1:
            git_maybe(repo.main, "branch", "-D", "--", branch, lock=lock)
