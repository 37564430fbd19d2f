"""One wording for a field that is missing or unfilled, whichever rule asks for it."""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.derive import DERIVED
from dispatcher.brief.parse import labelled
from dispatcher.model.errors import Finding
from dispatcher.reading.names import fold, quoted

FIX_ADDS_IT = "`dispatch-ticket lint --fix` adds it"


def absent(brief: Compiled, rule: str, name: str, wanted: str = "") -> Iterator[Finding]:
    """Yield a finding unless the field is filled. `wanted` says what belongs in it, or who asks for it."""
    field = brief.known[fold(name)]
    if brief.first_filled(field.key):
        return
    shown = f"`{field.key}`" if brief.typed else f"`{field.label}:`"
    why = f" ({wanted})" if wanted else ""

    entries = brief.all_entries(field.key)
    if entries and entries[0].value:
        message = f"{shown} is only the placeholder {quoted(entries[0].value)}; fill it in{why}"
        yield brief.finding(rule, message, field.key)
    elif entries or _has_typed_key(brief, field.key):
        # A typed value of the wrong shape is left out of the values, and the rule `key` reports it.
        if not brief.typed or field.key in brief.typed.values:
            yield brief.finding(rule, f"{shown} is empty; fill it in{why}", field.key)
    elif (line := _hidden_at(brief, field.key)) is not None:
        advice = "here it is inside code or a quotation; give it outside, after a blank line"
        yield brief.finding(rule, f"{shown} is missing: {advice}", line)
    else:
        advice = FIX_ADDS_IT if _fix_can_add(brief, field.key) else "add it"
        yield brief.finding(rule, f"{shown} is missing; {advice}{why}", field.key)


def _has_typed_key(brief: Compiled, key: str) -> bool:
    return brief.typed is not None and key in brief.typed.lines


def _fix_can_add(brief: Compiled, key: str) -> bool:
    """Return whether `lint --fix` would derive this field. It needs a text brief's role and ticket."""
    if brief.typed or key not in DERIVED:
        return False
    return bool(brief.role and brief.ticket)


def _hidden_at(brief: Compiled, key: str) -> int | None:
    """Return the first line at which a text brief gives the field inside code or a quotation."""
    if brief.typed:
        return None
    for number in sorted(brief.parsed.opaque):
        line = brief.parsed.lines[number].lstrip("> ")
        for name, _ in labelled(line):
            field = brief.known.get(name)
            if field and field.key == key:
                return number
    return None
