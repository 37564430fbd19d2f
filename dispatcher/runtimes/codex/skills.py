"""Finding Codex's skills on disk. Whether one is switched on shows only in the record."""

import contextlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from dispatcher.runtimes.codex.folders import codex_home, user_home
from dispatcher.runtimes.common import up_to_checkout
from dispatcher.system.json_files import read_object

_NAME = r"""(?m)^name:\s*['"]?([^\s'"]+)"""
_NOT_SEARCHED = (".git", "node_modules")
_MANIFESTS = (".codex-plugin/plugin.json", ".claude-plugin/plugin.json", "plugin.json")


def installed_skills(folder: Path, environment: Mapping[str, str]) -> set[str]:
    """Return the names of the skills that a Codex in `folder` finds."""
    roots = [
        user_home(environment) / ".agents/skills",
        codex_home(environment) / "skills",
        codex_home(environment) / "plugins/cache",
        Path("/etc/codex/skills"),
    ]
    for each in up_to_checkout(folder):
        roots += [each / ".agents/skills", each / ".codex/skills"]
    names: set[str] = set()
    for root in roots:
        names |= _skills_below(root)
    return names


def _skills_below(root: Path) -> set[str]:
    names = set()
    walked = set()
    for place, subfolders, files in os.walk(root, followlinks=True):
        folder = Path(place).resolve()
        if folder in walked:  # Links may lead in a circle.
            subfolders.clear()
            continue
        walked.add(folder)
        subfolders[:] = [name for name in subfolders if name not in _NOT_SEARCHED]
        if "SKILL.md" in files:
            with contextlib.suppress(OSError):
                names.add(_name_of(folder))
    return names


def _name_of(folder: Path) -> str:
    """Return the name of the skill in a folder, such as "flow:implement" for one in a plugin."""
    text = (folder / "SKILL.md").read_text("utf-8", "replace")
    front_matter, _, _ = text.partition("\n---")
    named = re.search(_NAME, front_matter)
    name = named[1] if named else folder.name
    if plugin := _plugin_of(folder):
        return f"{plugin}:{name}"
    return name


def _plugin_of(folder: Path) -> str | None:
    for each in (folder, *folder.parents):
        for manifest in _MANIFESTS:
            if name := read_object(each / manifest).get("name"):
                return str(name)
    return None
