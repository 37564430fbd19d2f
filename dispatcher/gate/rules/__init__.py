"""The gate's rules, one to a file, and the list of them.

To add a rule:

1. Copy a small one, such as `genre.py`, and change its `ID`, its `check` and its docstring.
2. Import it below, and add its `RULE` to `RULES`.
3. Give it a section in `docs/rules.md`, with a `Passes` and a `Fails` line.
4. Run `pytest tests/unit/brief/test_docs.py`. It runs both examples, and names any step that is missing.

`check(brief, facts)` yields a finding for each fault. `brief.get("base")` reads a field, and
`brief.finding(ID, message, "base")` makes a finding at its line; `brief/compile.py` has the rest. `facts` has
the project and git's answers. A message says what is wrong and then, after a semicolon, what to do about it.
`gate/rule.py` says how a rule only warns, or forbids an override.
"""

from dispatcher.gate.rule import Rule
from dispatcher.gate.rules import (
    base,
    branch,
    budget,
    cites,
    command,
    commit,
    conflict,
    dispatch_id,
    footprint,
    genre,
    isolation,
    key,
    main_checkout,
    output_path,
    output_taken,
    required,
    role,
    self_contained,
    size,
    snippet,
    unsafe_bytes,
    worktree,
    worktree_branch,
)

# Findings at the same line are shown in this order.
RULES: tuple[Rule, ...] = (
    base.RULE,
    branch.RULE,
    budget.RULE,
    cites.RULE,
    command.RULE,
    commit.RULE,
    conflict.RULE,
    dispatch_id.RULE,
    footprint.RULE,
    genre.RULE,
    isolation.RULE,
    key.RULE,
    main_checkout.RULE,
    output_path.RULE,
    output_taken.RULE,
    required.RULE,
    role.RULE,
    self_contained.RULE,
    size.RULE,
    snippet.RULE,
    unsafe_bytes.RULE,
    worktree.RULE,
    worktree_branch.RULE,
)
