"""Giving a new worktree the submodules that the main checkout has, from its objects and with no network."""

import os
from collections.abc import Mapping
from pathlib import Path

from dispatcher.system.git import GitError, git, git_maybe
from dispatcher.workspace import folders, trees
from dispatcher.workspace.status import git_dir

_NO_NETWORK = {"GIT_ALLOW_PROTOCOL": "file"}


def bring(source: Path, checkout: Path, env: Mapping[str, str]) -> list[Path]:
    """Check out each submodule that `source` has checked out, and theirs. Returns those that stay empty."""
    missing = []
    for path, name in _declared(checkout).items():
        folder = checkout / path
        if not (source / path / ".git").exists() or not folder.is_dir() or os.listdir(folder):
            continue
        try:
            _clone(source / path, checkout, path, name, {**env, **_NO_NETWORK, **trees.LITERAL_PATHS})
        except GitError:
            _empty(checkout, path)
            missing.append(folder)
        else:
            missing += bring(source / path, folder, env)
    return missing


def _declared(checkout: Path) -> dict[str, str]:
    """Return the name of each submodule of HEAD, by its path."""
    if not (checkout / ".gitmodules").is_file():
        return {}
    found = git_maybe(checkout, "config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    names = {}
    for entry in (found or "").split("\0")[:-1]:
        key, _, path = entry.partition("\n")
        if not os.path.isabs(path) and ".." not in path.split("/"):
            names[path] = key.removeprefix("submodule.").removesuffix(".path")
    versions = trees.versions(checkout, "HEAD", names)
    return {path: name for path, name in names.items() if trees.is_submodule(versions[path])}


def _clone(source: Path, checkout: Path, path: str, name: str, env: Mapping[str, str]) -> None:
    """Clone a submodule from `source`, and give it that one's remote. The shared config is not touched."""
    settings = {f"submodule.{name}.url": str(source), f"submodule.{name}.active": "true"}
    settings["clone.defaultRemoteName"] = "origin"
    options = ("-q", "--checkout", "--no-fetch", "--no-recommend-shallow")
    git(checkout, "submodule", "update", *options, "--", path, env=env, config=settings)
    if url := git_maybe(source, "config", "remote.origin.url"):
        folder = checkout / path
        options = ("-q", "--prune", "--no-recurse-submodules", "--no-write-fetch-head")
        git(folder, "fetch", *options, "origin", "+refs/remotes/origin/*:refs/remotes/origin/*", env=env)
        git(folder, "remote", "set-url", "--", "origin", url)


def _empty(checkout: Path, path: str) -> None:
    """Take back a clone that failed, so that `git submodule update` can start afresh."""
    folder = checkout / path
    if (folder / ".git").is_file():
        folders.delete(git_dir(folder).resolve())
    folders.delete(folder)
    folder.mkdir()
