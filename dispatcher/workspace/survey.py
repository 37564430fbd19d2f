"""Every file of a checkout, sorted by whether git holds it. Links are never followed."""

import contextlib
import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.system.git import GitError, git, git_text
from dispatcher.workspace.caches import Caches, is_cache_folder
from dispatcher.workspace.status import SUBMODULE_MODE, read_status, status_if_readable
from dispatcher.workspace.trees import hash_files

LINK_MODE = "120000"


@dataclass
class Survey:
    """What one checkout has that its index does not. Paths are relative to it, and caches are left out."""

    folder: Path
    git_dir: Path
    # For a nested repository: where it lies in the one around it.
    is_ignored: bool = False
    is_in_cache: bool = False
    changed: list[str] = field(default_factory=list)  # Edited or untracked files and links.
    untracked: set[str] = field(default_factory=set)  # Those of `changed` that the index lacks.
    deleted: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    filtered: list[str] = field(default_factory=list)  # Changed, and git would store other bytes for them.
    nested: list["Survey"] = field(default_factory=list)

    def with_nested(self) -> list["Survey"]:
        """Return this checkout and all that lie inside it, the outer ones first."""
        return [self, *(found for inner in self.nested for found in inner.with_nested())]


@dataclass(frozen=True)
class _Entry:
    mode: str
    blob: str
    is_overlooked: bool  # Marked `assume-unchanged` or `skip-worktree`.


@dataclass
class _Listing:
    files: set[str] = field(default_factory=set)
    cached: set[str] = field(default_factory=set)  # The files that lie in a cache folder.
    repositories: list[str] = field(default_factory=list)
    broken_git_dirs: list[str] = field(default_factory=list)


def take_survey(checkout: Path, enter_caches: bool = True) -> Survey:
    """Sort the checkout's files. Caches are entered only to find repositories."""
    status = read_status(checkout)
    index = _read_index(checkout)
    listing = _list_files(checkout, _folders_of(index), enter_caches)
    caches = Caches(checkout)
    survey = Survey(checkout, Path(git_text(checkout, "rev-parse", "--absolute-git-dir")))

    # The listing has judged the folders, which leaves only each file's own name.
    others = listing.files - listing.cached - index.keys()
    others = {path for path in others if os.path.basename(path) not in caches}
    submodules = {path for path, entry in index.items() if entry.mode == SUBMODULE_MODE}
    # git does not look into the folder of a submodule that was never fetched.
    prefixes = tuple(f"{path}/" for path in submodules)
    unseen = {path for path in others if path.startswith(prefixes)}
    untracked = others.intersection(status.untracked) | (unseen - _ignored_among(checkout, unseen))
    survey.ignored = sorted([*(others - untracked), *listing.broken_git_dirs])

    tracked = listing.files & index.keys()
    filters = _filters(checkout, tracked | untracked)
    changed = untracked | _edited(checkout, {path: index[path] for path in tracked}, status.tracked, filters)
    survey.filtered = sorted(changed & filters.keys())
    survey.changed = sorted(changed - filters.keys())
    survey.untracked = untracked - filters.keys()
    survey.deleted = sorted((index.keys() & set(status.tracked)) - listing.files - submodules)

    ignored = _ignored_among(checkout, set(listing.repositories))
    for path in listing.repositories:
        inner = take_survey(checkout / path, enter_caches)
        if path not in submodules:
            inner.is_ignored = path in ignored
            inner.is_in_cache = f"{path}/.git" in caches
        survey.nested.append(inner)
    return survey


def apply_project_ignores(survey: Survey, main: Path) -> None:
    """Count as ignored each untracked file that the worktree or the main checkout would ignore.

    A secret stays one in a nested repository, and after its line in `.gitignore` is gone.
    """
    for checkout in survey.with_nested():
        place = checkout.folder.relative_to(survey.folder)
        paths = {str(place / path): path for path in checkout.untracked}
        # git answers for no path at all if one lies behind a link.
        reachable = {path for path in paths if not _is_behind_link(main / path)}
        found = _ignored_among(main, reachable) | _ignored_among(survey.folder, set(paths))
        ignored = {paths[path] for path in found}
        checkout.untracked -= ignored
        checkout.changed = sorted(set(checkout.changed) - ignored)
        checkout.ignored = sorted([*checkout.ignored, *ignored])


def _is_behind_link(file: Path) -> bool:
    return any(map(os.path.islink, file.parents))


def _folders_of(paths: Iterable[str]) -> set[str]:
    """Return every folder that holds one of the paths, at any depth."""
    folders = set()
    for path in paths:
        while (path := os.path.dirname(path)) and path not in folders:
            folders.add(path)
    return folders


