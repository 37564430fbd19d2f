"""Nothing is at `Output path:` in the main checkout yet.

Passes: `Output path: src/notes.md`, a new file
Fails:  `Output path: src/app.py`, which exists
"""

import os
from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "output-taken"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    if brief.output_path and os.path.lexists(facts.project.repo.main / brief.output_path):
        problem = f"the output path {quoted(brief.output_path)} already exists in the main checkout"
        yield brief.finding(ID, f"{problem}; choose another, or move that file away", "output_path")


RULE = Rule(ID, check)
