"""Printing: results to stdout, progress and errors to stderr."""

import json
import shutil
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


def fit_terminal(text: str) -> str:
    """Return the text with each line cut to the terminal's width. For a pipe or a file, nothing is cut."""
    if not sys.stdout.isatty():
        return text
    from rich.cells import cell_len, set_cell_size  # Slow to import, and a script has no use for it.

    width = shutil.get_terminal_size().columns
    lines = []
    # Escaped first, since that makes a line longer.
    for line in escape_controls(text).split("\n"):
        if cell_len(line) > width:
            line = set_cell_size(line, width - 1) + "…"
        lines.append(line)
    return "\n".join(lines)


def one_line(text: str) -> str:
    return " ".join(text.split())
