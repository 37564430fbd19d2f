"""The branches that a backlog's work is for: where its tickets start, and whether that passes the checks."""

from dataclasses import dataclass

from dispatcher.backlog.options import Options
from dispatcher.brief.compile import Compiled
from dispatcher.landing import remotes
from dispatcher.model.errors import BadInput
from dispatcher.model.listing import listed
from dispatcher.system.git import Repo, git, git_maybe, git_text, is_ancestor
from dispatcher.workspace.branches import LOCAL, REMOTE, list_branches, short_name


@dataclass(frozen=True)
class Target:
    branch: str  # A local one.
    ref: str  # The full ref that tickets start from: that branch, or with --pr, its upstream.

    @property
    def name(self) -> str:
        return short_name(self.ref)

    def holds(self, repo: Repo, commit: str) -> bool:
        """Whether it has this commit, or the copy that a rebase of the branch has made of it."""
        if is_ancestor(repo.main, commit, self.ref):
            return True
        return (git_maybe(repo.main, "cherry", self.ref, commit, f"{commit}^") or "").startswith("-")


@dataclass(frozen=True)
class Tip:
    commit: str
    tree: str


class Finder:
    """Finds each brief's target."""

    def __init__(self, repo: Repo, options: Options) -> None:
        self._repo = repo
        self._options = options
        self._branches = list_branches(repo.main)
        self._found: dict[str, Target] = {}
        onto = options.onto
        if onto is not None and git_maybe(repo.main, "check-ref-format", "--branch", onto) != onto:
            raise BadInput(f"--onto {onto!r} cannot name a branch; choose another name")

    def of(self, brief: Compiled) -> Target | None:
        """Return None for a brief whose Base is no local branch, or that reviews a commit."""
        base = (brief.base or "").removeprefix(LOCAL)
        branch = self._options.onto or (base if LOCAL + base in self._branches else None)
        if not branch or brief.commit:
            return None
        if branch not in self._found:
            self._found[branch] = Target(
                branch, self._upstream(branch) if self._options.pr else LOCAL + branch
            )
        return self._found[branch]

    def exists(self, target: Target) -> bool:
        return target.ref in self._branches

    def _upstream(self, branch: str) -> str:
        return f"{REMOTE}{remotes.upstream_of(self._repo.main, branch).name}/{branch}"


def fetch(repo: Repo, target: Target) -> None:
    remotes.upstream_of(repo.main, target.branch).fetch_into(target.branch, target.ref)


def start_of_new_branch(repo: Repo, onto: str, briefs: list[Compiled]) -> str:
    """Return the commit at which to make the branch of `--onto`: the one Base of these briefs."""
    bases = sorted({brief.base for brief in briefs if brief.base and brief.branch}) or ["HEAD"]
    commits = {git_text(repo.here, "rev-parse", "--verify", f"{base}^{{commit}}") for base in bases}
    if len(commits) > 1:
        raise BadInput(
            f"the briefs have several bases ({listed(bases)}), so it is unclear where {onto} starts; "
            f"make it yourself, with `git branch`"
        )
    return commits.pop()


def make_branch(repo: Repo, name: str, commit: str) -> None:
    git(repo.main, "update-ref", "-m", "dispatch-ticket run", LOCAL + name, commit, "")


def tip_of(repo: Repo, target: Target) -> Tip:
    found = git_maybe(repo.main, "rev-parse", target.ref, f"{target.ref}^{{tree}}")
    if not found:
        raise BadInput(f"the branch {target.name} has been deleted; make it again, and repeat this command")
    return Tip(*found.split())
