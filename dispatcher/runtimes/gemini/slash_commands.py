"""Gemini CLI's slash commands: those built in, and those that files define."""

import os
import shlex
from pathlib import Path

from dispatcher.runtimes.common import default_skills
from dispatcher.runtimes.gemini.settings import text_of

_BUILT_IN = (
    "about agents auth background bg bug bug-memory chat commands compress copy corgi dir directory docs "
    "editor exit export-session extensions footer gemma help hooks ide init mcp memory model new permissions "
    "plan policies privacy quit restore resume rewind settings setup-github shortcuts skills stats "
    "statusline summarize tasks terminal-setup theme tools upgrade usage vim voice"
)
CLEARING = ("/clear", "/new")
COMPACTING = ("/compact", "/compress", "/summarize")
# These may open another conversation.
SWITCHING = ("/resume", "/chat")
# The only built-in commands that run a model turn.
PROMPTING = ("/init", "/plan")
RELOAD = "run `/commands reload` in the pane"


def is_built_in(command: str) -> bool:
    return command.removeprefix("/") in _BUILT_IN.split()


def defining_files(command: str, home: Path, project: Path | None = None) -> list[Path]:
    """Return the files that define a command: the user's, an extension's and the project's."""
    roots = [home, *home.glob("extensions/*")]
    if project:
        roots.append(project / ".gemini")
    candidates = [root / _file_name(command) for root in roots]
    return [path for path in candidates if os.path.isfile(path)]


def may_come_from_elsewhere(command: str, home: Path) -> bool:
    """Whether a command could exist although no file that we can find defines it."""
    # A bare name may be a skill's or an MCP server's.
    if ":" not in command:
        return True
    # An extension may have any name, and lie anywhere.
    return any(path.is_dir() for path in home.glob("extensions/*"))


def flattens_arguments(path: Path) -> bool:
    """Whether the command in this file joins its arguments into one line."""
    import tomllib  # Here, since a watcher never needs it.

    try:
        definition = tomllib.loads(text_of(path))
    except tomllib.TOMLDecodeError:
        return False
    return "{{args}}" in str(definition.get("prompt", ""))


def fix_for_unknown(command: str) -> str:
    """Return the next step when Gemini CLI does not have a command."""
    path = f"~/.gemini/{_file_name(command)}"
    skill = default_skills().get(command.removeprefix("/"))
    if not skill:
        return f"check its spelling, or write {path} and {RELOAD}"
    toml = f"""echo "prompt = '''"; sed '1,/^---$/d' {shlex.quote(str(skill))}; echo "'''\""""
    install = f"mkdir -p {os.path.dirname(path)} && ({toml}) > {path}"
    return f"install it with `{install}` and {RELOAD}"


def _file_name(command: str) -> str:
    """Return where a command's file lies in a `.gemini` folder."""
    name = command.removeprefix("/").replace(":", "/")
    return f"commands/{name}.toml"
