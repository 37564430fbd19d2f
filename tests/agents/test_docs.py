"""Runs the docs' examples. Those on briefs, rules and config are run by tests/brief/test_docs.py."""

import json
import re
import sys

import pytest
from rig.agents import AGENTS
from rig.pages import blocks, examples, page, play
from rig.shop import open_shop
from rig.world import CHECKOUT, World

from dispatcher import runtimes


def test_the_guides_day():
    with World(repo_name="shop") as world:
        events = open_shop(world)
        play(world, page("docs/guide.md"), lambda event: events[event]())
        assert (world.markers(), world.panes()) == ([], [])


def test_the_python_example(world):
    (program,) = blocks(page("docs/commands.md"), "python")
    assert world.sh(sys.executable, "-c", program) == "done ok"
    assert (world.model.copies("Please commit"), world.markers()) == (1, [])


@pytest.mark.parametrize("name", ["README.md", "docs/commands.md", "docs/escape-hatch.md"])
def test_the_console_examples(name):
    with World(repo_name="shop") as world:
        # As over ssh: a shell in the home folder, with no terminal, which must see every pipe closed.
        world.write(world.bin / "ssh", f'#!/bin/sh\ncd {world.root} && exec sh -c "$2"').chmod(0o755)
        assert list(examples(page(name)))
        play(world, page(name))


def test_no_example_goes_unrun():
    """`sh` blocks of the README are the install and the scripts, which test_package and CI run."""
    run = {
        "README.md": {"console", "sh"},
        "guide.md": {"console", "yaml"},
        "commands.md": {"console", "python"},
    }
    run |= {"escape-hatch.md": {"console"}, "runtimes.md": {"markdown"}}
    for path in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")):
        if path.stem not in ("briefs", "rules", "config"):
            assert set(re.findall(r"^```(\w+)", path.read_text(), re.M)) <= run.get(path.name, set()), path


def test_every_link_leads_somewhere():
    for path in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")):
        for target, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", path.read_text()):
            text = (path.parent / target if target else path).read_text()
            headings = [
                re.sub(r"[^\w -]", "", line).strip().lower() for line in re.findall(r"^#+ (.*)", text, re.M)
            ]
            assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings], (path, anchor)


def test_the_runtimes_page_names_the_tested_versions_and_a_setting_that_works():
    text = page("docs/runtimes.md")
    pinned = json.loads(page("tests/rig/package.json"))["dependencies"]
    for runtime in map(runtimes.named, AGENTS):
        assert pinned[runtime.install_command.split()[-1]] == runtime.tested_version
        assert f" {runtime.tested_version} |" in text
    with World("codex") as world:
        dry_run = ["send", world.ticket(), "--dry-run", "--runtime", "codex"]
        world.write(world.repo / ".dispatch/roles/builder.md", "---\nruntime: claude\n---\n")
        assert "sandbox" in world.run(*dry_run).stderr
        world.write(world.repo / ".dispatch/roles/builder.md", blocks(text, "markdown")[0])
        assert "sandbox" not in world.run(*dry_run).stderr
