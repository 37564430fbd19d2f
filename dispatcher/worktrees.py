"""Making and removing worktrees and their branches."""

import contextlib
import os
import subprocess
from pathlib import Path

from dispatcher.errors import BadInput
from dispatcher.git import Repo, environment, git, git_maybe, git_text
from dispatcher.store.files import locked

_IGNORE_ALL = "# Worktrees of dispatch-ticket.\n*\n"
_SETUP_OUTPUT_SHOWN = 1500


def branch_tip(repo: Repo, branch: str) -> str | None:
    return git_maybe(repo.main, "rev-parse", "-q", "--verify", f"refs/heads/{branch}")


def is_checkout(repo: Repo, folder: Path) -> bool:
    """Whether `folder` is the top of one of this repository's checkouts, and git finished adding it."""
    with contextlib.suppress(BadInput):
        found = Repo.discover(folder)
        is_ours = (found.common_dir, found.here) == (repo.common_dir, folder)
        return is_ours and set(git_maybe(folder, "rev-parse", "HEAD") or "") != {"0"}
    return False


def create(repo: Repo, worktree: Path, branch: str | None, start: str) -> None:
    """On `branch`, which is made at `start` only if it does not exist; with no branch, detached there."""
    # git reads every worktree's files while adding one, and fails on those that are half written.
    with locked(repo, "worktrees") as lock:
        _hide(repo, worktree)
        if branch and not branch_tip(repo, branch):
            git(repo.main, "branch", "--no-track", "--", branch, start, lock=lock)
        # A worktree that was deleted by hand still holds its path and its branch.
        if not worktree.exists():
            git_maybe(repo.main, "worktree", "remove", "--", str(worktree), lock=lock)
        detach = [] if branch else ["--detach"]
        git(
            repo.main,
            "worktree",
            "add",
            "-q",
            "--no-checkout",
            *detach,
            "--",
            str(worktree),
            branch or start,
            lock=lock,
        )
    # The long part is done outside the lock, in the two steps that `worktree add` itself takes.
    git(worktree, "reset", "-q", "--hard", "--no-recurse-submodules")
    hook = worktree / git_text(worktree, "rev-parse", "--git-path", "hooks/post-checkout")
    if os.access(hook, os.X_OK):
        head = git_text(worktree, "rev-parse", "HEAD")
        run_in(worktree, "the post-checkout hook", ['"$0" "$@"', str(hook), "0" * len(head), head, "1"], {})


def _hide(repo: Repo, worktree: Path) -> None:
    """Keep a worktree that lies inside the main checkout out of its `git status`."""
    if not worktree.is_relative_to(repo.main) or git_maybe(repo.main, "check-ignore", "--", f"{worktree}/"):
        return
    if not worktree.parent.exists():
        worktree.parent.mkdir(parents=True)
        (worktree.parent / ".gitignore").write_text(_IGNORE_ALL)
        return
    (repo.common_dir / "info").mkdir(exist_ok=True)
    with (repo.common_dir / "info/exclude").open("ab") as exclude:
        exclude.write(_exclusion(repo, worktree))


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
            exclude.write_bytes(lines.replace(_exclusion(repo, worktree), b""))
    with contextlib.suppress(OSError):
        if os.listdir(ignore.parent) == [ignore.name] and ignore.read_bytes() == _IGNORE_ALL.encode():
            ignore.unlink()
            os.removedirs(ignore.parent)


def run_in(worktree: Path, what: str, script: list[str], env: dict[str, str]) -> None:
    import tempfile

    # A file, not a pipe: a server that the script leaves running would hold a pipe open.
    with tempfile.TemporaryFile() as log:
        code = subprocess.run(
            ["/bin/sh", "-c", *script],
            cwd=worktree,
            env=environment() | env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        ).returncode
        if code:
            log.seek(max(log.seek(0, os.SEEK_END) - _SETUP_OUTPUT_SHOWN, 0))
            said = log.read().decode(errors="replace").strip()
            raise BadInput(f"{what} failed with exit {code}; fix it and run this again. It said: {said}")


def remove(repo: Repo, worktree: Path) -> None:
    with locked(repo, "worktrees") as lock:
        if is_checkout(repo, worktree):
            git(repo.main, "worktree", "remove", "--force", "--force", "--", str(worktree), lock=lock)
        else:
            # Deleted by hand, or never finished. Files that git does not know as its own stay.
            with contextlib.suppress(OSError):
                worktree.rmdir()
            git_maybe(repo.main, "worktree", "remove", "--force", "--force", "--", str(worktree), lock=lock)
        _unhide(repo, worktree)


def remove_branch_if_unused(repo: Repo, branch: str, start: str | None) -> bool:
    """A branch goes only while it stands where it was made, at a commit that another ref holds too."""
    with locked(repo, "worktrees") as lock:
        if not start or branch_tip(repo, branch) != start:
            return False
        holders = git_text(
            repo.main, "for-each-ref", "--count=2", "--format=%(refname)", f"--contains={start}"
        )
        return (
            len(holders.split()) > 1
            and git_maybe(repo.main, "branch", "-D", "--", branch, lock=lock) is not None
        )
