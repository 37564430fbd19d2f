"""Writing a checkout's unsaved work as a commit, and putting that under a ref of the main repository."""

import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.system.git import GitError, Repo, git
from dispatcher.workspace.gitdirs import GitDir
from dispatcher.workspace.survey import LINK_MODE, mode_of
from dispatcher.workspace.trees import hash_files

_SAVER = {
    "GIT_AUTHOR_NAME": "dispatch-ticket",
    "GIT_AUTHOR_EMAIL": "dispatch-ticket@localhost",
    "GIT_COMMITTER_NAME": "dispatch-ticket",
    "GIT_COMMITTER_EMAIL": "dispatch-ticket@localhost",
}


@dataclass
class Unsaved:
    """What is to go into git from one checkout."""

    git_dir: GitDir
    folder: Path  # The git folder, if the checkout is gone.
    commits: list[str]
    changed: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    is_work: bool = False  # False if all of it can be had again.


def save(repo: Repo, unsaved: Unsaved, ref: str) -> None:
    """Save a checkout of the main repository."""
    git(repo.main, "update-ref", ref, _commit(unsaved))


def save_nested(repo: Repo, unsaved: Unsaved, ref: str) -> None:
    """Save a submodule or a nested repository, whose objects the main one does not have."""
    if any(unsaved.git_dir.path.glob("lfs/objects/*")):
        raise GitError(f"a ref cannot hold the LFS files of {unsaved.folder}")
    commit = _commit(unsaved)
    unsaved.git_dir.run("update-ref", ref, commit)
    if unsaved.git_dir.ids_in("shallow"):
        _make_history_whole(unsaved.git_dir, ref)
    # A submodule's config names its checkout, and git serves no fetch if that is missing.
    # The ref's history is whole by now, even where it ends at a commit that is listed as shallow.
    server = "GIT_WORK_TREE=. GIT_SHALLOW_FILE=/dev/null git upload-pack"
    source = (f"--upload-pack={server}", "--", str(unsaved.git_dir.path))
    options = ("-q", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
    settings = {"protocol.file.allow": "always", "maintenance.auto": "false"}
    git(repo.main, "fetch", *options, *source, f"{ref}:{ref}", config=settings)
    # A fetch can decline a ref and still succeed.
    git(repo.main, "rev-parse", "--verify", ref)


def _make_history_whole(git_dir: GitDir, ref: str) -> None:
    """Write the ref's commits again, with the oldest as roots.

    A repository that fetched commits without their parents would become shallow itself.
    """
    commits = git_dir.run("fast-export", "--no-data", "--reencode=no", ref)
    git_dir.run("fast-import", "--quiet", "--force", stdin=os.fsencode(f"{commits}\n"))


def save_commits(repo: Repo, commits: list[str], ref: str) -> list[str]:
    """Give each line of these commits a numbered ref, and return the refs."""
    refs = []
    for number, tip in enumerate(_tips(GitDir(repo.common_dir), commits), 1):
        refs.append(f"{ref}-{number}")
        git(repo.main, "update-ref", refs[-1], tip)
    return refs


def commit_staged(repo: Repo, git_dir: GitDir) -> str | None:
    """Commit the index of a damaged worktree, if it can be read and differs from HEAD."""
    shared = GitDir(repo.common_dir)
    if not (git_dir.path / "index").exists():
        return None
    with contextlib.suppress(GitError), shared.scratch_index(of=git_dir) as env:
        tree = shared.run("write-tree", env=env)
        if tree != git_dir.resolve("HEAD^{tree}"):
            return shared.run("commit-tree", "--no-gpg-sign", "-m", "What was staged", tree, env=_SAVER)
    return None


def _tips(git_dir: GitDir, commits: list[str]) -> list[str]:
    """Return those of the commits that are no parent of another."""
    if not commits:
        return []
    asked = "\n".join(commits).encode()
    parents = git_dir.run("log", "--no-walk", "--no-show-signature", "--stdin", "--format=%P", stdin=asked)
    return sorted(set(commits) - set(parents.split()))


def _commit(unsaved: Unsaved) -> str:
    """Commit the files as they are. The parents are HEAD, what was staged, and the stray commits."""
    git_dir = unsaved.git_dir

    def commit_tree(tree: str, parents: list[str]) -> str:
        options = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
        message = f"Saved from {unsaved.folder}"
        return git_dir.run("commit-tree", "--no-gpg-sign", "-m", message, *options, tree, env=_SAVER)

    with git_dir.scratch_index() as env:
        staged = git_dir.run("write-tree", env=env)
        removals = [f"0 {'0' * len(staged)}\t{path}\0" for path in unsaved.deleted]
        entries = os.fsencode("".join([*removals, *_store_files(unsaved)]))
        git_dir.run("update-index", "-z", "--index-info", stdin=entries, env=env)
        # git passes over a name that it takes for its own folder's, such as `.GIT`.
        if refused := set(unsaved.changed) - set(git_dir.run("ls-files", "-z", env=env).split("\0")):
            raise GitError(f"git cannot store {unsaved.folder / min(refused)}")
        files = git_dir.run("write-tree", env=env)
    head = git_dir.resolve("HEAD")
    first = [head] if head else []
    return commit_tree(files, [*first, commit_tree(staged, first), *_tips(git_dir, unsaved.commits)])


def _store_files(unsaved: Unsaved) -> list[str]:
    """Write the changed files as blobs, and return their entries for an index."""
    folder = unsaved.folder
    modes = {path: mode_of(folder / path) for path in unsaved.changed}
    blobs = hash_files(folder, [path for path in modes if modes[path] != LINK_MODE], store=True)
    for link in modes.keys() - blobs.keys():
        target = os.fsencode(os.readlink(folder / link))
        blobs[link] = unsaved.git_dir.run("hash-object", "-w", "--stdin", stdin=target)
    return [f"{modes[path]} {blobs[path]}\t{path}\0" for path in unsaved.changed]
