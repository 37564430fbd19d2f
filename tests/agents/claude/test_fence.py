"""Claude Code runs the fence, beside the user's and the role's own settings."""

import re

from rig.model import Shell, Tool, Write
from rig.steps import research

ID = "builder-t-1"


def test_edits_are_fenced_and_the_users_own_hooks_still_run(world):
    hook = [{"hooks": [{"type": "command", "command": f"echo >> {world.root}/hooked"}]}]
    world.agent.settings(world, hooks={"PreToolUse": hook})
    settings = (world.home / ".claude/settings.json").read_bytes()
    world.config(
        shared_paths=["CHANGELOG.md"], setup='ln -s "$DISPATCH_MAIN/src" src/link; git init build/own'
    )
    world.write(
        world.repo / ".git/info/exclude", (world.repo / ".git/info/exclude").read_text() + "/build/\n"
    )
    mine, other = world.trees / ID, world.worktree("other")
    allowed = [mine / "src/new.py", mine / "CHANGELOG.md", mine / "build/own/out", world.root / "scratch.txt"]
    denied = {
        world.repo / "src/new.py": "main checkout",
        mine / "src/link/new.py": "main checkout",
        mine / "src/../../../repo/new.py": "main checkout",
        other / "src/new.py": "another worktree",
        mine / "docs/new.md": "--add-footprint docs/new.md",
        mine / "docs/a b.md": "--add-footprint 'docs/a b.md'",
        world.state / "markers/x.json": "git's own",
    }
    world.model.script(*map(Write, [*allowed, *denied]))
    assert world.json("send", world.ticket(footprint=["src/**/*.py"]), "--wait")["state"] == "done"
    assert all(path.exists() for path in allowed)
    assert not any(path.exists() for path in denied)
    for reason, result in zip(denied.values(), world.model.tool_results[len(allowed) :], strict=True):
        assert reason in result
    assert (world.root / "hooked").read_text().count("\n") == len(allowed) + len(denied)
    assert (world.home / ".claude/settings.json").read_bytes() == settings
    assert "no fence" not in world.run("status").stdout


def test_a_roles_own_settings_and_the_fence_both_hold(world):
    world.role("builder", args=[*world.agent.role_args, "--settings", '{"env": {"FROM_ROLE": "yes"}}'])
    world.model.script(Shell("echo $FROM_ROLE"), Write(world.repo / "x"))
    world.run("send", world.ticket(), "--wait")
    assert world.model.tool_results[0] == "yes"
    assert "main checkout" in world.model.tool_results[1]


def test_the_quota_counts_parallel_calls_and_starts_again_each_turn(world):
    worktree = world.trees / "q-a"
    reads = [
        Tool("Read", {"file_path": str(worktree / "README.md"), "limit": limit}) for limit in range(1, 9)
    ]
    output = worktree / "notes/a.md"
    world.model.script(reads, Write(output, "one"), Write(output, "two"), Write(output, "three"))
    world.run("send", research(world), "--wait")
    assert sum("Stop reading and write." in result for result in world.model.tool_results[:8]) == 4
    assert "spent" in world.model.tool_results[-1]
    assert (world.repo / "notes/a.md").read_text() == "two"
    world.model.script(Shell("echo counted anew"), Write(output, "four"))
    world.run("say", "q-a", "once more", "--wait")
    assert world.model.tool_results[-2] == "counted anew"
    assert (world.repo / "notes/a.md").read_text() == "four"


def test_a_launched_agent_cannot_move_to_another_worktree(world):
    subagent = {"description": "Help", "prompt": "Help.", "isolation": "worktree"}
    world.model.script(Tool("EnterWorktree", {"name": "side"}), Tool("Agent", subagent))
    world.run("send", world.ticket(), "--wait")
    assert (world.git("worktree", "list").count("\n"), world.git("status", "--porcelain")) == (1, "")
    assert "your own worktree" in world.model.tool_results[-1]


def test_hooks_that_the_main_checkout_turns_off_are_not_claimed_as_a_fence(world):
    world.write(world.repo / ".claude/settings.local.json", '{"disableAllHooks": true}')
    sent = world.json("send", world.ticket(), "--wait")
    assert not sent["fenced"]
    assert any("no fence" in warning for warning in sent["warnings"])


def test_a_plan_in_the_projects_plans_directory_is_allowed(world):
    world.write(world.repo / ".claude/settings.json", '{"plansDirectory": "./plans"}')
    world.git("add", ".")
    world.git("commit", "-qm", "Keep plans here")
    world.role("builder", args=["--permission-mode", "plan"])
    world.run("send", world.ticket(), "--wait")
    plan = re.search(
        rf"{re.escape(str(world.trees))}/builder-t-1/plans/[\w-]+\.md", str(world.model.requests[0].body)
    )[0]
    world.model.script(Write(plan))
    assert world.json("say", "builder-t-1", "Plan it.", "--wait")["state"] == "done"
    assert "created successfully" in world.model.tool_results[-1]
