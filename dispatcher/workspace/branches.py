"""The repository's branches, and the target among them: the one that a dispatch's work is meant for."""

from dataclasses import dataclass
from pathlib import Path

from dispatcher.system.git import git_maybe, git_text

LOCAL = "refs/heads/"
REMOTE = "refs/remotes/"


@dataclass(frozen=True)
class Branch:
    tip: str
    upstream: str  # A full ref, or "".


def list_branches(checkout: Path) -> dict[str, Branch]:
    """Return the local and the remote-tracking branches, by their full refs."""
    listing = git_text(
        checkout, "for-each-ref", "--format=%(refname) %(objectname) %(upstream)", LOCAL, REMOTE
    )
    found = {}
    for line in filter(None, listing.split("\n")):
        ref, tip, upstream = line.split(" ")
        found[ref] = Branch(tip, upstream)
    return found


def short_name(ref: str) -> str:
    """Return a branch's name as people write it: `main`, or `origin/main`."""
    return ref.removeprefix(LOCAL if ref.startswith(LOCAL) else REMOTE)


def on_remotes(checkout: Path, name: str, branches: dict[str, Branch]) -> list[str]:
    """Return the full refs of the remote-tracking branches that have this name."""
    found = []
    for ref in branches:
        if ref.startswith(REMOTE) and short_name(ref).endswith(f"/{name}"):
            remote = short_name(ref).removesuffix(f"/{name}")
            # `origin/old/t-1` is not `t-1`, unless a remote is called `origin/old`.
            if "/" not in remote or remote in git_text(checkout, "remote").split("\n"):
                found.append(ref)
    return found


def find_target(
    checkout: Path, base: str | None, base_commit: str | None, branches: dict[str, Branch] | None = None
) -> str | None:
    """Return the full ref of the branch that `Base` names, or else of one that holds that commit."""
    if not base or not base_commit:
        return None
    if branches is None:
        branches = list_branches(checkout)
    for ref in (LOCAL + base, REMOTE + base, base):
        if ref in branches:
            return ref
    return _branch_holding(checkout, base_commit)


def _branch_holding(checkout: Path, commit: str) -> str | None:
    """Of the local branches that hold a commit, return the checkout's own, or else a usual one, or any."""
    holders = git_text(checkout, "for-each-ref", "--format=%(refname)", "--contains", commit, LOCAL).split()
    current = git_maybe(checkout, "symbolic-ref", "-q", "HEAD")
    for ref in (current, LOCAL + "main", LOCAL + "master", *holders):
        if ref in holders:
            return ref
    return None
