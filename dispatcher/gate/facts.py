"""What the rules need to know from git. Each kind of question is asked once, for all briefs together."""

import io
import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from dispatcher.brief.compile import Compiled
from dispatcher.brief.paths import inside_repository
from dispatcher.project import Project
from dispatcher.reading.names import did_you_mean
from dispatcher.system.git import git, git_maybe, git_text

# In a batch, a line break would start another question and a colon would name a file.
_ASKABLE = re.compile(r"[^\s\x00-\x1f:\ud800-\udfff-][^\s\x00-\x1f:\ud800-\udfff]{0,299}")
_OBJECT_HEADER = re.compile(rb"([0-9a-f]{40,}) (\w+) ([0-9]+)\n")


class Facts:
    def __init__(self, project: Project, briefs: Sequence[Compiled]) -> None:
        self.project = project
        self._here = project.repo.here
        self._briefs = briefs
        self._suggestions: dict[str, str] = {}

    def commit(self, revision: str | None) -> str | None:
        """The full SHA of a brief's `Base` or `Commit`."""
        return self._commits.get(revision or "")

    def is_reachable(self, sha: str) -> bool:
        return sha not in self._unreachable

    def line_count(self, sha: str, path: str) -> int | None:
        """Of a file that a brief cites, or None if there is no such file at that commit."""
        return self._line_counts.get(f"{sha}:{path}")

    def similar_ref(self, revision: str) -> str:
        if revision not in self._suggestions:
            on_remote = [name for name in self._ref_names if name.endswith("/" + revision)]
            self._suggestions[revision] = (
                f"; did you mean {on_remote[0]!r}?" if on_remote else did_you_mean(revision, self._ref_names)
            )
        return self._suggestions[revision]

    @cached_property
    def checkouts(self) -> dict[Path, str | None]:
        """Every checkout of the repository, with the branch that it is on."""
        found = {}
        for number, record in enumerate(
            git_text(self._here, "worktree", "list", "--porcelain").split("\n\n")
        ):
            details = {key: value for key, _, value in (line.partition(" ") for line in record.split("\n"))}
            # For a submodule, git lists the main checkout under its git folder.
            path = Path(os.path.realpath(details["worktree"])) if number else self.project.repo.main
            found[path] = details.get("branch", "").removeprefix("refs/heads/") or None
        return found

    @cached_property
    def _commits(self) -> dict[str, str]:
        named = {name for brief in self._briefs for name in (brief.base, brief.commit) if name}
        revisions = {name for name in named if _ASKABLE.fullmatch(name)}
        # An `@{upstream}` that does not resolve is fatal to git, and would take the batch with it.
        alone = {name for name in revisions if "@{" in name}
        found = self._objects([f"{name}^{{commit}}" for name in revisions - alone])
        commits = {question.removesuffix("^{commit}"): sha for question, (sha, _, _) in found.items()}
        for name in alone:
            if sha := git_maybe(
                self._here, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}"
            ):
                commits[name] = sha
        return commits

    @cached_property
    def _unreachable(self) -> set[str]:
        shas = {sha for brief in self._briefs if (sha := self.commit(brief.commit))}
        questions = "".join(f"{sha}\n" for sha in shas).encode()
        arguments = ("rev-list", "--stdin", "--not", "--branches", "--tags", "--remotes")
        return set(git_text(self._here, *arguments, stdin=questions).split())

    @cached_property
    def _line_counts(self) -> dict[str, int]:
        questions = {}
        for brief in self._briefs:
            sha = self.commit(brief.base)
            for cite in brief.cites if sha and brief.demands("cites") else ():
                try:
                    questions[f"{sha}:{cite.path}"] = f"{sha}:{inside_repository(cite.path)}"
                except ValueError:
                    continue
        found = self._objects(list(set(questions.values())))
        files = {question: lines for question, (_, kind, lines) in found.items() if kind == "blob"}
        return {written: files[asked] for written, asked in questions.items() if asked in files}

    @cached_property
    def _ref_names(self) -> list[str]:
        arguments = (
            "--count=2000",
            "--format=%(refname:lstrip=2)",
            "refs/heads",
            "refs/remotes",
            "refs/tags",
        )
        return git_text(self._here, "for-each-ref", *arguments).split()

    def _objects(self, questions: list[str]) -> dict[str, tuple[str, str, int]]:
        """The SHA, type and number of lines of each object that exists."""
        if not questions:
            return {}
        asked = "".join(f"{question}\n" for question in questions).encode()
        answers = io.BytesIO(git(self._here, "cat-file", "--batch", stdin=asked))
        found = {}
        for question in questions:
            if header := _OBJECT_HEADER.fullmatch(answers.readline()):
                content = answers.read(int(header[3]) + 1)[:-1]
                lines = content.count(b"\n") + (content[-1:] not in (b"", b"\n"))
                found[question] = (header[1].decode(), header[2].decode(), lines)
        return found
