"""A source, text or typed, to the one model that the gate checks and `send` acts on."""

import contextlib
import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from dispatcher.brief.derive import Place, command_line, derive
from dispatcher.brief.fields import Kind, known_fields
from dispatcher.brief.load import Source
from dispatcher.brief.must_pass import entries_of, read_demand
from dispatcher.brief.parse import Entry, parse
from dispatcher.brief.paths import Cite, can_be_path, inside_repository, read_cites, read_footprint
from dispatcher.brief.render import render
from dispatcher.brief.settings import SETTINGS, WantedAgent, is_prose
from dispatcher.brief.text import blank_lines_at_top, normalise
from dispatcher.brief.typed import KEY_RULE, Typed, read_typed
from dispatcher.brief.values import is_filled, list_entries, read_value, whole_number
from dispatcher.model.claim import Claim, Quota
from dispatcher.model.errors import Finding
from dispatcher.model.footprint import clean
from dispatcher.model.limits import Limits
from dispatcher.project import Project
from dispatcher.project.roles import COMMAND
from dispatcher.reading import amounts, durations
from dispatcher.reading.names import fold, quoted

__all__ = ["Compiled", "Place", "Quota", "compile_brief"]

_ID = re.compile(r"[a-z0-9][a-z0-9._-]{0,119}")
_GITHUB_ISSUE = re.compile(r"(?:[\w.-]+/[\w.-]+)?#[0-9]{1,10}", re.ASCII)
# What `git check-ref-format --branch` refuses, without a process for each brief.
_BAD_BRANCH = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/]|[/.]$|(^|/)\.|\.lock(/|$)|^(HEAD|@)$")


class Compiled:
    """A brief's canonical text, and what it says. A value that is missing, or unsafe to act on, is None."""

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
        self._source_lines = source_lines  # for each line of the text, its line in the user's file
        self.known = known_fields(project.field_names())
        self.parsed = parse(text, self.known)

        first_word = re.split(r"\s", self.parsed.lines[0], maxsplit=1)[0]
        self.command = _if_matching(COMMAND, first_word)
        self.id = _if_matching(_ID, self.get("dispatch_id"))
        self.role = project.roles.get(self._lowered("role"))
        self.genre = self._lowered("genre") or None
        self.ticket = self.get("ticket")
        self.workspace = self.get("workspace")
        self.base = self.get("base")
        self.commit = self.get("commit")
        self.isolated = self._lowered("isolation") != "none"
        self.detached = bool(self.role and self.role.detached)
        self.is_typed_research = typed is not None and "thread_id" in typed.values
        demanded_names = project.config.genres.get(self._lowered("genre"), ())
        self._demanded = {self.known[fold(name)].key for name in demanded_names}

    def all_entries(self, field: str) -> list[Entry]:
        """Return every place where the field is given, under any spelling of its name."""
        known = self.known.get(fold(field))
        if not known:
            return []
        return self.parsed.fields.get(known.key, [])

    def first_filled(self, field: str) -> Entry | None:
        """Return the first place that gives the field a real value, and no placeholder."""
        for entry in self.all_entries(field):
            if is_filled(entry.value):
                return entry
        return None

    def get(self, field: str) -> str | None:
        """Return the field's value, or None if it is missing.

        A placeholder, such as `TBD`, is hidden: it counts as missing. In a text brief, `Name: value` ends
        with its line, so prose that wraps below it is left out. `brief.text` has all the prose.
        """
        entry = self.first_filled(field)
        return entry.value if entry else None

    def _lowered(self, field: str) -> str:
        return (self.get(field) or "").lower()

    def demands(self, key: str) -> bool:
        """Return whether the brief's genre requires this field, and so turns on its content rule."""
        return key in self._demanded

    @cached_property
    def branch(self) -> str | None:
        """The agent's branch, if git would take its name. A detached role has none."""
        name = self.get("branch")
        if not name or self.detached:
            return None
        if not can_be_path(name) or _BAD_BRANCH.search(name):
            return None
        return name

    @cached_property
    def worktree(self) -> Path | None:
        """The worktree's absolute path, with links resolved."""
        path = self.get("worktree")
        if path and os.path.isabs(path) and can_be_path(path):
            return Path(os.path.realpath(path))
        return None

    @cached_property
    def footprint(self) -> tuple[str, ...]:
        """The usable patterns of every `Footprint:`, each once."""
        patterns = []
        for entry in self.all_entries("footprint"):
            for pattern in read_footprint(entry.value).patterns:
                patterns.append(clean(pattern, self._repo.has_folder))
        return tuple(dict.fromkeys(patterns))

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The files and folders of every `Inputs:` that lie inside the repository, each once."""
        paths = []
        for entry in self.all_entries("inputs"):
            for path in read_footprint(entry.value).patterns:
                with contextlib.suppress(ValueError):
                    paths.append(inside_repository(path.removesuffix("/")))
        return tuple(dict.fromkeys(paths))

    @cached_property
    def cites(self) -> tuple[Cite, ...]:
        cites = []
        for entry in self.all_entries("cites"):
            cites += read_cites(entry.value).cites
        return tuple(cites)

    @cached_property
    def output_path(self) -> str | None:
        try:
            return inside_repository(self.get("output_path") or "")
        except ValueError:
            return None

    @cached_property
    def quota(self) -> Quota | None:
        calls = whole_number(self.get("tool_quota"))
        writes = whole_number(self.get("write_budget"))
        if calls is None or writes is None:
            return None
        return Quota(calls, writes, self.get("pacing_instruction") or "")

    @cached_property
    def must_pass(self) -> tuple[str, ...]:
        """The usable entries of every `Must pass:`, quoted as for a shell."""
        demands = []
        for field in self.all_entries("must_pass"):
            for entry in entries_of(field.value):
                with contextlib.suppress(ValueError):  # The gate names it.
                    demands.append(str(read_demand(entry)))
        return tuple(dict.fromkeys(demands))

    @cached_property
    def retries(self) -> int | None:
        return whole_number(self.get("retries"))

    def written_settings(self, key: str) -> list[str]:
        """Return what stands under a setting's name, whether or not it fits."""
        if not self.known[fold(key)].is_setting:
            return []
        if self.typed:
            values = [read_value(self.typed.values.get(key, ""), Kind.WORD)]
        else:
            values = [entry.value for entry in self.all_entries(key)]
        return [value for value in dict.fromkeys(values) if is_filled(value)]

    def usable_settings(self, key: str) -> list[str]:
        """Return the values of a setting that can be acted on."""
        written = self.written_settings(key)
        if self.typed:
            return [value for value in written if SETTINGS[key].fits(value)]
        # Without a runtime, `Model: User` and `Effort: high` may well be about the ticket.
        if key in ("model", "effort") and not self.usable_settings("runtime"):
            return []
        return [value for value in written if not is_prose(key, value)]

    def _setting(self, key: str) -> str:
        return next(iter(self.usable_settings(key)), "")

    @cached_property
    def wanted_agent(self) -> WantedAgent:
        return WantedAgent(
            runtime=self._setting("runtime").lower() or None,
            model=self._setting("model") or None,
            effort=self._setting("effort") or None,
        )

    @cached_property
    def limits(self) -> Limits:
        return Limits(
            time_limit=durations.seconds_of(self._setting("time_limit")),
            token_budget=amounts.tokens_of(self._setting("token_budget")),
        )

    @cached_property
    def after(self) -> tuple[str, ...]:
        """The names in every `After:`, each once."""
        names = []
        for entry in self.all_entries("after"):
            names += [read_value(name, Kind.WORD) for name in list_entries(entry.value)]
        return tuple(dict.fromkeys(names))

    @cached_property
    def closes(self) -> str | None:
        """The GitHub issue of `Closes:`, or of a `Ticket:` that is written as one, such as `#12`."""
        written = self.get("closes") or ""
        if written.isascii() and written.isdigit():
            written = f"#{written}"
        return _if_matching(_GITHUB_ISSUE, written or self.ticket)

    def claim(self) -> Claim:
        """Return what the dispatch would own.

        For a brief with no id, the claim's id is empty. For a role that claims no ticket, such as a reviewer,
        its ticket is None.
        """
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
        """Make a finding in the user's own file. `at` is a field's key, or a line of the text (from 0)."""
        return Finding(rule, message, self._source_line(at), self.source.name)

    def _source_line(self, at: str | int | None) -> int | None:
        if isinstance(at, int):
            return self._source_lines[at]
        if at:
            if self.typed and at in self.typed.lines:
                return self.typed.lines[at]
            if entries := self.all_entries(at):
                entry = self.first_filled(at) or entries[0]
                return self._source_lines[entry.line]
        return self.typed.first_line if self.typed else None


