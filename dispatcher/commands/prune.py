"""`prune`: list saved work and old history, and delete them when told to."""

import math
import time

from dispatcher.lifecycle import old_history
from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.model.errors import BadInput
from dispatcher.store import audit
from dispatcher.workspace import kept

_DAY_S = 24 * 60 * 60


def prune(
    *, older_than: float | None = None, history: bool = False, yes: bool = False, cwd: Folder = None
) -> list[kept.Kept]:
    """Return what is kept, oldest first, and with `yes` delete it.

    That is saved work. With `older_than`, in days, it is history too. With `history`, it is only that.
    """
    if older_than is not None and (math.isnan(older_than) or older_than < 0):
        raise BadInput("--older-than takes a number of days; give 0 or more")
    limit = math.inf if older_than is None else time.time() - older_than * _DAY_S
    with open_context(cwd) as context:
        saved = [] if history else kept.everything(context.repo)
        saved = [item for item in saved if item.saved_at.timestamp() <= limit]
        past = old_history.closed_before(context, limit) if history or older_than is not None else {}
        if yes and (saved or past):
            context.check_writable()
            ids = [item.name for item in past.values()]
            audit.record(context.repo, "prune", None, deleted=[item.name for item in saved], history=ids)
            for item in saved:
                kept.delete(context.repo, item)
            old_history.drop(context, past.keys())
        return sorted([*saved, *past.values()], key=lambda item: (item.saved_at, item.name))
