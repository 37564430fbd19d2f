"""The repository, and the one place that runs git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import IO, NamedTuple

from dispatcher.model.errors import BadInput

# Set when we are run from a git hook; they would point every call at that hook's checkout.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitError(BadInput):
    """git failed; `output` holds its own words."""


def environment() -> dict[str, str]:
    """Return our environment, less what would point git at another checkout."""
    return {name: value for name, value in os.environ.items() if name not in _REDIRECTS}


def git(
    folder: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    lock: int | None = None,
    config: Mapping[str, str] | None = None,
    stderr: IO[bytes] | None = None,
) -> bytes:
    """Run git in `folder`. Put `--end-of-options` or `--` before any text from a user.

    Given a `lock`, git holds it and runs to its end even if we are killed, so it leaves nothing half written.
    Give a file as `stderr` if a hook may leave something running, which would hold a pipe open.
    """
    settings = []
    for name, value in (config or {}).items():
        settings += ["-c", f"{name}={value}"]
    try:
        process = subprocess.Popen(
            ["git", "-C", folder, "--no-optional-locks", *settings, *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr or subprocess.PIPE,
            env={**environment(), "GIT_TERMINAL_PROMPT": "0", **(env or {})},
            start_new_session=lock is not None,
            pass_fds=() if lock is None else (lock,),
        )
    except FileNotFoundError:
        raise BadInput("git is not installed; install it and run this again") from None
    with process:
        try:
            output, errors = process.communicate(stdin)
        except KeyboardInterrupt:
            if lock is None:
                process.terminate()
            raise
    if process.returncode:
        if stderr:
            stderr.seek(0)
            errors = stderr.read()
        said = " ".join(errors.decode(errors="replace").split())
        raise GitError(f"`git {args[0]}` failed in {folder}", output=said)
    return output


def _as_text(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")


def git_text(folder: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    return _as_text(git(folder, *args, stdin=stdin, env=env))


def git_maybe(folder: Path, *args: str, lock: int | None = None) -> str | None:
    """Return git's output, or None if it fails: for questions that it answers with its exit code."""
    try:
        return _as_text(git(folder, *args, lock=lock))
    except GitError:
        return None


def is_ancestor(folder: Path, commit: str, descendant: str) -> bool:
    return git_maybe(folder, "merge-base", "--is-ancestor", commit, descendant) is not None


class Repo(NamedTuple):
    """A repository. `main` is its main checkout, and `here` the checkout that the command was run in."""

    common_dir: Path
    main: Path
    here: Path
    stand_in: Path | None = None  # For a dispatch from another machine: what has come of that checkout.

    @property
    def senders_files(self) -> Path:
        """The folder that has `.dispatch/` and the inputs, and that outputs are delivered to."""
        return self.stand_in or self.main

    def has_folder(self, path: str) -> bool:
        return os.path.isdir(self.main / path)

    @classmethod
    def discover(cls, folder: Path | None = None) -> "Repo":
        """Return the repository that holds `folder`, by default the current one."""
        folder = folder or Path()
        try:
            found = git_text(
                folder,
                "rev-parse",
                "--path-format=absolute",
                "--git-common-dir",
                "--git-dir",
                "--show-toplevel",
            )
        except GitError as error:
            raise BadInput(
                "not in a git checkout; run this inside your project", output=error.output
            ) from None
        if found.count("\n") > 2:
            raise BadInput(
                f"the path {str(folder.resolve())!r} or its repository's has a line break; rename it"
            )
        common_dir, git_dir, here = (Path(line).resolve() for line in found.split("\n"))
        if git_dir == common_dir:
            return cls(common_dir, here, here)
        return cls(common_dir, _main_checkout(common_dir, here), here)


def _main_checkout(common_dir: Path, here: Path) -> Path:
    """Return the main checkout of the repository that has `here` as a linked worktree."""
    if common_dir.name == ".git":
        return common_dir.parent
    # A submodule's checkout is named in its config.
    checkout = git_maybe(here, "config", "--file", str(common_dir / "config"), "core.worktree")
    if not checkout:
        # A bare repository's is that of HEAD's branch.
        branch = git_maybe(common_dir, "symbolic-ref", "-q", "HEAD")
        if branch:
            checkout = git_maybe(here, "for-each-ref", "--format=%(worktreepath)", branch)
    return (common_dir / (checkout or ".")).resolve()
