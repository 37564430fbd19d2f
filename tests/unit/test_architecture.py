"""The layers of docs/architecture.md, and the command reference, against the code."""

import ast
import importlib
import re
import subprocess
import sys

import pytest
import typer
from rig.pages import page
from rig.world import CHECKOUT

from dispatcher.cli import VERBS
from dispatcher.model.dispatch import Dispatch

PACKAGE = CHECKOUT / "dispatcher"
TABLE = page("docs/architecture.md").partition("## Layers")[2].partition("\n## ")[0]
DEPTH = {
    name: depth
    for depth, cell in enumerate(re.findall(r"^\| (`.*?) \|", TABLE, re.M))
    for name in re.findall(r"`(\w+)`", cell)
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layers_used():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imported(path):
            if name.startswith("dispatcher.") and (used := name.split(".")[1]) not in (layer, "__version__"):
                yield layer, used


def test_imports_point_down():
    assert {(layer, used) for layer, used in layers_used() if DEPTH[used] <= DEPTH[layer]} == set()


def test_briefs_and_the_gate_know_nothing_of_panes_or_the_store():
    assert not {used for layer, used in layers_used() if layer in ("brief", "gate")} & {
        "tmux",
        "store",
        "runtimes",
    }


def test_only_one_module_imports_libtmux():
    assert [path.name for path in PACKAGE.rglob("*.py") if "libtmux" in imported(path)] == ["tmux.py"]


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("fence", {"typing", "pathlib", "subprocess", "sqlite3"}),
        ("turns.watcher", {"typer", "yaml", "libtmux", "pyromark", "rich"}),
        ("cli.lint", {"psutil", "sqlite3", "libtmux", "rich"}),
        ("cli.send", {"libtmux", "rich"}),
    ],
)
def test_what_runs_often_starts_light(module, heavy):
    program = (
        f"import sys; old = {{*sys.modules}}; import dispatcher.{module}; print(*sys.modules.keys() - old)"
    )
    assert not heavy & set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_every_command_option_and_json_key_is_documented():
    docs = page("docs/commands.md") + page("docs/briefs.md")
    for verb in VERBS:
        app = typer.Typer(add_completion=False)
        app.command()(importlib.import_module(f"dispatcher.cli.{verb}").command)
        assert f"`{verb}" in docs
        for option in typer.main.get_command(app).params:
            assert not option.opts[0].startswith("-") or any(name in docs for name in option.opts), (
                option.opts
            )
    assert [key for key in Dispatch._fields if f"`{key}`" not in docs] == []
