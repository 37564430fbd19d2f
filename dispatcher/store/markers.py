"""Markers: one file for each live dispatch, holding all that it claims and all that it made."""

import json
import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dispatcher.model.claim import Claim
from dispatcher.model.errors import BadInput
from dispatcher.store.files import state_dir, state_folder, write_whole
from dispatcher.system.git import Repo

if TYPE_CHECKING:
    from dispatcher.system.processes import Process
    from dispatcher.system.tmux import Pane

FORMAT = 2
UNREADY = "unready"  # Among `made`, while the worktree may be half made.


class Damaged(BadInput):
    """A marker that cannot be read."""


class Marker(NamedTuple):
    id: str
    token: str  # Ids are used again after `close`; this ties the marker to its own turns.
    worktree: str
    ledger: int = 0  # The serial of the ledger that holds its turns.
    ticket: str | None = None
    branch: str | None = None
    footprint: tuple[str, ...] = ()
    output_path: str | None = None
    # What may be written besides footprint and output: these patterns, or anything if None.
    shared_paths: tuple[str, ...] | None = None
    quota: tuple[int, int, str] | None = None
    role: str | None = None
    workspace: str | None = None
    base: str | None = None
    base_commit: str | None = None
    start_commit: str | None = None
    target: str | None = None  # The full ref of the branch that the work is meant for.
    overridden: bool = False
    runtime: str | None = None
    pane: "Pane | None" = None
    agent: "Process | None" = None
    launch: str | None = None  # The name of the pane's folder under `panes/`, if we launched its agent.
    socket: str | None = None  # Where a pane that is still being made will be.
    fenced: bool = False
    moved_from: str | None = None  # The branch or commit that `--fresh` took the worktree off.
    made: tuple[str, ...] = ()  # Of "pane", "branch" and "worktree"; each is listed before it is made.
    format: int = FORMAT  # An older one stays until `turns.adoption` has taken the dispatch over.

    def claim(self) -> Claim:
        return _claim(self._asdict())

    def made_ready(self) -> tuple[str, ...]:
        return tuple(thing for thing in self.made if thing != UNREADY)


def _claim(fields: dict[str, Any]) -> Claim:
    claim = Claim(*(fields[name] for name in Claim._fields))
    return claim._replace(footprint=tuple(claim.footprint))


@lru_cache
def path_of(repo: Repo, dispatch_id: str) -> Path:
    return state_dir(repo) / "markers" / f"{dispatch_id}.json"


def live_ids(repo: Repo) -> list[str]:
    try:
        names = os.listdir(state_dir(repo) / "markers")
    except FileNotFoundError:
        return []
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))


def _fields(repo: Repo, dispatch_id: str) -> dict[str, Any] | None:
    path = path_of(repo, dispatch_id)
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        is_newer = fields["format"] > FORMAT
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Damaged(
            f"{path} is damaged; `dispatch-ticket close --force {dispatch_id}` sets it aside"
        ) from None
    if is_newer:
        raise BadInput(f"{path} was written by a newer dispatch-ticket; upgrade this one")
    return fields


def live_claims(repo: Repo) -> list[Claim]:
    return [_claim(fields) for name in live_ids(repo) if (fields := _fields(repo, name))]


def find(repo: Repo, dispatch_id: str) -> Marker | None:
    from dispatcher.system.processes import Process
    from dispatcher.system.tmux import Pane

    if "/" in dispatch_id or len(dispatch_id) > 200 or not (fields := _fields(repo, dispatch_id)):
        return None
    records = {"pane": Pane, "agent": Process}
    for name, value in fields.items():
        if isinstance(value, list):
            fields[name] = tuple(value)
        elif isinstance(value, dict):
            fields[name] = records[name](**value)
    return Marker(**fields)


def get(repo: Repo, dispatch_id: str) -> Marker:
    if marker := find(repo, dispatch_id):
        return marker
    live = live_ids(repo)
    known = f"the live ones: {', '.join(live[:12])}{', …' * (len(live) > 12)}" if live else "there are none"
    raise BadInput(f"no live dispatch is called {dispatch_id!r} ({known}); see `dispatch-ticket status`")


def live(repo: Repo) -> list[Marker]:
    return [marker for name in live_ids(repo) if (marker := find(repo, name))]


def write(repo: Repo, marker: Marker) -> Marker:
    """The caller holds the dispatch's lock."""
    fields = {
        name: value._asdict() if hasattr(value, "_asdict") else value
        for name, value in marker._asdict().items()
    }
    state_folder(repo, "markers")
    write_whole(path_of(repo, marker.id), json.dumps(fields, indent=1).encode())
    return marker
