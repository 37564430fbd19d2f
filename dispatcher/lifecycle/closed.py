"""What came of closing a dispatch. A host's every reply names this type, so it is apart from the steps."""

from collections.abc import Sequence
from typing import NamedTuple

from dispatcher.lifecycle.leftovers import Ended
from dispatcher.model.dispatch import Dispatch
from dispatcher.workspace.rescue import Rescue


class Closing(NamedTuple):
    id: str
    dispatch: Dispatch | None  # As it last stood; None if its marker was damaged.
    saved: Sequence[str] = ()  # Refs that hold what would have been lost.
    kept: Sequence[str] = ()  # Of "pane", "worktree" and "branch", those still there.
    rescue: Rescue = Rescue()  # Those refs, and the files and folders that were kept outside git.
    ended: Sequence[Ended] = ()  # The processes that its agent had left running.
