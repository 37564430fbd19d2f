"""The project and the model's part in the guide's day, which the README's picture shows too."""

from rig.model import Hold, Say, Shell, Tool, Write
from rig.pages import blocks, page


def commit(path):
    return Shell(f"mkdir -p $(dirname {path}) && echo '# new' >> {path} && git add -A && git commit -qm Work")


def open_shop(world):
    """Returns what each event in the guide does."""
    world.write(world.repo / "tickets/T-1.md", "# Retry uploads\n\nRetry a failed upload three times.\n")
    world.write(world.repo / "today.yaml", blocks(page("docs/guide.md"), "yaml")[0])
    trees = world.trees
    options = [{"label": label, "description": label} for label in ("One minute", "One hour")]
    question = {"question": "How long may a price be stale?", "header": "Cache", "multiSelect": False}
    asks = Hold(Tool("AskUserQuestion", {"questions": [question | {"options": options}]}))
    ends = Hold(commit("src/upload.py"))
    scripts = {
        "builder-t-1": [ends, Say("Uploads are retried three times."), commit("tests/test_upload.py")],
        "reviewer-t-1": [Write(trees / "reviewer-t-1/reviews/t-1.md", "The retry has no test.\n")],
        "builder-t-2": [asks, commit("src/prices.py"), Say("Prices are cached for a minute.")],
        "builder-t-3": [Shell("ls"), Hold(), commit("src/cart.py")],
        "builder-t-4": [Shell("ls"), Hold(), commit("src/search/rank.py")],
        "builder-t-5": [Write(trees / "builder-t-5/docs/api.md"), Hold()],
    }
    for name, steps in scripts.items():
        world.model.script(*steps, when=f"Dispatch-Id: {name}\n")
    return {"T-2 asks": asks.release, "T-1 ends": ends.release, "reboot": world.reboot}
