"""Each of `Inputs:` is in the main checkout. A file that the brief names and the agent will lack warns.

Passes: `Inputs: src/app.py`
Fails:  `Inputs: specs/no-such-plan.md`
"""

import os
import re
from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.paths import read_footprint
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "inputs"
_ADVICE = "name a file or a folder, from the top of the repository"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    main = facts.project.repo.main
    for entry in brief.all_entries("inputs"):
        # In a text brief, `Inputs: name, age` may be ordinary writing.
        if not entry.value or (not brief.typed and not re.search(r"/|\.\w", entry.value)):
            continue
        paths, faults = read_footprint(entry.value)
        for fault in faults:
            yield brief.finding(ID, f"the input {fault}", entry.line)
        for path in paths:
            if path.removesuffix("/") not in brief.inputs:
                yield brief.finding(ID, f"the input {quoted(path)} cannot be copied; {_ADVICE}", entry.line)
            elif not os.path.isfile(main / path) and not os.path.isdir(main / path):
                yield brief.finding(ID, f"the input {quoted(path)} is not in {main}; {_ADVICE}", entry.line)


def warn(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for path, line in facts.files_left_behind(brief).items():
        problem = f"{quoted(path)} is in the main checkout, and will not be in the worktree"
        yield brief.finding(ID, f"{problem}; list it under `inputs`, or commit it to the base", line)


RULE = Rule(ID, check, warn=warn)
