"""Printing. Text from briefs and agents is shown as text: nothing in it drives the terminal."""

import json
import re
import sys
from typing import Annotated

import typer

from dispatcher.errors import Finding

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value, for errors too.")]

_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """`text` with control characters and bidi overrides spelled out."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def say_out(text: str) -> None:
    print(inert(text), flush=True)


def say_err(text: str) -> None:
    print(inert(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def finding_json(finding: Finding) -> dict[str, object]:
    return finding._asdict()
