"""A checkout's git folder, which can be read even when the checkout is gone."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from dispatcher.system.git import GitError, git
from dispatcher.workspace import copies, trees

_LEADING_IDS = re.compile(rb"^([0-9a-f]{40,64})(?: ([0-9a-f]{40,64}))?", re.MULTILINE)


@dataclass(frozen=True)
class GitDir:
    path: Path

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        # A submodule's config names its checkout, and git stops if that is missing.
        place = {"GIT_DIR": str(self.path), "GIT_WORK_TREE": str(self.path)}
        # A file added below a folded folder of a sparse index would make a corrupt tree.
        config = {"index.sparse": "false"}
        output = git(self.path, *args, stdin=stdin, env={**place, **(env or {})}, config=config)
        return os.fsdecode(output).removesuffix("\n")

    def ids(self, *args: str) -> list[str]:
        """Return the ids that a git command prints, or none if it fails."""
        with contextlib.suppress(GitError):
            return self.run(*args).split()
        return []

    def ids_in(self, *patterns: str) -> list[str]:
        """Return the ids that begin the lines of these files. They are found even if git cannot start."""
        files = [file for pattern in patterns for file in self.path.glob(pattern)]
        lines = [line for file in files for line in _LEADING_IDS.findall(file.read_bytes())]
        return [found.decode() for line in lines for found in line if found.strip(b"0")]

    def resolve(self, name: str) -> str | None:
        found = self.ids("rev-parse", "-q", "--verify", name)
        return found[0] if found else None

    def submodules(self) -> list["GitDir"]:
        """Return the git folders of its submodules and of theirs, checked out or not."""
        found = []
        for folder, subfolders, files in os.walk(self.path / "modules"):
            if "HEAD" in files or "objects" in subfolders:
                subfolders.clear()
                inner = GitDir(Path(folder))
                found += [inner, *inner.submodules()]
        return found

    @contextlib.contextmanager
    def scratch_index(self, of: "GitDir | None" = None) -> Iterator[dict[str, str]]:
        """Yield the environment in which git uses a copy of the index, without conflicts and staged copies.

        `of` is a worktree's git folder, whose index is taken in place of this one's.
        """
        with tempfile.TemporaryDirectory(prefix="dispatch-ticket-") as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index"}
            with contextlib.suppress(FileNotFoundError):
                shutil.copy((of or self).path / "index", folder)
            if unmerged := self.run("ls-files", "-z", "--unmerged", env=env):
                # Mode 0 removes an entry.
                removals = re.sub(r"(^|\0)\d+ ", r"\g<1>0 ", unmerged)
                self.run("update-index", "-z", "--index-info", stdin=os.fsencode(removals), env=env)
            self._unstage_copies(of or self, env)
            yield env

    def _unstage_copies(self, owner: "GitDir", env: Mapping[str, str]) -> None:
        """Put each file that was copied from the main checkout back to what the owner's HEAD has."""
        copied = copies.listed(owner.path)
        head = owner.resolve("HEAD") if copied else None
        if not head:
            return
        fields = self.run("diff-index", "--cached", *trees.RAW_DIFF, head, "--", env=env).split("\0")
        removal = f"0 {'0' * len(head)}"
        entries = [
            f"{trees.parse_change(header).old or removal}\t{path}\0"
            for header, path in zip(fields[0:-1:2], fields[1::2], strict=True)
            if path in copied
        ]
        self.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(entries)), env=env)

    def staged_tree(self) -> str:
        with self.scratch_index() as env:
            return self.run("write-tree", env=env)
