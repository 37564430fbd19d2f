"""What a live dispatch holds. The gate checks a brief against these; the markers store them."""

from typing import NamedTuple


class Claim(NamedTuple):
    id: str
    ticket: str | None = None
    branch: str | None = None
    worktree: str | None = None
    footprint: tuple[str, ...] = ()
    output_path: str | None = None


class Quota(NamedTuple):
    """How many tool calls a researcher has for each turn."""

    tool_quota: int
    write_budget: int  # Of those, how many are kept for writing the output.
    pacing: str
