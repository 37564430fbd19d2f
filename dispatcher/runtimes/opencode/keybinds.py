"""The key that submits opencode's draft. People rebind it in `tui.json`, so that Enter makes a newline."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from dispatcher.runtimes.opencode import files
from dispatcher.runtimes.terminal import ENTER, ESCAPE
from dispatcher.runtimes.values import Agent
from dispatcher.system import processes
from dispatcher.system.json_files import parse_commented

_DEFAULTS = {"input_submit": "return", "input_newline": "shift+return,ctrl+return,alt+return,ctrl+j"}
# The bits by which a terminal reports the keys that were held down.
_MODIFIERS = {"shift": 1, "alt": 2, "meta": 2, "ctrl": 4, "super": 8}
_KEY = r"(?P<held>(?:(?:shift|alt|meta|ctrl|super)\+)+)(?P<name>return|[a-z])"


@dataclass
class _Binding:
    keys: list[str]
    file: Path | None = None


def submit_key(agent: Agent) -> str | None:
    """Return what to type to submit a draft, or None if no key that we can type does so."""
    newline = _binding("input_newline", agent)
    for key in _binding("input_submit", agent).keys:
        if key not in newline.keys and (typed := _as_typed(key)):
            return typed
    return None


def where_bound(agent: Agent) -> Path | None:
    """Return the file that rebinds the key."""
    return _binding("input_submit", agent).file or _binding("input_newline", agent).file


def _as_typed(key: str) -> str | None:
    if key == "return":
        return ENTER
    found = re.fullmatch(_KEY, key)
    if not found:
        return None
    code = ord(ENTER if found["name"] == "return" else found["name"])
    held = sum(_MODIFIERS[name] for name in found["held"].split("+")[:-1])
    return f"{ESCAPE}[{code};{held + 1}u"


def _binding(action: str, agent: Agent) -> _Binding:
    binding = _Binding(_keys_in(_DEFAULTS[action]))
    for path in _config_files(processes.environment(agent.pid), processes.folder(agent.pid)):
        with contextlib.suppress(OSError, KeyError, TypeError):  # The file may have any shape.
            config = parse_commented(path.read_text(errors="replace")) or {}
            binding = _Binding(_keys_in(config["keybinds"][action]), path)
    return binding


def _keys_in(setting: object) -> list[str]:
    """Return the keys that a setting names: in a list, or with commas between them."""
    items = setting if isinstance(setting, list) else str(setting).split(",")
    return [re.sub(r"\benter$", "return", str(item).strip().lower()) for item in items]


def _config_files(env: Mapping[str, str], folder: Path | None) -> Iterator[Path]:
    """Yield the files that may bind keys. A later one wins."""
    yield from _files_in(files.user_config_folder(env))
    if chosen := env.get("OPENCODE_TUI_CONFIG"):
        yield Path(chosen)
    project = [folder, *folder.parents] if folder else []
    for place in reversed(project):
        yield from _files_in(place)
    for place in (*project, files.home(env)):
        yield from _files_in(place / ".opencode")
    if chosen := env.get("OPENCODE_CONFIG_DIR"):
        yield from _files_in(Path(chosen))


def _files_in(folder: Path) -> list[Path]:
    return [folder / "tui.json", folder / "tui.jsonc"]
