"""The gate without a dispatch."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dispatcher import gate
from dispatcher.brief.compile import Compiled, compile_brief
from dispatcher.brief.load import Source, as_source, read_briefs
from dispatcher.model.errors import BadInput, Finding, refusal
from dispatcher.project import Project
from dispatcher.store.marker_files import live_claims

if TYPE_CHECKING:
    from dispatcher.brief.model import Brief


class Linted(NamedTuple):
    briefs: int
    findings: list[Finding]
    warnings: list[Finding]
    fixed: list[str]


def lint_files(paths: Sequence[str], fix: bool = False) -> Linted:
    """The briefs of a fleet file are also checked against each other; separate files are not."""
    if fix and "-" in paths:
        raise BadInput("--fix rewrites files, so it cannot take stdin; save the brief and name the file")
    project = Project.load()
    files = [
        [compile_brief(source, project) for source in read_briefs(path)] for path in dict.fromkeys(paths)
    ]
    fixed = []
    for briefs in files if fix else ():
        if better := _fix(briefs[0], project):
            briefs[0] = better
            fixed.append(better.source.name)

    live = live_claims(project.repo)
    alone = [briefs[0] for briefs in files if len(briefs) == 1]
    reports = gate.lint_many(alone, project, live, ignore_own_claim=True)
    for fleet in (briefs for briefs in files if len(briefs) > 1):
        reports += gate.lint_many(fleet, project, live, together=True, ignore_own_claim=True)
    # A fault in a fleet's defaults is found once for each of its briefs.
    findings = dict.fromkeys(finding for report in reports for finding in report.findings)
    warnings = dict.fromkeys(warning for report in reports for warning in report.warnings)
    return Linted(len(reports), list(findings), list(warnings), fixed)


def validate(brief: "Brief | Source | str | Path", project: Project | None = None) -> None:
    """Raise one `Refused` that names everything wrong with the brief. Live claims are left to `send`."""
    project = project or Project.load()
    compiled = compile_brief(as_source(brief), project)
    report = gate.lint(compiled, project)
    # In a repository with no commit yet the default base resolves to nothing, which is not the brief's fault.
    default_base = compiled.base and compiled.typed and not compiled.typed.values.get("base")
    findings = [finding for finding in report.findings if not (default_base and finding.rule == "base")]
    if findings:
        raise refusal(findings, report.warnings)


def _fix(brief: Compiled, project: Project) -> Compiled | None:
    from dispatcher.brief.fix import fixed

    text = fixed(brief, project)
    if text == brief.source.raw:
        return None
    # Written beside the file and then renamed, so that a full disk cannot cost anyone their brief.
    target = Path(os.path.realpath(brief.source.name))
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        if not (target.is_file() and os.access(target, os.W_OK)):
            raise BadInput(f"cannot fix {brief.source.name}: it is not a writable file; fix a copy of it")
        draft.write_bytes(text.encode())
        shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise BadInput(f"cannot fix {brief.source.name}: {error.strerror}; it is unchanged") from None
    return compile_brief(brief.source._replace(raw=text), project)
