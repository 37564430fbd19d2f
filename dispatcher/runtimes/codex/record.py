"""Codex CLI. Its evidence: a rollout file for each thread, and the screen for what waits on a person.

A thread runs in the pane's own process or, for plain `codex`, in a daemon that all panes share.
Whichever runs it holds its lock file open.
"""

import contextlib
import json
import mmap
import os
import re
import shlex
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

from dispatcher.model.errors import BadInput, PaneNotReady, TurnFailed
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
    default_skills,
    parse_object,
    pasted,
    read_lines,
    read_object,
    size_of,
    split_command,
    time_of,
)
from dispatcher.store.ledger import State
from dispatcher.system import bundle, processes
from dispatcher.system.screen import Screen

_LOCKS = "thread-writer-locks"
_PATCHED_PATH = r"(?m)^\s*\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$"
# A long paste loses the space that keeps its slash as text, and a paste that is only an image's path is
# swapped for the image. Neither happens if the paste is cut here.
_CUT = r"""(?i)(?<=\A /)|(?<=\.)(?=(?:png|jpe?g|gif|webp)['"]?\n\Z)"""
# Anywhere in a prompt, this runs the skill of that name. One in capitals is taken for a variable.
_MENTION = r"\$((?=[A-Z0-9_:-]*[a-z])[A-Za-z0-9_:-]+)"
# A skill's text is recorded milliseconds after the prompt that names it.
_SKILL_RECORDED_S = 3
_DAY_S = 86400
_UP = "\x1b[A"
# Shift-Right, Shift-Left: from the composer or from the question, to the question.
_TO_QUESTION = "\x1b[1;2C\x1b[1;2D"
_FOLDED = "only counted, above the composer"
_SANDBOXED = (
    "Codex's sandbox blocks `git commit` and tmux, so the agent has to ask a person for each. To lift the "
    "sandbox, put `runtimes: {codex: {args: [--sandbox, danger-full-access]}}` in the front matter of "
    ".dispatch/roles/ROLE.md"
)


class _Aside(Dialog):
    """A question that the agent works on past. It is withdrawn when the turn ends."""


