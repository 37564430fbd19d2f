"""Runs the docs' examples. Those that need no agent are run by tests/unit/brief/test_docs.py."""

import json
import sys

import pytest
from rig.agents import AGENTS
from rig.model import Shell
from rig.pages import blocks, examples, page, play
from rig.shop import open_shop
from rig.world import CHECKOUT, World

from dispatcher.runtimes import registry

PAGES = [
    str(path.relative_to(CHECKOUT)) for path in sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")])
]
# The guide has a test of its own.
CONSOLE_PAGES = [name for name in PAGES if blocks(page(name), "console") and name != "docs/guide.md"]


def test_the_guides_day():
    with World("claude", repo_name="shop") as world:
        events = open_shop(world)
        play(world, page("docs/guide.md"), lambda event: events[event]())
        assert (world.markers(), world.panes()) == ([], [])


def test_the_sample_reaction_keeps_a_turns_reply(world):
    _, reaction = blocks(page("CONTRIBUTING.md"), "python")
    looks_with_it = """
from dispatcher import status
from dispatcher.lifecycle import reactions

reactions.REACTIONS += (reactions.Reaction("keep-reply", reactions.EventKind.CHANGED, react),)
status("builder-t-1")
"""
    world.run("send", world.ticket(), "--wait")
    world.sh(sys.executable, "-c", reaction + looks_with_it)
    assert (world.state / "replies/builder-t-1-1.txt").read_text() == "ok"


def test_the_python_example(world):
    (program,) = blocks(page("docs/commands.md"), "python")
    assert world.sh(sys.executable, "-c", program) == "done ok"
    assert (world.model.copies("Please commit"), world.markers()) == (1, [])


@pytest.mark.parametrize("name", CONSOLE_PAGES)
def test_the_console_examples(name):
    with World("claude", repo_name="shop") as world:
        # As over ssh: a shell in the home folder, with no terminal, which must see every pipe closed.
        world.write(world.bin / "ssh", f'#!/bin/sh\ncd {world.root} && exec sh -c "$2"').chmod(0o755)
        events = {
            "the agent strays": lambda: world.model.script(Shell("echo More. >> README.md")),
            "Codex is installed": lambda: world.install("codex"),
        }
        assert list(examples(page(name)))
        play(world, page(name), lambda event: events[event]())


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
