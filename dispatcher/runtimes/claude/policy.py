"""What an organization's managed settings forbid."""

import contextlib
import sys
from pathlib import Path

from dispatcher.system.json_files import JsonObject, read_object

MANAGED_DIR = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)


def managed_settings(config: Path) -> list[JsonObject]:
    sources = [
        MANAGED_DIR / "managed-settings.json",
        *sorted(MANAGED_DIR.glob("managed-settings.d/*.json")),
        config / "remote-settings.json",
    ]
    found = []
    for source in sources:
        with contextlib.suppress(PermissionError):  # Claude Code cannot read it either.
            found.append(read_object(source))
    return found


def forbids_plugin_dir(config: Path) -> bool:
    """Whether `disableSideloadFlags` is set, under which Claude Code exits if it is given `--plugin-dir`."""
    return any(settings.get("disableSideloadFlags") is True for settings in managed_settings(config))
