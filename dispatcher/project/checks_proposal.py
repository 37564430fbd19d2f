"""The `checks` that a project's files suggest. Each works in a new worktree, after the proposed `setup`."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

import yaml

from dispatcher.project.checks import Check
from dispatcher.project.python_tools import PythonTools, text_if_readable
from dispatcher.project.setup_proposal import node_installer, python_installer

_TESTS = "tests"
_LINT = "lint"
_TYPES = "types"
_NODE_SCRIPTS = {_TESTS: ("test",), _LINT: ("lint",), _TYPES: ("typecheck", "type-check", "check-types")}
# What `npm init` writes, and scripts that never end or that rewrite files.
_UNFIT_SCRIPT = re.compile(r"no test specified|--(?:watch|watchAll|fix|write)(?!\S)")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TEST_TARGET = re.compile(r"^(?:[\w.-]+ +)*test(?: +[\w.-]+)* *:(?!:?=)", re.MULTILINE)


def propose_checks(checkout: Path) -> dict[str, str]:
    """Return the command of each check, by its name. A second language's are named as `tests-node` is."""
    languages = {"python": _python, "node": _node, "rust": _rust, "go": _go}
    commands: dict[str, str] = {}
    for language, checks_of in languages.items():
        for check in checks_of(checkout):
            name = f"{check.name}-{language}" if check.name in commands else check.name
            commands[name] = check.run
    if _TESTS not in commands and _has_test_target(checkout):
        # With "$@", a brief could name any other target, such as `deploy`.
        commands[_TESTS] = "make test"
    return commands


def config_lines(checks: Mapping[str, str]) -> list[str]:
    """Return the lines of `config.yaml` that set these checks."""
    return yaml.safe_dump({"checks": dict(checks)}, sort_keys=False, width=float("inf")).splitlines()


def _python(checkout: Path) -> list[Check]:
    tools = PythonTools(checkout)
    installer = python_installer(checkout)
    folder = ".venv/bin/" if installer else ""
    # With `-m`, tests can import a project that is not installed.
    pytest = ".venv/bin/python -m pytest" if installer else "pytest"
    mypy = "mypy" if tools.mypy_knows_its_files() else "mypy ."
    checks = {
        "pytest": Check(_TESTS, f'{pytest} -q "$@"'),
        "ruff": Check(_LINT, f"{folder}ruff check"),
        "mypy": Check(_TYPES, f"{folder}{mypy}"),
    }
    used = tools.used()
    if installer and installer.program != "pip":  # A lock file brings only what is declared.
        used = [tool for tool in used if tool in tools.declared()]
    return [checks[tool] for tool in used]


def _node(checkout: Path) -> list[Check]:
    installer = node_installer(checkout)
    manager = installer.program if installer else "npm"
    scripts = _fit_scripts(checkout / "package.json")
    checks = []
    for name, usual_scripts in _NODE_SCRIPTS.items():
        script = next((script for script in usual_scripts if script in scripts), None)
        if not script:
            continue
        command = f"{manager} run {script}"
        if name == _TESTS:
            # Without CI, some runners go on to watch for changes. Only npm needs the `--`.
            arguments = '-- "$@"' if manager == "npm" else '"$@"'
            command = f"CI=true {command} {arguments}"
        checks.append(Check(name, command))
    return checks


def _fit_scripts(package_file: Path) -> list[str]:
    """Return the names of the scripts in a package.json that could serve as checks."""
    try:
        package = json.loads(text_if_readable(package_file))
    except ValueError:
        return []
    scripts = package.get("scripts") if isinstance(package, dict) else None
    if not isinstance(scripts, dict):
        return []
    return [name for name, command in scripts.items() if not _UNFIT_SCRIPT.search(str(command))]


def _rust(checkout: Path) -> list[Check]:
    if not (checkout / "Cargo.toml").exists():
        return []
    return [Check(_TESTS, 'cargo test --workspace "$@"')]


def _go(checkout: Path) -> list[Check]:
    if not (checkout / "go.mod").exists():
        return []
    return [Check(_TESTS, 'test $# -gt 0 || set -- ./...; go test "$@"'), Check(_LINT, "go vet ./...")]


def _has_test_target(checkout: Path) -> bool:
    return any(_TEST_TARGET.search(text_if_readable(checkout / name)) for name in _MAKEFILES)
