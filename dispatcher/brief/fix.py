"""`lint --fix`: add to a text brief what can be derived, refresh its snippets, and change nothing else."""

import os
import re

from dispatcher.brief.compile import Compiled, compile_brief
from dispatcher.brief.derive import Place, command_line, current_branch, derive
from dispatcher.brief.fields import BUILT_IN
from dispatcher.brief.parse import parse
from dispatcher.brief.render import field_text
from dispatcher.brief.text import normalise_with_offset
from dispatcher.project import Project, Role, Snippet

_MARKER = r"(\[snippet:\s?{name}\](?:\*\*|__)?)[^\r\n]*?(?= ?\[snippet:|[\r\n]|$)"


def fixed(brief: Compiled, project: Project) -> str:
    """The new text of the user's file, with its BOM and line endings kept."""
    raw = brief.source.raw
    if brief.typed or not brief.role:
        return raw
    bom = "\ufeff" if raw.startswith("\ufeff") else ""
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", raw.removeprefix(bom))
    newline = match[0] if (match := re.search(r"\r\n|\r|\n", raw)) else "\n"
    top = normalise_with_offset(raw)[1]

    for marker in brief.parsed.markers:
        snippet = project.config.snippets.get(marker.name)
        if snippet and not snippet.is_worded(marker.words):
            lines[top + marker.line] = _reworded(lines[top + marker.line], snippet)

    def insert(index: int, added: list[str]) -> None:
        if added and index and not lines[index - 1].endswith(("\n", "\r")):
            lines[index - 1] += newline
        lines[index:index] = [text.replace("\n", newline) + newline for text in added]

    present = {marker.name for marker in brief.parsed.markers}
    snippets = [snippet.line for snippet in project.snippets_for(brief.role) if snippet.name not in present]
    header = _header(brief, brief.role, project)
    last = len(brief.parsed.lines) - 1
    if last + 2 in parse(f"{brief.text}\n\nmore", brief.known).opaque:  # a fence that is never closed
        header += snippets
    elif snippets:
        follows_snippet = any(marker.line == last for marker in brief.parsed.markers)
        insert(top + last + 1, snippets if follows_snippet else ["", *snippets])
    insert(top + brief.text.startswith("/"), header)
    result = bom + "".join(lines)
    return result if _keeps_its_meaning(brief, result, project) else raw


def _header(brief: Compiled, role: Role, project: Project) -> list[str]:
    given = {key: brief.get(key) or entries[0].value for key, entries in brief.parsed.fields.items()}
    place = None
    if brief.worktree and os.path.exists(brief.worktree / ".git"):
        place = Place(brief.worktree, current_branch(brief.worktree))
    derived = derive(given, role, project, place)
    header = [
        field_text(field, derived[field.key], brief.known) for field in BUILT_IN if field.key in derived
    ]
    if brief.text.lstrip().startswith("/"):
        return header
    return [command_line(role.command, given | derived), *header]


def _reworded(line: str, snippet: Snippet) -> str:
    # Not inside backticks, where a marker is only mentioned.
    pattern = "(?<!`)" + _MARKER.format(name=re.escape(snippet.name))
    return re.sub(pattern, lambda match: f"{match[1]} {snippet.text}", line, flags=re.IGNORECASE)


def _keeps_its_meaning(brief: Compiled, result: str, project: Project) -> bool:
    """A new line can change how Markdown reads its neighbours; then it is better left to the author."""
    after = compile_brief(brief.source._replace(raw=result), project)
    fields_kept = all(after.get(key) == value for key in brief.parsed.fields if (value := brief.get(key)))
    old, new = ({marker.name for marker in version.parsed.markers} for version in (brief, after))
    return fields_kept and old <= new
