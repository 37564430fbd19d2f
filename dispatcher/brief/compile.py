"""A source, text or typed, to the one model that the gate checks and `send` acts on."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from dispatcher.brief.derive import Place, command_line, derive
from dispatcher.brief.fields import known_fields
from dispatcher.brief.load import Source
from dispatcher.brief.parse import Entry, parse
from dispatcher.brief.paths import Cite, can_be_path, inside_repository, read_cites, read_footprint
from dispatcher.brief.render import render
from dispatcher.brief.text import normalise_with_offset
from dispatcher.brief.typed import RULE as KEY_RULE
from dispatcher.brief.typed import Typed, read_typed
from dispatcher.brief.values import is_filled, whole_number
from dispatcher.model.claim import Claim, Quota
from dispatcher.model.errors import Finding
from dispatcher.model.footprint import clean
from dispatcher.project import Project
from dispatcher.project.roles import COMMAND
from dispatcher.reading.names import fold, quoted

__all__ = ["Compiled", "Place", "Quota", "compile_brief"]

_ID = re.compile(r"[a-z0-9][a-z0-9._-]{0,119}")
# What `git check-ref-format --branch` refuses, without a process for each brief.
_BAD_BRANCH = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/]|[/.]$|(^|/)\.|\.lock(/|$)|^(HEAD|@)$")


class Compiled:
    """The canonical text and what it says. A value that is missing, or unsafe to act on, is None."""

    def __init__(
        self,
        source: Source,
        text: str,
        project: Project,
        place: Place | None,
        source_lines: Sequence[int | None],
        typed: Typed | None = None,
    ) -> None:
        self.source = source
        self._repo = project.repo
        self.text = text
        self.place = place
        self.typed = typed
        self._source_lines = source_lines
        self.known = known_fields(project.field_names())
        self.parsed = parse(text, self.known)

        first_word = re.split(r"\s", self.parsed.lines[0], maxsplit=1)[0]
        self.command = first_word if COMMAND.fullmatch(first_word) else None
        self.id = value if _ID.fullmatch(value := self.get("dispatch_id") or "") else None
        self.role = project.roles.get((self.get("role") or "").lower())
        self.genre = (self.get("genre") or "").lower() or None
        self.ticket = self.get("ticket")
        self.workspace = self.get("workspace")
        self.base = self.get("base")
        self.commit = self.get("commit")
        self.isolated = (self.get("isolation") or "").lower() != "none"
        self.detached = bool(self.role and self.role.detached)
        self._demanded = {
            self.known[fold(name)].key for name in project.config.genres.get(self.genre or "", ())
        }

    def entries(self, field: str) -> list[Entry]:
        """Every place where the field is given, under any spelling of its name."""
        known = self.known.get(fold(field))
        return self.parsed.fields.get(known.key, []) if known else []

    def entry(self, field: str) -> Entry | None:
        """The first place that gives the field a real value."""
        return next((entry for entry in self.entries(field) if is_filled(entry.value)), None)

    def get(self, field: str) -> str | None:
        return entry.value if (entry := self.entry(field)) else None

    def demands(self, key: str) -> bool:
        """Whether the brief's genre requires this field, and so turns on its content rule."""
        return key in self._demanded

    @cached_property
    def branch(self) -> str | None:
        name = self.get("branch")
        return (
            name
            if name and not self.detached and can_be_path(name) and not _BAD_BRANCH.search(name)
            else None
        )

    @cached_property
    def worktree(self) -> Path | None:
        path = self.get("worktree")
        return Path(os.path.realpath(path)) if path and os.path.isabs(path) and can_be_path(path) else None

    @cached_property
    def footprint(self) -> tuple[str, ...]:
        patterns = (
            pattern for entry in self.entries("footprint") for pattern in read_footprint(entry.value)[0]
        )
        return tuple(dict.fromkeys(clean(pattern, self._repo.has_folder) for pattern in patterns))

    @cached_property
    def cites(self) -> tuple[Cite, ...]:
        return tuple(cite for entry in self.entries("cites") for cite in read_cites(entry.value)[0])

    @cached_property
    def output_path(self) -> str | None:
        try:
            return inside_repository(self.get("output_path") or "")
        except ValueError:
            return None

    @cached_property
    def quota(self) -> Quota | None:
        calls, writes = whole_number(self.get("tool_quota")), whole_number(self.get("write_budget"))
        if calls is None or writes is None:
            return None
        return Quota(calls, writes, self.get("pacing_instruction") or "")

    def claim(self) -> Claim:
        """For a brief with no id, the claim's id is empty."""
        claims_ticket = not self.detached and (self.role is None or self.role.claims_ticket)
        return Claim(
            id=self.id or "",
            ticket=self.ticket if claims_ticket else None,
            branch=self.branch,
            worktree=str(self.worktree) if self.worktree else None,
            footprint=() if self.detached else self.footprint,
            output_path=self.output_path,
        )

    def finding(self, rule: str, message: str, at: str | int | None = None) -> Finding:
        """A finding at a field or at a line of the text (from 0), placed in the user's own file."""
        line = self.typed.first_line if self.typed else None
        if isinstance(at, int):
            line = self._source_lines[at]
        elif at and self.typed and at in self.typed.lines:
            line = self.typed.lines[at]
        elif at and (entries := self.entries(at)):
            line = self._source_lines[(self.entry(at) or entries[0]).line]
        return Finding(rule, message, line, self.source.name)


def compile_brief(source: Source, project: Project, place: Place | None = None) -> Compiled:
    """Faults of content are not raised here: the gate reports them all at once."""
    if source.typed:
        return _compile_typed(source, project, place)
    text, skipped = normalise_with_offset(source.raw)
    return Compiled(source, text, project, place, range(skipped + 1, skipped + text.count("\n") + 2))


def _compile_typed(source: Source, project: Project, place: Place | None) -> Compiled:
    known = known_fields(project.field_names())
    typed = read_typed(source, known)
    values = dict(typed.values)
    if "thread_id" in values:
        values = {"angle": values.get("role", "")} | values | {"role": "researcher"}
    # With an unknown role the builder stands in, so that one mistake does not draw ten findings.
    role = project.roles.get(values.get("role", "").lower(), project.roles["builder"])
    values |= derive(values, role, project, place)

    command = values.pop("command", "") or role.command
    if not command.startswith("/") or "\n" in command:
        message = f"`command` is {quoted(command)}; give one line such as {role.command}, or leave it out"
        typed.findings.append(Finding(KEY_RULE, message, typed.lines["command"], source.name))
        command = role.command

    pieces = list(render(command_line(command, values), values, known, role, project))
    lines = [typed.lines.get(key or "", typed.first_line) for key, text in pieces for _ in text.split("\n")]
    return Compiled(source, "\n".join(text for _, text in pieces).rstrip("\n"), project, place, lines, typed)
