"""When Codex asks a person. Within its sandbox, by default, it does not."""

from collections.abc import Sequence
from pathlib import Path

from dispatcher.runtimes.codex import sandbox, settings
from dispatcher.runtimes.codex.sandbox import Sandbox
from dispatcher.runtimes.options import values_of
from dispatcher.runtimes.permissions import Decision, Permissions, in_role


def in_effect(args: Sequence[str], checkout: Path) -> Permissions:
    """Return the permissions of a launch. Whether its sandbox lets a commit through is asked apart."""
    if "--approve-for-me" in args:
        return Permissions()
    configured = settings.in_effect(args, checkout)
    if configured.get("approvals_reviewer", "user") != "user":
        return Permissions()
    if sandbox.in_effect(args, checkout) is not Sandbox.READ_ONLY:
        return Permissions()
    chosen = values_of(args, "--ask-for-approval", "-a")
    policy = chosen[-1] if chosen else configured.get("approval_policy")
    decision = Decision.DENY if policy == "never" else Decision.ASK
    return Permissions(decision, decision, in_role("codex", "--sandbox, workspace-write"))
