"""A worktree's tools, its ports, and the `setup` that is proposed for it."""

import json
import os
import socket
import subprocess
import sys

import pytest

from dispatcher.lifecycle import dependencies, environment, ports, resources
from dispatcher.model.errors import Refused
from dispatcher.project import Project
from dispatcher.project.setup_proposal import propose_setup
from dispatcher.store import marker_files, markers
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo


@pytest.fixture
def repo(world, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(world.env))
    return Repo.discover(world.repo)


@pytest.fixture
def marker(world):
    return Marker("a", "token", str(world.trees / "a"))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("{main}", "{tree}"),
        ("{main}/src:/usr/lib::lib", "{tree}/src:/usr/lib::lib"),
        ("{main}-other/src", "{main}-other/src"),
        ("{root}/link/src", "{tree}/src"),
        ("{main}/linked-out/lib", "{tree}/linked-out/lib"),
        ("{tree}/src", "{tree}/src"),
        ("{main}/.git/x", "{main}/.git/x"),
    ],
)
@pytest.mark.parametrize("tree", ["repo.worktrees/a", "repo/trees/a"])
def test_paths_into_the_main_checkout_lead_into_the_worktree(world, repo, marker, tree, given, expected):
    (world.root / "link").symlink_to(world.repo)
    (world.repo / "linked-out").symlink_to(world.home)
    marker.worktree = str(world.root / tree)
    places = {"main": world.repo, "tree": marker.worktree, "root": world.root}
    os.environ["PYTHONPATH"] = given.format(**places)
    assert environment.for_dispatch(repo, marker)["PYTHONPATH"] == expected.format(**places)


def test_a_path_that_is_no_tools_stays(world, repo, marker):
    os.environ["KEY_PATH"] = str(world.repo / "key.pem")
    assert environment.for_dispatch(repo, marker)["KEY_PATH"] == os.environ["KEY_PATH"]


@pytest.mark.parametrize(("program", "code"), [("dispatch-ticket", 42), ("codex", 42), ("own-tests", 127)])
def test_of_the_main_checkouts_programs_only_ours_and_the_agents_stay(world, repo, marker, program, code):
    for name in ("dispatch-ticket", "codex", "own-tests"):
        world.write(world.repo / ".venv/bin" / name, "#!/bin/sh\nexit 42\n").chmod(0o755)
    os.environ["PATH"] = f"{world.repo}/.venv/bin:{world.env['PATH']}"
    variables = environment.for_dispatch(repo, marker)
    assert subprocess.run(["/bin/sh", "-c", program], env=variables).returncode == code


def activate(world, variable, source):
    origin = json.dumps({"url": source.as_uri(), "dir_info": {"editable": True}})
    world.write(world.home / "env/lib/python3.11/site-packages/a-1.dist-info/direct_url.json", origin)
    os.environ[variable] = str(world.home / "env")


@pytest.mark.parametrize(("source", "expected"), [("repo", "repo.worktrees/a/.venv"), ("other", "home/env")])
def test_an_environment_elsewhere_is_left_if_it_imports_the_checkout(world, repo, marker, source, expected):
    activate(world, "VIRTUAL_ENV", world.root / source)
    assert environment.for_dispatch(repo, marker)["VIRTUAL_ENV"] == str(world.root / expected)


def test_a_conda_environment_that_imports_the_main_checkout_draws_a_warning(world, repo, marker):
    activate(world, "CONDA_PREFIX", world.repo)
    assert "conda" in dependencies.warnings(Project.load(world.repo), marker.worktree_path)[0]


@pytest.mark.parametrize("source", ["repo", "other"])
def test_a_default_python_that_imports_the_main_checkout_draws_a_warning(world, source):
    world.write(world.repo / "pyproject.toml", "")
    world.write(world.bin / "claude", "#!/bin/sh\n").chmod(0o755)
    world.sh(sys.executable, "-m", "venv", "--without-pip", str(world.home / "env"))
    origin = json.dumps({"url": (world.root / source).as_uri(), "dir_info": {"editable": True}})
    (packages,) = world.home.glob("env/lib/python*/site-packages")
    world.write(packages / "a-1.dist-info/direct_url.json", origin)
    world.write(world.bin / "python3", f'#!/bin/sh\nexec {world.home}/env/bin/python "$@"\n').chmod(0o755)
    said = world.run("send", world.ticket(), "--dry-run").stderr
    assert ("your `python3` imports the main checkout's code" in said) == (source == "repo")


