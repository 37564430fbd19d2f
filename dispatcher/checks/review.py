"""Reading the verdict of a reviewer's report."""

import re

from dispatcher.model.checks import ReviewVerdict

_LABEL = re.compile(r"(?:final |overall |my |review )?verdict\b\W*(?:is\b\W*)?")
_CHANGES = re.compile(
    r"\b(?:needs? (?:changes|work)|not (?:yet )?ready|changes (?:are )?(?:needed|requested|required)|"
    r"request(?:ing)? changes)\b|^changes\b\W*$|^changes[.:;,!]"
)
_NO_CHANGES = re.compile(r"\bno changes (?:are )?(?:needed|requested|required)\b")
# The word must stand alone: "ready once the test is fixed" is no verdict.
_READY = re.compile(r"ready(?: to (?:merge|land|ship))?\s*(?:$|[.!;:(—–]|-\s|,\s*$)")
_CONDITION = re.compile(r"\b(?:but|if|once|after|unless|except|provided|pending)\b")
_FENCED = re.compile(r"(?ms)^\s*(```|~~~).*?^\s*\1")
_DECORATION = re.compile(r"[*_`#]|^\W+")


def verdict_of(report: str) -> ReviewVerdict | None:
    """Return the verdict that a report opens with or labels, or None if it gives none, or two."""
    lines = [line for line in _FENCED.sub("", report).lower().split("\n") if _is_own_words(line)]
    plain = [_DECORATION.sub("", line).strip() for line in lines]
    statements = _labelled(plain)
    if not statements:
        body = [words for line, words in zip(lines, plain, strict=True) if not line.startswith("#")]
        statements = [words for words in plain[:1] + body[:1] if _read(words, is_labelled=False)]
    verdicts = {_read(statement) for statement in statements}
    return verdicts.pop() if len(verdicts) == 1 else None


def _is_own_words(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(">")


def _labelled(lines: list[str]) -> list[str]:
    """Return what follows each "Verdict:", on its line or below it."""
    statements = []
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        if label := _LABEL.match(line):
            statements.append(line[label.end() :] or below)
    return statements


def _read(statement: str, is_labelled: bool = True) -> ReviewVerdict | None:
    statement = _NO_CHANGES.sub("", statement)
    wants_changes = _CHANGES.search(statement) if is_labelled else _CHANGES.match(statement)
    if wants_changes:
        return None if statement.startswith("ready") else ReviewVerdict.CHANGES
    first_sentence = statement.partition(". ")[0]
    if _READY.match(statement) and not _CONDITION.search(first_sentence):
        return ReviewVerdict.READY
    return None
