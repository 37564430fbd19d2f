"""Which key submits a prompt, given the user's `keybindings.json`."""

from pathlib import Path

from dispatcher.runtimes.terminal import ENTER
from dispatcher.system.json_files import read_object

FILE = "keybindings.json"
_SUBMITS = ("chat:submit", "chat:queueSubmit")
# The keys that submit unless they are bound to something else, and what a terminal sends for each.
_KEYS = {"enter": ENTER, "ctrl+x enter": "\x18" + ENTER}


def submit_key(config: Path) -> str | None:
    """Return what to type to submit a prompt, or None if no key that we can type does."""
    bound = _chat_bindings(config)
    for name, key in _KEYS.items():
        if name not in bound or bound[name] in _SUBMITS:
            return key
    return None


def _chat_bindings(config: Path) -> dict[str, object]:
    """Return the action of each key that the user has bound in the composer. A malformed file binds none."""
    bound = {}
    try:
        for block in read_object(config / FILE).get("bindings", ()):
            if block["context"] != "Chat":
                continue
            for keys, action in block["bindings"].items():
                bound[keys.lower().replace("return", "enter")] = action
    except (AttributeError, KeyError, TypeError):
        return {}
    return bound
