"""What a dispatched agent may not do to its own dispatch."""

from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo


def refuse_own_agent(repo: Repo, marker: Marker, action: str) -> None:
    """Raise if this command was run by the dispatch's own agent. `action` is such as "close"."""
