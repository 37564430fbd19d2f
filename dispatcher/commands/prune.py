"""`prune`: list the work that `close` and rollbacks have saved, and delete it when told to."""

import math
import time

from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.model.errors import BadInput
from dispatcher.store import audit
from dispatcher.workspace import kept

_DAY_S = 24 * 60 * 60


def prune(*, older_than: float | None = None, yes: bool = False, cwd: Folder = None) -> list[kept.Kept]:
    """Return what is kept, oldest first, and with `yes` delete it. `older_than` is in days."""
    if older_than is not None and (math.isnan(older_than) or older_than < 0):
        raise BadInput("--older-than takes a number of days; give 0 or more")
    with open_context(cwd) as context:
        found = kept.everything(context.repo)
        if older_than is not None:
            limit = time.time() - older_than * _DAY_S
            found = [item for item in found if item.saved_at.timestamp() <= limit]
        if yes and found:
            context.check_writable()
            audit.record(context.repo, "prune", None, deleted=[item.name for item in found])
            for item in found:
                kept.delete(context.repo, item)
        return found
