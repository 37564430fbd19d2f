"""The baseline: all that a worktree adds to the fork and that is not the agent's doing."""

from dataclasses import dataclass, field

from dispatcher.workspace.trees import Version


@dataclass(frozen=True)
class Given:
    """A change that the agent found: it was there at the send, or was made between two turns."""

    base: Version  # What the fork held at the time.
    version: Version
    by_setup: bool = False  # It can be made again, so the agent may discard it.


@dataclass(frozen=True)
class Baseline:
    sent_at: float
    fork: str  # As it was at the send.
    branch: str | None  # The branch on which the worktree was handed to the agent.
    files: dict[str, Given] = field(default_factory=dict)  # Changes to the files on disk.
    committed: dict[str, Given] = field(default_factory=dict)  # Changes to the files of HEAD.
    commits: dict[str, str] = field(default_factory=dict)  # The id and the likeness of each.
    branches: list[str] = field(default_factory=list)  # The local branches that the agent did not make.
    # What earlier turns are known to have done. No later merge or rebase makes that someone else's.
    own_files: list[str] = field(default_factory=list)
    own_commits: list[str] = field(default_factory=list)
