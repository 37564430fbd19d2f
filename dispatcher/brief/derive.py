"""What follows from a role and a ticket. The renderer and `lint --fix` both fill in from here."""

import re
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dispatcher.brief.values import is_filled
from dispatcher.project import Project, Role
from dispatcher.system.git import git_maybe

DERIVED = ("dispatch_id", "genre", "workspace", "branch", "worktree", "isolation")
_MAX_SLUG = 48


class Place(NamedTuple):
    """Where the pane of `--pane` is."""

    worktree: Path
    branch: str | None  # None: derive it
    fresh: bool = False  # the worktree will be moved to the brief's branch, even from a detached HEAD


def derive(given: Mapping[str, str], role: Role, project: Project, place: Place | None) -> dict[str, str]:
    """Values for the typed keys that `given` lacks, as far as they can be known."""
    known = {key: value for key, value in given.items() if is_filled(value)}
    ticket = slug(known["ticket"]) if "ticket" in known else ""
    if "thread_id" in known and "output_path" in known:
        default_id = f"{slug(known['thread_id'])}-{slug(PurePosixPath(known['output_path']).stem)}"
    else:
        default_id = ticket and f"{role.name}-{ticket}"
    dispatch_id = known.get("dispatch_id", default_id)

    branch = ticket if role.claims_ticket and ticket else slug(dispatch_id) if dispatch_id else ""
    worktree = dispatch_id and str(project.config.worktree_root / dispatch_id)
    if place:
        worktree, branch = str(place.worktree), place.branch or branch
    elif role.isolation == "none":
        worktree = str(project.repo.main)
        branch = current_branch(project.repo.main) or branch
    derived = {
        "dispatch_id": dispatch_id,
        "genre": role.genre,
        "workspace": project.config.workspace,
        "branch": "" if role.detached else branch,
        "base": "HEAD" if "thread_id" in given or role.name == "researcher" else "",
        "worktree": worktree,
        "isolation": role.isolation,
    }
    return {key: value for key, value in derived.items() if value and not given.get(key)}


def command_line(command: str, values: Mapping[str, str]) -> str:
    """The command with one argument, for the reader of the agent's history."""
    subjects = (values.get(key, "") for key in ("ticket", "thread_id", "dispatch_id"))
    subject = next((text for text in subjects if re.fullmatch(r"[\w#][\w#./:-]{0,99}", text)), "")
    return command if " " in command else f"{command} {subject}".rstrip()


def current_branch(checkout: Path) -> str | None:
    return git_maybe(checkout, "branch", "--show-current") or None


def slug(text: str) -> str:
    """Fit for an id and a branch. Where letters are lost, a checksum keeps two tickets apart."""
    lowered = text.lower()
    name = re.sub(r"[^a-z0-9._-]+|\.{2,}", "-", lowered).strip("._-")
    if is_filled(name) and len(name) <= _MAX_SLUG and lowered.isascii() and not name.endswith(".lock"):
        return name
    return f"{name[: _MAX_SLUG - 9]}-{zlib.crc32(lowered.encode(errors='replace')):08x}".lstrip("-")
