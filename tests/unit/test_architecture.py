"""What import-linter's contracts in pyproject.toml do not hold: start-up, and the command reference."""

import dataclasses
import graphlib
import importlib
import subprocess
import sys

import grimp
import pytest
import typer
from rig.pages import page

import dispatcher
from dispatcher.cli.app import VERBS
from dispatcher.model.dispatch import Dispatch


def test_no_module_is_in_a_cycle_even_with_its_own_package():
    graph = grimp.build_graph("dispatcher", cache_dir=None)
    # The top package loads its public names only when one is used.
    modules = graph.modules - {"dispatcher"}
    imports = {module: graph.find_modules_directly_imported_by(module) for module in modules}
    assert set(graphlib.TopologicalSorter(imports).static_order()) >= modules


def loaded_by(*modules):
    imports = ", ".join(modules)
    program = f"import sys; old = {{*sys.modules}}; import {imports}; print(*sys.modules.keys() - old)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("fence", {"typing", "pathlib", "dataclasses", "subprocess", "sqlite3"}),
        ("cli.lint", {"psutil", "sqlite3", "libtmux", "rich"}),
        ("cli.send", {"libtmux", "rich", "tomllib"}),
        ("cli.say", {"libtmux", "rich", "yaml", "pyromark", "dispatcher.gate"}),
        ("cli.wait", {"libtmux", "rich"}),
        ("cli.status", {"libtmux", "rich"}),
    ],
)
def test_what_runs_often_starts_light(module, heavy):
    assert heavy & loaded_by(f"dispatcher.{module}") == set()


@pytest.mark.parametrize("module", ["checks.worklog", "lifecycle.teardown", "workspace.strays"])
def test_a_launch_does_not_wait_for_what_only_later_steps_import(module):
    assert f"dispatcher.{module}" not in loaded_by("dispatcher.cli.send")


def test_lint_loads_nothing_of_turns():
    assert "dispatcher.model.turn" not in loaded_by("dispatcher.cli.lint")


def test_the_watcher_loads_only_what_fits_in_its_memory():
    readers = [f"dispatcher.runtimes.{name}.record" for name in ("claude", "codex", "gemini", "opencode")]
    loaded = loaded_by("dispatcher.lifecycle.watcher", *readers)
    # Before adding to these, see with `scripts/bench watcher` that it stays under its target.
    standard = ["dataclasses", "filecmp", "http", "json", "mmap", "pathlib", "shlex", "sqlite3", "tempfile"]
    allowed = loaded_by("msgspec", "psutil", "unicodedata", *standard)
    assert {module for module in loaded - allowed if not module.startswith("dispatcher")} == set()


@pytest.mark.parametrize("name", dispatcher.__all__)
def test_each_public_name_loads(name):
    assert getattr(dispatcher, name).__name__ == name


@pytest.fixture(scope="module")
def reference():
    return page("docs/commands.md") + page("docs/briefs.md")


@pytest.mark.parametrize("verb", VERBS)
def test_every_command_and_option_is_documented(reference, verb):
    app = typer.Typer(add_completion=False)
    app.command()(importlib.import_module(f"dispatcher.cli.{verb}").command)
    options = [param.opts for param in typer.main.get_command(app).params if param.opts[0].startswith("-")]
    assert f"`{verb}" in reference
    assert [names for names in options if not any(name in reference for name in names)] == []


def test_every_json_key_is_documented(reference):
    keys = [field.name for field in dataclasses.fields(Dispatch)]
    assert [key for key in keys if f"`{key}`" not in reference] == []
