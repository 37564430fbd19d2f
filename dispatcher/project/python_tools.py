"""The Python tools that a project checks itself with, and where it declares them."""

import codecs
import configparser
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

# Each tool, and the files that only a project that uses it has.
_OWN_FILES = {
    "pytest": ("pytest.ini", "pytest.toml", "conftest.py", "test*/conftest.py", "test*/**/test_*.py"),
    "ruff": ("ruff.toml", ".ruff.toml"),
    "mypy": ("mypy.ini", ".mypy.ini"),
}
_INI_FILES = ("tox.ini", "setup.cfg", ".mypy.ini", "mypy.ini")
_REQUIREMENTS = ("*requirements*.txt", "requirements/*.txt")
_PACKAGE_NAME = re.compile(r"[\w.-]*")


class ToolList(NamedTuple):
    """A list of dependencies that holds some of the tools."""

    name: str
    tools: frozenset[str]


class PythonTools:
    """What a checkout's files say. A file that cannot be read says nothing."""

    def __init__(self, checkout: Path) -> None:
        self._checkout = checkout
        self._pyproject = _read_toml(checkout / "pyproject.toml")
        self._ini = _read_ini([checkout / name for name in _INI_FILES])
        self.extras = _tool_lists(self._table("project", "optional-dependencies"))
        self.groups = _tool_lists(self._table("dependency-groups"))
        self.requirement_files = _tool_lists(self._requirements())

    def used(self) -> list[str]:
        """Return the tools that the project depends on, or has settings or files for."""
        declared = self.declared().union(*(file.tools for file in self.requirement_files))
        return [tool for tool in _OWN_FILES if tool in declared or self._is_set_up_for(tool)]

    def declared(self) -> set[str]:
        """Return the tools that pyproject.toml depends on, leaving out Poetry's optional groups."""
        lists = {
            "project": self._table("project").get("dependencies"),
            "uv": self._table("tool", "uv").get("dev-dependencies"),
            "poetry": self._table("tool", "poetry", "dependencies"),
            "poetry-dev": self._table("tool", "poetry", "dev-dependencies"),
        }
        for name in self._table("tool", "poetry", "group"):
            group = self._table("tool", "poetry", "group", name)
            if not group.get("optional"):
                lists[f"group {name}"] = group.get("dependencies")
        return {tool for found in _tool_lists(lists) + self.extras + self.groups for tool in found.tools}

    def mypy_knows_its_files(self) -> bool:
        settings = set(self._table("tool", "mypy"))
        if self._ini.has_section("mypy"):
            settings.update(self._ini.options("mypy"))
        return not settings.isdisjoint({"files", "packages", "modules"})

    def _is_set_up_for(self, tool: str) -> bool:
        if tool in self._table("tool") or tool in self._ini or f"tool:{tool}" in self._ini:
            return True
        return any(any(self._checkout.glob(pattern)) for pattern in _OWN_FILES[tool])

    def _table(self, *keys: str) -> dict[str, Any]:
        """Return a table of pyproject.toml, which is empty if it is not there."""
        table = self._pyproject
        for key in keys:
            below = table.get(key)
            table = below if isinstance(below, dict) else {}
        return table

    def _requirements(self) -> dict[str, list[str]]:
        """Return the lines of each requirements file, by its path."""
        files = sorted(file for pattern in _REQUIREMENTS for file in self._checkout.glob(pattern))
        return {str(file.relative_to(self._checkout)): text_if_readable(file).splitlines() for file in files}


def _tool_lists(lists: dict[str, Any]) -> list[ToolList]:
    """Return those of the named lists of dependencies that hold a tool."""
    found = []
    for name, dependencies in lists.items():
        if not isinstance(dependencies, list | dict):
            continue
        packages = {_PACKAGE_NAME.findall(str(dependency).lower())[0] for dependency in dependencies}
        if tools := packages & _OWN_FILES.keys():
            found.append(ToolList(name, frozenset(tools)))
    return found


def text_if_readable(file: Path) -> str:
    """Return a file's text, or none of it."""
    try:
        # PowerShell's `pip freeze > requirements.txt` writes UTF-16, and pip reads that.
        is_utf_16 = file.read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return file.read_text(encoding="utf-16" if is_utf_16 else "utf-8-sig", errors="replace")
    except OSError:
        return ""


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text_if_readable(file))
    except tomllib.TOMLDecodeError:
        return {}


def _read_ini(files: list[Path]) -> configparser.RawConfigParser:
    settings = configparser.RawConfigParser(strict=False)
    try:
        for file in files:
            settings.read_string(text_if_readable(file))
    except configparser.Error:
        return configparser.RawConfigParser()
    return settings
