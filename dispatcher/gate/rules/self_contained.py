"""The brief does not lean on a conversation that the agent never saw.

Passes: `Keep the cache, as discussed in docs/cache.md.`
Fails:  `Keep the cache, as discussed earlier.`
"""

import re
from collections.abc import Iterator

from dispatcher.brief.blocks import CODE_SPAN
from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "self-contained"

_BLANK = "|"  # Stands in for skipped text. A space would let a phrase run across it.
_EARLIER = r"(?:earlier|before|previously|yesterday|last (?:time|week|night)|this morning)"
_WE = r"(?:we|you and i)(?:'ve| have| had)?"
_PHRASES = (
    r"as (?:(?:we|was|already|previously|just) ){0,2}discussed",
    rf"(?:as|like|what) {_WE} (?:just |already )?(?:discussed|agreed|talked about)",
    rf"{_WE} (?:discussed|talked about|agreed on) {_EARLIER}",
    rf"as (?:agreed|decided) {_EARLIER}",
    r"as previously (?:agreed|decided)",
    rf"(?:as|like) (?:i|you|we) (?:said|mentioned|told you|explained) {_EARLIER}",
    r"per our (?:conversation|discussion|chat|call)",
    r"(?:per|from|see|in) our (?:earlier|previous|last|prior) (?:conversation|discussion|chat)",
    r"(?:per|from|see|in) my (?:earlier|previous|last|prior) message",
)
_LEANING = re.compile(rf"(?i)\b(?:{'|'.join(_PHRASES)})\b".replace(" ", r"\s{1,20}"))
# What follows the phrase names something that the agent can open: a path, a link, a ticket or a document.
_POINTER = re.compile(
    r"(?i)\s*(?:above|below)\b"
    r"|\s+by\s+(?-i:[A-Z])[^.\n]{0,60}(?:\d{4}|\[\d+\]|et al)"
    r"|(?:\s+\w+){0,2}?[\s,]*(?:\b(?:in|at|on|under|see)\b|[(:])\s*(?:[\w-]+\s+){0,3}?"
    r"(?:\S*[/`\[]|\S*\w\.[a-z]|#\d|[a-z]+-\d)"
    r"|\s+(?:earlier\s+)?(?:in|under)\s(?!\s*(?:[\w'-]+\s+){0,3}?"
    r"(?:conversation|discussion|chat|call|meeting|stand-?up|sync|session|thread|message|turn|person|slack)s?\b)"
)
_QUOTED = re.compile(
    rf"{CODE_SPAN.pattern}|\"[^\"\n]*\"|“[^“”\n]*”|(?<!\w)['\u2018][^'\u2018\u2019\n]*['\u2019](?!\w)"
)


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    text = _without_blocks(brief)
    unquoted = _QUOTED.sub(lambda match: _BLANK * len(match[0]), text)
    line = 0
    counted_to = 0
    for phrase in _LEANING.finditer(unquoted):
        line += text.count("\n", counted_to, phrase.start())
        counted_to = phrase.start()
        following = text[phrase.end() : phrase.end() + 200]
        if _POINTER.match(following):
            continue
        words = " ".join(phrase[0].split())
        problem = f"{quoted(words)} points to a conversation that the agent never saw"
        yield brief.finding(ID, f"{problem}; say what was decided, or name the file that does", line)


def _without_blocks(brief: Compiled) -> str:
    """Return the brief's text with each line of code or quotation blanked out."""
    lines = list(brief.parsed.lines)
    for number in brief.parsed.opaque:
        lines[number] = _BLANK
    return "\n".join(lines)


RULE = Rule(ID, check)
