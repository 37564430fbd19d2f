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

# The names of the files that say which dependencies a project has, or how they are installed.
_MANIFESTS = {
    "any": "*.lock *.lockb *-lock.* .gitmodules .worktreeinclude .tool-versions mise.toml .mise.toml",
    "tasks": "Makefile makefile GNUmakefile justfile Justfile Taskfile.y*ml",
    "node": "package.json npm-shrinkwrap.json pnpm-workspace.yaml .npmrc .yarnrc* .nvmrc",
    "python": "pyproject.toml setup.py setup.cfg uv.toml Pipfile environment.y*ml .python-version",
    "pip": "*requirements* constraints*",
    "others": "Cargo.toml go.mod go.sum go.work Gemfile composer.json mix.exs pom.xml *.gradle* *.csproj",
}
_IS_MANIFEST = re.compile(
    "|".join(fnmatch.translate(name) for names in _MANIFESTS.values() for name in names.split())
)
# Every file in such a folder is one.
_MANIFEST_FOLDERS = frozenset({"requirements", "constraints", "patches"})
_FILE_NAME = re.compile(r"[\w.+@-]+")
_SUBMODULE = "160000"


def recipe(project: Project, commit: str) -> str:
    """Return a hash that changes if a worktree at this commit would have to be prepared in another way."""
    setup = project.config.setup or ""
    ingredients = [setup]
    # By name too, since `setup` may change its folder first.
    names_in_setup = set(_FILE_NAME.findall(setup))
    listing = git(project.repo.main, "ls-tree", "-r", "-z", "--full-tree", commit)
    for entry in os.fsdecode(listing).split("\0"):
        path = entry.partition("\t")[2]
        *parents, name = path.split("/")
        is_manifest = _IS_MANIFEST.match(name) or not _MANIFEST_FOLDERS.isdisjoint(parents)
        is_named_by_setup = name in names_in_setup or (path and path in setup)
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
