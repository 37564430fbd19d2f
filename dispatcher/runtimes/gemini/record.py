"""Gemini CLI. Its evidence: a log of what was typed, a transcript for each session, and the pane's title.

Neither file names a process. But a process signs all its lines in the log with one id, even after `/clear`,
so the first receipt, which a brief's Dispatch-Id makes unique, tells which lines are this agent's.
"""

import contextlib
import json
import os
import re
import shlex
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from dispatcher.model.errors import BadInput, PaneNotReady, TurnFailed
from dispatcher.runtimes.base import (
    BACKSPACE,
    ENTER,
    Activity,
    Agent,
    Command,
    Cursor,
    Dialog,
    DialogKind,
    Doing,
    Dropped,
    Encoded,
    Ended,
    Event,
    Launch,
    Prompt,
    Rejected,
    Reply,
    Runtime,
    View,
    default_skills,
    pasted,
    program_names,
    read_lines,
    read_object,
    size_of,
    split_command,
    time_of,
)
from dispatcher.store.ledger import State
from dispatcher.system import bundle, processes
from dispatcher.system.git import git_text
from dispatcher.system.screen import Screen

Record = dict[str, Any]

_BUILT_IN = (
    "about agents auth background bg bug bug-memory chat commands compress copy corgi dir directory docs "
    "editor exit export-session extensions footer gemma help hooks ide init mcp memory model new permissions "
    "plan policies privacy quit restore resume rewind settings setup-github shortcuts skills stats "
    "statusline summarize tasks terminal-setup theme tools upgrade usage vim voice"
)
_LOCAL = {"/clear": "/clear", "/new": "/clear"} | dict.fromkeys(
    ("/compact", "/compress", "/summarize"), "/compact"
)
# In a plain prompt, such an `@` attaches whichever file has a name like what follows, and gains a space.
_FILE_MENTION = r"""(?<!\\)@(?="[^"\n]*"|[^ \t\n,;!?()\[\]{}."'`]|\.[^ \t\n])"""
_FLATTENS = (
    "flattens its arguments to one line, as skills and {{args}} do; make it a file in .gemini/commands/ "
    "whose prompt has no {{args}}, and run `/commands reload` in the pane"
)
# The hook is whatever this variable holds, so it does nothing for any other Gemini CLI in the checkout.
_FENCE_VARIABLE = "DISPATCH_TICKET_FENCE"
_FENCE_NAME = "dispatch-ticket-fence"
_OURS = "# Put here by dispatch-ticket for an agent that it launched; `close` removes it.\n"
# In a pane's folder, if the launch counted on Gemini CLI trusting the worktree.
_NEEDS_TRUST = "needs-trust"
_SKIP_TRUST, _TRUST_VARIABLE = "--skip-trust", "GEMINI_CLI_TRUST_WORKSPACE"
_TRUST_FIX = "trust the folder with `/permissions trust` in a Gemini CLI there"
_TITLES = {"◇": Doing.IDLE, "✦": Doing.BUSY, "⏲": Doing.BUSY, "✋": Doing.WAITING}
_PLACEHOLDERS = ("  Type your m", "  Press 'Esc'", "  Press 'i' f")
_COMPOSER_ROWS = 10
# A reply is recorded before its tool calls are, and before the title follows.
_SETTLED_S = 0.1
_FRAME_S = 0.05
# While Gemini CLI draws a large prompt, its title still says Ready.
_TITLE_LAG_S = 30
# The notice that a reply was cut off or refused, for any finish reason but STOP.
_CUT_OFF = r"⚠\ufe0f?\s+(Response (?:truncated|stopped) .*)"
# That notice comes just before its reply. An empty reply is not recorded, and is asked for again this late.
_RETRY_S = 1
# An Enter that comes within 30 ms of text is a newline, unless a key such as End lies between.
_SUBMIT_ANSWER = f"\x05{ENTER}"


class Typed(NamedTuple):
    """A line of the log."""

    at: str
    author: str
    text: str


