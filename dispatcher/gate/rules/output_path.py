"""`Output path:` stays inside the main checkout, where the file is copied to.

Passes: `Output path: notes/count.md`
Fails:  `Output path: ../count.md`
"""

import os
from collections.abc import Iterator
from pathlib import Path

from dispatcher.brief.compile import Compiled
from dispatcher.brief.paths import inside_repository
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "output-path"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    written = brief.get("output_path")
    if not written:
        return
    try:
        _check_landing(facts.project.repo.main, inside_repository(written))
    except ValueError as reason:
        problem = f"the output path {quoted(written)} {reason}"
        yield brief.finding(ID, f"{problem}; name a file from the top of the repository", "output_path")


def _check_landing(main: Path, relative: str) -> None:
    """Raise ValueError, with the reason, if a file cannot be copied to this place in the main checkout."""
    target = Path(os.path.realpath(main / relative))
    if not target.is_relative_to(main) or ".git" in target.relative_to(main).parts:
        raise ValueError("leaves the checkout through a symbolic link")
    if any(os.path.isfile(parent) for parent in target.parents):
        raise ValueError("has a file where it needs a folder")


RULE = Rule(ID, check, waivable=False)
