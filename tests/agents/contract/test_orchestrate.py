import json

import pytest
from rig.model import Say, Shell, Tool, Write
from rig.world import COMMAND, World, until

ID = "builder-t-1"
TASK = {"description": "Help", "prompt": "SUBTASK"}
WRITING_SUBAGENTS = {
    "claude": Tool("Agent", TASK | {"subagent_type": "general-purpose"}),
    "codex": Tool("spawn_agent", {"task_name": "help", "message": "SUBTASK", "fork_turns": "none"}),
    "gemini": Tool("invoke_agent", {"agent_name": "generalist", "prompt": "SUBTASK"}),
    "opencode": Tool("task", TASK | {"subagent_type": "general"}),
}
SKILL_TITLE = "Dispatch tickets to other agents"


def orchestrate(world, *args):
    """Start an orchestrator, and give it its prompt. Return its pane."""
    argv = [COMMAND, "orchestrate", "--runtime", world.agent.name, "--", *args]
    (world.root / "tmp").mkdir(exist_ok=True)
    pane = world.window(["env", f"TMPDIR={world.root / 'tmp'}", *argv], world.repo)
    world.await_agent(pane)
    world.type(pane, "ORCHESTRATE")
    world.press_until(pane, "Enter", lambda _: world.model.requests)
    return pane


def last_request(world, pane):
    world.see(pane, "All over")
    return [request for request in world.model.requests if "ORCHESTRATE" in request.text][-1]


def denials(world):
    return [entry["rule"] for entry in world.json("audit") if entry["event"] == "guard-denied"]


def temporary_folders(world):
    return list(world.root.glob("tmp/dispatch-ticket-orchestrator-*"))


@pytest.mark.parametrize("runtime", ["codex", "gemini", "opencode"])
def test_an_orchestrator_has_the_skill_and_the_guard_and_its_shell_has_neither(runtime):
    with World(runtime) as world:
        world.model.script(
            WRITING_SUBAGENTS[runtime],
            Write(world.repo / ".dispatch/new.yaml"),
            Shell("claude -p Help"),
            Shell("env"),
            Say("All over"),
        )
        request = last_request(world, orchestrate(world, *world.agent.role_args))
        assert SKILL_TITLE in json.dumps(request.body)
        assert denials(world) == ["subagent", "settings", "agent"], request.tool_results
        assert "dispatch-ticket send" in request.tool_results[0]
        assert "HOME=" in request.tool_results[-1]
        assert "dispatch-ticket-orchestrator-" not in request.tool_results[-1]
        assert world.git("status", "--porcelain") == ""


def test_claude_code_is_denied_and_then_dispatches():
    with World("claude") as world:
        owned = world.repo / "src/t-1.py"
        world.model.script(Write(world.trees / ID / "src/t-1.py"), Say("built"), when="WORKER:")
        world.model.script(Shell("codex exec Help"), Say("explored"), when="EXPLORE:")
        world.model.script(
            WRITING_SUBAGENTS["claude"],
            Shell(f"dispatch-ticket send {world.ticket(spec='WORKER: build it.')} --wait"),
            Write(owned),
            Shell(f"tmux send-keys -t repo:{ID} Hurry Enter"),
            Tool("Agent", {"description": "Look", "prompt": "EXPLORE: it", "subagent_type": "Explore"}),
            Say("All over"),
            when="ORCHESTRATE",
        )
        proof = world.root / "own-hook-ran"
        own = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": f"touch {proof}"}]}]}}
        pane = orchestrate(world, *world.agent.role_args, "--settings", json.dumps(own))

        request = last_request(world, pane)
        assert "Leave to the human" in json.dumps(request.body)  # The skill, to its end.
        assert "dispatch-ticket send" in request.tool_results[0]
        assert f"dispatch-ticket say {ID}" in request.tool_results[2]
        until(lambda: len(denials(world)) == 4, explain=lambda: denials(world))
        assert denials(world) == ["subagent", "owned-file", "pane", "agent"]
        assert not owned.exists()
        assert proof.exists()
        # The guard would have denied this file to the dispatched agent.
        assert (world.trees / ID / "src/t-1.py").exists()

        assert temporary_folders(world)
        world.tmux("kill-pane", "-t", pane)
        until(lambda: not temporary_folders(world))
