"""The project that the docs' examples work on, and the model's part in the guide's day."""

import shlex
import sys
from pathlib import Path

from rig.model import Hold, Say, Shell, Tool, Write
from rig.pages import blocks, page

PASSING_TEST = "def test_it():\n    assert 1 + 1 == 2\n"
FAILING_TEST = "def test_it():\n    assert 1 + 1 == 3\n"


def commit(*paths, test=PASSING_TEST, message="Work"):
    """The agent's step that writes these files and commits them. One in `tests/` is given `test`."""
    steps = []
    for path in paths:
        text = test if path.startswith("tests/") else "# new\n"
        steps.append(f"mkdir -p {Path(path).parent} && printf %s {shlex.quote(text)} > {path}")
    return Shell(" && ".join([*steps, f"git add -A && git commit -qm {shlex.quote(message)}"]))


def stock_shop(world, config=None):
    """Give the project a test, the programs of the docs' checks, and a builder that owes commits."""
    world.role("builder", delivers="commits")
    for program in ("pytest", "ruff"):
        (world.bin / program).symlink_to(Path(sys.executable).with_name(program))
    world.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    world.write(world.repo / "tests/test_app.py", PASSING_TEST)
    world.write(world.repo / ".gitignore", "__pycache__/\n")
    world.git("add", "tests", ".gitignore")
    world.git("commit", "-qm", "Add a test")
    if config:
        world.write(world.repo / ".dispatch/config.yaml", config)


def open_shop(world):
    """Returns what each event in the guide does."""
    config, fleet = blocks(page("docs/guide.md"), "yaml")
    stock_shop(world, config)
    world.write(world.repo / "tickets/T-1.md", "# Retry uploads\n\nRetry a failed upload three times.\n")
    world.write(world.repo / "today.yaml", fleet)
    trees = world.trees
    options = [{"label": label, "description": label} for label in ("One minute", "One hour")]
    question = {"question": "How long may a price be stale?", "header": "Cache", "multiSelect": False}
    asks = Hold(Tool("AskUserQuestion", {"questions": [question | {"options": options}]}))
    ends = Hold(commit("src/upload.py"))
    review = "Verdict: needs changes\n\nThe retry has no test.\n"
    scripts = {
        "builder-t-1": [ends, Say("Uploads are retried three times."), commit("tests/test_upload.py")],
        "reviewer-t-1": [Write(trees / "reviewer-t-1/reviews/t-1.md", review)],
        "builder-t-2": [asks, commit("src/prices.py"), Say("Prices are cached for a minute.")],
        "builder-t-3": [Shell("ls"), Hold(), commit("src/cart.py")],
        "builder-t-4": [Shell("ls"), Hold(), commit("src/search/rank.py")],
        "builder-t-5": [Write(trees / "builder-t-5/docs/api.md"), Hold()],
    }
    for name, steps in scripts.items():
        world.model.script(*steps, when=f"Dispatch-Id: {name}\n")
    return {"T-2 asks": asks.release, "T-1 ends": ends.release, "reboot": world.reboot}
