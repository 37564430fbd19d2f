"""`Dispatch-Id:` names the marker file, so it is safe as the name of a file.

Passes: `Dispatch-Id: fix-12.b`
Fails:  `Dispatch-Id: ../Fix 12`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.derive import slug
from dispatcher.gate.absent import absent
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "dispatch-id"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    if brief.id:
        return
    written = brief.get("dispatch_id")
    if written:
        problem = f"the Dispatch-Id {quoted(written)} must be at most 120 of a-z, 0-9, `.`, `_` and `-`"
        message = f"{problem}, starting with a letter or digit; try {slug(written)!r}"
        yield brief.finding(ID, message, "dispatch_id")
    elif brief.typed and not brief.all_entries("dispatch_id"):
        parts = "`thread_id` and `output_path`" if brief.is_typed_research else "`ticket`"
        yield brief.finding(ID, f"no id can be derived without {parts}; fill that in, or give `dispatch_id`")
    else:
        yield from absent(brief, ID, "dispatch_id")


RULE = Rule(ID, check, waivable=False)