def _if_matching(pattern: re.Pattern[str], value: str | None) -> str | None:
    if value and pattern.fullmatch(value):
        return value
    return None


def compile_brief(source: Source, project: Project, place: Place | None = None) -> Compiled:
    """Read a brief of either kind. Faults of content are not raised: the gate reports them all at once."""
    if source.typed:
        return _compile_typed(source, project, place)
    text = normalise(source.raw)
    first_line = blank_lines_at_top(source.raw) + 1
    line_count = text.count("\n") + 1
    return Compiled(source, text, project, place, range(first_line, first_line + line_count))


def _compile_typed(source: Source, project: Project, place: Place | None) -> Compiled:
    """Derive what a typed brief leaves out, and render it as text."""
    known = known_fields(project.field_names())
    typed = read_typed(source, known)
    values = dict(typed.values)
    if "thread_id" in values:  # In a research brief, `role` gives the angle.
        values.setdefault("angle", values.get("role", ""))
        values["role"] = "researcher"
    # With an unknown role the builder stands in, so that one mistake does not draw ten findings.
    role = project.roles.get(values.get("role", "").lower(), project.roles["builder"])
    values |= derive(values, role, project, place)

    command = values.pop("command", "") or role.command
    if not command.startswith("/") or "\n" in command:
        message = f"`command` is {quoted(command)}; give one line such as {role.command}, or leave it out"
        typed.findings.append(Finding(KEY_RULE, message, typed.lines["command"], source.name))
        command = role.command

    lines = []
    source_lines = []
    for piece in render(command_line(command, values), values, known, role, project):
        for line in piece.text.split("\n"):
            lines.append(line)
            source_lines.append(typed.lines.get(piece.key, typed.first_line))
    text = "\n".join(lines).rstrip("\n")
    return Compiled(source, text, project, place, source_lines, typed)
