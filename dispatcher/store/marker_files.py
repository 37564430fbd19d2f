"""Where markers are, and their claims. `lint` needs no more of them, and so imports no more."""

import json
import os
from functools import lru_cache
from pathlib import Path

from dispatcher.model.claim import Claim
from dispatcher.model.errors import BadInput
from dispatcher.store.folders import state_dir
from dispatcher.system.git import Repo
from dispatcher.system.json_files import JsonObject

FORMAT = 2


class Damaged(BadInput):
    """A marker that cannot be read."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged; `dispatch-ticket close --force {path.stem}` sets it aside")


@lru_cache
def path_of(repo: Repo, dispatch_id: str) -> Path:
    return state_dir(repo) / "markers" / f"{dispatch_id}.json"


def live_ids(repo: Repo) -> list[str]:
    try:
        names = os.listdir(state_dir(repo) / "markers")
    except FileNotFoundError:
        return []
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))


def read_fields(path: Path) -> JsonObject | None:
    """Return a marker as it is stored, or None if there is none."""
    try:
        fields: JsonObject = json.loads(path.read_bytes())
        is_newer = fields["format"] > FORMAT
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise Damaged(path) from None
    if is_newer:
        raise BadInput(f"{path} was written by a newer dispatch-ticket; upgrade this one")
    return fields


def live_claims(repo: Repo) -> list[Claim]:
    claims = []
    for dispatch_id in live_ids(repo):
        path = path_of(repo, dispatch_id)
        if fields := read_fields(path):
            claims.append(_claim(path, fields))
    return claims


def _claim(path: Path, fields: JsonObject) -> Claim:
    try:
        return Claim(
            id=fields["id"],
            ticket=fields["ticket"],
            branch=fields["branch"],
            worktree=fields["worktree"],
            footprint=tuple(fields["footprint"]),
            output_path=fields["output_path"],
        )
    except (KeyError, TypeError):
        raise Damaged(path) from None