class Codex(Runtime):
    name = "codex"
    title = "Codex"
    executable = "codex"
    tested_version = "0.177.4"
    install_command = "npm install -g @openai/codex"
    shell_marks = (
        *("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI"),
        *("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"),
    )
    edit_tools: Mapping[str, tuple[str, str | None]] = {"apply_patch": ("command", _PATCHED_PATH)}
    false_busy_s = 0.5  # Its title spins as it opens the thread that follows a `/clear`.

    def is_process(self, argv: Sequence[str]) -> bool:
        # The native program, which holds the files, and not npm's launcher above it.
        name = os.path.basename(argv[0]) if argv else ""
        return name == "codex" or name.startswith(("codex-x86_64-", "codex-aarch64-"))

    def launch(self, launch: Launch) -> Command:
        args = [*launch.args, *["--no-daemon"] * ("--no-daemon" not in launch.args)]
        settings = _fence_settings(shlex.join(launch.fence), _overrides(args))
        if launch.effort:
            settings["model_reasoning_effort"] = launch.effort
        args += [word for key, value in settings.items() for word in ("-c", f"{key}={_as_toml(value)}")]
        args += ["--model", launch.model] if launch.model else []
        hookless = _settings(args, launch.worktree).get("features.hooks") is False
        args = ["resume", launch.resume, *args] if launch.resume else args
        return Command(args, fenced=not hookless, placed=_offer_skills(launch.worktree))

    def cautions(self, args: Sequence[str]) -> Sequence[str]:
        settings = _settings(args, Path.cwd())
        mode = [settings.get("default_permissions") or settings.get("sandbox_mode")]
        mode += _values(args, "--sandbox", "-s")
        lifted = {"--dangerously-bypass-approvals-and-sandbox", "--yolo"} & set(args)
        return () if lifted or mode[-1] in ("danger-full-access", ":danger-full-access") else (_SANDBOXED,)

    def folder(self, agent: Agent) -> Path | None:
        started_in = processes.folder(agent.pid)
        chosen = _values(processes.argv(agent.pid), "--cd", "-C")
        return started_in and started_in.joinpath(*chosen[-1:]).resolve()

    def encode(self, text: str) -> Encoded:
        return _encode(text, lambda: {*default_skills(), *_skills(Path.cwd(), os.environ)})

    def encode_for(self, agent: Agent, text: str) -> Encoded:
        return _encode(
            text, lambda: {*_skills(self.folder(agent) or Path.cwd(), processes.environment(agent.pid))}
        )

    def arrived_whole(self, encoded: Encoded, recorded: str) -> bool:
        # Which names get braces depends on the skills of the moment, and on an agent that is alive to ask.
        ours, theirs = (re.sub(r"\$\{([\w:-]+)\}", r"$\1", text) for text in (encoded.expected, recorded))
        return ours.strip() == theirs.strip()

    def vet(self, agent: Agent, encoded: Encoded, screen: Screen) -> None:
        argv, command = processes.argv(agent.pid), encoded.command
        if "--cloud" in argv or any(not to.startswith("unix:") for to in _values(argv, "--remote")):
            raise PaneNotReady("this Codex keeps its record on another machine; name a pane with a local one")
        if command in LOCAL_COMMANDS and encoded.expected != command:
            raise BadInput(f"Codex would take {command} with words after it as plain text; send it alone")
        if skill := _skill(encoded):
            folder = self.folder(agent)
            if folder and skill not in _skills(folder, processes.environment(agent.pid)):
                fix = self.unknown_command_fix(f"/{skill}")
                raise TurnFailed(f"Codex has no skill ${skill}, so nothing was typed; {fix}")

    def unknown_command_fix(self, command: str) -> str:
        if command[1:] not in default_skills():
            return f"check the spelling of {command}, or install that skill for Codex"
        return (
            f"install it with `codex plugin marketplace add {shlex.quote(str(bundle.SKILLS))} && "
            f"codex plugin add {bundle.PLUGIN}@dispatch-ticket` and restart Codex, or leave out --pane"
        )

    def view(self, screen: Screen) -> View:
        if not (box := _composer(screen)):
            return View(dialog=_dialog(screen))
        first, *rest = screen.rows[box.start : box.stop]
        if (screen.cursor_x, screen.cursor_y) == (2, box.start) and first[0] != "!":
            if not first[2:] and not any(rest):
                return View()  # No placeholder: there is a draft below what can be told from the footer.
            if first[2:] and not screen.bright_rows[box.start][2:].strip():
                return View("")
        # In shell mode, a "!" stands in place of the prompt's sign.
        draft = "\n".join([first if first[0] == "!" else first[2:], *(row[2:] for row in rest)])
        if not draft.strip():
            return View(draft + " " * (screen.cursor_x - 2))
        return View(draft, scrolled=first.endswith(" ↑") or draft.endswith(" ↓"))

    def clear_keys(self, screen: Screen) -> str:
        # Ctrl-C on an empty composer quits at once. Ctrl-K and Ctrl-U each take a line or its break, if any.
        return "\x0b\x15" * 2 * len(_composer(screen) or ())

    def mark(self, agent: Agent) -> Cursor:
        home = _home(processes.environment(agent.pid))
        cursor: Cursor = {"home": str(home), "folder": str(self.folder(agent)), "at": time.time()}
        cursor |= {"own": bool(agent.hooks or _held(agent.pid)), "session": None, "path": None, "offset": 0}
        rollouts = {thread: _rollout(cursor, thread) for thread in _threads(agent, cursor)[1]}
        return cursor | {"ends": {thread: size_of(path) if path else 0 for thread, path in rollouts.items()}}

    def read(
        self, agent: Agent, cursor: Cursor, awaited: Encoded | None
    ) -> Iterator[tuple[Event | None, Cursor]]:
        cursor = cursor | dict.fromkeys(("session", "identity"), cursor["session"] or cursor.get("identity"))
        if awaited and awaited.command == "/clear" and _threads(agent, cursor)[1] - {*cursor["ends"]}:
            # All that `/clear` leaves is the lock of a new thread.
            cursor |= {"session": None, "identity": None, "path": None}
            yield Prompt("/clear", local=True), cursor
            yield Ended(State.DONE, local=True), cursor
            return
        for moved in (False, True):
            if moved and not cursor.get("open"):
                cursor = _follow(agent, cursor, awaited)
            yield None, cursor
            for record, offset in read_lines(cursor["path"], cursor["offset"]) if cursor["path"] else ():
                events, learnt = _events(record, cursor, awaited)
                if awaited and (skill := _skill(awaited)) and events and isinstance(events[0], Prompt):
                    if (ran := _skill_ran(skill, cursor["path"], offset, time_of(record))) is None:
                        return
                    fix = self.unknown_command_fix(f"/{skill}")
                    fault = f"Codex passed ${skill} on as plain text, so the turn was stopped; {fix}"
                    events = [events[0]._replace(fault="" if ran else fault)]
                if events and isinstance(events[0], Prompt) and awaited:
                    awaited = None if self.arrived_whole(awaited, events[0].text) else awaited
                cursor = cursor | learnt | {"offset": offset}
                yield from ((event, cursor) for event in events)
                yield None, cursor

    def activity(self, agent: Agent, cursor: Cursor, look: Callable[[], Screen]) -> Activity:
        for record, _ in read_lines(cursor["path"], cursor["offset"]) if cursor["path"] else ():
            cursor = cursor | _events(record, cursor, None)[1]
        since = cursor.get("since", 0)
        # A daemon that dies leaves the turn open in the record.
        running = cursor.get("open") and processes.Process.of(cursor["runner"])
        # Only a tool call can wait on a person, so until there is one the look is spared.
        if running and not cursor["calls"] and not cursor["asides"]:
            return Activity(Doing.BUSY, since)
        screen = look()
        box = _composer(screen)
        status = _status(screen, box) if box else ""
        if box and not running and screen.rows[-1].split() == ["^c", "quit"]:
            return Activity(
                Doing.WAITING, since, Dialog(DialogKind.OTHER, "Codex has lost its shared daemon")
            )
        dialog = (_question(screen, status, cursor) if running else None) or (
            None if box else _dialog(screen)
        )
        # Once there is a turn, a menu that a person has opened holds nothing up.
        if dialog and (dialog.kind is not DialogKind.OTHER or "Action Required" in screen.title):
            return Activity(Doing.WAITING, since, dialog)
        spinning = cursor.get("open", True) and "\u2800" <= screen.title[:1] <= "\u28ff"
        if running or spinning or " to interrupt)" in status:
            return Activity(Doing.BUSY, since)
        # A composer with this bare footer is drawn before the trust dialog, or the thread, is there.
        bare = box and "".join(screen.rows[box.stop + 1 :]).strip() == "? for shortcuts"
        if not cursor["path"] and (bare or (cursor["own"] and not _held(agent.pid))):
            return Activity(Doing.UNKNOWN)
        behind = "background terminal" in status or _has_busy_subagent(agent, cursor)
        return Activity(Doing.BACKGROUND if behind else Doing.IDLE, since)

    def signals(self, agent: Agent, cursor: Cursor) -> Sequence[Path]:
        # The history grows with every prompt, of any pane.
        history = [] if cursor.get("open") else [Path(cursor["home"], "history.jsonl")]
        return [*history, *map(Path, filter(None, [cursor["path"]]))]

    def is_open_elsewhere(self, cursor: Cursor) -> bool:
        return any(cursor["session"] in _held(pid) for pid, _ in _every_codex())

    def answer_keys(self, dialog: Dialog, picks: Sequence[int], text: str) -> Sequence[str]:
        aside = isinstance(dialog, _Aside)
        if picks:
            # Until Codex has drawn an option, its number only moves to it.
            unfold = [_TO_QUESTION] * (dialog.drawn == _FOLDED)
            return [*unfold, str(picks[0] + 1)] if picks[0] < 9 else ()
        # Up wraps round to "None of the above"; without it the words are a note on the first option.
        return [(_TO_QUESTION if aside else _UP) + pasted(text), ENTER]


