"""Starting opencode, with our plugin and our commands added to the user's config."""

import contextlib
import fcntl
import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dispatcher.model.errors import BadInput
from dispatcher.runtimes.common import default_skills
from dispatcher.runtimes.opencode import INHERITED, RUNTIME, files, permissions, plugin
from dispatcher.runtimes.opencode.files import CONFIG_FILE_VARIABLE, CONFIG_TEXT_VARIABLE
from dispatcher.runtimes.permissions import Permissions
from dispatcher.runtimes.protocol import Launcher
from dispatcher.runtimes.values import Command, Launch, Orchestration
from dispatcher.system.json_files import JsonObject

# With any plugin, start-up waits for an npm install, which offline would be retried for minutes.
_IMPATIENT_NPM = {"npm_config_fetch_retries": "0", "npm_config_fetch_timeout": "10000"}
_FIRST_START_S = 120


@dataclass
class _Variable:
    name: str
    value: str


class OpencodeLauncher(Launcher):
    def command(self, launch: Launch) -> Command:
        runs_plugins = _runs_plugins(launch)
        if launch.effort and not runs_plugins:
            raise BadInput(
                "opencode takes an effort only through a plugin, and runs none with --pure or OPENCODE_PURE; "
                "drop that, or take `effort` out of the role"
            )
        _create_database()
        if runs_plugins:
            return Command(_arguments(launch), _prepare_plugin(launch))
        config = _add_to_config(launch.pane_dir, plugins=[])
        return Command(_arguments(launch), {config.name: config.value})

    def orchestrator(self, orchestration: Orchestration) -> Command:
        launch = Launch(Path.cwd(), orchestration.folder, orchestration.guard, args=orchestration.args)
        if not _runs_plugins(launch):
            raise BadInput("the guard is a plugin, and would not run; drop --pure or OPENCODE_PURE")
        return Command(launch.args, _prepare_plugin(launch, instructions=[str(orchestration.skill)]))

    def permissions(self, args: Sequence[str], checkout: Path) -> Permissions:
        return permissions.in_effect(args, checkout)


def _runs_plugins(launch: Launch) -> bool:
    return "--pure" not in launch.args and os.environ.get("OPENCODE_PURE") not in ("1", "true")


def _arguments(launch: Launch) -> list[str]:
    arguments = list(launch.args)
    if launch.model:
        arguments.append(f"--model={launch.model}")
    if launch.resume:
        arguments.append(f"--session={launch.resume}")
    return arguments


def _prepare_plugin(launch: Launch, instructions: Sequence[str] = ()) -> dict[str, str]:
    """Put the plugin in the pane's folder, and return the variables with which opencode loads it."""
    config = _add_to_config(launch.pane_dir, [plugin.path_in(launch.pane_dir).as_uri()], instructions)
    set_by_user = {name.lower() for name in os.environ}
    npm = {name: value for name, value in _IMPATIENT_NPM.items() if name not in set_by_user}
    plugin.install(launch, config.name, list(npm))

    env = {config.name: config.value, **npm}
    if config.name in os.environ:
        env[INHERITED] = os.environ[config.name]
    return env


def _add_to_config(pane_dir: Path, plugins: list[str], instructions: Sequence[str] = ()) -> _Variable:
    """Return a variable that adds our commands, `plugins` and files of `instructions` to the user's config.

    opencode has two such variables. We take one that is free, and merge only if the user has set both.
    """
    commands = {}
    for name, path in default_skills().items():
        commands[name] = {"template": files.read_definition(path, name).text}
    ours: JsonObject = {"plugin": plugins, "command": commands}
    if instructions:
        ours["instructions"] = list(instructions)

    users_text = os.environ.get(CONFIG_TEXT_VARIABLE)
    if not users_text:
        return _Variable(CONFIG_TEXT_VARIABLE, json.dumps(ours))
    if CONFIG_FILE_VARIABLE not in os.environ:
        config_file = pane_dir / "opencode.json"
        config_file.write_text(json.dumps(ours))
        return _Variable(CONFIG_FILE_VARIABLE, str(config_file))
    return _Variable(CONFIG_TEXT_VARIABLE, _merged(users_text, ours))


def _merged(users_text: str, ours: JsonObject) -> str:
    """Return the user's config with ours added. A command of theirs wins over ours of that name."""
    try:
        config = json.loads(users_text)
        for key in ours.keys() & {"plugin", "instructions"}:
            config[key] = config.get(key, []) + ours[key]
        config["command"] = ours["command"] | config.get("command", {})
    except (ValueError, TypeError, AttributeError):
        raise BadInput(
            f"a plugin cannot be added to {CONFIG_TEXT_VARIABLE}; "
            f"make it plain JSON, or unset {CONFIG_FILE_VARIABLE}"
        ) from None
    return json.dumps(config)


def _create_database() -> None:
    """Have opencode make its database if there is none: of two agents that both try to, one dies."""
    path = files.database_path(os.environ)
    # If this fails, the launch will say why.
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        path.parent.mkdir(parents=True, exist_ok=True)
        with _locked(path.parent):
            if path.exists():
                return
            query = [RUNTIME.executable, "db", "SELECT 1"]
            subprocess.run(query, input=b"", capture_output=True, cwd=path.parent, timeout=_FIRST_START_S)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Lock the folder itself, so that no file of ours is left among opencode's."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


LAUNCHER = OpencodeLauncher()
