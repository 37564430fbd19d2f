"""`config.yaml`: the project's settings, genres and snippets, laid over the defaults."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dispatcher.model import footprint
from dispatcher.model.hosts import Host
from dispatcher.model.limits import Limits
from dispatcher.project.checks import (
    DEFAULT_AT_ONCE,
    DEFAULT_RETRIES,
    DEFAULT_TIMEOUT_S,
    Check,
    Combining,
    read_checks,
)
from dispatcher.project.hosts import read_hosts
from dispatcher.project.section import Section
from dispatcher.reading.files import read_text
from dispatcher.reading.names import quoted
from dispatcher.reading.yaml_tree import parse_yaml
from dispatcher.system import worktree_roots

_KEYS = (
    "setup",
    "teardown",
    "shared_paths",
    "notify",
    "worktree_root",
    "workspace",
    "fields",
    "guard",
    "hosts",
    "genres",
    "snippets",
    "checks",
    "check_timeout",
    "max_checks",
    "retries",
    "time_limit",
    "token_budget",
    "land",
    "stall_after",
)


class Snippet(NamedTuple):
    """A standing instruction that briefs must carry, as a line that starts `[snippet: name]`."""

    name: str
    text: str
    roles: tuple[str, ...] | None = None  # beside the roles whose own files list it
    when_exists: str | None = None

    @property
    def line(self) -> str:
        return f"[snippet: {self.name}] {self.text}"

    def is_worded(self, words: str) -> bool:
        """Return whether these are the snippet's own words, however they are spaced."""
        return words.split() == self.text.split()


class Config(NamedTuple):
    worktree_root: Path
    workspace: str
    genres: Mapping[str, tuple[str, ...]]  # the fields that each one demands
    snippets: Mapping[str, Snippet]
    checks: Mapping[str, Check]
    hosts: Mapping[str, Host]
    check_timeout: int = DEFAULT_TIMEOUT_S
    max_checks: int = DEFAULT_AT_ONCE
    limits: Limits = Limits()
    retries: int = DEFAULT_RETRIES
    land: Combining = Combining.REBASE
    stall_after: float = 30 * 60  # Seconds.
    setup: str | None = None
    teardown: str | None = None
    shared_paths: tuple[str, ...] = ()
    notify: str | None = None
    fields: tuple[str, ...] = ()
    guard_allow: tuple[str, ...] = ()  # The types of subagent that an orchestrator may start.


def load_config(main: Path, files: list[Path]) -> Config:
    """Read config files in order. Each changes what those before it say."""
    config = Config(
        worktree_root=worktree_roots.default(main),
        workspace=main.name or "dispatch",
        genres={},
        snippets={},
        checks={},
        hosts={},
    )
    for file in files:
        tree = parse_yaml(read_text(file), str(file))
        config = _overlay(config, Section(tree, str(file), _KEYS), main)
    return config._replace(worktree_root=Path(os.path.realpath(config.worktree_root)))


def _overlay(below: Config, section: Section, main: Path) -> Config:
    """Return the config `below`, with one file's settings laid over it."""
    worktree_root = below.worktree_root
    if root := section.text("worktree_root"):
        worktree_root = main / os.path.expanduser(root)

    genres = dict(below.genres)
    for name, genre in section.named("genres", ["required"]):
        genres[name] = genre.field_names("required", default=genres.get(name, ()))

    snippets = dict(below.snippets)
    for name, settings in section.named("snippets", ["text", "roles", "when_exists"]):
        inherited = snippets.get(name, Snippet(name, text=""))
        snippets[name] = _overlay_snippet(inherited, settings)

    retries = section.number("retries", least=0)
    return Config(
        worktree_root=worktree_root,
        checks={**below.checks, **read_checks(section)},
        hosts={**below.hosts, **read_hosts(section)},
        check_timeout=section.number("check_timeout", least=1) or below.check_timeout,
        max_checks=section.number("max_checks", least=1) or below.max_checks,
        limits=section.limits(below.limits),
        retries=below.retries if retries is None else retries,
        land=Combining(section.choice("land", list(Combining), below.land)),
        stall_after=section.duration("stall_after") or below.stall_after,
        workspace=section.text("workspace") or below.workspace,
        genres=genres,
        snippets=snippets,
        setup=section.text("setup", below.setup),
        teardown=section.text("teardown", below.teardown),
        shared_paths=_shared_paths(section),
        notify=section.text("notify", below.notify),
        fields=section.field_names("fields", below.fields),
        guard_allow=section.below("guard", ["allow"]).texts("allow", below.guard_allow),
    )


def _overlay_snippet(below: Snippet, section: Section) -> Snippet:
    written = section.text("text", below.text) or ""
    text = " ".join(written.split())
    if not text:
        raise section.error("text", f"the snippet {below.name!r} has no words; give it a `text`")
    roles = section.texts("roles") if "roles" in section else below.roles
    return Snippet(below.name, text, roles, section.text("when_exists", below.when_exists))


def _shared_paths(section: Section) -> tuple[str, ...]:
    cleaned = []
    for pattern in section.texts("shared_paths"):
        try:
            cleaned.append(footprint.clean(pattern))
        except ValueError as reason:
            raise section.error("shared_paths", f"the shared path {quoted(pattern)} {reason}") from None
    return tuple(cleaned)
