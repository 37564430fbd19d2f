"""Typed briefs, for Python. Everything has a default, so that `validate` can name all that is missing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Brief:
    """What only the sender knows. The fields from `command` to `isolation` are derived unless given."""

    role: str = ""
    ticket: str = ""
    base: str = ""
    owner_intent: str = ""
    spec: str = ""
    criteria: Sequence[str] = ()
    footprint: Sequence[str] = ()
    cites: Sequence[str] = ()
    inputs: Sequence[str | Path] = ()
    must_pass: Sequence[str] = ()
    after: Sequence[str] = ()
    closes: str | int | None = None
    retries: int | None = None
    time_limit: str | int | None = None
    token_budget: str | int | None = None
    runtime: str | None = None
    model: str | None = None
    effort: str | None = None
    commit: str | None = None
    output_path: str | Path | None = None
    command: str | None = None
    dispatch_id: str | None = None
    genre: str | None = None
    workspace: str | None = None
    branch: str | None = None
    worktree: str | Path | None = None
    isolation: str | None = None
    extra: Mapping[str, str] = field(default_factory=dict)
    """The fields that the project has added."""


@dataclass(frozen=True, kw_only=True)
class FleetBrief(Brief):
    """A research brief. Here `role` is the agent's angle, in free text."""

    thread_id: str = ""
    tool_quota: int | None = None
    write_budget: int | None = None
    pacing_instruction: str = ""
