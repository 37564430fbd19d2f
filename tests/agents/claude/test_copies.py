"""Claude Code in a worktree follows the project's instructions and settings, though git ignores them."""

import json

from rig.model import Shell


def test_ignored_instructions_and_deny_rules_apply(world):
    world.write(world.repo / ".gitignore", "CLAUDE.md\n.claude/\n")
    world.git("add", ".gitignore")
    world.git("commit", "-qm", "Ignore")
    world.write(world.repo / "CLAUDE.md", "Always mind the walrus.\n")
    settings = {"permissions": {"deny": ["Bash(touch:*)"]}}
    world.write(world.repo / ".claude/settings.json", json.dumps(settings))
    world.model.script(Shell("touch forbidden"))
    world.run("send", world.ticket(), "--wait")
    assert "Always mind the walrus." in world.model.requests[0].text
    assert "denied" in world.model.tool_results[0]


def test_a_command_that_lives_in_a_submodule_runs(world):
    world.write(world.root / "library/team/ship.md", "Ship the walrus: $ARGUMENTS\n")
    world.add_submodule(".claude/commands")
    world.run("send", world.ticket(command="/team:ship"), "--wait")
    assert "Ship the walrus" in world.model.requests[0].text
