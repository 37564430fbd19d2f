"""The title and the body of a pull request."""

from dataclasses import dataclass

from dispatcher.brief.blocks import fenced
from dispatcher.brief.compile import compile_brief
from dispatcher.brief.load import Source
from dispatcher.landing.candidates import Candidate
from dispatcher.lifecycle.context import Context
from dispatcher.project import Project
from dispatcher.system.printable import escape_controls

_START = "<!-- dispatch-ticket: a repeat of `land --pr` rewrites this part -->"
_END = "<!-- dispatch-ticket: end -->"
_LONGEST_TITLE = 100
_LONGEST_SPEC = 50_000  # GitHub takes a body of 65,536 characters.


@dataclass
class Description:
    title: str
    body: str

    def within(self, earlier: str | None) -> str:
        """Return an earlier body with our part renewed. What people wrote around that stays."""
        before, _, rest = (earlier or "").partition(_START)
        after = rest.rpartition(_END)[2]
        return "\n\n".join(filter(None, (before.rstrip(), self.body, after.strip())))


def describe(context: Context, project: Project, candidate: Candidate) -> Description:
    """Describe a candidate that has passed. In fences, its text mentions nobody, nor closes an issue."""
    marker = candidate.marker
    first_turn = context.ledger.turns.get(marker.token, 1)
    text = context.ledger.turns.text(first_turn) if first_turn else ""
    brief = compile_brief(Source(marker.id, text, typed=False), project)
    spec = escape_controls(brief.get("spec") or "").strip()

    parts = [_START]
    if spec:
        parts += ["### Spec", fenced(_shortened(spec, _LONGEST_SPEC))]
    parts += [f"### Checks on {candidate.tip}", _outcomes(candidate)]
    if marker.closes:
        parts.append(f"Closes {marker.closes}")
    parts.append(_END)
    return Description(_title(brief.ticket or marker.id, spec), "\n\n".join(parts))


def _title(ticket: str, spec: str) -> str:
    headline = spec.partition("\n")[0].lstrip("# ")
    title = f"{ticket}: {headline}" if headline else ticket
    return _shortened(" ".join(escape_controls(title).split()), _LONGEST_TITLE)


def _outcomes(candidate: Candidate) -> str:
    if not candidate.checks:
        return "None were run: the project has none."
    lines = [f"{result.name}: {'passed' if result.passed else 'failed'}" for result in candidate.checks]
    return fenced(escape_controls("\n".join(lines)))


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
