"""Backlogs for the tests of `run`, and what their agents do."""

import yaml

from rig.model import Say, Shell

NO_BUG = "! grep -r BUG src"


def commit(command, subject="Work"):
    return Shell(f"{command} && git add -u && git add src && git commit -qm {subject}")


def builds(world, name, *later, command=None):
    """Have the builder of a ticket commit its file. `later` answers the turns that follow."""
    first = commit(command or f"echo {name} > src/{name.lower()}.py", name)
    script(world, name, first, Say("Built."), *later)


def script(world, name, *steps, role="builder"):
    world.model.script(*steps, when=f"Dispatch-Id: {role}-{name.lower()}\n")


def backlog(world, *tickets, file="backlog.yaml"):
    """Write a backlog. A ticket is its name, or its keys."""
    briefs = []
    for ticket in tickets:
        keys = ticket if isinstance(ticket, dict) else {"ticket": ticket}
        if name := keys.get("ticket"):
            keys = {
                "role": "builder",
                "spec": f"Build {name}.",
                "footprint": [f"src/{name.lower()}.py"],
                **keys,
            }
        briefs.append(keys)
    defaults = {"base": "main", "owner_intent": "uploads should survive."}
    return world.write(world.root / file, yaml.safe_dump({"defaults": defaults, "briefs": briefs}))


def outcomes(results):
    return {result["ticket"]: result["outcome"] for result in results}


def subjects(world, branch="main"):
    """Return those of the commits that have landed, oldest first."""
    return world.git("log", "--reverse", "--format=%s", branch).split("\n")[1:]


def told(world, name, role="builder"):
    """Return all that the user has said in the ticket's longest conversation."""
    key = f"Dispatch-Id: {role}-{name.lower()}\n"
    return max((request.text for request in world.model.requests if key in request.text), key=len, default="")


def read_until(run, words):
    """Return what a `run` has said, up to the line with these words."""
    said = ""
    while words not in said:
        line = run.stderr.readline()
        assert line, said
        said += line
    return said
