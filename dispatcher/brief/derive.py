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
_PLAIN_ARGUMENT = re.compile(r"[\w#][\w#./:-]{0,99}")


class Place(NamedTuple):
    """Where the pane of `--pane` is."""

    worktree: Path
    branch: str | None  # None: derive it
    fresh: bool = False  # the worktree will be moved to the brief's branch, even from a detached HEAD


def derive(given: Mapping[str, str], role: Role, project: Project, place: Place | None) -> dict[str, str]:
    """Return values for the typed keys that `given` lacks, as far as they can be known."""
    filled = {key: value for key, value in given.items() if is_filled(value)}
    dispatch_id = _dispatch_id(filled, role)
    derived = {
        "dispatch_id": dispatch_id,
        "genre": role.genre,
        "workspace": project.config.workspace,
        "branch": _branch(filled.get("ticket"), dispatch_id, role, project, place),
        "worktree": _worktree(dispatch_id, role, project, place),
        "isolation": role.isolation,
    }
    if "thread_id" in given or role.name == "researcher":
        derived["base"] = "HEAD"
    return {key: value for key, value in derived.items() if value and not given.get(key)}


def _dispatch_id(filled: Mapping[str, str], role: Role) -> str | None:
    if "dispatch_id" in filled:
        return filled["dispatch_id"]
    if "thread_id" in filled and "output_path" in filled:
        output_name = PurePosixPath(filled["output_path"]).stem
        return f"{slug(filled['thread_id'])}-{slug(output_name)}"
    if "ticket" in filled:
        return f"{role.name}-{slug(filled['ticket'])}"
    return None


def _branch(
    ticket: str | None, dispatch_id: str | None, role: Role, project: Project, place: Place | None
) -> str | None:
    """Return the branch that the agent's checkout is on already, or else the name for a new one."""
    if role.detached:
        return None
    if place:
        if place.branch:
            return place.branch
    elif role.isolation == "none" and (branch := current_branch(project.repo.main)):
        return branch
    if role.claims_ticket and ticket:
        return slug(ticket)
    return slug(dispatch_id) if dispatch_id else None


def _worktree(dispatch_id: str | None, role: Role, project: Project, place: Place | None) -> str | None:
    if place:
        return str(place.worktree)
    if role.isolation == "none":
        return str(project.repo.main)
    if dispatch_id:
        return str(project.config.worktree_root / dispatch_id)
    return None


def command_line(command: str, values: Mapping[str, str]) -> str:
    """Return a brief's first line. A command with no argument gets one, to label the agent's history."""
    if " " in command:
        return command
    for key in ("ticket", "thread_id", "dispatch_id"):
        subject = values.get(key, "")
        if _PLAIN_ARGUMENT.fullmatch(subject):
            return f"{command} {subject}"
    return command.rstrip()


def current_branch(checkout: Path) -> str | None:
    """Return the branch that a checkout is on, or None if its HEAD is detached."""
    return git_maybe(checkout, "branch", "--show-current") or None


def slug(text: str) -> str:
    """Turn text into a name for an id or a branch. Where letters are lost, a checksum keeps names apart."""
    lowered = text.lower()
    name = re.sub(r"[^a-z0-9._-]+|\.{2,}", "-", lowered).strip("._-")
    keeps_every_letter = lowered.isascii() and len(name) <= _MAX_SLUG
    if keeps_every_letter and is_filled(name) and not name.endswith(".lock"):
        return name
    checksum = zlib.crc32(lowered.encode(errors="replace"))
    suffix = f"-{checksum:08x}"
    return (name[: _MAX_SLUG - len(suffix)] + suffix).lstrip("-")
