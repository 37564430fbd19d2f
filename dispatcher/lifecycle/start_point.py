"""Where a brief's work starts: at `Base`, or on its branch if that exists, here or on a remote.

Nothing is fetched, and nothing is changed. `restart.py` carries out a `--restart`.
"""

from dataclasses import dataclass, field

from dispatcher.brief.compile import Compiled
from dispatcher.model.errors import Finding, Refused
from dispatcher.model.listing import listed
from dispatcher.system.git import Repo, git_maybe, git_text
from dispatcher.workspace import branches
from dispatcher.workspace.branches import LOCAL, Branch, short_name
from dispatcher.workspace.worktrees import checkout_of


@dataclass
class StartPoint:
    base_commit: str | None  # `Base`, or the commit at which a continued branch parts from it.
    start_commit: str | None  # Where a new branch, or a detached worktree, is made.
    target: str | None = None  # The full ref of the branch that the work is meant for.
    upstream: str | None = None  # The full ref of the remote's branch that a new branch continues.
    given_up: list[str] = field(default_factory=list)  # The full refs that `--restart` is to save.
    warnings: list[Finding] = field(default_factory=list)


class Finder:
    """Finds the start point of one brief. `known` is the repository's branches, by their full refs."""

    def __init__(self, repo: Repo, known: dict[str, Branch], brief: Compiled, base_commit: str) -> None:
        self._repo = repo
        self._known = known
        self._brief = brief
        self._base_commit = base_commit
        target = branches.find_target(repo.here, brief.base, base_commit, known)
        self._found = StartPoint(base_commit, base_commit, target)

    def detached_at(self, commit: str | None) -> StartPoint:
        """Return the start point of a brief that has no branch."""
        self._found.start_commit = commit
        if not self._brief.commit:
            self._warn_if_base_is_behind()
        return self._found

    def in_place(self, branch: str) -> StartPoint:
        """Return the start point in a worktree that is there already, and will not be moved."""
        self._warn_if_base_is_behind()
        if LOCAL + branch in self._known:
            self._continue(LOCAL + branch)
        return self._found

    def on_branch(self, branch: str) -> StartPoint:
        """Return the start point in a worktree that will be made on the branch, or moved to it."""
        self._warn_if_base_is_behind()
        advice = f"; `--restart` saves it, and starts from {self._brief.base}"
        on_remotes = self._on_remotes(branch)
        if LOCAL + branch in self._known:
            self._continue(LOCAL + branch, advice)
            self._warn_if_behind(LOCAL + branch, on_remotes, "branch")
        elif on_remotes:
            ref = self._choose_remote(branch, on_remotes)
            self._found.start_commit = self._known[ref].tip
            self._found.upstream = ref
            self._continue(ref, advice)
        return self._found

    def restarted(self, branch: str) -> StartPoint:
        """Return the start point at `Base`, whatever the branch holds."""
        self._warn_if_base_is_behind()
        if LOCAL + branch in self._known:
            self._refuse_if_checked_out(branch)
            refs = [LOCAL + branch]
        else:
            refs = self._on_remotes(branch)
        for ref in refs:
            if self._known[ref].tip != self._base_commit:
                self._found.given_up.append(ref)
                self._warn("branch", f"--restart starts from {self._brief.base}, not {self._describe(ref)}")
        return self._found

    def _on_remotes(self, branch: str) -> list[str]:
        return branches.on_remotes(self._repo.main, branch, self._known)

    def _choose_remote(self, branch: str, refs: list[str]) -> str:
        if self._found.target in refs:
            return self._found.target
        if len(refs) > 1:
            names = [short_name(ref) for ref in refs]
            raise Refused(
                f"the branch {branch} is on several remotes ({listed(names)}); choose one, as with "
                f"`git branch {branch} {names[0]}`, or start from {self._brief.base} with --restart"
            )
        return refs[0]

    def _refuse_if_checked_out(self, branch: str) -> None:
        if holder := checkout_of(self._repo, branch):
            raise Refused(
                f"--restart cannot move the branch {branch}, which is checked out in {holder}; "
                "switch that to another branch, or remove it with `git worktree remove`"
            )

    def _continue(self, ref: str, advice: str = "") -> None:
        tip = self._known[ref].tip
        if tip == self._base_commit:
            return
        fork = git_maybe(self._repo.main, "merge-base", self._base_commit, tip)
        # With no history in common, as in a shallow clone, all that is known is where the work starts.
        self._found.base_commit = fork or tip
        self._warn("branch", f"the work continues {self._describe(ref)}{advice}")

    def _describe(self, ref: str) -> str:
        tip = self._known[ref].tip
        own = self._count(tip, without=self._base_commit)
        behind = self._count(self._base_commit, without=tip)
        return (
            f"{short_name(ref)}, which has {_commits(own)} of its own "
            f"and is {_commits(behind)} behind {self._brief.base}"
        )

    def _warn_if_base_is_behind(self) -> None:
        """Warn if `Base` is a local branch that lacks fetched commits. A tag or a SHA is meant exactly."""
        ref = self._found.target
        if not ref or not ref.startswith(LOCAL) or self._brief.base not in (ref, short_name(ref), "HEAD"):
            return
        base = self._known[ref]
        if base.tip == self._base_commit:
            upstreams = [base.upstream] if base.upstream in self._known else self._on_remotes(short_name(ref))
            self._warn_if_behind(ref, upstreams, "base")

    def _warn_if_behind(self, ref: str, upstreams: list[str], key: str) -> None:
        name = short_name(ref)
        for upstream in upstreams:
            if behind := self._count(self._known[upstream].tip, without=self._known[ref].tip):
                problem = f"{name} is {_commits(behind)} behind {short_name(upstream)}"
                self._warn(key, f"{problem}; to start with what was fetched, update {name} first")

    def _count(self, tip: str, without: str) -> int:
        """Count the commits that lead to `tip`, and not to `without`."""
        if tip == without:
            return 0
        return int(git_text(self._repo.main, "rev-list", "--count", f"{without}..{tip}", "--"))

    def _warn(self, key: str, message: str) -> None:
        self._found.warnings.append(self._brief.finding(key, message, key))


def _commits(count: int) -> str:
    return "1 commit" if count == 1 else f"{count} commits"
