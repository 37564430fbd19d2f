"""Files copied from the main checkout into a worktree. Any may hold a secret, so we put none into git.

Each checkout lists its copies in its own git folder, so the list lasts as long as they do.
"""

import filecmp
import os
import shutil
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from dispatcher.model.errors import BadInput, Refused
from dispatcher.store import codec
from dispatcher.system.files import write_whole
from dispatcher.workspace import left_out
from dispatcher.workspace.fingerprints import fingerprint
from dispatcher.workspace.status import Index, git_dir, read_status

_LIST = "dispatch-ticket-copies.json"


def listed(git_folder: Path) -> dict[str, str]:
    """Return the fingerprint that each copy had at first, by its path in the git folder's checkout."""
    try:
        return codec.decode((git_folder / _LIST).read_bytes(), dict[str, str])
    except (FileNotFoundError, ValueError):
        return {}


def of(checkout: Path) -> dict[str, str]:
    return listed(git_dir(checkout))


def unchanged(checkout: Path) -> set[str]:
    """Return the copies that are as they were made."""
    return {path for path, first in of(checkout).items() if fingerprint(checkout / path) == first}


def bring_left_out(main: Path, worktree: Path, hooks_folder: str | None, skipped: Collection[str]) -> bool:
    """Copy what git left out of a new worktree. Returns whether there was any."""
    paths = [path for path in left_out.find(main, worktree, hooks_folder) if path not in skipped]
    # A link that the commit holds may lead anywhere, even back to the main checkout.
    paths = [path for path in paths if _can_take_a_file(worktree, worktree / path)]
    _copy(worktree, {worktree / path: main / path for path in paths})
    return bool(paths)


def bring_inputs(main: Path, worktree: Path, inputs: Collection[str]) -> bool:
    """Copy a brief's inputs, over files that git can bring back. Returns whether any had to be copied."""
    sources = {}
    for path in (file for given in inputs for file in left_out.files_at(main, given)):
        target = Path(os.path.realpath(worktree / path))
        if target.is_file() and filecmp.cmp(main / path, target, shallow=False):
            continue
        if not _can_take_a_file(worktree, target):
            raise Refused(f"the input {path} has no place in {worktree}; take it out of `inputs`")
        sources[target] = main / path
    _refuse_to_replace_work(worktree, [target for target in sources if target.exists()])
    _copy(worktree, sources)
    return bool(sources)


def _can_take_a_file(worktree: Path, target: Path) -> bool:
    """Whether the target is in the worktree, with no link, file or folder in the way."""
    if not target.is_relative_to(worktree) or Path(os.path.realpath(target)) != target:
        return False
    if ".git" in target.relative_to(worktree).parts:
        return False
    return not target.is_dir() and not any(map(os.path.isfile, target.parents))


def _refuse_to_replace_work(worktree: Path, targets: list[Path]) -> None:
    for checkout, paths in _by_checkout(worktree, targets).items():
        index = Index(checkout)
        edited = {*read_status(checkout).tracked, *index.overlooked}
        for path in sorted(set(paths) - unchanged(checkout)):
            if path in edited or not index.tracks(path):
                raise Refused(
                    f"an input would replace {checkout / path}, which no commit holds; "
                    "move that file away, or take it out of `inputs`"
                )


def _by_checkout(worktree: Path, files: Collection[Path]) -> dict[Path, list[str]]:
    """Group files under the worktree, or the submodule of it that holds them."""
    grouped = defaultdict(list)
    for file in files:
        checkout = next(folder for folder in file.parents if folder == worktree or (folder / ".git").exists())
        grouped[checkout].append(str(file.relative_to(checkout)))
    return grouped


def _copy(worktree: Path, sources: dict[Path, Path]) -> None:
    """Copy to each target from its source. Each is listed first, so that a kill leaves none unlisted."""
    for checkout, paths in _by_checkout(worktree, sources).items():
        added = {path: fingerprint(sources[checkout / path].resolve()) or "" for path in paths}
        write_whole(git_dir(checkout) / _LIST, codec.encode(of(checkout) | added).encode())
    for target, source in sources.items():
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            # Until it has the source's mode, nobody else may read it.
            target.touch(0o600)
            shutil.copy(source, target)
        except OSError as error:
            raise BadInput(
                f"cannot copy {source} into the worktree: {error.strerror}; fix that and run this again"
            ) from None
