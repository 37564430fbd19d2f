"""Printing: results to stdout, progress and errors to stderr."""

import json
import sys
from typing import Annotated

import typer

from dispatcher.model.errors import Finding
from dispatcher.system.printable import inert

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value, for errors too.")]


def say_out(text: str) -> None:
    print(inert(text), flush=True)


def say_err(text: str) -> None:
    print(inert(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def finding_json(finding: Finding) -> dict[str, object]:
    return finding._asdict()
