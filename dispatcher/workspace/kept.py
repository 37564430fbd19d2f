"""Where saved work is kept, and the list of it. Nothing here expires by itself."""

import contextlib
import os
import re
import time
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from dispatcher.model.errors import BadInput
from dispatcher.store.folders import ensure_state_dir, state_dir
from dispatcher.system.git import Repo, git, git_text
from dispatcher.workspace import folders
from dispatcher.workspace.strays import HOLDERS

REFS = "refs/dispatch-ticket/saved/"
_TIME_FORMAT = "%Y%m%d-%H%M%S"
_TIME_IN_NAME = re.compile(r".*-(\d{8}-\d{6})-[0-9a-f]{4}(-nested)?(-\d+)?")


class Kind(StrEnum):
    """A folder's kind is also the name of the folder that it is kept in."""

    REF = "ref"
    SET_ASIDE = "set-aside"
    MOVED = "moved"
    HISTORY = "history"  # What `log` and `diff` show of a closed dispatch. It is no saved work.


@dataclass(frozen=True)
class Kept:
    kind: Kind
    name: str  # A ref, a folder's path, or for history the dispatch's id.
    saved_at: datetime
    size: int  # In bytes. For a ref, that of the objects which no branch or tag has.


def new_name(dispatch_id: str) -> str:
    """Return a name for what is saved of a dispatch now. It is fit for a ref, and tells the time."""
    safe_id = "".join(char if char.isalnum() else "-" for char in dispatch_id)
    return f"{safe_id}-{time.strftime(_TIME_FORMAT)}-{os.urandom(2).hex()}"


def new_folder(repo: Repo, kind: Kind, name: str) -> Path:
    return ensure_state_dir(repo, kind, name)


def everything(repo: Repo) -> list[Kept]:
    """Return all that is kept, oldest first."""
    found = []
    refs = git_text(repo.main, "for-each-ref", "--format=%(refname) %(creatordate:unix)", REFS)
    for line in refs.splitlines():
        ref, _, created = line.partition(" ")
        size = git_text(repo.main, "rev-list", "--objects", "--disk-usage", ref, "--not", *HOLDERS, "--")
        found.append(Kept(Kind.REF, ref, _saved_at(ref, float(created or time.time())), int(size)))
    for kind in (Kind.SET_ASIDE, Kind.MOVED):
        for folder in (state_dir(repo) / kind).glob("*/"):
            saved_at = _saved_at(folder.name, folder.lstat().st_mtime)
            found.append(Kept(kind, str(folder), saved_at, folders.size_of(folder)))
    return sorted(found, key=lambda item: (item.saved_at, item.name))


def _saved_at(name: str, otherwise: float) -> datetime:
    """Return the time in the name, since a ref may point at a commit that is much older."""
    if named := _TIME_IN_NAME.fullmatch(name):
        with contextlib.suppress(ValueError):
            return datetime.strptime(named[1], _TIME_FORMAT).astimezone()
    return datetime.fromtimestamp(otherwise).astimezone()


def delete(repo: Repo, item: Kept) -> None:
    if item.kind is Kind.REF:
        git(repo.main, "update-ref", "--no-deref", "-d", item.name)
    elif mount := folders.mount_inside(Path(item.name)):
        raise BadInput(f"a file system is mounted at {mount}; unmount it, then run this again")
    elif not folders.delete(Path(item.name)):
        raise BadInput(f"{item.name} holds files that you may not delete; remove it as their owner")


def size_text(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 1000:
            return f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"
