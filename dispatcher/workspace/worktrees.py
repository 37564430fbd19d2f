"""Making and removing worktrees and their branches."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from dispatcher.model.errors import BadInput
from dispatcher.store.locks import locked
from dispatcher.system import worktree_roots
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo, git, git_maybe, git_text
from dispatcher.system.linked_worktrees import linked_worktrees
from dispatcher.workspace import folders, hiding, preparation, status
from dispatcher.workspace.gitdirs import GitDir

# Unless the user's git config says otherwise. They wait on the disk too, so there are more than cores.
_CHECKOUT_WORKERS = min(2 * (os.cpu_count() or 1), 8)
_HOOK = "post-checkout"


def branch_tip(repo: Repo, branch: str) -> str | None:
    return git_maybe(repo.main, "rev-parse", "-q", "--verify", f"refs/heads/{branch}")


def checkout_of(repo: Repo, branch: str) -> str:
    """Return the path at which a branch is checked out, or "" if it is nowhere."""
    return git_text(repo.main, "for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")


def delete_branch_at(repo: Repo, branch: str, tip: str) -> None:
    """Delete a branch, if it still stands at this commit and is checked out nowhere."""
    with locked(repo, "worktrees") as lock:
        if not checkout_of(repo, branch):
            git_maybe(repo.main, "update-ref", "-d", f"refs/heads/{branch}", tip, lock=lock)


def set_upstream(repo: Repo, branch: str, upstream: str) -> None:
    """Have a branch track a remote's. git declines if that remote is no longer configured."""
    with locked(repo, "worktrees") as lock:
        git_maybe(repo.main, "branch", f"--set-upstream-to={upstream}", "--", branch, lock=lock)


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


@dataclass(frozen=True)
class Settings:
    """The user's git settings that bear on a new worktree."""

    workers: str
    hooks_path: str | None
    has_configured_hook: bool  # Git's config defines a post-checkout hook.

    @classmethod
    def read(cls, repo: Repo) -> "Settings":
        names = r"^(checkout\.workers|core\.hookspath|hook\..*\.event)$"
        found = git_maybe(repo.main, "config", "-z", "--type=path", "--get-regexp", names) or ""
        values = {}
        events = set()
        for entry in found.split("\0"):
            name, _, value = entry.partition("\n")
            values[name] = value
            if name.startswith("hook."):
                events.add(value)
        workers = values.get("checkout.workers", str(_CHECKOUT_WORKERS))
        return cls(workers, values.get("core.hookspath"), _HOOK in events)


def create(
    repo: Repo, worktree: Path, branch: str | None, head: str, new_branch: bool, settings: Settings
) -> None:
    """Make a worktree at `head`: on `branch`, or with none detached.

    With `hook_script` after it, this does what `git worktree add` does.
    """
    _register(repo, worktree, branch, head, new_branch)
    # git-crypt looks for its keys in the worktree's own git folder, as soon as a file is checked out.
    if (repo.common_dir / "git-crypt").is_dir():
        shutil.copytree(repo.common_dir / "git-crypt", status.git_dir(worktree) / "git-crypt")
    # The long part is done outside the lock.
    git(
        worktree,
        "reset",
        "-q",
        "--hard",
        "--no-recurse-submodules",
        env=preparation.mark(worktree),
        config={"checkout.workers": settings.workers},
    )


def hook_script(repo: Repo, head: str, settings: Settings) -> str | None:
    """Return the script that runs the post-checkout hooks in a new worktree, if there are any."""
    command = _hook_command(repo, settings)
    no_commit = "0" * len(head)
    return shlex.join([*command, no_commit, head, "1"]) if command else None


def _hook_command(repo: Repo, settings: Settings) -> list[str] | None:
    """Return the command that runs the main checkout's post-checkout hooks, if it has any."""
    folder = repo.main / (settings.hooks_path or repo.common_dir / "hooks")
    # A git that cannot list hooks runs none from its config.
    if settings.has_configured_hook and git_maybe(repo.main, "hook", "list", _HOOK):
        place = ["-c", f"core.hooksPath={folder}"] if settings.hooks_path else []
        return ["git", *place, "hook", "run", "--ignore-missing", _HOOK, "--"]
    return [str(folder / _HOOK)] if os.access(folder / _HOOK, os.X_OK) else None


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
        worktree_roots.remove_if_empty(repo.main, worktree.parent)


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