def _encode(text: str, find_skills: Callable[[], set[str]]) -> Encoded:
    text = text.rstrip()
    command, _ = split_command(text)
    if command and command not in LOCAL_COMMANDS:
        others = find_skills() - {command[1:]} if re.search(_MENTION, text) else set()
        text = "$" + re.sub(
            _MENTION, lambda name: f"${{{name[1]}}}" if name[1] in others else name[0], text[1:]
        )
    elif not command and text.lstrip().startswith(("!", "/")):
        text = f" {text.lstrip()}"
    # The newline closes the popup of a last `$name` or `@name`, which would take the Enter.
    pieces = re.split(_CUT, f"{text}\n")
    return Encoded(pieces, text, [f"[Pasted Content {len(piece)} chars]" for piece in pieces], command)


# Launching: settings, hooks and skills.


def _home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("CODEX_HOME") or Path(environment.get("HOME") or Path.home(), ".codex"))


def _values(args: Sequence[str], long: str, short: str = "") -> list[str]:
    """What an option was given, in any of its spellings."""
    found = []
    for word, following in zip(args, [*args[1:], ""], strict=False):
        if word and word in (long, short):
            found.append(following)
        elif word.startswith(f"{long}="):
            found.append(word.partition("=")[2])
        elif short and word.startswith(short):
            found.append(word.removeprefix(short).removeprefix("="))
    return found


