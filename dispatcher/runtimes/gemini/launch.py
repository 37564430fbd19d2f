"""Starting Gemini CLI. It takes hooks and commands only from files, so ours are put in the worktree."""

import json
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from dispatcher.model.errors import BadInput
from dispatcher.runtimes.common import default_skills
from dispatcher.runtimes.gemini import FENCE_VARIABLE, extension, permissions, settings, slash_commands
from dispatcher.runtimes.gemini.settings import text_of
from dispatcher.runtimes.permissions import Permissions
from dispatcher.runtimes.protocol import Launcher
from dispatcher.runtimes.values import Command, Launch, Orchestration
from dispatcher.system import bundle
from dispatcher.system.git import git_text
from dispatcher.system.json_files import JsonObject

_FENCE_NAME = "dispatch-ticket-fence"
_NOTICE = "Put here by dispatch-ticket for an agent that it launched; `close` removes it.\n"
_SETTINGS = "settings.json"
_GITIGNORE = ".gitignore"


class GeminiLauncher(Launcher):
    def command(self, launch: Launch) -> Command:
        if launch.effort:
            raise BadInput("Gemini CLI has no option for effort; take `effort` out of the role")
        home = settings.home_of(os.environ)
        placed = _place_our_files(launch.worktree, home)
        env = {
            FENCE_VARIABLE: shlex.join(launch.fence),
            # If inherited from another Gemini CLI, this would turn each restart into an exit.
            "GEMINI_CLI_NO_RELAUNCH": "",
        }
        has_hook = FENCE_VARIABLE in text_of(launch.worktree / ".gemini" / _SETTINGS)
        if not has_hook:
            # Only then: unlike the settings file, it is lost when Gemini CLI restarts in its own sandbox.
            env |= extension.install(launch.pane_dir, home, _hooks(shlex.join(launch.fence)))
        if settings.SKIP_TRUST in launch.args:
            # The option sets it too, but only once the settings are read.
            env[settings.TRUST_VARIABLE] = "true"
        if has_hook and not settings.is_distrusted(launch.worktree, os.environ, launch.args):
            (launch.pane_dir / settings.NEEDS_TRUST).touch()
        return Command(_arguments(launch), env, placed=placed)

    def orchestrator(self, orchestration: Orchestration) -> Command:
        hooks = _hooks(shlex.join(orchestration.guard))
        home = settings.home_of(os.environ)
        env = extension.install(orchestration.folder, home, hooks, orchestration.skill.read_text("utf-8"))
        return Command(orchestration.args, env | {"GEMINI_CLI_NO_RELAUNCH": ""})

    def permissions(self, args: Sequence[str], checkout: Path) -> Permissions:
        return permissions.in_effect(args, checkout)


def _arguments(launch: Launch) -> list[str]:
    args = list(launch.args)
    if launch.model:
        args.append(f"--model={launch.model}")
    if launch.resume:
        args.append(f"--resume={launch.resume}")
    return args


def _place_our_files(worktree: Path, home: Path) -> list[Path]:
    """Put our commands and our hook in the worktree, and return the files written."""
    project = worktree / ".gemini"
    if project == home.resolve():
        return []
    placed = _place(worktree, project / "commands" / bundle.PLUGIN, _command_files(home))
    placed += _place(worktree, project, {_SETTINGS: _fence_settings()})
    return placed


def _fence_settings() -> str:
    return f"// {_NOTICE}" + json.dumps(_hooks(f"${{{FENCE_VARIABLE}:-true}}"))


def _hooks(command: str) -> JsonObject:
    hook = {"type": "command", "name": _FENCE_NAME, "command": command}
    return {"hooks": {event: [{"hooks": [hook]}] for event in ("SessionStart", "BeforeTool")}}


def _command_files(home: Path) -> dict[str, str]:
    """Return the text of a command file for each of our skills, by the file's name.

    With no {{args}} in the prompt, the brief is appended as it is.
    """
    files = {}
    for name, skill in default_skills().items():
        # Two commands of one name would both be renamed.
        if slash_commands.defining_files(f"/{name}", home):
            continue
        _, _frontmatter, body = skill.read_text("utf-8").split("---", 2)
        prompt = json.dumps(body.strip(), ensure_ascii=False)
        files[f"{skill.parent.name}.toml"] = f"# {_NOTICE}prompt = {prompt}\n"
    return files


def _place(checkout: Path, folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Write those of `files` whose names are free, with a .gitignore that hides just them and itself."""
    relative = folder.relative_to(checkout)
    is_behind_a_link = folder.resolve() != checkout.resolve() / relative
    if not files or is_behind_a_link:
        return []
    listed = git_text(checkout, "ls-files", "-z", "--", str(relative))
    tracked = {checkout / name for name in listed.split("\0")}

    def is_free(name: str) -> bool:
        path = folder / name
        return path not in tracked and _may_write(path, files.get(name))

    names = [name for name in files if is_free(name)]
    if not names or not is_free(_GITIGNORE):
        return []
    placed = [*names, _GITIGNORE]
    patterns = "".join(f"/{name}\n" for name in placed)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _GITIGNORE).write_text(f"# {_NOTICE}{patterns}", "utf-8")
    for name in names:
        (folder / name).write_text(files[name], "utf-8")
    return [folder / name for name in placed]


def _may_write(path: Path, text: str | None) -> bool:
    """Whether writing `text` to a file would lose nothing of the user's."""
    if not os.path.lexists(path):
        return True
    present = text_of(path)
    if present == text:
        return True
    # Settings that we left may have been added to since.
    if path.is_symlink() or path.name == _SETTINGS:
        return False
    return f" {_NOTICE}" in present


LAUNCHER = GeminiLauncher()
