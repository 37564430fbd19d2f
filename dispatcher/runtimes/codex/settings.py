"""Codex's settings, from its files and its arguments."""

import contextlib
import json
import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dispatcher.runtimes.codex.folders import codex_home
from dispatcher.runtimes.common import up_to_checkout
from dispatcher.runtimes.options import values_of

# By their dotted names, two deep, such as "features.hooks".
Settings = dict[str, Any]


def in_effect(args: Sequence[str], folder: Path | None) -> Settings:
    """Return the settings of a Codex that we start in `folder`. With None, no project's settings count."""
    settings: Settings = {}
    for file in _files(args, folder):
        with contextlib.suppress(OSError, UnicodeError):
            settings |= _from_toml(file.read_text("utf-8"))
    return settings | in_arguments(args)


def in_arguments(args: Sequence[str]) -> Settings:
    """Return the settings that a command line overrides."""
    settings: Settings = {}
    for override in values_of(args, "--config", "-c"):
        if parsed := _from_toml(override):
            settings |= parsed
        else:  # Codex takes a value that is no TOML as a string.
            name, _, value = override.partition("=")
            settings[name.strip()] = value.strip()
    for feature in values_of(args, "--disable"):
        settings[f"features.{feature}"] = False
    return settings


def as_arguments(settings: Settings) -> list[str]:
    """Return the arguments that override these settings for one launch."""
    args = []
    for name, value in settings.items():
        args += ["-c", f"{name}={_as_toml(value)}"]
    return args


def _files(args: Sequence[str], folder: Path | None) -> list[Path]:
    """Return the files of settings. A later one overrides an earlier one."""
    home = codex_home(os.environ)
    files = [Path("/etc/codex/config.toml"), home / "config.toml"]
    for profile in values_of(args, "--profile", "-p"):
        files.append(home / f"{profile}.config.toml")
    if not folder:
        return files
    for each in reversed(up_to_checkout(folder)):
        files.append(each / ".codex/config.toml")
    return files


def _from_toml(text: str) -> Settings:
    """Return the settings in a text. What is no TOML is Codex's to complain of."""
    try:
        parsed = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {}
    settings: Settings = {}
    for name, value in parsed.items():
        if isinstance(value, dict):
            settings |= {f"{name}.{key}": item for key, item in value.items()}
        else:
            settings[name] = value
    return settings


def _as_toml(value: object) -> str:
    """Return a value as TOML on one line."""
    if isinstance(value, dict):
        pairs = [f"{_as_toml(key)}={_as_toml(item)}" for key, item in value.items()]
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        items = [_as_toml(item) for item in value]
        return "[" + ",".join(items) + "]"
    return json.dumps(value, ensure_ascii=False)
