"""What an organization's managed settings forbid."""

import sys
from pathlib import Path

from dispatcher.system.json_files import read_object

MANAGED_DIR = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)


def forbids_plugin_dir(config: Path) -> bool:
    """Whether `disableSideloadFlags` is set, under which Claude Code exits if it is given `--plugin-dir`."""
    sources = [
        MANAGED_DIR / "managed-settings.json",
        *MANAGED_DIR.glob("managed-settings.d/*.json"),
        config / "remote-settings.json",
    ]
    return any(_sets_it(source) for source in sources)


def _sets_it(source: Path) -> bool:
    try:
        return read_object(source).get("disableSideloadFlags") is True
    except PermissionError:
        return False  # Claude Code cannot read it either.