def _from_toml(text: str) -> dict[str, Any]:
    """Settings by their dotted names, two deep. What is no TOML is Codex's to complain of."""
    import tomllib

    settings: dict[str, Any] = {}
    with contextlib.suppress(tomllib.TOMLDecodeError):
        for name, value in tomllib.loads(text).items():
            is_table = isinstance(value, dict)
            settings |= {f"{name}.{key}": value[key] for key in value} if is_table else {name: value}
    return settings


def _as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_as_toml(key)}={_as_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_as_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def _overrides(args: Sequence[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for override in _values(args, "--config", "-c"):
        key, _, value = override.partition("=")
        settings |= _from_toml(override) or {key.strip(): value.strip()}
    return settings | {f"features.{name}": False for name in _values(args, "--disable")}


def _up_to_checkout(folder: Path) -> Iterator[Path]:
    for each in (folder, *folder.parents):
        yield each
        if (each / ".git").exists():
            return


def _settings(args: Sequence[str], folder: Path) -> dict[str, Any]:
    """As a Codex that we start in `folder` would have them."""
    home = _home(os.environ)
    files = [Path("/etc/codex/config.toml"), home / "config.toml"]
    files += [home / f"{profile}.config.toml" for profile in _values(args, "--profile", "-p")]
    files += [each / ".codex/config.toml" for each in reversed([*_up_to_checkout(folder)])]
    settings: dict[str, Any] = {}
    for file in files:
        with contextlib.suppress(OSError, UnicodeError):
            settings |= _from_toml(file.read_text("utf-8"))
    return settings | _overrides(args)


def _fence_settings(fence: str, role: Mapping[str, Any]) -> dict[str, Any]:
    """The hook, after any that the role's arguments give, and trust in just that hook for this one launch."""
    import hashlib

    hook = {"async": False, "command": fence, "timeout": 600, "type": "command"}
    identity = {"event_name": "pre_tool_use", "hooks": [hook]}
    digest = hashlib.sha256(json.dumps(identity, separators=(",", ":"), ensure_ascii=False).encode())
    earlier = role.get("hooks.PreToolUse", [])
    place = f"/<session-flags>/config.toml:pre_tool_use:{len(earlier)}:0"
    trust = {place: {"trusted_hash": f"sha256:{digest.hexdigest()}"}}
    return {
        "hooks.PreToolUse": [*earlier, {"hooks": [hook]}],
        "hooks.state": {**role.get("hooks.state", {}), **trust},
    }


def _offer_skills(worktree: Path) -> Sequence[Path]:
    """No option names a folder of skills, so they are linked into the worktree, where git ignores them."""
    ours = worktree / ".agents/skills/dispatch-ticket"
    link, ignore = ours / bundle.PLUGIN, ours / ".gitignore"
    if not ours.resolve().is_relative_to(worktree.resolve()) or (ours.exists() and not link.is_symlink()):
        return ()
    for stale in (link, ignore):
        stale.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        ours.rmdir()
    # Codex runs neither of two skills with one name, so a person's own copy of the plugin stands alone.
    if any(name.startswith(f"{bundle.PLUGIN}:") for name in _skills(worktree, os.environ)):
        return ()
    ours.mkdir(parents=True, exist_ok=True)
    ignore.write_text("*\n")
    link.symlink_to(bundle.SKILLS / "skills")
    return link, ignore


def _skill(encoded: Encoded) -> str | None:
    return encoded.command[1:] if encoded.command and encoded.command not in LOCAL_COMMANDS else None


def _skills(folder: Path, environment: Mapping[str, str]) -> Iterator[str]:
    """Those on disk where Codex looks. Whether one is switched on shows only in the record."""
    home = _home(environment)
    roots = [each / kind / "skills" for each in _up_to_checkout(folder) for kind in (".agents", ".codex")]
    roots += [Path(environment.get("HOME") or Path.home(), ".agents/skills"), home / "skills"]
    for root in (*roots, Path("/etc/codex/skills"), home / "plugins/cache"):
        yield from _skills_in(root)


def _skills_in(root: Path) -> Iterator[str]:
    walked = set()
    for place, below, files in os.walk(root, followlinks=True):
        real = Path(place).resolve()
        below[:] = [] if real in walked else [name for name in below if name not in (".git", "node_modules")]
        walked.add(real)
        if "SKILL.md" in files:
            with contextlib.suppress(OSError):
                yield _skill_name(real)


def _skill_name(folder: Path) -> str:
    front = (folder / "SKILL.md").read_text("utf-8", "replace").partition("\n---")[0]
    named = re.search(r"""(?m)^name:\s*['"]?([^\s'"]+)""", front)
    name = named[1] if named else folder.name
    for each in (folder, *folder.parents):
        for kind in (".codex-plugin", ".claude-plugin", "."):
            if plugin := read_object(each / kind / "plugin.json").get("name"):
                return f"{plugin}:{name}"
    return name


# Which thread is this pane's.


def _every_codex() -> Iterator[tuple[int, list[str]]]:
    found = ((pid, processes.argv(pid)) for pid in psutil.pids())
    return ((pid, argv) for pid, argv in found if RUNTIME.is_process(argv))


def _held(pid: int) -> set[str]:
    """The threads that a process runs."""
    try:
        folders_and_names = [file.path.split("/")[-2:] for file in psutil.Process(pid).open_files()]
    except psutil.Error:
        return set()
    return {
        name.removesuffix(".lock")
        for folder, name in folders_and_names
        if folder == _LOCKS and name[0] != "."
    }


def _threads(agent: Agent, cursor: Cursor) -> tuple[int, set[str]]:
    """The process that runs the agent's turns, and all its threads."""
    if (own := _held(agent.pid)) or cursor["own"]:
        return agent.pid, own
    daemon = read_object(Path(cursor["home"], "app-server-daemon/daemon.pid")).get("pid")
    if daemon and (shared := _held(daemon)):
        return daemon, shared
    # A server that someone started themselves.
    servers = ((pid, _held(pid)) for pid, argv in _every_codex() if "app-server" in argv)
    locks = Path(cursor["home"], _LOCKS)
    ours = ((pid, held) for pid, held in servers if any((locks / f"{one}.lock").exists() for one in held))
    return next(ours, (0, set()))


def _begun(thread: str) -> float:
    """A thread's id is a UUID that starts with its time."""
    return int(thread.replace("-", "")[:12], 16) / 1000


def _rollout(cursor: Cursor, thread: str) -> str | None:
    """It appears with the first prompt, under the day on which the thread began, in Codex's time zone."""
    days = (time.strftime("%Y/%m/%d", time.gmtime(_begun(thread) + n * _DAY_S)) for n in (0, -1, 1))
    found = (path for day in days for path in Path(cursor["home"], "sessions", day).glob(f"*{thread}*.jsonl"))
    return max(map(str, found), default=None)


def _about(rollout: str) -> dict[str, Any]:
    return dict(next(read_lines(rollout, 0), ({}, 0))[0].get("payload", {}))


def _has_busy_subagent(agent: Agent, cursor: Cursor) -> bool:
    if not cursor["session"]:
        return False
    family = {cursor["session"]}
    # In the order of their ids, which is that of their birth.
    for thread in sorted(later for later in _threads(agent, cursor)[1] if later > cursor["session"]):
        source = _about(path).get("source") if (path := _rollout(cursor, thread)) else None
        if path and any(f'"parent_thread_id": "{parent}"' in json.dumps(source) for parent in family):
            family.add(thread)
            with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as rollout:
                last_end = max(rollout.rfind(f'"type":"{end}"'.encode()) for end in _ENDS)
                if rollout.find(b'"type":"task_started"', last_end + 1) >= 0 or last_end < 0:
                    return True
    return False


def _follow(agent: Agent, cursor: Cursor, awaited: Encoded | None) -> Cursor:
    """The cursor, moved to the agent's next turn if that is in a thread which it is not reading."""
    runner, threads = _threads(agent, cursor)
    ends = cursor["ends"] | ({cursor["session"]: cursor["offset"]} if cursor["path"] else {})
    for thread in sorted(threads | {*ends}, key=lambda thread: thread != cursor["session"]):
        path = _rollout(cursor, thread)
        if not path or path == cursor["path"] or size_of(path) <= ends.get(thread, 0):
            continue
        about = _about(path)
        if about.get("thread_source", "user") != "user" or isinstance(about.get("source"), dict):
            continue  # A subagent.
        # Unless our text is on its way, other folders' threads are not worth reading.
        if runner != agent.pid and not awaited and not _is_here(about.get("cwd"), cursor):
            continue
        for start, end, folder, text in _openings(path, ends.get(thread, 0), cursor["at"]):
            here = _is_here(folder or about.get("cwd"), cursor) and about.get("originator") == "codex-tui"
            same = bool(awaited and RUNTIME.arrived_whole(awaited, text))
            if runner == agent.pid or _is_ours(agent, cursor, thread, here, text if same else None):
                return cursor | {
                    "session": thread,
                    "identity": thread,
                    "path": path,
                    "offset": start,
                    "runner": runner,
                    "ends": ends,
                }
            ends = ends | {thread: end}
    return cursor | {"ends": ends}


def _is_here(folder: str | None, cursor: Cursor) -> bool:
    return bool(folder and os.path.realpath(folder) == cursor["folder"])


def _is_ours(agent: Agent, cursor: Cursor, thread: str, here: bool, our_text: str | None) -> bool:
    """Whether a turn in the daemon came from this pane, which its record does not say."""
    if thread == cursor["session"]:
        return True
    if our_text and not cursor["session"] and (here or "Dispatch-Id" in our_text):
        return True
    if not here or not processes.Process.of(agent.pid):
        return False
    # A person moved the pane to another thread, unless a second Codex works in the same folder.
    return not any(
        pid != agent.pid and "app-server" not in argv and _is_here(str(RUNTIME.folder(Agent(pid))), cursor)
        for pid, argv in _every_codex()
    )


def _openings(path: str, offset: int, after: float) -> Iterator[tuple[int, int, str | None, str]]:
    """Each turn up to its prompt, or its end if it has none: both offsets, its folder, the prompt."""
    start, folder = None, None
    for record, end in read_lines(path, offset):
        payload = record.get("payload", {})
        kind, item = payload.get("type"), payload.get("item", {})
        if kind == "task_started" and time_of(record) >= after - 0.001:
            start = offset
        elif record.get("type") == "turn_context":
            folder = payload.get("cwd")
        elif start is not None and (item.get("type") == "UserMessage" or kind in _ENDS):
            yield start, end, folder, _text(item)
            start = None
        offset = end


# What a rollout says.

_ENDS = ("task_complete", "turn_aborted")


def _text(message: dict[str, Any]) -> str:
    return "".join(part.get("text", "") for part in message.get("content") or ())


def _skill_ran(name: str, path: str, offset: int, prompted: float) -> bool | None:
    """Whether the skill's text follows the prompt; None while it still may."""
    overdue = time.time() - prompted > _SKILL_RECORDED_S
    for record, _ in read_lines(path, offset):
        payload = record.get("payload", {})
        role = payload.get("role")
        if role == "user" and _text(payload).startswith(f"<skill>\n<name>{name}</name>"):
            return True
        answered = record.get("type") == "response_item" and role not in ("user", "developer")
        if answered or payload.get("type") in _ENDS:
            return False
    return False if overdue else None


def _events(record: dict[str, Any], cursor: Cursor, awaited: Encoded | None) -> tuple[list[Event], Cursor]:
    """What a record means, and what the cursor has to remember of it."""
    payload = record.get("payload", {})
    kind = payload.get("type", "")
    if kind == "task_started":
        trigger = payload.get("turn_attribution", {}).get("turn_trigger")
        began: Cursor = {"open": True, "since": time_of(record), "said": None, "calls": {}, "asides": []}
        # A goal, or a subagent's message, starts a turn that nobody typed.
        return ([], began) if trigger in ("user", None) else ([Reply()], began | {"said": "itself"})
    if not cursor.get("open"):
        return [], {}
    if kind in _ENDS:
        return _ending(payload, cursor["said"]), {"open": False, "since": time_of(record)}
    if kind == "item_completed":
        return _item(payload["item"], cursor, awaited)
    if record.get("type") != "response_item" or not (call := payload.get("call_id")):
        return [], {}
    if kind.endswith("_output"):
        return [], {"calls": {other: asks for other, asks in cursor["calls"].items() if other != call}}
    asks = parse_object(payload["arguments"].encode()) if payload.get("name") == "request_user_input" else {}
    questions = [
        [asked.get("question", ""), [option.get("label", "") for option in asked.get("options") or ()]]
        for asked in asks.get("questions", ())
    ]
    since = cursor["since"] if cursor["asides"] else time_of(record)
    return [Reply()], {"calls": cursor["calls"] | {call: questions}, "since": since}


def _item(item: dict[str, Any], cursor: Cursor, awaited: Encoded | None) -> tuple[list[Event], Cursor]:
    kind = item.get("type")
    if kind == "UserMessage":
        text = _text(item)
        # Words typed into a running turn join it.
        joins = cursor["said"] == "prompt" and not (awaited and RUNTIME.arrived_whole(awaited, text))
        return [Reply() if joins else Prompt(text)], {"said": "prompt"}
    if kind == "AgentMessage":
        asides = [[asked["title"], asked.get("options") or []] for asked in item.get("questions") or ()]
        return [Reply(_text(item))], {"asides": [*cursor["asides"], *asides]}
    if kind == "Plan":
        return [Reply(item.get("text", ""))], {}
    return [], {"said": cursor["said"] or "/compact"} if kind == "ContextCompaction" else {}


def _ending(end: dict[str, Any], said: str | None) -> list[Event]:
    error = (end.get("error") or {}).get("message")
    if end["type"] == "turn_aborted":
        ended = Ended(State.INTERRUPTED, "stopped in the pane")
    else:
        ended = Ended(State.FAILED, error) if error else Ended(State.DONE)
    if said == "/compact":
        return [Prompt(said, local=True), ended._replace(local=True)]
    if said:
        return [ended]
    why = ended.detail or "a UserPromptSubmit hook blocked it, and `dispatch-ticket peek` shows its reason"
    return [Rejected(f"Codex did not take the prompt: {why}")]


# What the screen says.


def _composer(screen: Screen) -> range | None:
    """Its rows. Rules frame it only on some terminals, so it is known by its sign and the cursor in it."""
    rows, styled, at = screen.rows, screen.styled.split("\n"), screen.cursor_y
    top = next((n for n in range(at, -1, -1) if rows[n][:1].strip()), 0)
    # A past prompt and a dialog's choice have the same sign, in one style with what follows it.
    if at >= len(rows) - 1 or not re.match(r"(\x1b\[[\d;:]*m)*[›»!]\x1b", styled[top]):
        return None
    below = range(at + 1, len(rows))
    rule = next((n for n in below if rows[n].startswith("───")), None)
    return range(top, rule or next((n for n in below if not rows[n]), at + 1))


def _status(screen: Screen, box: range) -> str:
    """The notes above the composer. They are dim, which the same words in a reply are not."""
    notes = r" to interrupt\)|^  \d+ background terminal|^  \? \d+ question"
    rows = [*zip(screen.rows, screen.bright_rows, strict=False)][: box.start - 1]
    # Indented further, dim words are a tool's output.
    return "\n".join(
        row
        for row, bright in rows
        if (note := re.search(notes, row)) and note[0] not in bright and not re.match(r"   |  [└│↳]", row)
    )


def _dialog(screen: Screen) -> Dialog | None:
    rows = screen.rows
    choices = {n: re.fullmatch(r"\s*([›>] )?\s*(\d+)\. (.*)", row) for n, row in enumerate(rows)}
    first = max((n for n, choice in choices.items() if choice and choice[2] == "1"), default=None)
    listed = [choice for n, choice in choices.items() if choice and first is not None and n >= first]
    if not any(choice[1] for choice in listed) or not re.search(r"(?i)\b(enter|esc)\b", screen.tail(3)):
        locked = re.search(r"This conversation is open in another app", screen.tail(3))
        return Dialog(DialogKind.OTHER, locked[0]) if locked else None
    # Its text reaches up to a wide gap, or to the conversation, which starts at the margin.
    above = re.split(r"\n\n\n|(?m:^\S.*$)", "\n".join(rows[:first]).rstrip())[-1]
    text = "\n".join(filter(None, map(str.strip, above.split("\n"))))
    words = " ".join(f"{text} {screen.tail(2)}".split())
    kinds = {
        DialogKind.PERMISSION: r"Would you like to (run|make|grant|send)|Do you want to approve",
        DialogKind.TRUST: r"Trust this folder\?|Hooks need review",
        DialogKind.LOGIN: r"Choose how you want to use Codex",
    }
    kind = next((kind for kind, pattern in kinds.items() if re.search(pattern, words)), DialogKind.OTHER)
    return Dialog(kind, text, [choice[3] for choice in listed])


def _question(screen: Screen, status: str, cursor: Cursor) -> Dialog | None:
    """The question that is up, in the record's words: the screen wraps them, and other forms look alike."""
    asides = cursor["asides"]
    if folded := re.search(r"\? (\d+) question", status):
        waiting = asides[-int(folded[1]) :]
        return _Aside(DialogKind.QUESTION, *waiting[0])._replace(drawn=_FOLDED) if waiting else None
    footer = " ".join(screen.tail(3).split())
    aside = "main prompt" in footer
    if _composer(screen) or not (aside or re.search(r"enter to submit (answer|all)", footer)):
        return None
    drawn = "\n".join(screen.rows)
    form = re.split(r"(?m)^(?:• Queued follow-up inputs|  Question \d+/\d+.*)$", drawn)[-1]
    asked = asides if aside else [question for call in cursor["calls"].values() for question in call]
    shown = [question for question in asked if "".join(question[0].split()) in "".join(form.split())]
    if not shown:
        return None
    text, options = max(shown, key=lambda question: len(question[0]))
    touched = "───" in form or ("› 1. " if options else "Type your answer") not in form
    return (_Aside if aside else Dialog)(DialogKind.QUESTION, text, options, touched=touched)


RUNTIME = Codex()
