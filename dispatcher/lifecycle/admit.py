"""Letting a brief go: it has no findings, or a person at a terminal has overridden them."""

import os
import shlex
import termios

from dispatcher.gate import waivable
from dispatcher.lifecycle.claims import NOTHING_SENT
from dispatcher.lifecycle.plan import Plan
from dispatcher.model.errors import BadInput, Refused, refusal
from dispatcher.runtimes import registry
from dispatcher.store import audit
from dispatcher.store.folders import ensure_state_dir
from dispatcher.system import processes
from dispatcher.system.files import write_whole
from dispatcher.system.printable import escape_controls


def admit(planned: Plan) -> bool:
    """Raise unless the brief may go. Returns whether it goes on an override."""
    if planned.obstacle:
        raise planned.obstacle
    if not planned.findings:
        return False
    if planned.options.override is None:
        raise refusal(planned.findings, planned.warnings, NOTHING_SENT)
    firm = sorted({finding.rule for finding in planned.findings if not waivable(finding)})
    if firm:
        raise _refuse_override(planned, f"no override waives {', '.join(firm)}", "Correct that first.")
    if obstacle := _agent_in_sight() or _ask_person(planned):
        saved = _save_brief(planned)
        next_step = f"A person can run, in a terminal: {_command_for_a_person(planned, saved)}"
        raise _refuse_override(planned, obstacle, next_step, brief=saved)
    try:
        _log(planned, "override")
    except OSError as error:
        log = audit.path_of(planned.project.repo)
        raise BadInput(f"cannot write {log} ({error.strerror}), so nothing was sent") from None
    return True


def _log(planned: Plan, event: str, **more: str) -> None:
    audit.record(
        planned.project.repo,
        event,
        planned.brief.id,
        **more,
        reason=planned.options.override,
        findings=[str(finding) for finding in planned.findings],
        sha256=audit.digest(planned.brief.text),
    )


def _refuse_override(planned: Plan, obstacle: str, next_step: str, **more: str) -> Refused:
    _log(planned, "override-refused", why=obstacle, **more)
    message = f"override refused: {obstacle}. Nothing was sent. {next_step}"
    return Refused(message, planned.findings, planned.warnings)


def _save_brief(planned: Plan) -> str:
    """Save the brief, which may have come on stdin, and return its path."""
    brief = planned.brief
    suffix = "yaml" if brief.source.typed else "md"
    name = f"{brief.id}-{audit.digest(brief.text)[:12]}.{suffix}"
    path = ensure_state_dir(planned.project.repo, "refused") / name
    write_whole(path, brief.source.raw.encode())
    return str(path)


def _command_for_a_person(planned: Plan, saved_brief: str) -> str:
    options = planned.options
    words = ["dispatch-ticket", "send", saved_brief]
    for name, value in {
        "--pane": options.pane,
        "--runtime": options.runtime,
        "--socket": options.socket,
    }.items():
        if value:
            words += [name, value]
    if options.fresh:
        words.append("--fresh")
    if options.restart:
        words.append("--restart")
    words += ["--override", str(options.override)]
    return f"cd {shlex.quote(str(planned.project.repo.here))} && {shlex.join(words)}"


def _agent_in_sight() -> str | None:
    """Return the sign that our caller is an agent, if there is one."""
    for mark in registry.shell_marks():
        if mark in os.environ:
            return f"this is an agent's shell ({mark} is set)"
    for pid in processes.lineage(os.getppid()):
        if runtime := registry.of_process(processes.argv(pid)):
            return f"this command runs under {runtime.title}"
    return None


def _ask_person(planned: Plan) -> str | None:
    """Ask on the terminal. Returns why the person's word was not had, or None if it was."""
    lines = [str(finding) for finding in planned.findings]
    lines.append(f"To send it all the same, on the record, type its id ({planned.brief.id}): ")
    try:
        with open("/dev/tty", "r+b", buffering=0) as terminal:
            # What was typed ahead, before the findings showed, is no answer.
            termios.tcflush(terminal, termios.TCIFLUSH)
            terminal.write(escape_controls("\n".join(lines)).encode())
            typed = terminal.readline().decode(errors="replace").strip()
    except (OSError, termios.error):
        return "there is no terminal to ask on"
    return None if typed == planned.brief.id else "the id was not typed"
