"""Putting a dispatch's commits on top of the HEAD of `land`'s own worktree. No branch moves here."""

import os
import re
from pathlib import Path

from dispatcher.landing.candidates import Candidate
from dispatcher.project.checks import Combining
from dispatcher.system.git import GitError, git, git_maybe, git_text, is_ancestor
from dispatcher.workspace.status import read_status

# The user's own settings for a rebase must not move other branches, nor resolve a conflict unseen.
_PLAIN = {
    "core.hooksPath": os.devnull,
    "rebase.autoSquash": "false",
    "rebase.autoStash": "false",
    "rebase.updateRefs": "false",
    "rebase.rebaseMerges": "false",
    "rerere.enabled": "false",
    "submodule.recurse": "false",
}
_TRAILER = re.compile(r"[\w-]+: ")


class Conflict(Exception):
    def __init__(self, files: list[str]) -> None:
        super().__init__(", ".join(files))
        self.files = files


def check_out(worktree: Path, commit: str) -> None:
    """Make the tracked files those of a commit, whatever state a killed `land` has left."""
    git_maybe(worktree, "rebase", "--quit")
    git(worktree, "checkout", "-q", "--force", "--detach", commit, "--", config=_PLAIN)


def add(worktree: Path, head: str, candidate: Candidate, how: Combining) -> str:
    """Return the commit that has the candidate's work on top of `head`: that itself, if it has it already.

    Raises `Conflict` if the two cannot be combined.
    """
    if is_ancestor(worktree, candidate.tip, head):
        return head
    combined = _put_on(worktree, head, candidate, how)
    if candidate.marker.closes and combined != head:
        return _closing(worktree, candidate.marker.closes)
    return combined


def _put_on(worktree: Path, head: str, candidate: Candidate, how: Combining) -> str:
    fork = fork_of(worktree, head, candidate)
    # Replaying a branch with merges would lose how they were resolved.
    has_merges = bool(git_text(worktree, "rev-list", "--merges", "--max-count=1", f"{fork}..{candidate.tip}"))
    if how is Combining.REBASE and not has_merges:
        try:
            return _replay(worktree, head, fork, candidate.tip)
        except Conflict:
            pass  # A step may conflict where the whole does not, as when the target has it squashed.
    return _replay(worktree, head, fork, _squashed(worktree, fork, candidate))


def _closing(worktree: Path, issue: str) -> str:
    """Have the worktree's last commit say that it closes the issue, and return that commit."""
    message = git_text(worktree, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%B")
    line = f"Closes {issue}"
    if line not in message.splitlines():
        options = ("--quiet", "--amend", "--allow-empty", "--cleanup=verbatim", "--file=-")
        git(worktree, "commit", *options, stdin=os.fsencode(_with_line(message, line)), config=_PLAIN)
    return git_text(worktree, "rev-parse", "HEAD")


def _with_line(message: str, line: str) -> str:
    """Add a paragraph to a commit's message: at its end, but above trailers, which must stay last."""
    body, _, last = message.rstrip().rpartition("\n\n")
    has_trailers = bool(body) and all(_TRAILER.match(one) for one in last.split("\n"))
    paragraphs = [body, line, last] if has_trailers else [message.rstrip(), line]
    return "\n\n".join(paragraphs) + "\n"


def fork_of(checkout: Path, head: str, candidate: Candidate) -> str:
    """Return the commit at which the dispatch's own commits begin. Those of its Base are not landed."""
    marker = candidate.marker
    others = [head]
    if marker.base_commit:
        others.append(marker.base_commit)
    if candidate.landed_up_to:
        others.append(candidate.landed_up_to)
    base_now = git_maybe(checkout, "rev-parse", "-q", "--verify", marker.target) if marker.target else None
    if base_now and not is_ancestor(checkout, candidate.tip, base_now):
        others.append(base_now)
    fork = git_maybe(checkout, "merge-base", candidate.tip, *others)
    if not fork:
        raise Conflict(["every file, since the two have no history in common"])
    return fork


def _replay(worktree: Path, head: str, fork: str, tip: str) -> str:
    options = ("--quiet", "--merge", "--empty=drop", "--no-fork-point", "--onto", head)
    try:
        git(worktree, "rebase", *options, fork, tip, config=_PLAIN)
    except GitError:
        conflicts = read_status(worktree).conflicts
        check_out(worktree, head)
        if conflicts:
            raise Conflict(conflicts) from None
        raise
    return git_text(worktree, "rev-parse", "HEAD")


def _squashed(worktree: Path, fork: str, candidate: Candidate) -> str:
    """Return one commit on the fork that has the branch's files, its first author and all its messages."""
    commits = f"{fork}..{candidate.tip}"
    log = ("log", "--reverse", "--no-merges", "--no-show-signature", "--encoding=UTF-8")
    messages = git_text(worktree, *log, "--format=%B", commits, "--").strip() or candidate.marker.id
    author = {}
    if authors := git_text(worktree, *log, "--format=%an%x00%ae%x00%aI", commits, "--"):
        name, email, date = authors.split("\n")[0].split("\0")
        author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
    # Unlike `git commit`, `commit-tree` does not read this setting.
    signs = git_maybe(worktree, "config", "--type=bool", "commit.gpgSign") == "true"
    options = ["-S"] if signs else []
    tree = f"{candidate.tip}^{{tree}}"
    message = os.fsencode(f"{messages}\n")
    return git_text(worktree, "commit-tree", *options, "-p", fork, tree, stdin=message, env=author)