class GeminiCli(Runtime):
    name = "gemini"
    title = "Gemini CLI"
    executable = "gemini"
    tested_version = "0.72.0"
    install_command = "npm install -g @google/gemini-cli"
    shell_marks = ("GEMINI_CLI", "GEMINI_CLI_IN_SHELL", _FENCE_VARIABLE)
    edit_tools: Mapping[str, tuple[str, str | None]] = dict.fromkeys(
        ("write_file", "replace"), ("file_path", None)
    )
    paste_guard_s = 0.1
    enters_pile_up = True

    def is_process(self, argv: Sequence[str]) -> bool:
        program = r"(^|/)gemini$|/gemini-cli/(.*/)?(bundle/gemini|dist/index)\.js$"
        return any(re.search(program, name) for name in program_names(argv))

    def launch(self, launch: Launch) -> Command:
        if launch.effort:
            raise BadInput("Gemini CLI has no option for effort; take `effort` out of the role")
        home, project = _home(os.environ), launch.worktree / ".gemini"
        hook = {"type": "command", "name": _FENCE_NAME, "command": f"${{{_FENCE_VARIABLE}:-true}}"}
        settings = _OURS.replace("#", "//") + json.dumps({"hooks": {"BeforeTool": [{"hooks": [hook]}]}})
        # Two commands of one name would both be renamed.
        commands = {
            f"{name}.toml": text
            for name, text in _default_commands()
            if not _command_files(home, f"/{bundle.PLUGIN}:{name}")
        }
        placed = []
        if project != home.resolve():
            placed += _place(launch.worktree, project / "commands" / bundle.PLUGIN, commands)
            placed += _place(launch.worktree, project, {"settings.json": settings})
        ours, users = _text_of(project / "settings.json"), _text_of(home / "settings.json")
        # As text, since these files may hold comments.
        disabled = rf'"hooksConfig"\s*:\s*\{{[^}}]*("enabled"\s*:\s*false|"{_FENCE_NAME}")'
        fenced = _FENCE_VARIABLE in ours and not re.search(disabled, ours + users)
        # The second, if inherited from another Gemini CLI, would turn each restart into an exit.
        env = {_FENCE_VARIABLE: shlex.join(launch.fence), "GEMINI_CLI_NO_RELAUNCH": ""}
        if fenced and _SKIP_TRUST in launch.args:
            env[_TRUST_VARIABLE] = "true"  # The option sets it too, but only once the settings are read.
        if fenced := fenced and not _is_distrusted(launch.worktree, os.environ, launch.args):
            (launch.folder / _NEEDS_TRUST).touch()
        options = {"--model": launch.model, "--resume": launch.resume}
        return Command(
            [*launch.args, *(f"{option}={value}" for option, value in options.items() if value)],
            env,
            fenced=fenced,
            placed=placed,
        )

    def encode(self, text: str) -> Encoded:
        command, _ = split_command(text)
        text = (text if command else re.sub(_FILE_MENTION, r"\\@", text)).rstrip()
        # A paste of nothing but files' paths becomes mentions of them, unless it is cut in two.
        cut = None if command else re.match(r"""[\s'"]*[/~.][/.]*""", text)
        start = cut.end() if cut else 0
        # The space keeps a last backslash, or a suggestion, from taking the Enter.
        pieces = [*filter(None, (text[:start], f"{text[start:]} "))]
        return Encoded(pieces, text, [*map(_label, pieces)], command)

    def arrived_whole(self, encoded: Encoded, recorded: str) -> bool:
        def plain(text: str) -> str:
            # The setting `ui.escapePastedAtSymbols` escapes every `@`, and short pastes lose direction marks.
            return re.sub("\\\\(?=@)|[\u200e\u200f]", "", text).strip()

        return plain(recorded) == plain(encoded.expected)

    def vet(self, agent: Agent, encoded: Encoded, screen: Screen) -> None:
        environment, folder = processes.environment(agent.pid), self.folder(agent)
        distrusted = folder and _is_distrusted(folder, environment, processes.argv(agent.pid))
        if distrusted and agent.hooks and (agent.hooks / _NEEDS_TRUST).exists():
            raise PaneNotReady(
                f"Gemini CLI was told not to trust {folder}, so it does not run the fence that it was "
                f"launched with; {_TRUST_FIX}, or `close` this dispatch and send it again to go without"
            )
        if not (command := encoded.command) or command in ("/clear", "/compact"):
            return
        if command[1:] in _BUILT_IN.split():
            raise TurnFailed(
                f"{command} is built into Gemini CLI, which would drop the text after it; use another name"
            )
        home = _home(environment)
        files = {path.resolve() for path in _command_files(home, command, None if distrusted else folder)}
        if not files and distrusted and _command_files(home, command, folder):
            raise TurnFailed(
                f"Gemini CLI was told not to trust {folder}, so it does not load {command} from there; "
                f"{_TRUST_FIX}, or {self.unknown_command_fix(command)}"
            )
        if len(files) > 1:
            both = " and ".join(sorted(map(str, files)))
            raise TurnFailed(
                f"Gemini CLI renames {command}, since {both} define it; remove one and restart Gemini CLI"
            )
        if not files and not _may_come_from_elsewhere(home, command):
            raise TurnFailed(f"Gemini CLI has no command {command}; {self.unknown_command_fix(command)}")
        arguments = split_command(encoded.expected)[1]
        for path in files:
            if arguments != " ".join(arguments.split()) and "{{args}}" in _template(path):
                raise TurnFailed(
                    f"{command} would flatten the text to one line; take {{{{args}}}} out of {path}, so that "
                    "the text is appended whole, and run `/commands reload` in the pane"
                )

    def unknown_command_fix(self, command: str) -> str:
        path = f"~/.gemini/commands/{command[1:].replace(':', '/')}.toml"
        if skill := default_skills().get(command[1:]):
            toml = f"""echo "prompt = '''"; sed '1,/^---$/d' {shlex.quote(str(skill))}; echo "'''\""""
            install = f"mkdir -p {os.path.dirname(path)} && ({toml}) > {path}"
            return f"install it with `{install}` and run `/commands reload` in the pane"
        return f"check its spelling, or write {path} and run `/commands reload` in the pane"

    def view(self, screen: Screen) -> View:
        rows, top = screen.rows, _composer_top(screen)
        if top is None:
            return View(dialog=_dialog(rows))
        if (screen.cursor_x, screen.cursor_y) == (3, top) and rows[top][3:].startswith(_PLACEHOLDERS):
            return View("")
        # For a moment after a paste every command may be suggested, and Enter would run the first.
        if any(row.startswith(" (0/") for row in rows[screen.cursor_y :]):
            return View()
        below = range(screen.cursor_y + 1, min(top + _COMPOSER_ROWS, len(rows)))
        # In Vim mode the footer's first row is indented too, above the name of the mode.
        footer = (n for n in below if rows[n][:3].strip() or "".join(rows[n + 1 : n + 2]).startswith(" ["))
        end = next(footer, below.stop)
        last = max((number for number in range(below.start, end) if rows[number]), default=screen.cursor_y)
        lines = [row[3:] for row in rows[top : last + 1]]
        draft = "\n".join(lines)
        if not draft.strip():
            return View(draft + " " * (screen.cursor_x - 3))
        return View(
            re.sub(r"(?<=lines|chars) #\d+\]", "]", draft),
            scrolled=len(lines) >= _COMPOSER_ROWS,
            enter_swallowed=not lines[-1],
        )

    def clear_keys(self, screen: Screen) -> str:
        # A line at a time. Never Ctrl-C: a second one quits, even with a new draft between the two.
        return f"\x0b\x15{BACKSPACE}\x1b[3~"

    def mark(self, agent: Agent) -> Cursor:
        # The process in the pane only starts, and at times restarts, the one that does the work.
        family = [*processes.family(agent.pid)]
        worker = next((pid for pid in family[1:2] if self.is_process(processes.argv(pid))), agent.pid)
        process = processes.Process.of(worker)
        cursor: Cursor = {
            "home": str(_home(processes.environment(agent.pid))),
            "folder": str(self.folder(agent)),
            "worker": process and list(process),
            "named": _session_named(processes.argv(worker)),
            "since": _timestamp(time.time()),
            "session": None,
        }
        started = process.exact_start() if process else 0
        sizes = {path: size_of(path) for path in _transcripts(cursor) if _modified(path) >= started}
        # Until it writes to the conversation that it reopens, a prompt would go to an empty stand-in.
        reopened = _first_transcript(cursor, cursor["named"])
        if reopened and reopened not in sizes:
            sizes = {}
        return cursor | {"sizes": sizes, "store": _store(cursor)}

    def read(
        self, agent: Agent, cursor: Cursor, awaited: Encoded | None
    ) -> Iterator[tuple[Event | None, Cursor]]:
        if "offset" not in cursor:
            yield None, (cursor := _identified(cursor, awaited))
        while True:
            # The transcript first: whatever it holds of a prompt, the log held before.
            path = cursor["identity"]["path"]
            records = [*read_lines(path, cursor["offset"])] if path else []
            if not (log := _read_log(cursor, awaited)):
                return
            typed, log_size = log
            for record, offset in records:
                if typed and record.get("timestamp", "") >= typed.at:
                    break
                events, learnt = _events(record, cursor, awaited)
                before, cursor = cursor, cursor | learnt | {"offset": offset}
                yield from ((event, before) for event in events[:-1])
                yield (events[-1] if events else None), cursor
            if not typed:
                break
            if not (taken := _take(typed, cursor)):
                yield None, cursor | {"typed": _opening(typed.text)}
                return
            yield from taken
            cursor = taken[-1][1]
        yield None, cursor | {"log_size": log_size}

    def activity(self, agent: Agent, cursor: Cursor, look: Callable[[], Screen]) -> Activity:
        path = cursor["identity"]["path"] if "offset" in cursor else None
        read_up = path and size_of(path) == cursor["offset"]
        quiet = abs(time.time() - _modified(path or ""))
        if cursor.get("prompt") and quiet < _SETTLED_S:
            return Activity(Doing.BUSY)
        screen = self.whole_frame(look, _FRAME_S)
        top, doing = _composer_top(screen), _TITLES.get(screen.title[:1])
        # The title says Ready under the trust and sign-in dialogs.
        if top is None and (dialog := _dialog(screen.rows)):
            return Activity(Doing.WAITING, dialog=_as_asked(dialog, cursor.get("questions", ())))
        # With no dialog, "Action Required" is only a guess about a command that has long been silent.
        if doing and doing.in_turn:
            return Activity(Doing.BUSY)
        status = _status_rows(screen.rows, top)
        # A hook's name takes the spinner's place, and at times stays there afterwards.
        hooked = cursor.get("typed") and "Executing Hook" in status
        running = hooked or top is None or re.search(r"(?m)^ [\u2800-\u28ff] |^ [^ >].*\(esc to", status)
        unanswered = cursor.get("unanswered") and quiet < _TITLE_LAG_S
        if read_up and (unanswered or cursor.get("compacting") or (not doing and cursor.get("calling"))):
            return Activity(Doing.BUSY)
        if not doing and running and (top is not None or cursor.get("prompt")):
            return Activity(Doing.BUSY)
        # The composer is drawn before it works, and before the trust dialog; a transcript after both.
        if not (cursor["sizes"] or path):
            return Activity(Doing.UNKNOWN)
        return Activity(Doing.BACKGROUND if re.search(r"─\n(?s:.*)\d Background", status) else Doing.IDLE)

    def signals(self, agent: Agent, cursor: Cursor) -> Sequence[Path]:
        store, path = cursor["store"], cursor.get("identity", {}).get("path")
        return [*map(Path, filter(None, (store and f"{store}/logs.json", path)))]

    def is_open_elsewhere(self, cursor: Cursor) -> bool:
        if cursor["worker"] and processes.Process(*cursor["worker"]).is_alive():
            return True
        written = _modified(cursor.get("identity", {}).get("path") or "")
        for process in psutil.process_iter(["cmdline", "create_time"]):
            argv = process.info["cmdline"] or []
            if not self.is_process(argv) or str(processes.folder(process.pid)) != cursor["folder"]:
                continue
            named = _session_named(argv)
            # Given `--resume latest` or a number, it shows which conversation it took by writing to it.
            resumes = any(re.match(r"(-r|--resume)(=|$)", word) for word in argv)
            if named == cursor["session"] or (
                resumes and not named and written >= process.info["create_time"]
            ):
                return True
        return False

    def answer_keys(self, dialog: Dialog, picks: Sequence[int], text: str) -> Sequence[str]:
        # Below the options: "All of the above" where several may be chosen, a line for free text, "Done".
        free_text = len(dialog.options) + (dialog.several and len(dialog.options) > 1)
        if text:
            return [*[str(free_text + 1)] * bool(dialog.options), pasted(text), _SUBMIT_ANSWER]
        keys = [str(pick + 1) for pick in picks]
        if not (dialog.several and picks):
            return keys
        return [*keys, *["\x1b[B"] * (free_text + 1 - picks[-1]), ENTER]


