"""opencode. Its evidence: one SQLite database for all its processes, and the screen for dialogs.

The database names no process. In a pane that we launched, our plugin tells which sessions are its own;
in any other, the session is the one in the agent's folder that our text arrives in.
"""

import contextlib
import fcntl
import json
import os
import re
import shlex
import sqlite3
import subprocess
import time
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from dispatcher.model.errors import BadInput, TurnFailed
from dispatcher.runtimes.base import (
    BACKSPACE,
    ENTER,
    ESCAPE,
    LOCAL_COMMANDS,
    Activity,
    Agent,
    Command,
    Cursor,
    Dialog,
    DialogKind,
    Doing,
    Encoded,
    Ended,
    Event,
    Launch,
    Prompt,
    Reply,
    Runtime,
    View,
    default_skills,
    parse_object,
    pasted,
    program_names,
    read_lines,
    read_object,
    split_command,
)
from dispatcher.store.ledger import State
from dispatcher.system import processes
from dispatcher.system.polling import poll
from dispatcher.system.screen import Screen

_PLUGIN_FILE, _SET_UP_FILE, _SESSIONS_FILE = "plugin.js", "set-up.json", "sessions.jsonl"
_PLUGIN = """
import { spawn } from "node:child_process"
import { appendFileSync, writeFileSync } from "node:fs"

const check = (call) =>
  new Promise((allow, deny) => {
    const fence = spawn(launch.fence[0], launch.fence.slice(1), { stdio: ["pipe", "ignore", "pipe"] })
    let reason = ""
    fence.stderr.setEncoding("utf8").on("data", (text) => (reason += text))
    fence.on("error", deny).on("close", (code) => (code === 0 ? allow() : deny(new Error(reason))))
    fence.stdin.on("error", deny).end(JSON.stringify(call))
  })

const effortsByModel = ({ id, models }) =>
  Object.entries(models).map(([name, { variants }]) => [`${id}/${name}`, Object.keys(variants ?? {})])

// Only its placeholders and backticks: opencode may have put a variable's value in the rest.
const outline = (template) => (String(template).match(/!?`|\\$ARGUMENTS|\\$\\d/g) ?? []).join(" ")

const describe = async (client) => {
  const asked = [client.command.list(), client.app.agents(), client.config.providers()]
  const [commands, agents, { providers }] = (await Promise.all(asked)).map((answer) => answer.data)
  const setUp = {
    commands: Object.fromEntries(commands.map(({ name, template }) => [name, outline(template)])),
    agents: agents.map(({ name }) => name),
    models: Object.fromEntries(providers.flatMap(effortsByModel)),
    model: launch.model,
    effort: launch.effort,
  }
  writeFileSync(launch.setUp, JSON.stringify(setUp))
}

export const DispatchTicket = async ({ client, directory }) => {
  for (const name of launch.npm) delete process.env[name]
  describe(client) // Not awaited: opencode answers only once its plugins have loaded.
  return {
    "tool.execute.before": ({ tool }, { args }) =>
      check({ tool_name: tool, tool_input: args, cwd: directory }),
    "chat.message": async ({ sessionID }) => {
      try {
        appendFileSync(launch.sessions, JSON.stringify({ id: sessionID }) + "\\n")
      } catch {} // The repository has moved. An error here would drop the prompt.
    },
    // Not as the message's variant, which opencode would save as the user's own choice for that model.
    "chat.params": async ({ agent, model }, { options }) => {
      if (launch.effort && agent !== "title") Object.assign(options, model.variants?.[launch.effort])
    },
    // The agent's shell is as the user's: npm keeps its patience, and another opencode gets no fence.
    "shell.env": async (_, { env }) => {
      for (const name of launch.npm) env[name] ??= undefined
      env[launch.variable] = process.env[launch.inherited]
      env[launch.inherited] = undefined
    },
  }
}
"""
_CONFIG_FILE, _CONFIG_TEXT = "OPENCODE_CONFIG", "OPENCODE_CONFIG_CONTENT"
# Holds the caller's own value of the one that we replace. That may have keys in it, so no file gets it.
_INHERITED = "DISPATCH_TICKET_OPENCODE_CONFIG"
# With any plugin, start-up waits for an npm install, which offline would be retried for minutes.
_IMPATIENT_NPM = {"npm_config_fetch_retries": "0", "npm_config_fetch_timeout": "10000"}
_BUILT_IN_COMMANDS = ("init", "review")
_BUILT_IN_AGENTS = ("build", "plan", "general", "explore", "title", "summary", "compaction")
_QUITS = ("exit", "quit", ":q")
# These three are opencode's own patterns for a command's arguments.
_MENTION = r"(?<![\w`])@(\.?[^\s`,.]*(?:\.[^\s`,.]+)*)"
_SHELL_SPAN = r"!`([^`]+)`"
_REWRITTEN_DOLLAR = r"\$(?=[$&`'])"
# A paste that is just the path of such a file is swapped for the file.
_ATTACHMENT = r"""(?i)(\s*['"]?/.*|\S+)\.(png|jpe?g|gif|webp|avif|svg|pdf)['"]?"""
_DECLINED = (
    "The user rejected permission to use this specific tool call.",
    "The user dismissed this question",
)
_OWN_ANSWER = "Type your own answer"
_SAMPLE = 60
_SCROLLS_AT = 6
_EXIT_S, _FIRST_START_S = 15, 120


