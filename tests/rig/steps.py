"""Steps that tests of more than one tier take."""

import json

from rig.model import Tool

ID = "builder-t-1"
ONCE = "Dispatch-Id: builder-t-1"


def arrived_once(world):
    assert world.json("wait", ID)["state"] == "done"
    assert (world.model.copies(ONCE), len(world.model.requests)) == (1, 1)
    assert world.agent.ran_skill(world.model.requests[0], "implement")


def research(world, **fields):
    values = {"thread_id": "q", "role": "Angle", "criteria": ["Cites."], "output_path": "notes/a.md"}
    values |= {"tool_quota": 6, "write_budget": 2, "pacing_instruction": "Stop reading and write."}
    return world.write(world.root / "a.yaml", json.dumps(values | fields))


def refused(world, pane, brief=None, code=3):
    error = world.run("send", brief or world.brief(), "--pane", pane, code=code).stderr
    assert (world.markers(), world.model.requests) == ([], [])
    return error


def shell_pane(world, folder=None):
    pane = world.window(["env", "PS1=prompt> ", "bash", "--norc"], folder or world.worktree())
    world.see(pane, "prompt>")
    return pane


def move(world, name="new"):
    old = world.repo
    world.repo = old.rename(world.root / name)
    world.state = world.repo / ".git/dispatch-ticket"
    return old


def question(text, labels=("Red", "Blue", "Green"), several=False):
    options = [{"label": label, "description": f"1. about {label}"} for label in labels]
    return {"question": text, "header": "Pick", "multiSelect": several, "options": options}


def ask(*questions):
    return Tool("AskUserQuestion", {"questions": list(questions)})
