"""The user's Gemini CLI settings: where they are, and whether they trust a folder.

Settings are searched as text, since the files may hold comments.
"""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from dispatcher.system.json_files import read_object

SKIP_TRUST = "--skip-trust"
TRUST_VARIABLE = "GEMINI_CLI_TRUST_WORKSPACE"
# A file in a pane's folder, if the launch counted on Gemini CLI trusting the worktree.
NEEDS_TRUST = "needs-trust"
_TRUST_TURNED_OFF = r'"folderTrust"\s*:\s*\{[^}]*"enabled"\s*:\s*false'


def home_of(environment: Mapping[str, str]) -> Path:
    """Return the `.gemini` folder of the user of a process that has this environment."""
    parent = environment.get("GEMINI_CLI_HOME") or environment.get("HOME") or Path.home()
    return Path(parent, ".gemini")


def text_of(path: Path) -> str:
    """Return a file's text, or "" if it cannot be read."""
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""


def is_distrusted(folder: Path, environment: Mapping[str, str], args: Sequence[str]) -> bool:
    """Whether the user chose not to trust a folder. Gemini CLI then loads none of its hooks and commands."""
    if environment.get("GEMINI_RESTRICTED_MODE") == "true":
        return True
    if SKIP_TRUST in args:
        return False
    forced = environment.get(TRUST_VARIABLE)
    if forced in ("true", "false"):
        return forced == "false"
    home = home_of(environment)
    if re.search(_TRUST_TURNED_OFF, text_of(home / "settings.json")):
        return False
    rules_file = environment.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / "trustedFolders.json"
    return _trust_level(folder, read_object(rules_file)) == "DO_NOT_TRUST"


def _trust_level(folder: Path, rules: Mapping[str, str]) -> str | None:
    """Return the level of the longest rule that covers a folder."""
    covering = []
    for path, level in rules.items():
        covered = os.path.dirname(path) if level == "TRUST_PARENT" else path
        if folder.resolve().is_relative_to(os.path.realpath(covered)):
            covering.append(path)
    if not covering:
        return None
    return rules[max(covering, key=len)]