class Opencode(Runtime):
    name = "opencode"
    title = "opencode"
    executable = "opencode"
    tested_version = "1.19.5"
    install_command = "npm install -g opencode-ai"
    shell_marks = ("OPENCODE", "OPENCODE_PID", _INHERITED)
    edit_tools: Mapping[str, tuple[str, str | None]] = {
        "write": ("filePath", None),
        "edit": ("filePath", None),
        "apply_patch": ("patchText", r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$"),
    }
    record_lag_s = 4  # A process's first prompt is that slow to be stored.
    edits_as_it_starts = True  # It brings opencode.json up to date.
    interrupt_keys = (ESCAPE, ESCAPE)

    def is_process(self, argv: Sequence[str]) -> bool:
        return any(re.search(r"(^|/)\.?opencode(\.exe)?$", name) for name in program_names(argv))

    def launch(self, launch: Launch) -> Command:
        fenced = "--pure" not in launch.args and os.environ.get("OPENCODE_PURE") not in ("1", "true")
        if launch.effort and not fenced:
            raise BadInput(
                "opencode takes an effort only through a plugin, and runs none with --pure or OPENCODE_PURE; "
                "drop that, or take `effort` out of the role"
            )
        _create_database()
        plugin = launch.folder / _PLUGIN_FILE
        variable, value = _configured(launch.folder, [plugin.as_uri()] * fenced)
        env = {variable: value}
        if fenced:
            theirs = {name.lower() for name in os.environ}
            npm = {name: setting for name, setting in _IMPATIENT_NPM.items() if name not in theirs}
            facts = {"fence": [*launch.fence], "model": launch.model, "effort": launch.effort, "npm": [*npm]}
            facts |= {
                "setUp": str(launch.folder / _SET_UP_FILE),
                "sessions": str(launch.folder / _SESSIONS_FILE),
            }
            facts |= {"variable": variable, "inherited": _INHERITED}
            if variable in os.environ:
                env[_INHERITED] = os.environ[variable]
            plugin.write_text(f"const launch = {json.dumps(facts)}{_PLUGIN}")
            env |= npm
        options = {"--model": launch.model, "--session": launch.resume}
        chosen = [f"{option}={word}" for option, word in options.items() if word]
        return Command([*launch.args, *chosen], env, fenced)

    def encode(self, text: str) -> Encoded:
        return _encode(text, _SetUp(None))

    def encode_for(self, agent: Agent, text: str) -> Encoded:
        return _encode(text, _SetUp(agent))

    def vet(self, agent: Agent, encoded: Encoded, screen: Screen) -> None:
        set_up, command = _SetUp(agent), encoded.command
        # opencode would quietly take another model.
        if (model := set_up.told.get("model")) and model not in set_up.told["models"]:
            raise BadInput(f"opencode has no model {model!r}; give the role one that `opencode models` lists")
        # And it would quietly pass over an effort.
        if effort := set_up.told.get("effort"):
            models = set_up.told["models"]
            efforts = {each for name in ([model] if model else models) for each in models[name]}
            if effort not in efforts:
                raise BadInput(
                    f"opencode has no effort {effort!r} for {model or 'any model'} (it has: "
                    f"{', '.join(sorted(efforts)) or 'none'}); change the role's `effort`, or take it out"
                )
        if command in LOCAL_COMMANDS:
            if encoded.expected != command:
                raise BadInput(f"opencode takes no words after {command}; say {command} alone")
            if command == "/compact" and self.view(screen).blank:
                raise BadInput("opencode has no conversation to compact; `say` what it should do instead")
        elif command:
            template = set_up.template(command)
            if template is None and set_up.is_complete():
                raise TurnFailed(f"opencode has no command {command}; {self.unknown_command_fix(command)}")
            if any(re.search(r"\$(ARGUMENTS|\d)", span) for span in re.findall(_SHELL_SPAN, template or "")):
                raise TurnFailed(
                    f"the template of {command} would hand the text to a shell; "
                    "take its arguments out of !`...` and restart opencode"
                )

    def unknown_command_fix(self, command: str) -> str:
        folder = "~/.config/opencode/commands"
        if not (skill := default_skills().get(command[1:])):
            return f"check its spelling, or write {folder}{command}.md and restart opencode"
        # The skill's own `name` would become the command's.
        install = f"mkdir -p {folder} && sed '/^name:/d' {shlex.quote(str(skill))} > {folder}{command}.md"
        return f"install it with `{install}` and restart opencode, or leave out --pane"

    def view(self, screen: Screen) -> View:
        panel = _Panel.of(screen)
        if dialog := panel.dialog() or _modal(screen, panel):
            return View(dialog=dialog)
        if not (lines := panel.draft_rows()):
            return View()
        column = screen.cursor_x - panel.left
        if lines[0].startswith("Ask anything") and (column <= 0 or not panel.has_cursor):
            return View("", blank=True)
        draft = "\n".join(lines)
        if not draft.strip():
            return View(draft + " " * column * panel.has_cursor)
        return View(draft, scrolled=len(lines) >= _SCROLLS_AT)

    def clear_keys(self, screen: Screen) -> str:
        # Not Ctrl-C, which quits if the composer has just become empty. Each round removes a line.
        return f"\x0b\x15{BACKSPACE}\x1b[3~" * len(_Panel.of(screen).draft_rows())

    def mark(self, agent: Agent) -> Cursor:
        process = processes.Process.of(agent.pid)
        return {
            "database": str(_database_path(processes.environment(agent.pid))),
            "folder": str(self.folder(agent)),
            "process": process and [*process],
            "named": _session_named(processes.argv(agent.pid)),
            "session": None,
            "after": [int(time.time() * 1000), ""],
        }

    def read(
        self, agent: Agent, cursor: Cursor, awaited: Encoded | None
    ) -> Iterator[tuple[Event | None, Cursor]]:
        clearing = awaited and awaited.command == "/clear"
        session = None if clearing else cursor["session"] or cursor.get("identity")
        cursor = cursor | {"session": session, "identity": session}
        yield None, cursor
        # The database may not be there yet, or be locked for a moment.
        with contextlib.suppress(sqlite3.OperationalError), _database(cursor) as database:
            for moved in (False, True):
                if moved and (cursor.get("open") or clearing):
                    return
                if moved:
                    cursor = _follow(database, agent, cursor, awaited)
                    yield None, cursor
                for message in _finished(database, cursor):
                    events, learnt = _events(message, cursor, awaited)
                    cursor = cursor | learnt | {"after": [message.created, message.id]}
                    yield from ((event, cursor) for event in events)
                    yield None, cursor

    def activity(self, agent: Agent, cursor: Cursor, look: Callable[[], Screen]) -> Activity:
        panel, (created, unfinished) = _Panel.of(look()), _last_message(cursor)
        if dialog := panel.dialog():
            return Activity(Doing.WAITING, created, dialog)
        if unfinished or re.search(r"\besc\b.*\binterrupt\b", panel.footer):
            return Activity(Doing.BUSY, created)
        # The composer is drawn before the commands are loaded, and until then a command is plain text.
        if (folder := _plugged(agent)) and not read_object(folder / _SET_UP_FILE):
            return Activity(Doing.UNKNOWN)
        return Activity(Doing.IDLE, max(created, cursor.get("doubted", 0)))

    def signals(self, agent: Agent, cursor: Cursor) -> Sequence[Path]:
        return [Path(f"{cursor['database']}-wal")]

    def awaits_next_interrupt_key(self, screen: Screen) -> bool:
        return bool(re.search(r"\besc\s+again\b", _Panel.of(screen).footer))

    def is_open_elsewhere(self, cursor: Cursor) -> bool:
        if cursor["process"]:  # It outlives its pane for a moment.
            poll(lambda: not processes.Process(*cursor["process"]).is_alive(), _EXIT_S)
        # Opening a session leaves no trace, so any opencode in its folder may have done so.
        return any(
            folder == cursor["folder"] or _session_named(argv) == cursor["session"]
            for _, argv, folder in _running()
        )

    def answer_keys(self, dialog: Dialog, picks: Sequence[int], text: str) -> Sequence[str]:
        numbers = [pick + 1 for pick in ([len(dialog.options)] if text else picks)]
        if max(numbers, default=0) > 9 or dialog.confirm:
            return ()
        return [*map(str, numbers), *([pasted(text), ENTER] if text else ()), *["\t"] * dialog.several]


# Commands, and what their templates do to text.


def _markdown(path: Path, name: str) -> tuple[str, str]:
    """What a command, skill or agent is called, unless that is `name`; and its text."""
    try:
        text = path.read_text(errors="replace")
    except OSError:
        return name, ""
    front = re.match(r"(?s)---\n.*?\n---\n", text)
    named = front and re.search(r"""(?m)^name:\s*['"]?([^'"\n]*[^'"\s])""", front[0])
    return named[1] if named else name, text[front.end() if front else 0 :].strip()


def _xdg(env: Mapping[str, str], variable: str, default: str) -> Path:
    return Path(env.get(variable) or Path(env.get("HOME") or Path.home(), default), "opencode")


def _configured(folder: Path, plugins: list[str]) -> tuple[str, str]:
    """The variable, and its value, that adds our commands and `plugins` to the user's config."""
    commands = {name: {"template": _markdown(path, name)[1]} for name, path in default_skills().items()}
    ours = {"plugin": plugins, "command": commands}
    text = os.environ.get(_CONFIG_TEXT)
    if not text:
        return _CONFIG_TEXT, json.dumps(ours)
    if _CONFIG_FILE not in os.environ:
        (folder / "opencode.json").write_text(json.dumps(ours))
        return _CONFIG_FILE, str(folder / "opencode.json")
    try:
        theirs = json.loads(text)
        both = {"plugin": theirs.get("plugin", []) + plugins, "command": commands | theirs.get("command", {})}
        return _CONFIG_TEXT, json.dumps(theirs | both)
    except (ValueError, TypeError, AttributeError):
        raise BadInput(
            f"a plugin cannot be added to {_CONFIG_TEXT}; make it plain JSON, or unset {_CONFIG_FILE}"
        ) from None


def _plugged(agent: Agent | None) -> Path | None:
    """The folder that our plugin writes to, if the agent has it."""
    return agent.hooks if agent and agent.hooks and (agent.hooks / _PLUGIN_FILE).exists() else None


class _SetUp:
    """An agent's commands and subagents, or with None those of one that we would launch here.

    Our plugin tells them; without it they are looked up in the files that opencode reads.
    """

    def __init__(self, agent: Agent | None) -> None:
        self._agent = agent
        self.told = read_object(folder / _SET_UP_FILE) if (folder := _plugged(agent)) else {}
        self._env = processes.environment(agent.pid) if agent else dict(os.environ)
        here = (agent and processes.folder(agent.pid)) or Path(os.path.abspath(""))
        # From here on, what takes precedence comes first.
        self._places = [here, *here.parents, Path(self._env.get("HOME") or Path.home())]
        self._folders = [
            *map(Path, filter(None, [self._env.get("OPENCODE_CONFIG_DIR")])),
            *(place / ".opencode" for place in self._places),
            _xdg(self._env, "XDG_CONFIG_HOME", ".config"),
        ]

    def _configs(self) -> Iterator[dict[str, Any]]:
        """Each config, and {"unread": True} for one that we cannot parse."""
        folders = [Path("/etc/opencode"), *self._folders[:-1], *self._places[:-1], self._folders[-1]]
        paths = [folder / name for folder in folders for name in ("opencode.jsonc", "opencode.json")]
        paths += [self._folders[-1] / "config.json", Path(self._env.get(_CONFIG_FILE, ""))]
        texts = [self._env.get(_CONFIG_TEXT, "")]
        for path in paths:
            with contextlib.suppress(OSError):
                texts.append(path.read_text(errors="replace"))
        for text in filter(str.strip, texts):
            for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[]}])"):  # Comments, then trailing commas.
                text = re.sub(rf'(?s)("(?:\\.|[^"\\])*")|{extra}', r"\1", text)
            yield parse_object(text.encode(errors="replace")) or {"unread": text.strip() != "{}"}

    def _defined(self, kind: str) -> Iterator[tuple[str, str]]:
        """The name and text of each "command" or "agent"."""
        for root in (folder / plural for folder in self._folders for plural in (kind, f"{kind}s")):
            for path in root.glob("**/*.md"):
                yield _markdown(path, str(path.relative_to(root).with_suffix("")))
        for config in self._configs():
            with contextlib.suppress(AttributeError):
                yield from ((name, str(keys.get("template"))) for name, keys in config.get(kind, {}).items())

    def _commands(self) -> Iterator[tuple[str, str]]:
        if not self._agent:
            yield from ((name, "") for name in default_skills())
        yield from self._defined("command")
        yield from ((name, "$ARGUMENTS") for name in _BUILT_IN_COMMANDS)
        borrowed = [place / owner for place in self._places for owner in (".claude", ".agents")]
        for root in (
            folder / plural for folder in (*self._folders, *borrowed) for plural in ("skill", "skills")
        ):
            for path in {*root.glob("*/SKILL.md"), *root.glob("**/SKILL.md")}:  # `**` follows no link.
                yield _markdown(path, path.parent.name)

    def template(self, command: str) -> str | None:
        found = self.told["commands"].items() if self.told else self._commands()
        return next((template for name, template in found if name == command[1:]), None)

    def is_complete(self) -> bool:
        """Whether nothing can have added a command that `template` does not find."""
        sources = ("plugin", "mcp", "skills", "unread")
        return bool(self.told) or not (
            any(config.get(source) for config in self._configs() for source in sources)
            or any(any(folder.glob("plugin*/*")) for folder in self._folders)
        )

    def agents(self) -> Sequence[str]:
        return self.told.get("agents") or [*_BUILT_IN_AGENTS, *(name for name, _ in self._defined("agent"))]


