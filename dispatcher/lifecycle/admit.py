"""The gate, and the escape hatch that only a person at a terminal can open."""

import os
import shlex
from collections.abc import Sequence

from dispatcher import runtimes
from dispatcher.brief.compile import Compiled
from dispatcher.gate import Report, waivable
from dispatcher.model.errors import BadInput, Refused, refusal
from dispatcher.store import audit
from dispatcher.store.files import state_folder, write_whole
from dispatcher.system import processes
from dispatcher.system.git import Repo
from dispatcher.system.printable import inert


def admit(repo: Repo, brief: Compiled, report: Report, reason: str | None, options: Sequence[str]) -> bool:
    """Raise unless the brief may go; True if it goes on an override. `options` are the `send`'s others."""
    if not report.findings:
        return False
    if reason is None:
        raise refusal(report.findings, report.warnings, "Nothing was sent, and no marker was left.")
    findings = [*map(str, report.findings)]
    facts = {"reason": reason, "findings": findings, "sha256": audit.digest(brief.text)}
    if firm := sorted({finding.rule for finding in report.findings if not waivable(finding)}):
        obstacle, next_step = f"no override waives {', '.join(firm)}", "Correct that first."
    elif obstacle := _agent_in_sight() or _ask(brief, findings):
        saved = (
            state_folder(repo, "refused")
            / f"{brief.id}-{facts['sha256'][:12]}.{'yaml' if brief.source.typed else 'md'}"
        )
        write_whole(saved, brief.source.raw.encode())
        command = shlex.join(["dispatch-ticket", "send", str(saved), *options, "--override", reason])
        facts["brief"] = str(saved)
        next_step = f"A person can run, in a terminal: cd {shlex.quote(str(repo.here))} && {command}"
    else:
        try:
            audit.record(repo, "override", brief.id, **facts)
        except OSError as error:
            raise BadInput(
                f"cannot write {audit.path_of(repo)} ({error.strerror}), so nothing was sent"
            ) from None
        return True
    audit.record(repo, "override-refused", brief.id, why=obstacle, **facts)
    raise Refused(
        f"override refused: {obstacle}. Nothing was sent. {next_step}", report.findings, report.warnings
    )


def _agent_in_sight() -> str:
    if mark := next((mark for mark in runtimes.shell_marks() if mark in os.environ), None):
        return f"this is an agent's shell ({mark} is set)"
    for pid in processes.lineage(os.getppid()):
        if runtime := runtimes.of_process(processes.argv(pid)):
            return f"this command runs under {runtime.title}"
    return ""


def _ask(brief: Compiled, findings: list[str]) -> str:
    """Why the person's word was not had, or "" if it was."""
    import termios

    question = "\n".join([*findings, f"To send it all the same, on the record, type its id ({brief.id}): "])
    try:
        with open("/dev/tty", "r+b", buffering=0) as terminal:
            # What was typed ahead, before the findings showed, is no answer.
            termios.tcflush(terminal, termios.TCIFLUSH)
            terminal.write(inert(question).encode())
            typed = terminal.readline().decode(errors="replace").strip()
    except (OSError, termios.error):
        return "there is no terminal to ask on"
    return "" if typed == brief.id else "the id was not typed"
