"""Keeping a reused worktree as good as new, so that nothing passes on the files of an earlier run."""

import fnmatch
import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from dispatcher.project import Project
from dispatcher.system.git import git
from dispatcher.workspace import folders, include_file
from dispatcher.workspace.caches import is_cache_folder
from dispatcher.workspace.fingerprints import fingerprint

# The names of the files that say which dependencies a project has.
_MANIFESTS = (
    *("*.lock", "*.lockb", "*-lock.*", "npm-shrinkwrap.json", "package.json", "pnpm-workspace.yaml"),
    *(
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "requirements*",
        "constraints*",
        "Pipfile",
        "environment.y*ml",
    ),
    *(
        "Cargo.toml",
        "go.mod",
        "go.sum",
        "Gemfile",
        "composer.json",
        "mix.exs",
        "pom.xml",
        "*.gradle*",
        "*.csproj",
    ),
    *(".gitmodules", ".worktreeinclude", ".tool-versions", ".python-version", ".nvmrc"),
)
_IS_MANIFEST = re.compile("|".join(fnmatch.translate(name) for name in _MANIFESTS))
_SUBMODULE = "160000"


def recipe(project: Project, commit: str) -> str:
    """Return a hash that changes if a worktree at this commit would have to be prepared in another way."""
    setup = project.config.setup or ""
    ingredients = [setup]
    listing = git(project.repo.main, "ls-tree", "-r", "-z", "--full-tree", commit)
    for entry in os.fsdecode(listing).split("\0"):
        path = entry.partition("\t")[2]
        is_manifest = _IS_MANIFEST.match(path.rpartition("/")[2])
        is_named_by_setup = path and path in setup
        if is_manifest or is_named_by_setup or entry.startswith(_SUBMODULE):
            ingredients.append(entry)
    for path in sorted(include_file.listed(project.repo.main)):
        ingredients.append(f"{path} {fingerprint((project.repo.main / path).resolve())}")
    return hashlib.sha256(os.fsencode("\0".join(ingredients))).hexdigest()


def untracked(worktree: Path) -> list[str]:
    """Return what git does not track, ignored or not. A folder with no tracked file is one entry."""
    listing = git(worktree, "ls-files", "-z", "--others", "--directory")
    return [path.removesuffix("/") for path in os.fsdecode(listing).split("\0") if path]


def delete_leftovers(worktree: Path, prepared: Iterable[str]) -> None:
    """Delete what checks have left, apart from caches. What preparing made stays."""
    kept = {PurePosixPath(path) for path in prepared}
    for path in map(PurePosixPath, untracked(worktree)):
        file = worktree / path
        # Python trusts its bytecode if the source has the same size and second, as it can after a checkout.
        is_bytecode = path.name == "__pycache__"
        was_prepared = not kept.isdisjoint((path, *path.parents))
        if not is_bytecode and (was_prepared or is_cache_folder(file)):
            continue
        if file.is_dir() and not file.is_symlink():
            folders.delete(file)
        else:
            file.unlink(missing_ok=True)
