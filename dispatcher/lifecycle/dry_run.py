"""`send --dry-run`: every check of a `send`, with nothing written, made or typed."""

from typing import NamedTuple

from dispatcher import gate
from dispatcher.brief.load import Source
from dispatcher.brief.text import with_owned_elsewhere
from dispatcher.commands.send import Options, read
from dispatcher.lifecycle import attach, claims, launch, prepare
from dispatcher.lifecycle.context import open_desk
from dispatcher.model.errors import Finding, refusal
from dispatcher.project import Project
from dispatcher.turns import composer
from dispatcher.workspace import worktrees


class Plan(NamedTuple):
    id: str | None
    runtime: str
    pane: str | None
    worktree: str
    branch: str | None
    base: str | None
    base_commit: str | None
    text: str  # As it would be pasted, with the runtime's spelling and escapes.
    warnings: tuple[Finding, ...]


def dry_run(source: Source, options: Options) -> Plan:
    project = Project.load()
    brief, target = read(project, source, options)
    with open_desk(project.repo) as desk:
        live = claims.standing(desk)
    others = [marker.claim() for marker in live]
    report = gate.lint(brief, project, others)
    pane = target and target.listed.pane
    if findings := [*report.findings, *claims.pane_findings(pane, live, source.name)]:
        raise refusal(findings, report.warnings, "A `send` would send nothing.")
    assert brief.worktree
    text, warnings = with_owned_elsewhere(brief.text, others), report.warnings
    if target:
        seat = attach.seat_in(project.repo, target, brief.worktree, options.runtime)
        runtime, encoded = seat.runtime, seat.encode(text)
        composer.inspect(seat, runtime.mark(seat.agent), coming=encoded)
        if options.fresh and brief.worktree != project.repo.main:
            attach.check_movable(project.repo, brief.worktree, report.start_commit)
    else:
        choice = launch.choose(brief.role, options.runtime)
        if worktrees.is_checkout(project.repo, brief.worktree):
            found = prepare.check_existing_worktree(brief, report.start_commit, options.socket)
            warnings += tuple(Finding("worktree", warning) for warning in found)
        elif brief.branch:
            prepare.check_branch_is_free(project.repo, brief.branch, brief.worktree)
        runtime, encoded = choice.runtime, choice.runtime.encode(text)
        warnings += tuple(Finding("runtime", warning) for warning in choice.warnings)
    pasted = "".join(encoded.pieces).rstrip()
    place = str(brief.worktree), brief.branch, brief.base, report.base_commit
    return Plan(brief.id, runtime.name, pane and pane.id, *place, pasted, warnings)
