"""What the rules need to know from git. Each kind of question is asked once, for all briefs together."""

import io
import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dispatcher.brief.compile import Compiled
from dispatcher.brief.paths import inside_repository
from dispatcher.gate.named_files import named_files
from dispatcher.project import Project
from dispatcher.reading.names import did_you_mean
from dispatcher.system.git import git, git_maybe, git_text

# In a batch, a line break would start another question and a colon would name a file.
_ASKABLE = re.compile(r"[^\s\x00-\x1f:\ud800-\udfff-][^\s\x00-\x1f:\ud800-\udfff]{0,299}")
_OBJECT_HEADER = re.compile(rb"(?P<sha>[0-9a-f]{40,}) (?P<kind>\w+) (?P<size>[0-9]+)\n")


class _GitObject(NamedTuple):
    sha: str
    kind: str
    line_count: int


class Facts:
    """The project, and git's answers about the briefs that are being checked."""

    def __init__(self, project: Project, briefs: Sequence[Compiled]) -> None:
        self.project = project
        self._here = project.repo.here
        self._briefs = briefs
        self._suggestions: dict[str, str] = {}

    def commit(self, revision: str | None) -> str | None:
        """Return the full SHA of a brief's `Base` or `Commit`, or None if it names no commit."""
        return self._commits.get(revision or "")

    def is_reachable(self, sha: str) -> bool:
        """Return whether a branch, tag or remote ref leads to a brief's `Commit`."""
        return sha not in self._unreachable

    def line_count(self, sha: str, path: str) -> int | None:
        """Return how many lines a cited file has at a commit, or None if it is not there."""
        return self._line_counts.get(f"{sha}:{path}")

    def files_left_behind(self, brief: Compiled) -> dict[str, int]:
        """Return the main checkout's files that a brief names and its worktree will lack, with lines."""
        starts = _starts(brief)
        if not starts or not self.commit(starts[0]):
            return {}
        absent = {
            path: line
            for path, line in self._named_files[brief].items()
            if not any(f"{start}:{path}" in self._ids for start in starts)
        }
        if not absent:
            return {}
        # Few briefs come this far, and `lint` should start quickly.
        from dispatcher.workspace import left_out

        copied = left_out.among(self.project.repo.main, absent)
        return {path: line for path, line in absent.items() if path not in copied}

    def similar_ref(self, revision: str) -> str:
        """Return `; did you mean 'x'?` for a mistyped ref, or nothing when no ref is close."""
        if revision not in self._suggestions:
            self._suggestions[revision] = self._suggest(revision)
        return self._suggestions[revision]

    def _suggest(self, revision: str) -> str:
        for name in self._ref_names:
            if name.endswith("/" + revision):  # such as `origin/main` for `main`
                return f"; did you mean {name!r}?"
        return did_you_mean(revision, self._ref_names)

    @cached_property
    def checkouts(self) -> dict[Path, str | None]:
        """Every checkout of the repository, with the branch that it is on."""
        listing = git_text(self._here, "worktree", "list", "--porcelain")
        main, *linked = [_read_record(record) for record in listing.split("\n\n")]
        # Git's own path for the main checkout will not do: for a submodule, it gives the git folder.
        branches = {self.project.repo.main: _branch_of(main)}
        for record in linked:
            path = Path(os.path.realpath(record["worktree"]))
            branches[path] = _branch_of(record)
        return branches

    @cached_property
    def _commits(self) -> dict[str, str]:
        """The SHA of each `Base` and `Commit` that names a commit."""
        commits = {}
        for revision in self._revisions:
            question = revision + "^{commit}"
            if _fits_a_batch(revision):
                sha = self._ids.get(question)
            else:
                sha = git_maybe(self._here, "rev-parse", "--verify", "--end-of-options", question)
            if sha:
                commits[revision] = sha
        return commits

    @cached_property
    def _revisions(self) -> set[str]:
        given = [revision for brief in self._briefs for revision in (brief.base, brief.commit)]
        return {revision for revision in given if revision and _ASKABLE.fullmatch(revision)}

    @cached_property
    def _named_files(self) -> dict[Compiled, dict[str, int]]:
        return {brief: named_files(brief, self.project.repo.main) for brief in self._briefs}

    @cached_property
    def _ids(self) -> dict[str, str]:
        """The id of each brief's commits, and of the files that it names there, by git's name for them."""
        questions = {revision + "^{commit}" for revision in self._revisions if _fits_a_batch(revision)}
        for brief, paths in self._named_files.items():
            questions.update(f"{start}:{path}" for start in _starts(brief) for path in paths)
        if not questions:
            return {}
        asked = list(questions)
        answers = git_text(self._here, "cat-file", "--batch-check=%(objectname)", stdin=_one_to_a_line(asked))
        pairs = zip(asked, answers.split("\n"), strict=True)
        return {question: answer for question, answer in pairs if " " not in answer}

    @cached_property
    def _unreachable(self) -> set[str]:
        """The commits, from each brief's `Commit` back, that no branch, tag or remote ref leads to."""
        shas = set()
        for brief in self._briefs:
            if sha := self.commit(brief.commit):
                shas.add(sha)
        arguments = ("rev-list", "--stdin", "--not", "--branches", "--tags", "--remotes")
        return set(git_text(self._here, *arguments, stdin=_one_to_a_line(shas)).split())

    @cached_property
    def _line_counts(self) -> dict[str, int]:
        """The length of each cited file, by `sha:path` with the path as the brief writes it."""
        questions = self._cited_files()
        objects = self._objects(list(set(questions.values())))
        counts = {}
        for written, question in questions.items():
            found = objects.get(question)
            if found and found.kind == "blob":
                counts[written] = found.line_count
        return counts

    def _cited_files(self) -> dict[str, str]:
        """Return git's name for each cited file, by `sha:path` with the path as the brief writes it."""
        names = {}
        for brief in self._briefs:
            sha = self.commit(brief.base)
            if not sha or not brief.demands("cites"):
                continue
            for cite in brief.cites:
                try:
                    names[f"{sha}:{cite.path}"] = f"{sha}:{inside_repository(cite.path)}"
                except ValueError:
                    continue
        return names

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

    def _objects(self, questions: list[str]) -> dict[str, _GitObject]:
        """Look up objects by name, in one call to git. Those that do not exist are left out."""
        if not questions:
            return {}
        answers = io.BytesIO(git(self._here, "cat-file", "--batch", stdin=_one_to_a_line(questions)))
        found = {}
        for question in questions:
            header = _OBJECT_HEADER.fullmatch(answers.readline())
            if not header:
                continue
            content = answers.read(int(header["size"]))
            answers.read(1)  # the line break that ends each answer
            sha, kind = header["sha"].decode(), header["kind"].decode()
            found[question] = _GitObject(sha, kind, _count_lines(content))
        return found


def _fits_a_batch(revision: str) -> bool:
    """An `@{upstream}` that does not resolve is fatal to git, and would take a batch with it."""
    return bool(_ASKABLE.fullmatch(revision)) and "@{" not in revision


def _starts(brief: Compiled) -> list[str]:
    """Return the revision at which the brief's worktree starts, and the branch that it may continue."""
    start = brief.commit if brief.detached and brief.commit else brief.base
    if not start or not _fits_a_batch(start):
        return []
    return [start, f"refs/heads/{brief.branch}"] if brief.branch else [start]


def _one_to_a_line(questions: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{question}\n" for question in questions))


def _count_lines(content: bytes) -> int:
    """Count the lines of a file, including a last one that has no line break."""
    count = content.count(b"\n")
    if content and not content.endswith(b"\n"):
        count += 1
    return count


def _read_record(record: str) -> dict[str, str]:
    """Read the `key value` lines that `git worktree list` prints for one checkout."""
    details = {}
    for line in record.split("\n"):
        key, _, value = line.partition(" ")
        details[key] = value
    return details


def _branch_of(record: dict[str, str]) -> str | None:
    return record.get("branch", "").removeprefix("refs/heads/") or None
