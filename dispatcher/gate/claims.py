"""An id, a builder's ticket, a branch, a worktree, a footprint and an output path each have one owner."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from dispatcher.claim import Claim
from dispatcher.errors import Finding
from dispatcher.footprint import covers, fixed_start, overlap
from dispatcher.reading.names import quoted

CLAIM = "claim"
OVERLAP = "footprint-overlap"


def claim_findings(claim: Claim, live: Sequence[Claim], shared_paths: Sequence[str] = ()) -> list[Finding]:
    return [Finding(rule, message) for rule, _, message in clashes(claim, live, shared_paths)]


def clashes(
    claim: Claim, others: Sequence[Claim], shared_paths: Sequence[str], live: bool = True
) -> Iterator[tuple[str, str, str]]:
    """The rule, the field and the message of each clash. The others are live, or in the same fleet."""
    mine = _exclusive(claim)
    patterns = _unshared(claim.footprint, shared_paths) if others else []
    for other in others:
        owner = f"the live dispatch {other.id}" if live else f"{other.id}, earlier in this fleet"
        release = f", or run `dispatch-ticket close {other.id}` once it is finished" if live else ""
        theirs = _exclusive(other)
        taken = [key for key, value in mine.items() if value and value == theirs[key]]
        if taken:
            values = {**claim._asdict(), "dispatch_id": claim.id}
            what = " and ".join(f"the {key.replace('_', ' ')} {quoted(values[key])}" for key in taken)
            verb = "belongs" if len(taken) == 1 else "belong"
            yield CLAIM, taken[0], f"{what} {verb} to {owner}; choose another{release}"
        owned = _unshared(other.footprint, shared_paths) if patterns else []
        for start, pattern in patterns:
            if met := next((text for text in _near(start, owned) if overlap(pattern, text)), None):
                problem = f"the footprint {quoted(pattern)} overlaps {quoted(met)} of {owner}"
                yield OVERLAP, "footprint", f"{problem}; narrow it, list it in `shared_paths`{release}"


def _exclusive(claim: Claim) -> dict[str, str | None]:
    return {
        "dispatch_id": claim.id,
        "ticket": claim.ticket and claim.ticket.casefold().removeprefix("#"),
        "branch": claim.branch,
        "worktree": claim.worktree,
        "output_path": claim.output_path,
    }


def _unshared(patterns: Sequence[str], shared_paths: Sequence[str]) -> list[tuple[str, str]]:
    """The patterns that can have an owner, each after its fixed start, sorted."""
    # Read as a file's name, `**` would fit inside a shared `*`; as two folders it fits only inside a `**`.
    return sorted(
        (fixed_start(pattern), pattern)
        for pattern in patterns
        if pattern not in shared_paths and not covers(shared_paths, pattern.replace("**", "*/*"))
    )


def _near(start: str, owned: list[tuple[str, str]]) -> Iterator[str]:
    """The patterns that start above or below `start`, which spares comparing every pair."""
    above = [start[:end] for end in range(len(start)) if not end or start[end - 1] == "/"]
    for low, high in [*((folder, folder + "\0") for folder in above), (start, start + "\U0010ffff")]:
        for index in range(bisect_left(owned, (low,)), bisect_left(owned, (high,))):
            yield owned[index][1]
