import json

from rig.model import Hold, Shell, Tool, Write
from rig.world import until

ID = "builder-t-1"


def research(world, **fields):
    values = {"thread_id": "q", "role": "Angle", "criteria": ["Cites."], "output_path": "notes/a.md"}
    values |= {"tool_quota": 6, "write_budget": 2, "pacing_instruction": "Stop reading and write."}
    return world.write(world.root / "a.yaml", json.dumps(values | fields))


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
    mine, other = world.repo / ".dispatch/worktrees" / ID, world.worktree("other")
    allowed = [mine / "src/new.py", mine / "CHANGELOG.md", mine / "build/own/out", world.root / "scratch.txt"]
    denied = {
        world.repo / "src/new.py": "main checkout",
        mine / "src/link/new.py": "main checkout",
        mine / "src/../../../../new.py": "main checkout",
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


def test_status_says_when_a_pane_has_no_fence(world, live):
    assert "no fence" in world.run("status").stdout
    world.agent.settings(world, disableAllHooks=True)
    sent = world.json("send", world.ticket("T-2"))
    assert (sent["fenced"], "no fence" in sent["warnings"][0]) == (False, True)


def test_a_roles_own_settings_and_the_fence_both_hold(world):
    world.role("builder", args=[*world.agent.role_args, "--settings", '{"env": {"FROM_ROLE": "yes"}}'])
    world.model.script(Shell("echo $FROM_ROLE"), Write(world.repo / "x"))
    world.run("send", world.ticket(), "--wait")
    assert world.model.tool_results[0] == "yes"
    assert "main checkout" in world.model.tool_results[1]


def test_the_quota_counts_parallel_calls_and_starts_again_each_turn(world):
    worktree = world.repo / ".dispatch/worktrees/q-a"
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


def test_a_grant_is_checked_logged_and_seen_at_once(world):
    world.run("send", world.ticket("T-2", footprint=["docs/**"]), "--wait")
    sent = world.json("send", world.ticket(), "--wait")
    assert "builder-t-2" in world.run("say", ID, "go", "--add-footprint", "docs/a.md", code=1).stderr
    world.run("say", ID, "go", "--add-footprint", "../x", code=2)
    world.model.script(Write(f"{sent['worktree']}/more.py"))
    done = world.json("say", ID, "go", "--add-footprint", "more.py", "--wait")
    assert (done["state"], done["dirty"], done["turn"]) == ("done", True, 2)
    assert ["more.py"] in [entry.get("paths") for entry in world.json("audit")]
    world.run("send", world.ticket("T-3", footprint=["more.py"]), code=1)


def test_a_turn_that_a_person_types_has_a_quota_of_its_own(world):
    world.model.script(Shell("true"), Write(world.repo / ".dispatch/worktrees/q-a/notes/a.md"))
    pane = world.json("send", research(world, tool_quota=2, write_budget=1), "--wait")["pane"]
    until(lambda: not world.watchers())
    world.model.script(hold := Hold(Shell("echo counted anew")), Shell("true"), last := Hold())
    world.type(pane, "once more")
    world.press(pane, "Enter")
    until(
        lambda: any("once more" in file.read_text() for file in world.home.glob(".claude/projects/*/*.jsonl"))
    )
    hold.release()
    assert last.reached.wait(30)
    assert world.model.tool_results[-2] == "counted anew"
    assert "Stop reading and write." in world.model.tool_results[-1]


def test_a_launched_agent_cannot_move_to_another_worktree(world):
    subagent = {"description": "Help", "prompt": "Help.", "isolation": "worktree"}
    world.model.script(Tool("EnterWorktree", {"name": "side"}), Tool("Agent", subagent))
    world.run("send", world.ticket(), "--wait")
    assert (world.git("worktree", "list").count("\n"), world.git("status", "--porcelain")) == (1, "")
    assert "your own worktree" in world.model.tool_results[-1]
