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
    briefs: int  # how many were checked
    findings: list[Finding]
    warnings: list[Finding]
    fixed: list[str]  # the files that were rewritten


def lint_files(paths: Sequence[str], fix: bool = False) -> Linted:
    """Run the gate on the briefs in these files. With `fix`, first add what can be derived.

    The briefs of a fleet file are also checked against each other. Separate files are not.
    """
    if fix and "-" in paths:
        raise BadInput("--fix rewrites files, so it cannot take stdin; save the brief and name the file")
    project = Project.load()
    singles = []
    fleets = []
    for path in dict.fromkeys(paths):
        briefs = [compile_brief(source, project) for source in read_briefs(path)]
        if len(briefs) == 1:
            singles += briefs
        else:
            fleets.append(briefs)

    fixed_files = []
    if fix:  # Only a text brief can be fixed, and a fleet's are typed.
        for index, brief in enumerate(singles):
            if better := _fix(brief, project):
                singles[index] = better
                fixed_files.append(better.source.name)

    live = live_claims(project.repo)
    reports = gate.lint_many(singles, project, live, ignore_own_claim=True)
    for fleet in fleets:
        reports += gate.lint_many(fleet, project, live, together=True, ignore_own_claim=True)
    return Linted(len(reports), gate.all_findings(reports), gate.all_warnings(reports), fixed_files)


def validate(brief: "Brief | Source | str | Path", project: Project | None = None) -> None:
    """Raise one `Refused` that names everything wrong with the brief. Live claims are left to `send`."""
    project = project or Project.load()
    compiled = compile_brief(as_source(brief), project)
    report = gate.lint(compiled, project)
    findings = list(report.findings)
    if _has_default_base(compiled):
        # In a repository with no commit yet it resolves to nothing, which is not the brief's fault.
        findings = [finding for finding in findings if finding.rule != "base"]
    if findings:
        raise refusal(findings, report.warnings)


def _has_default_base(brief: Compiled) -> bool:
    """Return whether the brief's base was derived, and not given."""
    if not brief.typed or not brief.base:
        return False
    return not brief.typed.values.get("base")


def _fix(brief: Compiled, project: Project) -> Compiled | None:
    """Fix a text brief's file, and return the new brief. Return None if there was nothing to change."""
    from dispatcher.brief.fix import fixed  # Only `--fix` needs it.

    text = fixed(brief, project)
    if text == brief.source.raw:
        return None
    _rewrite(brief.source.name, text)
    return compile_brief(Source(brief.source.name, text, typed=False), project)


def _rewrite(name: str, text: str) -> None:
    """Replace a file's text by a rename, so that a full disk cannot cost anyone their brief."""
    target = Path(os.path.realpath(name))
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        if not target.is_file() or not os.access(target, os.W_OK):
            raise BadInput(f"cannot fix {name}: it is not a writable file; fix a copy of it")
        draft.write_bytes(text.encode())
        shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise BadInput(f"cannot fix {name}: {error.strerror}; it is unchanged") from None
