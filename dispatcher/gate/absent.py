"""One wording for a field that is missing or unfilled, whichever rule asks for it."""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.derive import DERIVED
from dispatcher.brief.parse import labelled
from dispatcher.model.errors import Finding
from dispatcher.reading.names import fold, quoted

FIX_ADDS_IT = "`dispatch-ticket lint --fix` adds it"


def absent(brief: Compiled, rule: str, name: str, wanted: str = "") -> Iterator[Finding]:
    """Yields a finding unless the field is filled. `wanted` says what belongs in it, or who asks for it."""
    field = brief.known[fold(name)]
    if brief.entry(field.key):
        return
    shown = f"`{field.key}`" if brief.typed else f"`{field.label}:`"
    why = f" ({wanted})" if wanted else ""
    entries = brief.entries(field.key)
    if entries and entries[0].value:
        message = f"{shown} is only the placeholder {quoted(entries[0].value)}; fill it in{why}"
    elif entries or (brief.typed and field.key in brief.typed.lines):
        if brief.typed and field.key not in brief.typed.values:
            return  # it has the wrong shape, which the rule on keys has said
        message = f"{shown} is empty; fill it in{why}"
    elif not brief.typed and (hidden := _hidden_at(brief, field.key)) is not None:
        message = (
            f"{shown} is missing: here it is inside code or a quotation; give it outside, after a blank line"
        )
        yield brief.finding(rule, message, hidden)
        return
    else:
        can_fix = not brief.typed and field.key in DERIVED and brief.role and brief.ticket
        message = f"{shown} is missing; {FIX_ADDS_IT if can_fix else 'add it'}{why}"
    yield brief.finding(rule, message, field.key)


def _hidden_at(brief: Compiled, key: str) -> int | None:
    for number in sorted(brief.parsed.opaque):
        names = (name for name, _ in labelled(brief.parsed.lines[number].lstrip("> ")))
        if any(name in brief.known and brief.known[name].key == key for name in names):
            return number
    return None
