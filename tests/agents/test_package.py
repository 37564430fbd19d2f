"""The package as users get it: installed into a new venv, and run far from the checkout."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from rig import world as rig
from rig.installs import copy_todays_source, make_venv, pip_install, sh
from rig.model import Write

from dispatcher import __version__
from dispatcher.cli.app import VERBS

ID = "builder-t-1"


def install(folder, origin):
    """From a copy of the working tree, which is gone before anything runs."""
    source, venv = copy_todays_source(folder / "source"), folder / "venv"
    make_venv(venv)
    if origin == "wheel":
        # By way of the source distribution, so that is tried too.
        sh(sys.executable, "-m", "build", source)
        pip_install(venv, *source.glob("dist/*.whl"))
    else:
        git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        for arguments in (["init"], ["add", "."], ["commit", "--no-verify", "--no-gpg-sign", "-m", "Start"]):
            sh(*git, *arguments, cwd=source)
        pip_install(venv, f"git+{source.as_uri()}")
    shutil.rmtree(source)
    return venv


def check_launch(world, venv):
    worktree = world.trees / ID
    world.model.script(Write(worktree / "src/t-1.py"), Write(worktree / "other.py"))
    done = world.json("send", world.ticket(), "--wait")
    assert (done["state"], done["fenced"]) == ("done", True)
    assert world.agent.ran_skill(world.model.requests[0], "implement")
    assert str(venv.resolve()) in json.dumps(world.model.requests[0].body), "the skill is the bundled one"
    assert "outside your footprint" in world.model.tool_results[-1]
    assert ((worktree / "src/t-1.py").exists(), (worktree / "other.py").exists()) == (True, False)


def check_command_line(world):
    def complete(line):
        words = {"COMP_WORDS": f"dispatch-ticket {line}", "COMP_CWORD": str(line.count(" ") + 1)}
        return world.run(env={"_DISPATCH_TICKET_COMPLETE": "complete_bash", **words}).stdout.split()

    assert world.run("--version").stdout == f"dispatch-ticket {__version__}\n"
    listed = world.run("--help").stdout.partition("Commands:")[2]
    assert set(VERBS) <= set(listed.split())
    # typer asks the parent process which shell it is.
    script = world.sh("bash", "-c", '"$0" --show-completion; true', rig.COMMAND)
    assert "_DISPATCH_TICKET_COMPLETE=complete_bash" in script
    assert complete("res") == ["resubmit", "resume"]
    assert complete("send --dr") == ["--dry-run"]
    assert complete("wait bui") == complete("close ") == [ID]
    for wrong in (["sned"], ["send"], ["send", "--nope"], ["wait", ID, "--timeout", "-1"]):
        assert "--help" in world.run(*wrong, code=2).stderr
        assert "--help" in json.loads(world.run(*wrong, "--json", code=2).stdout)["error"]


@pytest.mark.timeout(400)
@pytest.mark.parametrize("origin", ["wheel", "git URL"])
def test_installed_package_works_outside_the_checkout(origin, tmp_path, world, monkeypatch):
    venv = install(tmp_path, origin)
    monkeypatch.setattr(rig, "COMMAND", str(venv / "bin/dispatch-ticket"))
    where = "from dispatcher.system import bundle; print(bundle.ROLES, bundle.SKILLS, sep='\\n')"
    for found, name in zip(
        world.sh(venv / "bin/python", "-c", where).split("\n"), ("roles", "skills"), strict=True
    ):
        assert Path(found).resolve().is_relative_to(venv.resolve())
        assert files_in(Path(found)) == files_in(rig.CHECKOUT / name)
    (package,) = venv.glob("lib/*/site-packages/dispatcher")
    assert data_files_in(rig.CHECKOUT / "dispatcher") <= data_files_in(package)
    check_launch(world, venv)
    check_command_line(world)
    if origin == "wheel":
        assert world.json("demo")["ok"]
        return

    capped = typer_version(world, venv)
    pip_install(venv, "--upgrade", "typer")
    assert capped < (0, 29) <= typer_version(world, venv)
    check_command_line(world)
    for verb in VERBS:
        assert "--json" in world.run(verb, "--help").stdout
    assert world.json("demo")["ok"]


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def data_files_in(package):
    return {path for path in files_in(package) if path.suffix not in (".py", ".pyc")}


def typer_version(world, venv):
    version = world.sh(venv / "bin/python", "-c", "import typer; print(typer.__version__)")
    return tuple(map(int, version.split(".")[:2]))
