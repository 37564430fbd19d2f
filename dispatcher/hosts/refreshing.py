"""`refresh`, for commands that seldom meet a host, and start quicker without the rest of this package."""

from collections.abc import Iterable

from dispatcher.lifecycle.context import Context
from dispatcher.store.markers import Marker


def refresh(context: Context, live: Iterable[Marker]) -> None:
    """Bring home the news of those of these dispatches that are on hosts."""
    if hosted := [marker for marker in live if marker.host]:
        from dispatcher.hosts import asking

        asking.refresh(context, hosted)
