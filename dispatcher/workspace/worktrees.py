"""Making and removing worktrees and their branches."""

import contextlib
import os
import subprocess
from pathlib import Path

from dispatcher.model.errors import BadInput
from dispatcher.store.locks import locked
from dispatcher.system import processes
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo, environment, git, git_maybe, git_text
from dispatcher.system.linked_worktrees import linked_worktrees
from dispatcher.workspace import folders
from dispatcher.workspace.gitdirs import GitDir

_IGNORE_ALL = b"# Worktrees of dispatch-ticket.\n*\n"
_SETUP_OUTPUT_SHOWN = 1500
_PREPARING = "DISPATCH_TICKET_PREPARING"
# Unless the user's git config says otherwise. They wait on the disk too, so there are more than cores.
_CHECKOUT_WORKERS = min(2 * (os.cpu_count() or 1), 8)


def branch_tip(repo: Repo, branch: str) -> str | None:
    return git_maybe(repo.main, "rev-parse", "-q", "--verify", f"refs/heads/{branch}")


def is_checkout(repo: Repo, folder: Path) -> bool:
    """Whether `folder` is the top of one of this repository's checkouts, and git finished adding it."""
    with contextlib.suppress(BadInput):
        found = Repo.discover(folder)
        is_ours = (found.common_dir, found.here) == (repo.common_dir, folder)
        return is_ours and set(git_maybe(folder, "rev-parse", "HEAD") or "") != {"0"}
    return False


def create(repo: Repo, worktree: Path, branch: str | None, head: str, new_branch: bool) -> bool:
    """At `head`: on `branch`, or with none detached. Returns whether a hook ran, which may make files."""
    if not branch:
        options, at = ["--detach"], head
    else:
        options, at = (["--no-track", "-b", branch], head) if new_branch else ([], branch)
    # git reads every worktree's files while adding one, and fails on those that are half written.
    with locked(repo, "worktrees") as lock:
        _hide(repo, worktree)
        # A worktree that was deleted by hand still holds its path and its branch.
        if not worktree.exists() and str(worktree) in dict(linked_worktrees(str(repo.common_dir))):
            git_maybe(repo.main, "worktree", "remove", "--", str(worktree), lock=lock)
        git(repo.main, "worktree", "add", "-q", "--no-checkout", *options, "--", str(worktree), at, lock=lock)
    # The long part is done outside the lock, in the two steps that `worktree add` itself takes.
    settings = _settings(repo, r"checkout\.workers|core\.hookspath")
    workers = {"checkout.workers": settings.get("checkout.workers", str(_CHECKOUT_WORKERS))}
    git(
        worktree, "reset", "-q", "--hard", "--no-recurse-submodules", env=_preparing(worktree), config=workers
    )
    hook = repo.main / settings.get("core.hookspath", repo.common_dir / "hooks") / "post-checkout"
    if hooked := os.access(hook, os.X_OK):
        run_in(worktree, "the post-checkout hook", ['"$0" "$@"', str(hook), "0" * len(head), head, "1"], {})
    return hooked


def _settings(repo: Repo, names: str) -> dict[str, str]:
    found = git_maybe(repo.main, "config", "-z", "--type=path", "--get-regexp", f"^({names})$") or ""
    return {name: value for name, _, value in (entry.partition("\n") for entry in found.split("\0"))}


def _preparing(worktree: Path) -> dict[str, str]:
    return processes.marked(_PREPARING, str(worktree))


def _hide(repo: Repo, worktree: Path) -> None:
    """Keep a worktree that lies inside the main checkout out of its `git status`."""
    if not worktree.is_relative_to(repo.main) or _is_our_folder(worktree.parent):
        return
    if git_maybe(repo.main, "check-ignore", "--", f"{worktree}/"):
        return
    if not worktree.parent.exists():
        worktree.parent.mkdir(parents=True)
        write_whole(worktree.parent / ".gitignore", _IGNORE_ALL, 0o666)
        return
    (repo.common_dir / "info").mkdir(exist_ok=True)
    with (repo.common_dir / "info/exclude").open("ab") as exclude:
        exclude.write(_exclusion(repo, worktree))


def _is_our_folder(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        return (folder / ".gitignore").read_bytes() == _IGNORE_ALL
    return False


def _exclusion(repo: Repo, worktree: Path) -> bytes:
    literal = "".join(
        f"\\{char}" if char in "\\*?[ " else char for char in str(worktree.relative_to(repo.main))
    )
    return os.fsencode(f"\n# dispatch-ticket\n/{literal}/\n")


def _unhide(repo: Repo, worktree: Path) -> None:
    if not worktree.is_relative_to(repo.main):
        return
    exclude, ignore = repo.common_dir / "info/exclude", worktree.parent / ".gitignore"
    with contextlib.suppress(OSError):
        if _exclusion(repo, worktree) in (lines := exclude.read_bytes()):
            write_whole(
                exclude.resolve(), lines.replace(_exclusion(repo, worktree), b""), exclude.stat().st_mode
            )
    with contextlib.suppress(OSError):
        if os.listdir(ignore.parent) == [ignore.name] and _is_our_folder(ignore.parent):
            ignore.unlink()
            ignore.parent.rmdir()
            if ignore.parents[1] == repo.main / ".dispatch":
                ignore.parents[1].rmdir()


def run_in(worktree: Path, what: str, script: list[str], env: dict[str, str]) -> None:
    import tempfile

    # A file, not a pipe: a server that the script leaves running would hold a pipe open.
    with tempfile.TemporaryFile() as log:
        code = subprocess.run(
            ["/bin/sh", "-c", *script],
            cwd=worktree,
            env=environment() | env | _preparing(worktree),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        ).returncode
        if code:
            log.seek(max(log.seek(0, os.SEEK_END) - _SETUP_OUTPUT_SHOWN, 0))
            said = log.read().decode(errors="replace").strip()
            raise BadInput(f"{what} failed with exit {code}; fix it and run this again", output=said)


def end_preparation(worktree: Path) -> None:
    """A checkout or `setup` that outlives its `send` would go on writing while the worktree is removed."""
    processes.end_marked(_PREPARING, str(worktree))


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
        _unhide(repo, worktree)


def remove_branch_if_unused(repo: Repo, branch: str, start: str | None) -> bool:
    """A branch goes only while it stands where it was made, at a commit that another ref holds too."""
    with locked(repo, "worktrees") as lock:
        if not start or branch_tip(repo, branch) != start:
            return False
        keepers = ("refs/heads", "refs/tags", "refs/remotes")
        holders = git_text(
            repo.main, "for-each-ref", "--count=2", "--format=%(refname)", f"--contains={start}", *keepers
        )
        return (
            len(holders.split()) > 1
            and git_maybe(repo.main, "branch", "-D", "--", branch, lock=lock) is not None
        )
