"""What a dispatched agent may not do to its own dispatch."""

import os
from pathlib import Path

from dispatcher.model.errors import Refused
from dispatcher.store import audit
from dispatcher.store.markers import Marker
from dispatcher.system import processes
from dispatcher.system.git import Repo

ID_VARIABLE = "DISPATCH_ID"
_MAIN_VARIABLE = "DISPATCH_MAIN"


def refuse_own_agent(repo: Repo, marker: Marker, action: str) -> None:
    """Raise if this command was run by the dispatch's own agent. `action` is such as "close"."""
    sign = _sign_of_own_agent(repo, marker)
    if not sign:
        return
    audit.record(repo, "refusal", marker.id, error=action, why=sign)
    raise Refused(
        f"refused: an agent cannot {action} its own dispatch, and {sign}. Nothing was changed. "
        "End your turn and say what you need; your sender can run this command"
    )


def _sign_of_own_agent(repo: Repo, marker: Marker) -> str | None:
    agent = marker.agent
    if agent and agent.is_alive() and agent.pid in processes.lineage(os.getpid()):
        return f"this command runs under the agent of {marker.id}"
    # A sandbox, or a daemon that runs the agent's tools, hides the lineage but keeps the variables.
    main = os.environ.get(_MAIN_VARIABLE, "")
    is_our_repository = bool(main) and Path(main).resolve() == repo.main.resolve()
    if is_our_repository and os.environ.get(ID_VARIABLE) == marker.id:
        return f"{ID_VARIABLE} is {marker.id} here"
    return None