def _home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("GEMINI_CLI_HOME") or environment.get("HOME") or Path.home(), ".gemini")


def _is_distrusted(folder: Path, environment: Mapping[str, str], args: Sequence[str]) -> bool:
    """Whether the user chose not to trust it. Gemini CLI then loads none of its hooks and commands."""
    home, forced = _home(environment), "true" if _SKIP_TRUST in args else environment.get(_TRUST_VARIABLE)
    if environment.get("GEMINI_RESTRICTED_MODE") == "true" or forced == "false":
        return True
    unasked = re.search(r'"folderTrust"\s*:\s*\{[^}]*"enabled"\s*:\s*false', _text_of(home / "settings.json"))
    if forced == "true" or unasked:
        return False
    rules = read_object(environment.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / "trustedFolders.json")
    covering = (
        path
        for path, level in rules.items()
        if folder.resolve().is_relative_to(
            os.path.realpath(os.path.dirname(path) if level == "TRUST_PARENT" else path)
        )
    )
    return rules.get(max(covering, key=len, default="")) == "DO_NOT_TRUST"


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""


def _modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def _timestamp(at: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(at)) + f".{int(at % 1 * 1000):03}Z"


def _label(piece: str) -> str:
    lines, units = piece.count("\n") + 1, len(piece.encode("utf-16-le", "surrogatepass")) // 2
    return f"[Pasted Text: {lines} lines]" if lines > 5 else f"[Pasted Text: {units} chars]"