def _encode(text: str, set_up: _SetUp) -> Encoded:
    text = text.rstrip()
    command, arguments = split_command(text)
    if command in LOCAL_COMMANDS:
        # With no space after it the menu stays open, and Enter runs its best match.
        return Encoded(["/new" if command == "/clear" else command], text, command=command)
    if text.strip() in _QUITS:
        text += "."
    elif not command and "\n" not in text and re.fullmatch(_ATTACHMENT, text):
        text = f"`{text.strip()}`"
    typed = text
    if command:
        if "@" in arguments:
            agents = set_up.agents()
            arguments = re.sub(
                _MENTION, lambda name: f"`{name[0]}`" if name[1] in agents else name[0], arguments
            )
        arguments = re.sub(r"!(?=`(?!`))", "! ", arguments)
        typed = text = f"{command} {arguments}"
        if re.search(_REWRITTEN_DOLLAR, arguments):
            template = set_up.template(command)
            # A template with no placeholder has the arguments appended as they are.
            if template is None or "$ARGUMENTS" in template:
                typed = re.sub(_REWRITTEN_DOLLAR, "$$", text)
    lines = typed.strip().count("\n") + 1
    # The space closes the menu that a last `@name` opens, which would take the Enter.
    return Encoded([f"{typed} "], text, [f"[Pasted ~{lines} lines]"], command)


