"""The fields that the role and the genre require are there, and filled.

Passes: `Spec: remove the TODO in count().`
Fails:  `Spec: TODO`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.absent import absent
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.project import Project
from dispatcher.reading.names import fold

ID = "required"
_HAVE_THEIR_OWN_RULE = ("dispatch_id", "role", "genre", "isolation", "base", "worktree")


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for key, asker in _required_keys(brief, facts.project).items():
        if key in _HAVE_THEIR_OWN_RULE:
            continue
        if key == "branch" and _needs_no_branch(brief):
            continue
        wanted = f"{asker} requires it"
        if key == "footprint":
            wanted += "; `**` allows every file, and runs alone"
        yield from absent(brief, ID, key, wanted)


def _required_keys(brief: Compiled, project: Project) -> dict[str, str]:
    """Return who asks for each required field, such as `the role builder`, by the field's typed key."""
    role = brief.role
    if brief.typed and not brief.get("role"):
        role = project.roles["builder"]  # It was rendered as a builder's.

    askers = {}
    if role:
        for name in role.required:
            askers[brief.known[fold(name)].key] = f"the role {role.name}"
    for name in project.config.genres.get(brief.genre or "", ()):
        askers[brief.known[fold(name)].key] = f"the genre {brief.genre}"
    if brief.is_typed_research:
        askers["thread_id"] = "a research brief"
    return askers


def _needs_no_branch(brief: Compiled) -> bool:
    """Return whether the brief has no branch, or would derive one once its missing id is mended."""
    if brief.detached:
        return True
    return brief.typed is not None and not brief.id and not brief.all_entries("branch")


RULE = Rule(ID, check)