def _read_index(checkout: Path) -> dict[str, _Entry]:
    entries = {}
    for line in git_text(checkout, "ls-files", "-z", "-v", "--stage").split("\0")[:-1]:
        facts, _, path = line.partition("\t")
        tag, mode, blob, _ = facts.split()
        entries[path] = _Entry(mode, blob, is_overlooked=tag.islower() or tag == "S")
    return entries


def _list_files(checkout: Path, tracked_folders: set[str], enter_caches: bool) -> _Listing:
    """List files and links, down to each nested repository. A FIFO or a socket holds nothing to list."""
    listing = _Listing()

    def visit(prefix: str, in_cache: bool) -> None:
        for entry in list(os.scandir(checkout / prefix)):
            path = prefix + entry.name
            if path == ".git":
                continue
            if entry.is_symlink() or entry.is_file():
                listing.files.add(path)
                if in_cache:
                    listing.cached.add(path)
            elif entry.is_dir():
                visit_folder(path, in_cache)

    def visit_folder(path: str, in_cache: bool) -> None:
        """A folder that holds a tracked file is no cache, whatever it looks like."""
        folder = checkout / path
        if folder.name == ".git":
            listing.broken_git_dirs.append(path)
        elif status_if_readable(folder):
            listing.repositories.append(path)
        elif path in tracked_folders or not (in_cache or is_cache_folder(folder)):
            visit(f"{path}/", in_cache=False)
        elif enter_caches:
            visit(f"{path}/", in_cache=True)

    visit("", in_cache=False)
    return listing


def _nul_separated(paths: set[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


def _ignored_among(checkout: Path, paths: set[str]) -> set[str]:
    if not paths:
        return set()
    # With "./", a name that begins with a colon is no pathspec.
    asked = _nul_separated({f"./{path}" for path in paths})
    with contextlib.suppress(GitError):  # It exits 1 if none is ignored.
        answer = git_text(checkout, "check-ignore", "--no-index", "-z", "--stdin", stdin=asked)
        return {path.removeprefix("./") for path in answer.split("\0")[:-1]}
    return set()


def _filters(checkout: Path, paths: set[str]) -> dict[str, str]:
    """Return the name of the filter or encoding of each file that has one."""
    question = ("check-attr", "-z", "--stdin", "filter", "working-tree-encoding")
    words = git_text(checkout, *question, stdin=_nul_separated(paths)).split("\0")[:-1]
    answers = zip(words[0::3], words[2::3], strict=True)
    return {path: value for path, value in answers if value not in ("unspecified", "unset")}


def _edited(
    checkout: Path, tracked: dict[str, _Entry], reported: list[str], filters: dict[str, str]
) -> set[str]:
    """Return the tracked files that a checkout of the index would not bring back as they are."""
    doubtful = tracked.keys() & set(reported)
    doubtful |= {path for path, entry in tracked.items() if entry.is_overlooked}
    # A filter may drop part of a file, which git then calls unchanged. LFS keeps all, and its files are big.
    filtered = {path for path, name in filters.items() if name != "lfs"}
    lossy = (filtered & tracked.keys()) - doubtful
    shortened = [
        path for path in _with_other_bytes(checkout, tracked, lossy) if not _comes_back(checkout, path)
    ]
    return _differing(checkout, tracked, doubtful).union(shortened)


def _differing(checkout: Path, tracked: dict[str, _Entry], paths: set[str]) -> set[str]:
    """Return those that differ from the index in mode or bytes. A link is taken to differ."""
    found = set()
    for path in paths:
        mode = mode_of(checkout / path)
        if mode == LINK_MODE or mode != tracked[path].mode:
            found.add(path)
    return found | _with_other_bytes(checkout, tracked, paths - found)


def _with_other_bytes(checkout: Path, tracked: dict[str, _Entry], paths: set[str]) -> set[str]:
    files = [path for path in paths if tracked[path].mode != LINK_MODE]
    return {path for path, blob in hash_files(checkout, files).items() if blob != tracked[path].blob}


def _comes_back(checkout: Path, path: str) -> bool:
    with contextlib.suppress(GitError):
        smudged = git(checkout, "cat-file", "--filters", f":0:{path}")
        return smudged == (checkout / path).read_bytes()
    return False


def mode_of(file: Path) -> str:
    """Return the mode that git would record for a file or a link."""
    mode = file.lstat().st_mode
    if stat.S_ISLNK(mode):
        return LINK_MODE
    return "100755" if mode & stat.S_IXUSR else "100644"
