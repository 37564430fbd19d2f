"""An id, a builder's ticket, a branch, a worktree, a footprint and an output path each have one owner."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dispatcher.gate.overlap import Index, Owned, Reader
from dispatcher.model.claim import Claim
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

CLAIM = "claim"
OVERLAP = "footprint-overlap"
# For one pattern. Naming every pair would bury the reader of a large fleet.
_LIVE_OWNERS_NAMED = 3
_FLEET_OWNERS_NAMED = 1


class Clash(NamedTuple):
    """Something that a claim wants and another has, with the field of the brief that asks for it."""

    rule: str
    field: str
    message: str
    owner: str


def claim_findings(
    claim: Claim, live: Sequence[Claim], shared_paths: Sequence[str], checkout: Path
) -> list[Finding]:
    """Check one claim against the live ones. `checkout` tells which paths are files."""
    owners = Owners(Reader(checkout, [claim, *live], shared_paths), live, are_live=True)
    return [Finding(clash.rule, clash.message) for clash in owners.clashes(claim)]


class Owners:
    """Who holds what: either the live dispatches, or the earlier briefs of a fleet."""

    def __init__(self, reader: Reader, claims: Sequence[Claim], are_live: bool) -> None:
        self._reader = reader
        self._are_live = are_live
        self._holders: dict[tuple[str, str], str] = {}
        self._index = Index()
        for claim in claims:
            self.add(claim)

    def add(self, claim: Claim) -> None:
        """Note what a claim holds. Where two hold one value, the first stays its owner."""
        for field, value in _exclusive(claim).items():
            self._holders.setdefault(_key(field, value), claim.id)
        for pattern in claim.footprint:
            for glob in self._reader.globs(pattern):
                self._index.add(Owned(claim.id, pattern, glob))

    def clashes(self, claim: Claim, ignored_id: str | None = None) -> list[Clash]:
        """Return what the claim wants that one of these owners has."""
        if not self._holders:
            return []
        clashes = list(self._taken(claim, ignored_id))
        for pattern in claim.footprint:
            for met in self._overlapping(pattern, ignored_id):
                problem = f"the footprint {quoted(pattern)} overlaps {quoted(met.pattern)}"
                advice = f"narrow it, list it in `shared_paths`{self._how_to_release(met.owner)}"
                if not self._are_live:
                    advice += ", or have `dispatch-ticket run` take them in turn"
                message = f"{problem} of {self._name(met.owner)}; {advice}"
                clashes.append(Clash(OVERLAP, "footprint", message, met.owner))
        return clashes

    def _taken(self, claim: Claim, ignored_id: str | None) -> Iterator[Clash]:
        """Yield one clash for each owner who has any of the claim's exclusive values."""
        values = _exclusive(claim)
        fields_by_owner = defaultdict(list)
        for field, value in values.items():
            owner = self._holders.get(_key(field, value))
            if owner and owner != ignored_id:
                fields_by_owner[owner].append(field)
        for owner, fields in fields_by_owner.items():
            what = " and ".join(f"the {field.replace('_', ' ')} {quoted(values[field])}" for field in fields)
            verb = "belongs" if len(fields) == 1 else "belong"
            advice = f"choose another{self._how_to_release(owner)}"
            yield Clash(CLAIM, fields[0], f"{what} {verb} to {self._name(owner)}; {advice}", owner)

    def _overlapping(self, pattern: str, ignored_id: str | None) -> list[Owned]:
        """Return one overlapping entry for each of the first few owners."""
        most = _LIVE_OWNERS_NAMED if self._are_live else _FLEET_OWNERS_NAMED
        found: dict[str, Owned] = {}
        for glob in self._reader.globs(pattern):
            for entry in self._index.overlapping(glob):
                if entry.owner != ignored_id:
                    found.setdefault(entry.owner, entry)
                if len(found) == most:
                    return list(found.values())
        return list(found.values())

    def _name(self, owner: str) -> str:
        return f"the live dispatch {owner}" if self._are_live else f"{owner}, earlier in this fleet"

    def _how_to_release(self, owner: str) -> str:
        return f", or run `dispatch-ticket close {owner}` once it is finished" if self._are_live else ""


def _exclusive(claim: Claim) -> dict[str, str]:
    """Return the claim's values that nobody else may have, by the brief's name for each."""
    values = {
        "dispatch_id": claim.id,
        "ticket": claim.ticket,
        "branch": claim.branch,
        "worktree": claim.worktree,
        "output_path": claim.output_path,
    }
    return {field: value for field, value in values.items() if value}


def _key(field: str, value: str) -> tuple[str, str]:
    """Return a value in the form in which it is compared: `#T-1` and `t-1` are one ticket."""
    if field == "ticket":
        value = value.casefold().removeprefix("#")
    return field, value
