"""Runs the docs' examples. Those that need no agent are run by tests/unit/brief/test_docs.py."""

import json
import re
import sys

import pytest
from rig.agents import AGENTS
from rig.github import GitHub
from rig.model import Say, Shell
from rig.pages import blocks, examples, page, play
from rig.shop import FAILING_TEST, commit, open_shop, stock_shop
from rig.world import CHECKOUT, World

from dispatcher.runtimes import registry

PAGES = [
    str(path.relative_to(CHECKOUT)) for path in sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")])
]
WITH_THEIR_OWN_TEST = ("docs/guide.md", "docs/run.md")
CONSOLE_PAGES = [name for name in PAGES if blocks(page(name), "console") and name not in WITH_THEIR_OWN_TEST]
(CHECKS,) = blocks(page("README.md"), "yaml")
UPLOAD = ("src/upload.py", "tests/test_upload.py")


def test_the_guides_day():
    with World("claude", repo_name="shop") as world:
        events = open_shop(world)
        play(world, page("docs/guide.md"), lambda event: events[event]())
        assert (world.markers(), world.panes()) == ([], [])


def test_the_sample_backlog_lands_and_python_says_so():
    text = page("docs/run.md")
    config, backlog = blocks(text, "yaml")
    with World("claude", repo_name="shop") as world:
        stock_shop(world, config)
        world.write(world.repo / "backlog.yaml", backlog)
        for number, path in enumerate(["src/prices.py", "src/cart.py", "src/money.py"], 1):
            world.model.script(commit(path), when=f"Dispatch-Id: builder-t-{number}\n")
        play(world, text)
        printed = world.sh(sys.executable, "-c", blocks(page("docs/python.md"), "python")[2])
        landed = dict(line.split() for line in printed.splitlines())
        assert list(landed) == ["T-1", "T-2", "T-3"]
        assert set(landed.values()) == set(world.git("rev-list", "-3", "main").split())


def test_the_sample_reaction_keeps_a_turns_reply(world):
    _, reaction = blocks(page("CONTRIBUTING.md"), "python")
    looks_with_it = """
import dispatcher
from dispatcher.lifecycle import reactions

reactions.REACTIONS += (reactions.Reaction("keep-reply", reactions.EventKind.CHANGED, react),)
dispatcher.status("builder-t-1")
"""
    world.run("send", world.ticket(), "--wait")
    world.sh(sys.executable, "-c", reaction + looks_with_it)
    assert (world.state / "replies/builder-t-1-1.txt").read_text() == "ok"


def test_the_python_example_lands_a_commit(world):
    stock_shop(world, CHECKS)
    world.model.script(commit(*UPLOAD))
    program, _, _ = blocks(page("docs/python.md"), "python")
    assert world.sh(sys.executable, "-c", program) == world.git("rev-parse", "main")
    assert world.markers() == []


def test_the_examples_of_already_passes(world):
    stock_shop(world, CHECKS)
    section = page("docs/rules.md").partition("### `already-passes`")[2]
    passes, fails = re.findall(r"`Must pass: (.*)`", section)
    (finding,) = world.json("send", world.ticket(must_pass=[fails]), code=1)["findings"]
    assert finding["rule"] == "already-passes"
    assert world.json("send", world.ticket(must_pass=[passes]))["delivered"]


def test_the_pull_request_example_opens_one_and_updates_it(world):
    stock_shop(world, CHECKS)
    world.model.script(commit(*UPLOAD), Say("Built."), commit("src/retry.py"))
    with GitHub(world) as github:
        github.add_remote("origin", "acme/shop")
        world.git("push", "-qu", "origin", "main")
        world.run("send", world.ticket(footprint=["src", "tests"]), "--wait")
        world.sh("sh", "-ec", *blocks(page("docs/pull-requests.md"), "sh"))
        assert len(github.pulls) == 1
        assert github.refs()["t-1"] == world.git("rev-parse", "t-1")


def script_the_builders(world, text):
    """Have each builder of a page commit the files of the footprint that its `new` gives it."""
    for ticket, options in re.findall(r"dispatch-ticket new (T-\d+) (.*)", text.replace("\\\n", "")):
        work = commit(*re.findall(r"--footprint (\S+)", options), message="Retry uploads")
        world.model.script(work, when=f"Dispatch-Id: builder-{ticket.lower()}\n")


@pytest.mark.parametrize("name", CONSOLE_PAGES)
def test_the_console_examples(name):
    text = page(name)
    with World("claude", repo_name="shop") as world:
        stock_shop(world, *blocks(text, "yaml"))
        script_the_builders(world, text)

        def begin_with(*steps):
            world.model.forget_scripts()
            world.model.script(*steps)
            script_the_builders(world, text)

        events = {
            "the agent strays": lambda: begin_with(Shell("echo More. >> README.md")),
            "the first commit fails": lambda: begin_with(
                commit(*UPLOAD, test=FAILING_TEST), Say("All pass.")
            ),
            "Codex is installed": lambda: world.install("codex"),
        }
        assert list(examples(text))
        play(world, text, lambda event: events[event]())


def test_the_runtimes_page_names_the_tested_versions_and_a_setting_that_works():
    text = page("docs/runtimes.md")
    pinned = json.loads(page("tests/rig/package.json"))["dependencies"]
    for runtime in map(registry.named, AGENTS):
        assert pinned[runtime.install_command.split()[-1]] == runtime.tested_version
        assert f" {runtime.tested_version} |" in text
    with World("codex") as world:
        dry_run = ["send", world.ticket(), "--dry-run", "--runtime", "codex"]
        world.write(world.repo / ".dispatch/roles/builder.md", "---\nruntime: claude\n---\n")
        assert "sandbox" in world.run(*dry_run).stderr
        world.write(world.repo / ".dispatch/roles/builder.md", blocks(text, "markdown")[0])
        assert "sandbox" not in world.run(*dry_run).stderr
