"""Each file that an agent changed, as it would be without the agent and as it is. `diff` shows these."""

from pathlib import Path

from dispatcher.system.git import git_text
from dispatcher.workspace import trees
from dispatcher.workspace.baseline import Baseline, Given
from dispatcher.workspace.ownership import Work
from dispatcher.workspace.snapshots import Snapshot
from dispatcher.workspace.trees import Change, Version


def since_the_send(checkout: Path, baseline: Baseline, work: Work) -> dict[str, Change]:
    """Return all that the agent has changed, committed or not, but for what is `outside_git`."""
    found = {}
    for path, change in work.committed.own.items():
        found[path] = _from_what_was_given(checkout, change, baseline.committed.get(path))
    for path, change in work.files.own.items():
        if not _is_private(work.snapshot, path):
            found[path] = _from_what_was_given(checkout, change, baseline.files.get(path))
    return found


def outside_git(work: Work) -> dict[str, Change]:
    """Return its changes to ignored files, copies and nested repositories. Only fingerprints are known."""
    return {path: change for path, change in work.files.own.items() if _is_private(work.snapshot, path)}


def between(
    checkout: Path, earlier: dict[str, Change], start: Snapshot, later: dict[str, Change], end: Snapshot
) -> dict[str, Change]:
    """Return what the agent changed from `start` to `end`, given all its changes up to each."""
    found = dict(later)
    at_start = trees.versions(checkout, start.files, earlier)
    at_end = trees.versions(checkout, end.files, earlier)
    for path, then in earlier.items():
        # A rebase may have changed the file under the agent's earlier work.
        without_agent = later[path].old if path in later else at_end[path]
        before = trees.merge(checkout, then.old, at_start[path], without_agent)
        found[path] = Change(without_agent if before is None else before, at_end[path])
    return {path: change for path, change in found.items() if change.old != change.new}


def missing(checkout: Path, versions: set[Version]) -> set[Version]:
    """Return those of the versions whose content is not in git."""
    files = [version for version in versions if version and not trees.is_submodule(version)]
    if not files:
        return set()
    objects = "".join(f"{trees.object_of(version)}\n" for version in files)
    answers = git_text(checkout, "cat-file", "--batch-check", stdin=objects.encode()).split("\n")
    return {version for version, answer in zip(files, answers, strict=True) if answer.endswith(" missing")}


def _is_private(snapshot: Snapshot, path: str) -> bool:
    return path in snapshot.unstored or path in snapshot.ignored


def _from_what_was_given(checkout: Path, change: Change, given: Given | None) -> Change:
    """Return a change from the fork, less what the agent found in the file."""
    if not given:
        return change
    found = trees.merge(checkout, given.base, given.version, change.old)
    if found is None or missing(checkout, {found}):  # A copy is not in git.
        return change
    return Change(found, change.new)
