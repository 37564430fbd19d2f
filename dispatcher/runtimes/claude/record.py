"""Claude Code. Its evidence: a status file for each process, and a transcript for each session."""

import contextlib
import json
import os
import re
import shlex
import time
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dispatcher.model.errors import BadInput, PaneNotReady
from dispatcher.runtimes.base import (
    ENTER,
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
    Rejected,
    Reply,
    Runtime,
    View,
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
from dispatcher.system.polling import poll
from dispatcher.system.screen import Screen

_DOING = {"idle": Doing.IDLE, "busy": Doing.BUSY, "waiting": Doing.WAITING, "shell": Doing.BACKGROUND}
_WAITING_FOR = {"input needed": DialogKind.QUESTION, "permission prompt": DialogKind.PERMISSION}
_EDIT_TOOLS = dict.fromkeys(("Write", "Edit", "MultiEdit"), ("file_path", None))
_STOP_FILE = "stop.json"
_QUITS = ("exit", "quit", ":q", ":q!", ":wq", ":wq!")
# A longer paste collapses, and then reaches the model as quoted material instead of the user's words.
# 390 characters are under its limit of 800 UTF-16 units. In fewer rows, any two lines collapse.
_TYPED_PIECE = r"[^\n]{1,390}(?:\n[^\n]{0,9}\n?)?|\n\n?"
_ROWS_FOR_LINES = 12
# A pasted line that names an image is swapped for the image, unless the paste ends inside its suffix.
_IMAGE_SUFFIX = r"""(?i)(?<=\.)(?=(?:png|jpe?g|gif|webp)['"]?(?:\s|$))"""
# Dropped from a prompt where they join nothing.
_INVISIBLE = (
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2060-\u206f\u3164\ufe00-\ufe0f"
    "\ufeff\uffa0\ufff0-\ufffb\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
)
_OWN_WAKE_UP = "ScheduleWakeup"
_FOR_EVER = 1e12
_DIALOG_DRAWN_S = 3
_STATUS_TRAILS_S = 0.3


class ClaudeCode(Runtime):
    name = "claude"
    title = "Claude Code"
    executable = "claude"
    tested_version = "2.1.358"
    install_command = "npm install -g @anthropic-ai/claude-code"
    shell_marks = (
        *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID"),
        *("CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_ENTRYPOINT"),
        *("CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_EXECPATH"),
    )
    edit_tools: Mapping[str, tuple[str, str | None]] = _EDIT_TOOLS | {"NotebookEdit": ("notebook_path", None)}

    def is_process(self, argv: Sequence[str]) -> bool:
        program = r"(^|/)claude(\.exe)?$|/claude-code/cli\.js$|/claude/versions/[^/]+$"
        return any(re.search(program, name) for name in program_names(argv))

    def launch(self, launch: Launch) -> Command:
        def hook(command: str) -> list[dict[str, Any]]:
            return [{"hooks": [{"type": "command", "command": command}]}]

        args, settings = _without_settings(launch)
        hooks = settings.setdefault("hooks", {})
        stop = f"cat > {shlex.quote(str(launch.folder / _STOP_FILE))} 2>/dev/null || true"
        # In another worktree, the agent or its subagent would be neither fenced nor checked.
        stay = "echo 'dispatch-ticket: work in your own worktree, with no isolation.' >&2; exit 2"
        for event, command in {
            "PreToolUse": shlex.join(launch.fence),
            "Stop": stop,
            "WorktreeCreate": stay,
        }.items():
            hooks[event] = [*hooks.get(event, ()), *hook(command)]
        permissions = settings.setdefault("permissions", {})
        permissions["deny"] = [*permissions.get("deny", ()), "EnterWorktree"]
        path = launch.folder / "settings.json"
        path.write_text(json.dumps(settings))
        options = {"--model": launch.model, "--effort": launch.effort, "--resume": launch.resume}
        chosen = [word for option, value in options.items() if value for word in (option, value)]
        hookless = settings.get("disableAllHooks") or {"--bare", "--safe-mode"} & set(args)
        ours = ["--settings", str(path), "--plugin-dir", str(bundle.SKILLS)]
        return Command([*args, *chosen, *ours], fenced=not (hookless or _hooks_disabled(launch.worktree)))

    def start_probe(self, agent: Agent) -> Callable[[], bool] | None:
        if len(program_names(processes.argv(agent.pid))) > 1:
            return None  # A launcher script: the status will be that of its child.
        status = str(_status_file(_config_dir(processes.environment(agent.pid)), agent.pid))
        return lambda: "status" in read_object(status)

    def encode(self, text: str) -> Encoded:
        text = re.sub("[\u2028\u2029]", "\n", text.replace("\t", "    ")).rstrip()
        command, arguments = split_command(text)
        if text.strip() in _QUITS:
            text += "."
        elif text.startswith("!"):
            text = f" {text}"
        # The space keeps a last backslash, or a last `@name`, from taking the Enter.
        parts = re.split(_IMAGE_SUFFIX, f"{arguments if command else text} ")
        if command:
            # Only a command that is pasted on its own is run.
            pieces = [f"{command} ", *(parts if arguments else ())]
        else:
            pieces = [piece for part in parts for piece in re.findall(_TYPED_PIECE, part)]
        return Encoded(pieces, f"{command} {arguments}" if command else text, [*map(_label, pieces)], command)

    def arrived_whole(self, encoded: Encoded, recorded: str) -> bool:
        def plain(text: str) -> str:
            text = unicodedata.normalize("NFC", re.sub(_INVISIBLE, "", text))
            return re.sub(r"<\\(?=/?pasted_content)", "<", text).strip()

        ran, arguments = split_command(recorded)
        if encoded.command and ran and ran.endswith(f":{encoded.command[1:]}"):
            recorded = f"{encoded.command} {arguments}"  # A bare name is recorded with its plugin.
        return recorded.strip() == encoded.expected.strip() or plain(recorded) == plain(encoded.expected)

    def vet(self, agent: Agent, encoded: Encoded, screen: Screen) -> None:
        if len(screen.rows) >= _ROWS_FOR_LINES:
            return
        # There, several lines reach the model as a quotation, and a long one pushes the composer off screen.
        one_row = "\n" not in encoded.expected and len(encoded.expected) < max(map(len, screen.rows)) - 3
        if not (one_row or (encoded.command and encoded.expected.count("\n") > 2)):
            raise PaneNotReady(
                f"in a pane of fewer than {_ROWS_FOR_LINES} rows, Claude Code takes only a brief or one "
                "short line; enlarge the pane"
            )

    def unknown_command_fix(self, command: str) -> str:
        if not command.startswith(f"/{bundle.PLUGIN}:") or not any(
            bundle.SKILLS.glob(f"**/{_glob_safe(command.partition(':')[2])}/SKILL.md")
        ):
            return f"check the spelling of {command}, or install its plugin and restart Claude Code"
        return (
            f"run `claude plugin marketplace add {shlex.quote(str(bundle.SKILLS))} && "
            f"claude plugin install {bundle.PLUGIN}@dispatch-ticket` and restart it, or leave out --pane"
        )

    def view(self, screen: Screen) -> View:
        rows = screen.rows
        rules = [number for number, row in enumerate(rows) if row.startswith("─") and row.endswith("─")]
        top = max((number for number in rules if number < screen.cursor_y), default=None)
        bottom = min((number for number in rules if number > screen.cursor_y), default=None)
        # The classic renderer lets a tall draft push the upper rule off the screen.
        if (
            top is None
            and bottom == screen.cursor_y + 1
            and not any(row[:2].strip() for row in rows[:bottom])
        ):
            return View("\n".join(row[2:] for row in rows[:bottom]), scrolled=True)
        if top is None or bottom is None or not ("↑" in rows[top] or rows[top + 1].startswith("❯\xa0")):
            return View(dialog=_dialog(screen))
        lines = [row[2:] for row in rows[top + 1 : bottom]]
        footer = " ".join(rows[bottom + 1 :])
        at_home = (screen.cursor_x, screen.cursor_y) == (2, top + 1)
        # Without colour nothing is dim, but these hints show only while the composer is empty.
        hinted = "? for shortcuts" in footer or "← for agents" in footer
        dim = not "".join(screen.bright_rows[top + 1 : bottom])[3:].strip() and len(lines[0]) > 1
        if at_home and (hinted or dim or re.fullmatch(r'Try ".*["…]|Send a message to try again', lines[0])):
            return View("")
        draft = "\n".join(lines)
        if not draft.strip():
            return View(draft + " " * (screen.cursor_x - 2))
        if draft.startswith("/") and re.fullmatch(r"\s*[<\[].*", draft[screen.cursor_x - 2 :], re.DOTALL):
            draft = draft[: screen.cursor_x - 2] if screen.cursor_y == top + 1 else draft  # An argument hint.
        *hidden, draft = re.split(r"\[\.\.\.Truncated\s+text[^\]]*\]", draft)
        return View(
            draft,
            scrolled=bool(hidden) or "↑" in rows[top] or "↓" in rows[bottom],
            enter_swallowed=bool(re.search(r"Removed \d+ invisible", " ".join(rows[max(top - 2, 0) :]))),
        )

    def clear_keys(self, screen: Screen) -> str:
        # While this hint shows, a Ctrl-C quits, even with a draft in the composer.
        return "" if re.search(r"(?i)ctrl.c again", "\n".join(screen.rows[screen.cursor_y + 1 :])) else "\x03"

    def mark(self, agent: Agent) -> Cursor:
        home = _config_dir(processes.environment(agent.pid))
        # Under a launcher script, the status is that of its child.
        files = (_status_file(home, pid) for pid in processes.family(agent.pid))
        status = next(filter(Path.exists, files), _status_file(home, agent.pid))
        cursor: Cursor = {"home": str(home), "status": str(status), "at": time.time()}
        cursor = _follow(cursor | {"session": None, "path": None, "offset": 0})
        return cursor | {"offset": size_of(cursor["path"]) if cursor["path"] else 0, "since": ""}

    def read(
        self, agent: Agent, cursor: Cursor, awaited: Encoded | None
    ) -> Iterator[tuple[Event | None, Cursor]]:
        # The old transcript first: `/clear` and `/resume` move the agent to another.
        for moved in (False, True):
            cursor = _follow(cursor) if moved else cursor
            yield None, cursor
            for record, offset in read_lines(cursor["path"], cursor["offset"]) if cursor["path"] else ():
                fresh = record.get("timestamp", "") >= cursor.get("since", "") and not record.get(
                    "isSidechain"
                )
                event, learnt = _event(record, cursor) if fresh else (None, {})
                if isinstance(event, Rejected) and event.unknown_command and awaited:
                    event = event if f"{awaited.command}" in event.detail else None  # Else a person's typo.
                cursor = cursor | learnt | {"offset": offset}
                yield event, cursor
        if agent.hooks and cursor.get("open"):
            for event in _early_end(agent.hooks / _STOP_FILE, cursor):
                yield event, cursor | {"open": False, "told": True}

    def activity(self, agent: Agent, cursor: Cursor, look: Callable[[], Screen]) -> Activity:
        status = _status(cursor)
        doing = _DOING.get(status.get("status", ""), Doing.UNKNOWN)
        since = status.get("statusUpdatedAt", 0) / 1000
        if doing is not Doing.WAITING:
            return Activity(doing, since)
        kind = _WAITING_FOR.get(status.get("waitingFor", ""), DialogKind.OTHER)
        # When one question follows another at once, the status may never leave `waiting`.
        since = max(since, cursor.get("asked_at", 0))
        dialog = drawn = self.view(look()).dialog
        if drawn and kind is DialogKind.QUESTION and not drawn.confirm:
            dialog = _as_asked(drawn, cursor.get("questions", ()))
            # The first line is a heading, and the last choice is the one for free text.
            drawn = drawn._replace(
                text=drawn.text.partition("\n")[2] or drawn.text, options=drawn.options[:-1]
            )
        # A dialog is held back while someone may still be typing, and the transcript trails.
        opening = not dialog and time.time() - since < _DIALOG_DRAWN_S
        # One that has just been answered leaves the screen before the status says so.
        if opening or (not drawn and poll(lambda: _status(cursor) != status, _STATUS_TRAILS_S)):
            return Activity(Doing.BUSY, since)
        dialog = dialog or drawn or Dialog(kind, status.get("waitingFor", "a dialog"), touched=True)
        return Activity(doing, since, dialog if kind is DialogKind.OTHER else dialog._replace(kind=kind))

    def signals(self, agent: Agent, cursor: Cursor) -> Sequence[Path]:
        return [Path(cursor[key]) for key in ("status", "path") if cursor[key]]

    def stop_background_keys(self, screen: Screen) -> Sequence[str]:
        below = screen.rows[screen.cursor_y + 1 :] if self.view(screen).draft is not None else []
        running = any(row.lstrip().startswith("◯") and " stopped · " not in row for row in below)
        return ["\x18\x0b"] * 2 if running else []

    def is_open_elsewhere(self, cursor: Cursor) -> bool:
        return any(
            read_object(path).get("sessionId") == cursor["session"]
            and self.is_process(processes.argv(int(path.stem)))
            for path in Path(cursor["home"], "sessions").glob("*.json")
            if path.stem.isdigit()
        )

    def answer_keys(self, dialog: Dialog, picks: Sequence[int], text: str) -> Sequence[str]:
        keys = (
            [pasted(text.replace("\t", "    ") + " " * text.endswith("\\"))]
            if text
            else [str(pick + 1) for pick in picks]
        )
        if not dialog.several:
            return [*keys, ENTER] if text else keys
        # Down to the button below the last choice, which is the one for free text.
        return [*keys, *(["\t"] if text else ["\x1b[B"] * (len(dialog.options) + 1)), ENTER]


def _glob_safe(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name) or "_"


def _label(piece: str) -> str:
    lines = piece.count("\n")
    return f"[Pasted text #N +{lines} line{'s' * (lines > 1)}]" if lines else "[Pasted text #N]"


def _config_dir(environment: Mapping[str, str]) -> Path:
    return Path(
        environment.get("CLAUDE_CONFIG_DIR") or Path(environment.get("HOME") or Path.home(), ".claude")
    )


def _without_settings(launch: Launch) -> tuple[list[str], dict[str, Any]]:
    """The role's arguments apart from its `--settings`, and those: only the last such option counts."""
    args: list[str] = []
    settings: dict[str, Any] = {}
    words = iter(launch.args)
    for word in words:
        option, equals, value = word.partition("=")
        if option != "--settings":
            args.append(word)
            continue
        value = value if equals else next(words, "")
        try:
            settings = dict(
                json.loads(value if value.lstrip()[:1] == "{" else (launch.worktree / value).read_bytes())
            )
        except (ValueError, TypeError) as error:
            raise BadInput(
                f"the role's --settings is not a JSON object ({error}); correct its `args`"
            ) from None
    return args, settings


def _hooks_disabled(worktree: Path) -> bool:
    files = (_config_dir(os.environ) / "settings.json", *worktree.glob(".claude/settings*.json"))
    return any(read_object(file).get("disableAllHooks") for file in files)


def _status_file(home: Path, pid: int) -> Path:
    return home / "sessions" / f"{pid}.json"


def _status(cursor: Cursor) -> dict[str, Any]:
    # The file is rewritten in place, so an empty read is looked at again.
    return poll(lambda: read_object(cursor["status"]), 0.02 if os.path.exists(cursor["status"]) else 0)


def _follow(cursor: Cursor) -> Cursor:
    """The cursor, moved to the agent's present transcript if that is another one and has been begun."""
    status = _status(cursor)
    session = status.get("sessionId")
    begun = session == cursor["session"] and cursor["path"]
    if not session or (begun and os.path.exists(cursor["path"])):
        return cursor
    projects = Path(cursor["home"], "projects")
    usual = projects / re.sub(r"[^A-Za-z0-9]", "-", status.get("cwd", ""))[:255] / f"{session}.jsonl"
    # Long folder names are shortened by a hash of Claude Code's own.
    path = usual if os.path.exists(usual) else next(projects.glob(f"*/{_glob_safe(session)}.jsonl"), None)
    if not path:
        return cursor
    if begun:  # It moves with an agent that enters another worktree.
        return cursor | {"path": str(path)}
    # A conversation that is reopened has old records, which are no news.
    since = datetime.fromtimestamp(cursor["at"], UTC).isoformat(timespec="milliseconds")[:23]
    return cursor | {"session": session, "path": str(path), "offset": 0, "since": since, "identity": {}}


def _text(record: dict[str, Any]) -> str:
    content = record.get("message", {}).get("content", record.get("content", ""))
    if isinstance(content, str):
        return content
    return "".join(block.get("text", "") for block in content if block.get("type") == "text")


def _event(record: dict[str, Any], cursor: Cursor) -> tuple[Event | None, Cursor]:
    """What a record means, and what the cursor has to remember of it."""
    kind = record.get("type")
    if (stop := record.get("attachment", {})).get("type") == "hook_stopped_continuation":
        if stop.get("hookEvent") in ("Stop", "SubagentStop"):
            return None, {}
        return Ended(State.FAILED, f"a hook stopped the turn: {stop.get('message')}"), {"open": False}
    if kind not in ("user", "assistant", "system"):
        return None, {}
    text = _text(record)
    if kind == "assistant":
        if record.get("isApiErrorMessage"):
            return Ended(State.FAILED, text), {"open": False}
        if cursor.get("told") or record["message"].get("model") == "<synthetic>":
            return None, {}
        calls = [block for block in record["message"]["content"] if block.get("name") == "AskUserQuestion"]
        asked = calls and calls[0]["input"].get("questions")
        return Reply(text), {"questions": asked, "asked_at": time_of(record)} if asked else {}
    if record.get("subtype") == "turn_duration":
        if cursor.get("told"):
            return None, {"told": False}
        background = bool(cursor.get("background") or record.get("pendingBackgroundAgentCount"))
        return Ended(State.DONE, background=background, wake_at=max(_wake_ups(cursor).values(), default=0)), {
            "open": False
        }
    origin = record.get("origin", {}).get("kind")
    if not origin and (output := re.fullmatch(r"(?s)<local-command-(stdout|stderr)>(.*)</.*>", text)):
        said = re.sub(r"\x1b\[[0-9;]*m", "", output[2])
        return Ended(State.DONE if output[1] == "stdout" else State.FAILED, said, local=True), {}
    if kind == "system":
        if text.startswith("Unknown command: "):
            return Rejected(text, unknown_command=True), {}
        if ending := record.get("promptSubmitEnding", {}).get("ending"):
            how = ending.get("kind", "refused").replace("_", " ")
            detail = f"the prompt was {how}: {ending.get('reason', text)}"
            # One that is kept has had its receipt, and goes to the model with the next.
            kept = record["promptSubmitEnding"].get("promptKept")
            return (Ended(State.FAILED, detail), {"open": False}) if kept else (Rejected(detail), {})
        return None, {}
    if record.get("turnOrigin") == "scheduled":
        pending, fired = _wake_ups(cursor), record.get("scheduledTaskId")
        ended = {} if pending.get(fired) == _FOR_EVER else {fired if fired in pending else _OWN_WAKE_UP: 0}
        return Reply(), {"identity": pending | ended}
    if isinstance(result := record.get("toolUseResult"), dict):
        if changed := _scheduled(result):
            return None, {"identity": _wake_ups(cursor) | changed}
        return None, {"background": True} if result.get("backgroundTaskId") or result.get("isAsync") else {}
    if record.get("isMeta") or record.get("isCompactSummary") or not text:
        return None, {}
    if origin not in (None, "human"):
        return Reply(), {"background": True}
    if not origin and text.startswith("[Request interrupted by user"):
        return Ended(State.INTERRUPTED, "the turn was stopped; `say` starts the next"), {"open": False}
    return _prompt(text, record, typed=bool(origin))


def _wake_ups(cursor: Cursor) -> dict[Any, float]:
    """When each scheduled task is due. They outlast the turn that set them."""
    return {task: due for task, due in cursor.get("identity", {}).items() if due}


def _scheduled(result: dict[str, Any]) -> dict[str, float]:
    """What the result of `ScheduleWakeup`, `CronCreate` or `CronDelete` changes; 0 cancels."""
    if "scheduledFor" in result:
        return {_OWN_WAKE_UP: (result["scheduledFor"] or 0) / 1000}
    if "nextFireAt" in result and "id" in result:
        return {result["id"]: _FOR_EVER if result.get("recurring") else (result["nextFireAt"] or 0) / 1000}
    return {str(result["id"]): 0} if result.keys() == {"id"} else {}


def _prompt(text: str, record: dict[str, Any], typed: bool) -> tuple[Event | None, Cursor]:
    tag = r"(?:<command-message>[^\n]*</command-message>\s*)?"
    call = rf"{tag}<command-name>(/\S+)</command-name>\s*{tag}(?:<command-args>(.*)</command-args>)?\s*"
    ran = None if record.get("promptSource") == "typed" else re.fullmatch(call, text, re.DOTALL)
    words = f"{ran[1]} {ran[2] or ''}" if ran else text
    # The output of a person's `!` command goes to the model as a turn.
    if not typed and not (text.startswith("<bash-stdout>") and record.get("turnOrigin") == "human"):
        return Prompt(words, local=True) if ran and ran[1] in LOCAL_COMMANDS else None, {}
    fault = "its command did not run" if not ran and text.startswith("/") else ""
    learnt = {"open": True, "told": False, "prompt": record.get("promptId"), "background": False}
    return Prompt(words, fault, at=time_of(record)), learnt


def _early_end(stop_file: Path, cursor: Cursor) -> Iterator[Event]:
    """The end as the `Stop` hook saw it, 0.1 s before the transcript tells."""
    stop, status = read_object(stop_file), _status(cursor)
    plain = stop.get("background_tasks") == stop.get("session_crons") == [] and not cursor["background"]
    if not plain or stop.get("prompt_id") != cursor["prompt"] or status.get("status") != "idle":
        return
    # Another `Stop` hook may have kept the turn going, and then this is not what ended it.
    with contextlib.suppress(FileNotFoundError):
        if -0.01 < status.get("statusUpdatedAt", 0) / 1000 - stop_file.stat().st_mtime < 0.05:
            yield Reply(stop.get("last_assistant_message") or "")
            yield Ended(State.DONE)


def _dialog(screen: Screen) -> Dialog | None:
    start = max((number for number, row in enumerate(screen.rows) if row[:3] in ("───", "▔▔▔")), default=-1)
    rows = [row for row in screen.rows[start + 1 :] if row.strip(" ╌")]
    pointer = next((row.index("❯") for row in reversed(rows) if row.lstrip().startswith("❯ ")), None)
    if pointer is None and not re.search(r"(?i)esc to|enter to", " ".join(rows[-2:])):
        return None
    # Choices line up with the pointer. Numbered lines in the text or in a description do not.
    choices = [re.fullmatch(rf" {{{pointer or 0}}}(❯| ) (\d+)\. (\[.\] )?(.*)", row) for row in rows]
    first = max((at for at, choice in enumerate(choices) if choice and choice[2] == "1"), default=len(rows))
    found = [choice for choice in choices[first:] if choice]
    options = [choice[4] for choice in found]
    text = "\n".join(row.strip(" │❯") for row in rows[:first])
    kind = DialogKind.OTHER
    if re.match(r"Trust\s+this", text):
        kind = DialogKind.TRUST
    elif re.search(r"(?i)login method|sign in|API key", text):
        kind = DialogKind.LOGIN
    several = any(choice[3] for choice in found)
    touched = bool(found) and (found[0][1] != "❯" or any(choice[3] == "[✔] " for choice in found))
    confirm = "1" if options[:1] == ["Submit answers"] else ""
    return Dialog(kind, text, options, several, touched, confirm, "\n".join(rows[first:]))


def _as_asked(drawn: Dialog, questions: Sequence[dict[str, Any]]) -> Dialog | None:
    """The question on screen, in the transcript's words: the screen wraps and cuts them."""
    shown = "".join(drawn.text.split())
    matching = [asked for asked in questions if shown.endswith("".join(asked["question"].split()))]
    if not (asked := max(matching, key=lambda asked: len(asked["question"]), default=None)):
        return None
    return drawn._replace(text=asked["question"], options=[option["label"] for option in asked["options"]])


RUNTIME = ClaudeCode()
