"""The fields that the role and the genre require are there, and filled."""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.absent import absent
from dispatcher.gate.facts import Facts
from dispatcher.model.errors import Finding
from dispatcher.reading.names import fold

ID = "required"
_HAVE_THEIR_OWN_RULE = ("dispatch_id", "role", "genre", "isolation", "base", "worktree")


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    project = facts.project
    role = brief.role or (project.roles["builder"] if brief.typed and not brief.get("role") else None)
    askers = dict.fromkeys(project.config.genres.get(brief.genre or "", ()), f"the genre {brief.genre}")
    if role:
        askers = dict.fromkeys(role.required, f"the role {role.name}") | askers
    keys = {brief.known[fold(name)].key: asker for name, asker in askers.items()}
    if brief.typed and "thread_id" in brief.typed.values:
        keys["thread_id"] = "a research brief"
    if brief.detached or (brief.typed and not brief.id and not brief.entries("branch")):
        keys.pop("branch", None)  # there is none, or it follows from the id
    for key, asker in keys.items():
        if key not in _HAVE_THEIR_OWN_RULE:
            yield from absent(brief, ID, key, f"{asker} requires it")
