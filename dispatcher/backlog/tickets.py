"""The tickets of a backlog, from its files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dispatcher.backlog.targets import Finder, Target
from dispatcher.brief.amend import amended
from dispatcher.brief.compile import Compiled, compile_brief
from dispatcher.brief.load import Source, read_briefs
from dispatcher.brief.text import dispatch_ids, normalise
from dispatcher.landing.candidates import sent_turn
from dispatcher.lifecycle.execute import spec_digest
from dispatcher.model.checks import Delivers
from dispatcher.model.errors import BadInput
from dispatcher.project import Project
from dispatcher.store.ledger import Ledger
from dispatcher.store.markers import Marker

MOST_TICKETS = 5000
_BRIEF_SUFFIXES = (".yaml", ".yml", ".json", ".md", ".markdown")
_MARKDOWN = (".md", ".markdown")


@dataclass
class Ticket:
    brief: Compiled
    target: Target | None
    after: tuple[str, ...] = ()  # The ids of tickets of the backlog.
    after_others: tuple[str, ...] = ()  # The ids of dispatches outside it.

    @property
    def id(self) -> str:
        return self.brief.id or ""

    @property
    def key(self) -> str | None:
        return self.brief.ticket or self.brief.get("thread_id")

    @property
    def owes_commits(self) -> bool:
        return self.brief.role is not None and self.brief.role.delivers is Delivers.COMMITS

    @cached_property
    def spec_sha256(self) -> str:
        return spec_digest(self.brief)

    def owns(self, marker: Marker) -> bool:
        """Whether a dispatch with its id was sent for this ticket, perhaps before its spec was edited."""
        if marker.spec_sha256 == self.spec_sha256:
            return True
        return marker.brief_file is not None and marker.brief_file == self.brief.source.path

    def closed_dispatches(self, ledger: Ledger) -> list[Marker]:
        """Return those that were sent for it, newest first."""
        found = ledger.closed.all_called(self.id)
        return [marker for marker in found if self.owns(marker) and sent_turn(ledger, marker)]


def read_tickets(paths: Sequence[str | os.PathLike[str]], project: Project, finder: Finder) -> list[Ticket]:
    """Return the tickets in the order of their files, each with the Base that it will start from."""
    sources = _read_sources(paths)
    if len(sources) > MOST_TICKETS:
        raise BadInput(f"a backlog may have {MOST_TICKETS:,} tickets, not {len(sources):,}; split it")
    tickets = []
    for source in sources:
        brief = compile_brief(source, project)
        target = finder.of(brief)
        if target and finder.exists(target) and brief.base != target.name:
            brief = compile_brief(amended(brief, target.name), project)
        tickets.append(Ticket(brief, target))
    return tickets


def _read_sources(paths: Sequence[str | os.PathLike[str]]) -> list[Source]:
    if not paths:
        raise BadInput("name a backlog file, a brief or a folder of them; `dispatch-ticket new` writes one")
    by_file: dict[str, list[Source]] = {}  # So that a file which is named twice counts once.
    for path in [os.fspath(path) for path in paths]:
        if os.path.isdir(path):
            by_file |= _read_folder(Path(path))
        else:
            by_file[os.path.realpath(path)] = read_briefs(path)
    return [source for sources in by_file.values() for source in sources]


def _read_folder(folder: Path) -> dict[str, list[Source]]:
    by_file = {}
    for file in sorted(folder.rglob("*")):
        is_hidden = any(name.startswith(".") for name in file.relative_to(folder).parts)
        if is_hidden or file.suffix.lower() not in _BRIEF_SUFFIXES or file.is_dir():
            continue
        sources = read_briefs(file)
        if file.suffix.lower() not in _MARKDOWN or _looks_like_a_brief(sources[0].raw):
            by_file[os.path.realpath(file)] = sources
    if not by_file:
        raise BadInput(
            f"{folder} holds no brief; if it holds tickets, `dispatch-ticket new` makes briefs of them"
        )
    return by_file


def _looks_like_a_brief(markdown: str) -> bool:
    """Tell a text brief, even a faulty one, from the spec or the notes that lie beside it."""
    return normalise(markdown).lstrip().startswith("/") or bool(dispatch_ids(markdown))
