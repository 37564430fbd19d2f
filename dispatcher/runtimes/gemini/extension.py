"""Our hooks as an extension of one Gemini CLI, for a worktree whose settings file is the project's own."""

import json
import os
from pathlib import Path

from dispatcher.system.json_files import JsonObject

_NAME = "dispatch-ticket"
_PRELOAD = "preload.cjs"


def install(pane_dir: Path, home: Path, hooks: JsonObject, instructions: str = "") -> dict[str, str]:
    """Write the extension in the pane's folder, and return the variables with which Gemini CLI loads it."""
    folder = pane_dir / _NAME
    (folder / "hooks").mkdir(parents=True, exist_ok=True)
    (folder / "gemini-extension.json").write_text(json.dumps({"name": _NAME, "version": "1.0.0"}))
    (folder / "hooks/hooks.json").write_text(json.dumps(hooks))
    if instructions:
        (folder / "GEMINI.md").write_text(instructions, "utf-8")

    preload = folder / _PRELOAD
    preload.write_bytes(Path(__file__).with_name(_PRELOAD).read_bytes())
    option = f"--require={json.dumps(str(preload), ensure_ascii=False)}"
    settings = {"extensions_folder": os.path.normpath(home / "extensions"), "node_option": option}
    (folder / "preload-settings.json").write_text(json.dumps(settings))
    return {"NODE_OPTIONS": f"{os.environ.get('NODE_OPTIONS', '')} {option}".strip()}
