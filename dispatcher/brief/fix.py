"""`lint --fix`: add to a text brief what can be derived, refresh its snippets, and change nothing else."""

import os
import re

from dispatcher.brief.compile import Compiled, compile_brief
from dispatcher.brief.derive import Place, command_line, current_branch, derive
from dispatcher.brief.fields import BUILT_IN
from dispatcher.brief.load import Source
from dispatcher.brief.parse import parse
from dispatcher.brief.render import field_text
from dispatcher.brief.text import blank_lines_at_top
from dispatcher.project import Project, Role, Snippet

_SNIPPET_TAG = r"(\[snippet:\s?{name}\](?:\*\*|__)?)[^\r\n]*?(?= ?\[snippet:|[\r\n]|$)"


class _File:
    """The user's file, edited by the line numbers of the brief's text. Its BOM and line endings are kept."""

    def __init__(self, raw: str) -> None:
        self._bom = "\ufeff" if raw.startswith("\ufeff") else ""
        self._lines: list[str] = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", raw.removeprefix(self._bom))
        first_ending = re.search(r"\r\n|\r|\n", raw)
        self._newline = first_ending[0] if first_ending else "\n"
        self._top = blank_lines_at_top(raw)

    def reword(self, number: int, snippet: Snippet) -> None:
        """Put the registry's words after the snippet's tag on this line."""
        index = self._top + number
        self._lines[index] = _reworded(self._lines[index], snippet)

    def insert(self, number: int, added: list[str]) -> None:
        """Add lines before this one."""
        if not added:
            return
        index = self._top + number
        if index > 0 and not self._lines[index - 1].endswith(("\n", "\r")):
            self._lines[index - 1] += self._newline
        self._lines[index:index] = [text.replace("\n", self._newline) + self._newline for text in added]

    def text(self) -> str:
        return self._bom + "".join(self._lines)


def fixed(brief: Compiled, project: Project) -> str:
    """Return the new text of the user's file, or the old one if there is nothing safe to change."""
    raw = brief.source.raw
    if brief.typed or not brief.role:
        return raw
    file = _File(raw)
    for tag in brief.parsed.snippet_tags:
        snippet = project.config.snippets.get(tag.name)
        if snippet and not snippet.is_worded(tag.words):
            file.reword(tag.line, snippet)

    header = _header(brief, brief.role, project)
    snippets = _missing_snippets(brief, brief.role, project)
    if _ends_in_open_fence(brief):
        header += snippets
    elif snippets:
        if not _ends_in_snippet(brief):
            snippets.insert(0, "")
        file.insert(len(brief.parsed.lines), snippets)
    has_command = brief.text.startswith("/")
    file.insert(1 if has_command else 0, header)

    result = file.text()
    return result if _keeps_its_meaning(brief, result, project) else raw


def _snippet_names(brief: Compiled) -> set[str]:
    return {tag.name for tag in brief.parsed.snippet_tags}


def _missing_snippets(brief: Compiled, role: Role, project: Project) -> list[str]:
    """Return a line for each mandatory snippet that the brief lacks."""
    present = _snippet_names(brief)
    return [snippet.line for snippet in project.snippets_for(role) if snippet.name not in present]


def _ends_in_open_fence(brief: Compiled) -> bool:
    """Return whether a paragraph added at the end would be read as code."""
    longer = parse(f"{brief.text}\n\nmore", brief.known)
    last_line = len(longer.lines) - 1
    return last_line in longer.opaque


def _ends_in_snippet(brief: Compiled) -> bool:
    last_line = len(brief.parsed.lines) - 1
    return any(tag.line == last_line for tag in brief.parsed.snippet_tags)


def _header(brief: Compiled, role: Role, project: Project) -> list[str]:
    """Return the lines to add at the top: the command if there is none, and the derived fields."""
    given = {}
    for key, entries in brief.parsed.fields.items():
        given[key] = brief.get(key) or entries[0].value
    place = None
    if brief.worktree and os.path.exists(brief.worktree / ".git"):
        place = Place(brief.worktree, current_branch(brief.worktree))
    derived = derive(given, role, project, place)

    header = []
    if not brief.text.lstrip().startswith("/"):
        header.append(command_line(role.command, given | derived))
    for field in BUILT_IN:
        if field.key in derived:
            header.append(field_text(field, derived[field.key], brief.known))
    return header


def _reworded(line: str, snippet: Snippet) -> str:
    # Not inside backticks, where a tag is only mentioned.
    pattern = "(?<!`)" + _SNIPPET_TAG.format(name=re.escape(snippet.name))
    return re.sub(pattern, lambda match: f"{match[1]} {snippet.text}", line, flags=re.IGNORECASE)


def _keeps_its_meaning(brief: Compiled, result: str, project: Project) -> bool:
    """Return whether the new text has every value and snippet of the old.

    A new line can change how Markdown reads its neighbours. Then the fix is better left to the author.
    """
    after = compile_brief(Source(brief.source.name, result, typed=False), project)
    for key in brief.parsed.fields:
        value = brief.get(key)
        if value and after.get(key) != value:
            return False
    return _snippet_names(brief) <= _snippet_names(after)
