"""The ignore rules of an earlier commit. A file that they covered may be a secret, whatever today's say."""

import os
from collections.abc import Collection
from pathlib import Path

from dispatcher.system.git import GitError, git
from dispatcher.workspace import trees
from dispatcher.workspace.status import git_dir


def ignored_at(checkout: Path, commit: str, untracked: Collection[str]) -> set[str]:
    """Return those of the `untracked` files that the commit's `.gitignore` files would ignore."""
    places = {str(folder / ".gitignore") for path in untracked for folder in Path(path).parents}
    rules = {place: version for place, version in trees.versions(checkout, commit, places).items() if version}
    if not rules:
        return set()

    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        for place, version in rules.items():
            file = Path(folder, place)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(git(checkout, "cat-file", "blob", trees.object_of(version)))
        return _ignored_in(Path(folder), git_dir(checkout), untracked)


def _ignored_in(folder: Path, repository: Path, paths: Collection[str]) -> set[str]:
    env = {"GIT_DIR": str(repository), "GIT_WORK_TREE": str(folder)}
    # After `./`, a name that starts with a colon is only a name.
    asked = os.fsencode("".join(f"./{path}\0" for path in paths))
    try:
        answer = git(folder, "check-ignore", "--no-index", "-z", "--stdin", stdin=asked, env=env)
    except GitError as error:
        if error.output:
            raise
        return set()  # It fails in silence if none is ignored.
    return {path.removeprefix("./") for path in os.fsdecode(answer).split("\0")[:-1]}