def _as_ours(recorded: str, ours: Encoded) -> Prompt | None:
    """The prompt as we wrote it, if the record holds our text. It keeps a command only as expanded."""
    command, recorded = ours.command, recorded.strip()
    if recorded == ours.pieces[0].strip():
        fault = (
            command and f"{command} went to the model as plain text; {RUNTIME.unknown_command_fix(command)}"
        )
        return Prompt(ours.expected, fault or "")
    if command in LOCAL_COMMANDS:
        return None
    words = split_command(ours.expected)[1].strip()
    if command and words in recorded:
        return Prompt(ours.expected)
    words, kept = (re.sub(r"""[\s'"$]+""", "", text) for text in (words, recorded))
    samples = (words[:_SAMPLE], words[len(words) // 2 :][:_SAMPLE], words[-_SAMPLE:])
    if not any(
        sample in kept for sample in samples if len(sample) == _SAMPLE or (command and sample == words)
    ):
        return None
    if not command:
        return Prompt(recorded)
    return Prompt(
        ours.expected,
        f"the template of {command} flattened or rewrote the text; put $ARGUMENTS in it, in place of "
        "any $1 or $2, and restart opencode",
    )


# The database.


class _Message(NamedTuple):
    id: str
    created: int
    info: dict[str, Any]
    parts: list[dict[str, Any]]

    def first(self, kind: str) -> dict[str, Any]:
        return next((part for part in self.parts if part.get("type") == kind), {})

    @property
    def text(self) -> str:
        said = (part for part in self.parts if part.get("type") == "text" and not part.get("synthetic"))
        return "\n".join(part.get("text", "") for part in said) or self.first("subtask").get("prompt", "")


def _database_path(env: Mapping[str, str]) -> Path:
    return _xdg(env, "XDG_DATA_HOME", ".local/share") / (env.get("OPENCODE_DB") or "opencode.db")


def _create_database() -> None:
    """Have opencode make it if there is none: of two agents that both try to, one dies."""
    path = _database_path(os.environ)
    # If this fails, the launch will say why.
    with contextlib.suppress(OSError, subprocess.TimeoutExpired), contextlib.ExitStack() as stack:
        path.parent.mkdir(parents=True, exist_ok=True)
        stack.callback(os.close, folder := os.open(path.parent, os.O_RDONLY))
        fcntl.flock(folder, fcntl.LOCK_EX)
        if not path.exists():
            query = [RUNTIME.executable, "db", "SELECT 1"]
            subprocess.run(query, input=b"", capture_output=True, cwd=path.parent, timeout=_FIRST_START_S)


def _database(cursor: Cursor) -> contextlib.closing[sqlite3.Connection]:
    uri = f"{Path(cursor['database']).absolute().as_uri()}?mode=ro"
    return contextlib.closing(sqlite3.connect(uri, uri=True, timeout=1))


def _parts(database: sqlite3.Connection, message_id: str) -> list[dict[str, Any]]:
    rows = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (message_id,))
    return [parse_object(data) for (data,) in rows]


def _finished(database: sqlite3.Connection, cursor: Cursor) -> Iterator[_Message]:
    """The session's messages after the cursor, up to one that is still being written."""
    rows = database.execute(
        "SELECT id, time_created, data FROM message"
        " WHERE session_id = ? AND (time_created, id) > (?, ?) ORDER BY time_created, id",
        (cursor["session"], *cursor["after"]),
    )
    found = [_Message(name, created, parse_object(data), []) for name, created, data in rows]
    for index, message in enumerate(found, 1):
        # What a later step follows will never be finished.
        last = not any(later.info.get("role") == "assistant" for later in found[index:])
        by_model = message.info.get("role") == "assistant"
        if last and by_model and "completed" not in message.info.get("time", {}):
            return
        message = message._replace(parts=_parts(database, message.id))
        if last and not (by_model or message.text or message.first("compaction")):
            return
        yield message


def _events(message: _Message, cursor: Cursor, awaited: Encoded | None) -> tuple[Sequence[Event], Cursor]:
    """What a message means, and what the cursor has to remember of it."""
    if message.info.get("role") == "assistant":
        end = _end(message)
        if not message.info.get("summary"):
            # With neither, it is a shell command that a person ran.
            spoke = [Reply(message.text)] if end or message.info.get("finish") else []
            return [*spoke, *filter(None, [end])], {"open": not end} if spoke else {}
        if not cursor.get("open"):
            return [end._replace(local=True)] if end else [], {}
        return ([end], {"open": False}) if end and end.state is not State.DONE else ([], {})
    if compaction := message.first("compaction"):
        if compaction.get("auto"):
            # After an overflow, opencode stores the prompt a second time.
            return [Reply()], {"open": True, "replay": bool(compaction.get("overflow"))}
        return [Prompt("/compact", local=True)], {}
    if not message.text or cursor.get("replay"):
        return [], {"replay": False}
    prompt = (awaited and _as_ours(message.text, awaited)) or Prompt(message.text)
    # An interrupt never takes a stored prompt back, so the turn counts as begun.
    return [prompt, Reply()], {"open": True}


def _end(message: _Message) -> Ended | None:
    if error := message.info.get("error"):
        if error.get("name") == "MessageAbortedError":
            return Ended(State.INTERRUPTED, "stopped in the pane")
        return Ended(State.FAILED, error.get("data", {}).get("message") or error.get("name", ""))
    calls = [part for part in message.parts if part.get("type") == "tool"]
    if any(call.get("state", {}).get("error") in _DECLINED for call in calls):
        return Ended(State.INTERRUPTED, "its request was declined in the pane")
    finish = message.info.get("finish")
    if finish in (None, "tool-calls", "unknown") or any(
        not call.get("metadata", {}).get("providerExecuted") for call in calls
    ):
        return None
    if finish == "stop":
        return Ended(State.DONE)
    return Ended(State.FAILED, f"the model's reply was cut off ({finish}); `say` continues it")


def _last_message(cursor: Cursor) -> tuple[float, bool]:
    """When the session's last message began, and whether this process still has to finish or answer it."""
    with contextlib.suppress(sqlite3.OperationalError), _database(cursor) as database:
        for created, role, completed in database.execute(
            "SELECT time_created / 1000.0, json_extract(data, '$.role'),"
            " json_extract(data, '$.time.completed')"
            " FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 1",
            (cursor["session"],),
        ):
            pending = time.time() - created < RUNTIME.record_lag_s if role == "user" else not completed
            process = cursor["process"] and processes.Process(*cursor["process"])
            return created, bool(pending and process and created > process.started)
    return 0, False


def _follow(database: sqlite3.Connection, agent: Agent, cursor: Cursor, awaited: Encoded | None) -> Cursor:
    """The cursor, moved to another session if the agent has had a prompt there."""
    folder = _plugged(agent)
    if not (folder or awaited or not cursor["session"]):
        return cursor
    own = (
        {line.get("id") for line, _ in read_lines(folder / _SESSIONS_FILE, 0)}
        if folder
        else {cursor["named"]}
    )
    prompts = database.execute(
        "SELECT s.id, m.id, m.time_created FROM session s CROSS JOIN message m ON m.session_id = s.id"
        " WHERE (s.directory = ? OR s.id IN (SELECT value FROM json_each(?))) AND s.parent_id IS NULL"
        " AND s.id IS NOT ? AND (m.time_created, m.id) > (?, ?) AND json_extract(m.data, '$.role') = 'user'"
        " ORDER BY m.time_created, m.id",
        (None if folder else cursor["folder"], json.dumps([*own]), cursor["session"], *cursor["after"]),
    )
    for session, name, created in prompts.fetchall():
        moved = cursor | {"session": session, "identity": session, "after": [created, ""]}
        if folder:
            return moved
        message = _Message(name, created, {}, _parts(database, name))
        if awaited and not (
            message.first("compaction")
            if awaited.command == "/compact"
            else message.text and _as_ours(message.text, awaited)
        ):
            continue
        if (awaited and not cursor["session"]) or _is_alone(agent, cursor):
            return moved
        # Ours or a neighbour's: no receipt, and no reason to paste again either.
        cursor = cursor | {"doubted": created / 1000}
    return cursor


def _session_named(argv: Sequence[str]) -> str | None:
    found = re.search(r" (?:-s|--session)[ =](ses_\w+)", " ".join(argv))
    return found[1] if found else None


def _running() -> Iterator[tuple[int, list[str], str]]:
    for pid in psutil.pids():
        if RUNTIME.is_process(argv := processes.argv(pid)):
            yield pid, argv, str(processes.folder(pid))


def _is_alone(agent: Agent, cursor: Cursor) -> bool:
    """Whether the agent is the one opencode that works in its folder."""
    there = {pid for pid, _, folder in _running() if folder == cursor["folder"]}
    return bool(there) and there <= {*processes.family(agent.pid)}


# The screen.


class _Panel(NamedTuple):
    """The lowest block of rows that `┃` borders: the composer, or the dialog in its place."""

    rows: Sequence[str] = ()  # Without the border.
    footer: str = ""
    left: int = 0  # The column where its text begins.
    has_cursor: bool = False

    @classmethod
    def of(cls, screen: Screen) -> "_Panel":
        rows = _without_sidebar(screen.rows)
        end = max((number for number, row in enumerate(rows, 1) if row.lstrip().startswith("┃")), default=0)
        if not end:
            return cls()
        edge = rows[end - 1].index("┃")
        block = [*takewhile(lambda row: row[edge : edge + 1] == "┃", reversed(rows[:end]))][::-1]
        # The completion menu sits on top of the composer, whose first row is blank.
        while block and block[0][edge + 1 :].strip():
            del block[0]
        inside = end - len(block) < screen.cursor_y < end - 2
        return cls([row[edge + 3 :] for row in block], " ".join(rows[end:]), edge + 3, inside)

    def draft_rows(self) -> Sequence[str]:
        """Those of a composer: between a blank row and another, below which it names the agent and model."""
        gap = max((number for number, row in enumerate(self.rows) if not row), default=0)
        return self.rows[1:gap] if "·" in "".join(self.rows[gap:]) else ()

    def dialog(self) -> Dialog | None:
        if self.draft_rows() or "╹" in self.footer:
            return None
        *body, hints = re.split(r"\n\n+", "\n".join(self.rows).strip("\n"))
        text = "\n\n".join(body)
        if re.match(r"\s*△\s+(Permission|Always|Reject)", text):
            asked = text.partition("\n")[2].partition("Allow once")[0]
            return Dialog(DialogKind.PERMISSION, re.sub(r"\n\s+", "\n", asked.strip()))
        if "dismiss" not in hints:
            return None
        text = "\n\n".join(body[1:]) if "⇆" in hints else text  # Without the tabs of several questions.
        question, gap, listed = text.rpartition("\n\n1. ")
        if not gap:
            return Dialog(DialogKind.QUESTION, text, confirm=ENTER * text.startswith("Review"))
        choices = re.findall(r"(?m)^\d+\. (\[.\] )?(.*)", f"1. {listed}")
        options = [label for _, label in choices if not label.startswith(_OWN_ANSWER)]
        touched = "✓" in listed or bool(listed.partition(_OWN_ANSWER)[2].strip())
        question = " ".join(question.split()).removesuffix(" (select all that apply)")
        return Dialog(DialogKind.QUESTION, question, options, bool(choices[0][0]), touched)


def _without_sidebar(rows: Sequence[str]) -> Sequence[str]:
    version = next(filter(None, (re.search(r"  • OpenCode \S+$", row) for row in rows[-3:])), None)
    return [_cropped(row, version.start()) for row in rows] if version else rows


def _cropped(row: str, cells: int) -> str:
    if row.replace("┃", "").isascii():
        return row[:cells].rstrip()
    for index, character in enumerate(row):
        if unicodedata.category(character) not in ("Mn", "Cf"):
            cells -= 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if cells < 0:
            return row[:index].rstrip()
    return row


def _modal(screen: Screen, panel: _Panel) -> Dialog | None:
    """A window above the composer, such as the command palette. It takes the cursor away."""
    heads = (re.search(r"(\S+(?: \S+)*) {4,}esc(/enter)?(  |$)", row) for row in screen.rows)
    if panel.has_cursor or not (head := next(filter(None, heads), None)):
        return None
    return Dialog(DialogKind.LOGIN if "provider" in head[1] else DialogKind.OTHER, head[1])


RUNTIME = Opencode()
