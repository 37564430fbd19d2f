"""The repository's branches, and the target among them: the one that a dispatch's work is meant for."""

from dataclasses import dataclass
from pathlib import Path

from dispatcher.system.git import git_text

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


def find_target(checkout: Path, base: str | None, base_commit: str | None) -> str | None:
    """Return the full ref of the branch that `Base` names, or else of one that holds that commit.

    Of several that hold it, the one that `checkout` is on is taken.
    """
    if not base or not base_commit:
        return None
    branches = list_branches(checkout)
    for ref in (LOCAL + base, REMOTE + base, base):
        if ref in branches:
            return ref
    listing = git_text(
        checkout, "for-each-ref", "--format=%(HEAD)%(refname)", "--contains", base_commit, LOCAL
    )
    holders = [line for line in listing.split("\n") if line]
    current = [line for line in holders if line.startswith("*")]
    usual = [line for line in holders if line[1:] in (LOCAL + "main", LOCAL + "master")]
    chosen = current or usual or holders
    return chosen[0][1:] if chosen else None
