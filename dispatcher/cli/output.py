"""Printing: results to stdout, progress and errors to stderr."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

from dispatcher.model.errors import Finding
from dispatcher.system.printable import escape_controls

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value, for errors too.")]


def say_out(text: str) -> None:
    print(escape_controls(text), flush=True)


def say_err(text: str) -> None:
    print(escape_controls(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def say_warnings(warnings: Iterable[Finding | str]) -> None:
    for warning in warnings:
        say_err(f"warning: {warning}")


def findings_json(findings: Iterable[Finding]) -> list[dict[str, object]]:
    return [finding._asdict() for finding in findings]


def table(rows: Sequence[Sequence[str]]) -> str:
    """Return the rows as text, with their columns lined up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for cells in rows:
        padded = map(str.ljust, cells, widths)
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def one_line(text: str) -> str:
    return " ".join(text.split())
