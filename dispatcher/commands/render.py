"""The text that a brief compiles to."""

from pathlib import Path
from typing import TYPE_CHECKING

from dispatcher import gate
from dispatcher.brief.compile import Compiled, compile_brief
from dispatcher.brief.load import Source, as_source, read_briefs
from dispatcher.gate.rules import key, required, role, unsafe_bytes
from dispatcher.model.errors import refusal
from dispatcher.project import Project

if TYPE_CHECKING:
    from dispatcher.brief.model import Brief

# With one of these, the text would leave out something that the user wrote or has to write.
_SPOILS_THE_TEXT = (key.ID, required.ID, role.ID, unsafe_bytes.ID)


def render_brief(brief: "Brief | Source | str | Path", project: Project | None = None) -> str:
    """Return the text that `send` would deliver. It checks nothing: `validate` does."""
    return compile_brief(as_source(brief), project or Project.load()).text


def render_file(path: str) -> list[Compiled]:
    """Compile the brief in a file, or each of a fleet file's. Refuse one whose text would be spoiled."""
    project = Project.load()
    briefs = [compile_brief(source, project) for source in read_briefs(path)]
    typed_briefs = [brief for brief in briefs if brief.typed]
    findings = gate.all_findings(gate.lint_many(typed_briefs, project))
    if any(finding.rule in _SPOILS_THE_TEXT for finding in findings):
        raise refusal(findings, (), "Correct the brief and run this again.")
    return briefs
