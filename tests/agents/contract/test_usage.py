import pytest
from rig.agents import AGENTS
from rig.model import USAGE_OF_A_REPLY, Hold, Say, Shell, Tool
from rig.world import World, until

ID = "builder-t-1"
SUBAGENT = {
    "claude": Tool("Agent", {"description": "Help", "prompt": "help me", "subagent_type": "general-purpose"}),
    "codex": Tool("spawn_agent", {"task_name": "help", "message": "help me", "fork_turns": "all"}),
    "gemini": Tool("invoke_agent", {"agent_name": "generalist", "prompt": "help me"}),
    "opencode": Tool("task", {"description": "Help", "prompt": "help me", "subagent_type": "general"}),
}


@pytest.fixture(params=sorted(AGENTS))
def world(request):
    with World(request.param) as world:
        yield world


def cost_of_all_requests(world):
    return {name: tokens * len(world.model.requests) for name, tokens in USAGE_OF_A_REPLY.items()}


def await_full_count(world):
    def usage():
        return world.json("status", ID)["usage"]

    until(lambda: usage() == cost_of_all_requests(world), timeout=10, explain=usage)
    return usage()


def test_each_reply_is_counted_once_and_a_turn_past_the_budget_is_stopped(world):
    world.model.script([Say("Two blocks."), Shell("true")], SUBAGENT[world.agent.name], when="Dispatch-Id")
    sent = world.json("send", world.ticket(), "--wait")
    await_full_count(world)

    world.tmux("kill-pane", "-t", sent["pane"])
    world.await_state(ID, "gone")
    world.run("resume", ID)
    world.run("say", ID, "Again.", "--wait")
    await_full_count(world)

    world.run("say", ID, "/clear", "--wait")
    world.run("say", ID, "Anew.", "--wait")
    spent = await_full_count(world)

    budget = spent["input_tokens"] + spent["output_tokens"] + 1
    world.model.script(Shell("true"), Hold(), when="Overspend.")
    stopped = world.json("say", ID, "Overspend.", "--token-budget", str(budget), "--wait", code=5)
    assert stopped["state"] == "failed"
    assert f"past its token_budget of {budget}" in stopped["detail"]