def test_missing_dependencies_draw_a_warning_whose_line_ends_it(world, repo, marker):
    for file in (".venv/pyvenv.cfg", "uv.lock", "node_modules/a.js", "package-lock.json"):
        world.write(world.repo / file, "")
    (warning,) = dependencies.warnings(Project.load(world.repo), marker.worktree_path)
    line = warning.partition("config.yaml: ")[2]
    assert line == "setup: uv sync --frozen && npm ci"
    world.write(world.repo / ".dispatch/config.yaml", line)
    assert dependencies.warnings(Project.load(world.repo), marker.worktree_path) == []


@pytest.mark.parametrize(
    ("files", "line"),
    [
        (
            "api/.venv/pyvenv.cfg api/uv.lock web/node_modules/a.js web/package-lock.json",
            "(cd ./api && uv sync --frozen) && (cd ./web && npm ci)",
        ),
        (
            ".venv/pyvenv.cfg uv.lock web/node_modules/a.js web/package-lock.json",
            "uv sync --frozen && (cd ./web && npm ci)",
        ),
        ("node_modules/a.js package-lock.json web/node_modules/a.js web/package.json", "npm ci"),
        (".tox/py311/pyvenv.cfg scratch/node_modules/a.js", None),
    ],
)
def test_dependencies_are_looked_for_in_the_projects_folders_too(world, repo, marker, files, line):
    for folder in ("api", "web"):
        world.write(world.repo / folder / "README.md", "")
    world.git("add", ".")
    world.git("commit", "-qm", "Two parts")
    for file in files.split():
        world.write(world.repo / file, "")
    warnings = dependencies.warnings(Project.load(world.repo), marker.worktree_path)
    assert [warning.partition("config.yaml: setup: ")[2] for warning in warnings] == ([line] if line else [])


@pytest.mark.parametrize(
    ("files", "end"),
    [
        ("poetry.lock", "poetry install"),
        ("pnpm-lock.yaml package-lock.json", "pnpm install --frozen-lockfile"),
        ("yarn.lock", "yarn install --frozen-lockfile"),
        ("yarn.lock .yarnrc.yml", "yarn install --immutable"),
        (".venv pyproject.toml", "pip install -e ."),
    ],
)
def test_setup_is_proposed_from_the_projects_files(tmp_path, files, end):
    for file in files.split():
        (tmp_path / file).touch()
    assert propose_setup(tmp_path).endswith(end)


def test_init_writes_its_proposal_in_a_new_config_and_only_prints_it_for_an_old_one(world, repo):
    world.write(world.repo / "package-lock.json", "{}")
    world.run("init")
    assert Project.load(world.repo).config.setup == "npm ci"
    world.config(workspace="mine")
    assert "setup: npm ci" in world.run("init").stdout
    assert Project.load(world.repo).config.setup is None


def test_a_teardown_that_hangs_is_stopped(world, repo, marker, monkeypatch):
    monkeypatch.setattr(resources, "TEARDOWN_S", 0.01)
    world.config(teardown="exec tail -f /dev/null")
    marker.worktree_path.mkdir(parents=True)
    assert "was stopped" in resources.run_teardown(repo, marker)


@pytest.fixture
def only_range(repo, monkeypatch):
    with ports.free_range([]) as first:
        monkeypatch.setattr(ports, "_FIRST_PORTS", range(first, first + ports.COUNT, ports.COUNT))
    return first


def pick(live=()):
    try:
        with ports.free_range(live) as first:
            return first
    except Refused:
        return None


def test_a_live_markers_range_is_not_given(only_range, marker):
    marker.port = only_range
    assert pick([marker]) is None


def test_a_range_that_a_command_holds_is_not_given(only_range):
    with ports.free_range([]):
        assert pick() is None


def test_a_range_with_a_port_in_use_is_not_given(only_range):
    with socket.create_server(("127.0.0.1", only_range + 9)):
        assert pick() is None


def test_another_repositorys_range_is_given_only_once_its_dispatch_is_closed(only_range, repo, marker):
    with ports.free_range([]) as first:
        ports.keep(marker, marker_files.path_of(repo, marker.id), first)
        markers.save(repo, marker)
    assert pick() is None
    marker_files.path_of(repo, marker.id).unlink()
    assert pick() == only_range


def test_a_range_is_given_though_the_users_folder_cannot_be_made(world, only_range):
    os.environ["XDG_STATE_HOME"] = str(world.repo / "README.md")
    assert pick() == only_range
