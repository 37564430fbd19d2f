"""Where opencode keeps its files, and how its Markdown files are read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

CONFIG_FILE_VARIABLE = "OPENCODE_CONFIG"
CONFIG_TEXT_VARIABLE = "OPENCODE_CONFIG_CONTENT"

_FRONT_MATTER = r"(?s)---\n.*?\n---\n"
_NAME_LINE = r"""(?m)^name:\s*['"]?([^'"\n]*[^'"\s])"""


@dataclass
class Definition:
    """A command, a skill or a subagent."""

    name: str
    text: str


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def user_config_folder(env: Mapping[str, str]) -> Path:
    base = env.get("XDG_CONFIG_HOME") or home(env) / ".config"
    return Path(base, "opencode")


def database_path(env: Mapping[str, str]) -> Path:
    base = env.get("XDG_DATA_HOME") or home(env) / ".local/share"
    name = env.get("OPENCODE_DB") or "opencode.db"
    return Path(base, "opencode", name)


def read_definition(path: Path, default_name: str) -> Definition:
    """Return what a Markdown file defines. A `name` in its front matter wins over `default_name`."""
    try:
        text = path.read_text(errors="replace")
    except OSError:
        return Definition(default_name, "")
    front_matter = re.match(_FRONT_MATTER, text)
    if not front_matter:
        return Definition(default_name, text.strip())
    name_line = re.search(_NAME_LINE, front_matter[0])
    name = name_line[1] if name_line else default_name
    return Definition(name, text[front_matter.end() :].strip())