def _default_commands() -> Iterator[tuple[str, str]]:
    """The skills as command files. With no {{args}} in the prompt, the brief is appended as it is."""
    for skill in default_skills().values():
        prompt = skill.read_text("utf-8").split("---", 2)[2].strip()
        yield skill.parent.name, f"{_OURS}prompt = {json.dumps(prompt, ensure_ascii=False)}\n"


def _place(checkout: Path, folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Write those of `files` whose names are free, with a .gitignore that hides just them and itself."""
    if not files or folder.resolve() != checkout.resolve() / folder.relative_to(checkout):
        return []
    tracked = git_text(checkout, "ls-files", "-z", "--", str(folder.relative_to(checkout))).split("\0")

    def is_free(name: str) -> bool:
        path = folder / name
        left_by_us = not path.is_symlink() and _OURS[1:] in _text_of(path) and name != "settings.json"
        vacant = not os.path.lexists(path) or left_by_us or _text_of(path) == files.get(name)
        return vacant and str(path.relative_to(checkout)) not in tracked

    names = [*filter(is_free, files)]
    if not names or not is_free(".gitignore"):
        return []
    ignore = _OURS + "".join(f"/{name}\n" for name in (*names, ".gitignore"))
    folder.mkdir(parents=True, exist_ok=True)
    for name in (".gitignore", *names):
        (folder / name).write_text(files.get(name, ignore), "utf-8")
    return [folder / name for name in (*names, ".gitignore")]


def _command_files(home: Path, command: str, project: Path | None = None) -> list[Path]:
    roots = [home, *home.glob("extensions/*"), *([project / ".gemini"] if project else ())]
    files = (root / f"commands/{command[1:].replace(':', '/')}.toml" for root in roots)
    return [*filter(os.path.isfile, files)]


def _may_come_from_elsewhere(home: Path, command: str) -> bool:
    """A bare name may be a skill's or an MCP server's. An extension may have any name, and lie anywhere."""
    return ":" not in command or any(path.is_dir() for path in home.glob("extensions/*"))


def _template(path: Path) -> str:
    import tomllib

    with contextlib.suppress(tomllib.TOMLDecodeError):
        return str(tomllib.loads(_text_of(path)).get("prompt", ""))
    return ""


def _composer_top(screen: Screen) -> int | None:
    """The composer's first row. Past prompts look the same, but only the composer has the cursor."""
    if screen.cursor_x < 3:
        return None
    for number in range(min(screen.cursor_y, len(screen.rows) - 1), -1, -1):
        if margin := screen.rows[number][:3].rstrip():
            return number if margin in (" >", " *") and screen.cursor_y - number < _COMPOSER_ROWS else None
    return None


def _status_rows(rows: Sequence[str], top: int | None) -> str:
    """From the spinner's row down to the composer."""
    return "\n".join(rows[max(top - 7, 0) : top]) if top else ""


def _dialog(rows: Sequence[str]) -> Dialog | None:
    """A box that is the last thing on the screen."""
    rows = [row.strip() for row in rows if row.strip()]
    bottom = next((n for n in reversed(range(len(rows))[-3:]) if rows[n].startswith("╰")), None)
    if bottom is None:
        return None
    top = max((number for number in range(bottom) if rows[number].startswith("╭")), default=-1)
    lines = [line for row in rows[top + 1 : bottom] if (line := row.strip("│╭╮╰╯─▲▼█▀▄ "))]
    marked = max((n for n, line in enumerate(lines) if re.match(r"●( +\d+\.| +Done)", line)), default=None)
    hinted = re.search(r"(?i)\b(esc|enter) to ", " ".join(lines[-3:]))
    if marked is None and not hinted:
        return None
    # The text above the choices may hold a numbered list of its own.
    ones = (n for n, line in enumerate(lines[: (marked or 0) + 1]) if re.match(r"(● +)?1\. ", line))
    first = len(lines) if marked is None else max(ones, default=marked)
    choices = [
        found for line in lines[first:] if (found := re.fullmatch(r"(?:● +)?\d+\. +(\[.\] )?(.*)", line))
    ]
    text, options = "\n".join(lines[:first]), [choice[2] for choice in choices]
    words = " ".join(text.split())
    if words.startswith("Answer Questions"):
        if "Review your answers" in words and marked is None:
            return Dialog(DialogKind.QUESTION, "Review your answers", confirm=ENTER)
        moved = marked is not None and not re.match(r"● +1\.", lines[marked])
        ticks = [choice[1] for choice in choices if choice[1]]
        touched = moved or "[x] " in ticks
        return Dialog(DialogKind.QUESTION, text, options, several=bool(ticks), touched=touched)
    kind = DialogKind.OTHER
    if any(option.startswith("Allow") for option in options):
        kind = DialogKind.PERMISSION
    elif words.startswith("Do you trust"):
        kind = DialogKind.TRUST
    elif re.search(r"(?i)authenticat|sign in|API key", words):
        kind = DialogKind.LOGIN
    return Dialog(kind, text, options)


def _as_asked(drawn: Dialog, questions: Sequence[Record]) -> Dialog:
    """The question on screen, in the transcript's words: the screen wraps, scrolls and renders Markdown."""
    if drawn.kind is not DialogKind.QUESTION or drawn.confirm:
        return drawn
    shown = re.sub(r"\W|_", "", drawn.text)
    matching = [
        asked for asked in questions if re.sub(r"\W|_", "", asked.get("question", "?"))[:200] in shown
    ]
    asked = max(
        matching or questions[: len(questions) == 1],
        key=lambda one: len(str(one.get("question"))),
        default=None,
    )
    if asked is None:
        # Without the true number of options, no key is sure to reach the right one.
        return drawn._replace(touched=True)
    labels = [option.get("label", "") for option in asked.get("options") or ()]
    options = {"yesno": ["Yes", "No"], "text": []}.get(asked.get("type", ""), labels)
    return drawn._replace(text=asked.get("question", ""), options=options)


def _session_named(argv: Sequence[str]) -> str | None:
    found = re.search(r" (?:-r|--resume|--session-id)[ =]([0-9a-f-]{36})(?: |$)", " ".join(argv))
    return found[1] if found else None


def _store(cursor: Cursor) -> str | None:
    """Where Gemini CLI keeps the log and the transcripts of the agent's folder."""
    projects = read_object(f"{cursor['home']}/projects.json").get("projects", {})
    slug = projects.get(cursor["folder"])
    return cursor.get("store") or (slug and f"{cursor['home']}/tmp/{slug}")


def _transcripts(cursor: Cursor) -> list[str]:
    """The latest written first."""
    store = _store(cursor)
    paths = map(str, Path(store, "chats").glob("session-*.jsonl")) if store else ()
    return sorted(paths, key=_modified, reverse=True)


def _first_transcript(cursor: Cursor, session: str | None) -> str | None:
    """Return the transcript in which this session began, if there is one."""
    if not session:
        return None
    paths = [path for path in _transcripts(cursor) if path.endswith(f"-{session[:8]}.jsonl")]
    headers = {path: header for path in paths if (header := _header(path))}
    return min(headers, key=lambda path: headers[path].get("startTime", ""), default=None)


def _header(path: str) -> Record:
    return next(read_lines(path, 0), ({}, 0))[0]


def _knowing(cursor: Cursor, **facts: str | None) -> Cursor:
    identity = cursor["identity"] | facts
    moved = {"offset": cursor["sizes"].get(identity["path"], 0)} if "path" in facts else {}
    return cursor | moved | {"identity": identity, "session": identity["session"]}


def _identified(cursor: Cursor, awaited: Encoded | None) -> Cursor:
    """A new mark, with what earlier turns learnt about its process, or else with what its arguments say."""
    # A text to look for is surer: `/clear` leaves the arguments naming an old session.
    identity, named = cursor.get("identity"), None if awaited else cursor["named"]
    if not identity or not cursor["worker"] or identity["pid"] != cursor["worker"][0]:
        identity = {"pid": (cursor["worker"] or [0])[0], "author": named, "session": named, "path": None}
    # A person's `/clear` may have been under way at the mark, so the log is read on from where it was left.
    since = identity.get("read", cursor["since"]) if identity["path"] else cursor["since"]
    return _knowing(cursor | {"identity": identity, "since": since}, path=identity["path"])


def _opening(text: str) -> str:
    """Enough of a text to know it again, whatever a paste did to it."""
    return re.sub(r"[\s\\\u200e\u200f]", "", text[:1000])[:300] or "?"


def _read_log(cursor: Cursor, awaited: Encoded | None) -> tuple[Typed | None, int] | None:
    """The next thing typed to this agent, and the log's size. None while the log is being rewritten."""
    store = _store(cursor)
    size = size_of(f"{store}/logs.json") if store else 0
    if size == cursor.get("log_size", 0):
        return None, size
    try:
        entries = json.loads(Path(f"{store}/logs.json").read_bytes())
    except FileNotFoundError:
        return None, 0
    except ValueError:
        return None
    author = cursor["identity"]["author"]
    for entry in entries:
        typed = Typed(entry.get("timestamp", ""), entry.get("sessionId"), entry.get("message", ""))
        if typed.at > cursor["since"] and (
            typed.author == author
            if author
            else awaited and _opening(typed.text) == _opening(awaited.expected)
        ):
            return typed, size
    return None, size


def _take(typed: Typed, cursor: Cursor) -> list[tuple[Event | None, Cursor]]:
    """What follows from a line of the log; nothing until there is a transcript to go on with."""
    command = split_command(typed.text)[0] or ""
    local = _LOCAL.get(command)
    taken = _knowing(cursor, author=typed.author, read=typed.at) | {
        "since": typed.at,
        "typed": not local and _opening(typed.text),
    }
    taken |= {"command": command, "store": _store(cursor)}
    prompt = Prompt(typed.text, local=True)
    if command in ("/resume", "/chat"):
        return [(None, _knowing(taken, path=None, session=None))]
    if local == "/clear":
        begun = [
            (at, path)
            for path in _transcripts(cursor)
            if (at := _header(path).get("startTime", "")) >= typed.at
        ]
        if not begun:
            return []
        # Gemini CLI does not keep a session in which nothing was said.
        taken = _knowing(taken, path=min(begun)[1], session=None) | {"prompt": None}
        return [(prompt, cursor), (Ended(State.DONE, local=True), taken)]
    if not local and command[1:] in _BUILT_IN.split() and command not in ("/init", "/plan"):
        return [(None, taken | {"typed": False})]
    if not cursor["identity"]["path"]:
        if not (path := _transcript_of(typed, cursor)):
            return []
        taken = _knowing(taken, path=path)
    return [(prompt, taken | {"prompt": None, "compacting": True}) if local else (None, taken)]


def _transcript_of(typed: Typed, cursor: Cursor) -> str | None:
    """The one that took `typed` as a prompt; or else one with nothing since but notices, as of a refusal."""
    noticed = None
    for path in _transcripts(cursor):
        stale = _timestamp(_modified(path) + 1) < typed.at
        if stale or cursor["session"] not in (None, _header(path).get("sessionId")):
            continue
        records = (record for record, _ in read_lines(path, cursor["sizes"].get(path, 0)))
        later = [record for record in records if record.get("timestamp", "") >= typed.at]
        if any(
            record["type"] == "user" and _opening(_as_typed(record)) == _opening(typed.text)
            for record in later
        ):
            return path
        if later and all(record["type"] not in ("user", "gemini") for record in later):
            noticed = path
    return noticed


def _texts(content: str | list[Record] | None) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [part["text"] for part in content or () if "text" in part and not part.get("thought")]


def _as_typed(record: Record) -> str:
    return "".join(_texts(record.get("displayContent") or record.get("content"))).strip()


def _events(record: Record, cursor: Cursor, awaited: Encoded | None) -> tuple[list[Event], Cursor]:
    """What a record means, and what the cursor has to remember of it."""
    prompt, kind = cursor.get("prompt"), record.get("type")
    # After an interrupt, or an error at its first request, the whole turn is taken out of the conversation.
    if prompt and prompt in (record.get("$rewindTo"), *record.get("$patch", {}).get("removeIds", ())):
        return [Dropped()], {"unanswered": False}
    if record.get("timestamp", "") < cursor["since"] and not (prompt and record.get("toolCalls")):
        return [], {}
    text = "".join(_texts(record.get("content")))
    if kind == "user":
        # The log can lose a line when two agents in one folder write it at once.
        ours = awaited and not prompt and _opening(awaited.expected)
        # Summaries, nudges and hooks' words are recorded as the user's too, but were not typed.
        if text and _opening(_as_typed(record)) in (cursor.get("typed"), ours):
            return _prompt(record, cursor, awaited)
        # A tool's result. That of a cancelled one follows the end of its turn.
        return [Reply()] if prompt and not text and not cursor.get("ended") else [], {"cut_off": ""}
    if kind == "gemini" and prompt:
        if not (calls := record.get("toolCalls")):
            # No record ends a turn. This one does unless tool calls are added to it, which the title tells.
            return [Reply(text), _end(record, cursor)], {"calling": False, "unanswered": False}
        asked = [
            one for call in calls if call["name"] == "ask_user" for one in call["args"].get("questions", ())
        ]
        # A cancelled call may be recorded after the notice that ended its turn.
        cancelled = any(call.get("status") == "cancelled" for call in calls)
        return [] if cancelled and cursor.get("ended") else [Reply(text)], {
            "questions": asked,
            "calling": not cancelled,
        }
    if kind == "info" and (cut_off := re.match(_CUT_OFF, text)):
        return [], {"cut_off": cut_off[1], "cut_off_at": time_of(record)}
    return _notice(kind, text, cursor) if kind in ("info", "warning", "error") else ([], {})


def _end(reply: Record, cursor: Cursor) -> Ended:
    """Return how a turn ends whose last reply this is."""
    if cursor.get("cut_off") and time_of(reply) - cursor["cut_off_at"] < _RETRY_S:
        return Ended(State.FAILED, f"the model's reply was cut off ({cursor['cut_off']}); `say` continues it")
    return Ended(State.DONE)


def _prompt(record: Record, cursor: Cursor, awaited: Encoded | None) -> tuple[list[Event], Cursor]:
    typed, fault = _as_typed(record), ""
    # `displayContent` looks whole whatever the model was given, which is `content`.
    given = "".join(text for text in _texts(record["content"]) if not text.startswith("<hook_context>"))
    command, arguments = split_command(typed)
    if awaited and awaited.command and command:
        if split_command(given)[0] == command:
            fault = f"Gemini CLI has no command {command}, and gave it to the model as text; "
            fault += RUNTIME.unknown_command_fix(command)
        elif arguments not in given:
            fault = f"{command} {_FLATTENS}"
    elif not command and not RUNTIME.arrived_whole(Encoded((), typed), given):
        typed = given
    session = _header(cursor["identity"]["path"]).get("sessionId")
    learnt = {
        "prompt": record["id"],
        "typed": False,
        "ended": False,
        "calling": False,
        "unanswered": True,
        "error": "",
        "cut_off": "",
    }
    return [Prompt(typed, fault)], _knowing(cursor, session=session) | learnt


def _notice(kind: str, text: str, cursor: Cursor) -> tuple[list[Event], Cursor]:
    if cursor.get("compacting") and (not text or kind == "error"):
        return [Ended(State.FAILED if text else State.DONE, text, local=True)], {"compacting": False}
    cancelled = text in ("Request cancelled.", "User cancelled the request.")
    halted = text.startswith(
        (
            "[API Error",
            "Agent execution stopped",
            "The session has reached",
            "Sending this",
            "A potential loop",
        )
    )
    if cursor.get("typed"):
        refused = cancelled or halted or text.startswith(("Agent execution blocked", "Unknown command"))
        return ([Rejected(text[:500], text.startswith("Unknown"))], {"typed": False}) if refused else ([], {})
    ended = {"ended": True, "calling": False, "unanswered": False}
    if cancelled and cursor.get("prompt"):
        return [Ended(State.INTERRUPTED, "stopped in the pane")], ended
    # An error alone may be of no consequence, such as an MCP server's.
    if (halted or text.startswith("This request failed")) and cursor.get("prompt"):
        return [Ended(State.FAILED, text if halted else cursor["error"] or text)], ended
    return [], {"error": text} if kind == "error" else {}


RUNTIME = GeminiCli()
