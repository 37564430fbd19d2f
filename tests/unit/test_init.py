"""What `init` proposes from a project's files."""

import os
import re
import subprocess

import pytest

from dispatcher.project import Project
from dispatcher.project.checks_proposal import propose_checks
from dispatcher.project.setup_proposal import propose_setup

PYTEST = '.venv/bin/python -m pytest -q "$@"'
NODE_TESTS = '{"scripts": {"test": "jest"}}'
EXTRA = '[project.optional-dependencies]\ntest = ["pytest>=8"]\ndocs = ["sphinx"]'


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        ({}, {}),
        ({"tests/unit/test_a.py": ""}, {"tests": 'pytest -q "$@"'}),
        ({"setup.cfg": "[tool:pytest]\n[mypy]\nfiles = src"}, {"tests": 'pytest -q "$@"', "types": "mypy"}),
        ({"pyproject.toml": "[tool.ruff.lint]\n[tool.mypy]"}, {"lint": "ruff check", "types": "mypy ."}),
        ({"requirements.txt": "pytest-django-helpers\n# ruff"}, {}),
        ({"uv.lock": "", "pyproject.toml": f"{EXTRA}\n[tool.ruff]"}, {"tests": PYTEST}),
        (
            {"poetry.lock": "", "pyproject.toml": '[tool.poetry.group.dev.dependencies]\nruff = "*"'},
            {"lint": ".venv/bin/ruff check"},
        ),
        ({"package.json": NODE_TESTS}, {"tests": 'CI=true npm run test -- "$@"'}),
        ({"package.json": NODE_TESTS, "yarn.lock": ""}, {"tests": 'CI=true yarn run test "$@"'}),
        (
            {"package.json": '{"scripts": {"lint": "eslint", "type-check": "tsc"}}', "pnpm-lock.yaml": ""},
            {"lint": "pnpm run lint", "types": "pnpm run type-check"},
        ),
        ({"package.json": '{"scripts": {"test": "echo no test specified", "lint": "eslint --fix ."}}'}, {}),
        (
            {"pytest.ini": "", "Cargo.toml": "", "Makefile": "test:"},
            {"tests": 'pytest -q "$@"', "tests-rust": 'cargo test --workspace "$@"'},
        ),
        ({"Makefile": "check test: build\n\t./run"}, {"tests": "make test"}),
        ({"Makefile": ".PHONY: test\ntest := 1\nunit-test:\n"}, {}),
    ],
)
def test_checks_are_proposed_from_the_projects_files(tmp_path, files, checks):
    assert propose_checks(lay_out(tmp_path, files)) == checks


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_proposes_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "requirements.txt").write_text("pytest==8\r\nruff\r\n", encoding=encoding)
    assert list(propose_checks(tmp_path)) == ["tests", "lint"]


@pytest.mark.parametrize("text", ["{[", "[]", '{"scripts": 1}', "tool = 1\nproject = 2", "\0"])
def test_a_broken_file_proposes_nothing(tmp_path, text):
    files = dict.fromkeys(("pyproject.toml", "package.json", "setup.cfg", "Makefile/a"), text)
    assert propose_checks(lay_out(tmp_path, files)) == {}


@pytest.mark.parametrize(
    ("files", "end"),
    [
        ({"uv.lock": "", "pyproject.toml": EXTRA}, "--frozen --extra test"),
        (
            {"uv.lock": "", "pyproject.toml": '[dependency-groups]\ndev = ["ruff"]\nqa = ["pytest"]'},
            "--frozen --group qa",
        ),
        ({"poetry.lock": "", "pyproject.toml": EXTRA}, "install --extras test"),
        ({".venv/a": "", "pyproject.toml": f"{EXTRA}\n[tool.ruff]"}, "-e '.[test]' ruff"),
        ({".venv/a": "", "requirements.txt": "pytest==8"}, "install -r requirements.txt"),
        ({".venv/a": "", "setup.py": "", "requirements/a b.txt": "pytest"}, "-r 'requirements/a b.txt'"),
    ],
)
def test_the_proposed_setup_installs_what_the_proposed_checks_run(tmp_path, files, end):
    lay_out(tmp_path, files)
    assert propose_setup(tmp_path).endswith(end)
    assert propose_checks(tmp_path)["tests"] == PYTEST


@pytest.mark.parametrize(("arguments", "given"), [([], "test ./..."), (["./upload"], "test ./upload")])
def test_go_tests_every_package_unless_a_brief_names_some(tmp_path, arguments, given):
    lay_out(tmp_path, {"go.mod": "", "go": '#!/bin/sh\necho "$@"'})
    (tmp_path / "go").chmod(0o755)
    argv = ["/bin/sh", "-c", propose_checks(tmp_path)["tests"], "tests", *arguments]
    path = os.pathsep.join([str(tmp_path), os.defpath])
    assert subprocess.check_output(argv, env={"PATH": path}, text=True).strip() == given


def test_proposed_checks_are_off_until_their_lines_are_uncommented(world):
    lay_out(world.repo, {"go.mod": "", "package.json": NODE_TESTS})
    proposed = world.json("init")["checks"]
    assert list(proposed) == ["tests", "tests-go", "lint"]
    assert Project.load(world.repo).config.checks == {}

    config = world.repo / ".dispatch/config.yaml"
    config.write_text(re.sub(r"(?m)^# (?=checks:|  \S)", "", config.read_text()))
    checks = Project.load(world.repo).config.checks
    assert {name: check.run for name, check in checks.items()} == proposed
    assert world.json("init")["checks"] == {}


def test_for_a_config_that_exists_the_lines_are_only_printed(world):
    world.write(world.repo / "pytest.ini", "")
    world.config(workspace="mine")
    assert world.run("init").stdout.endswith('to the config:\nchecks:\n  tests: pytest -q "$@"\n')
    assert (world.repo / ".dispatch/config.yaml").read_text() == "workspace: mine\n"


def test_every_setting_in_the_comments_of_a_new_config_can_be_switched_on(world):
    world.run("init")
    config = world.repo / ".dispatch/config.yaml"
    config.write_text(re.sub(r"(?m)^# (?=[a-z_]+:|  \S)", "", config.read_text()))
    switched_on = Project.load(world.repo).config
    assert (list(switched_on.checks), switched_on.max_checks) == (["tests"], 2)
