"""Where Claude Code keeps its files, and what its status file says."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dispatcher.system import processes
from dispatcher.system.json_files import read_object
from dispatcher.system.polling import poll

# In the pane's folder. Our `Stop` hook copies its input there.
STOP_FILE = "stop.json"
_REWRITTEN_S = 0.02
_LONGEST_FOLDER_NAME = 255


class Status(NamedTuple):
    """What a process says of itself. Each field is empty until the process has written it."""

    state: str  # "idle", "busy", "waiting" or "shell".
    since: float  # Epoch seconds.
    waiting_for: str
    session: str | None
    cwd: str
    moved_to_job: str | None = None  # The Left arrow has moved its conversation to this background job.
    is_unwatched: bool = False  # It is a job that no terminal shows.


def config_dir(environment: Mapping[str, str]) -> Path:
    """Return the config folder of a Claude Code that has this environment."""
    if chosen := environment.get("CLAUDE_CONFIG_DIR"):
        return Path(chosen)
    return Path(environment.get("HOME") or Path.home(), ".claude")


def status_file(config: Path, pid: int) -> Path:
    return config / "sessions" / f"{pid}.json"


def read_status(path: Path | str) -> Status:
    """Return what a status file says. It is rewritten in place, so an empty one is read again."""
    patience = _REWRITTEN_S if os.path.exists(path) else 0
    fields = poll(lambda: read_object(path), patience)
    return Status(
        state=fields.get("status", ""),
        since=fields.get("statusUpdatedAt", 0) / 1000,
        waiting_for=fields.get("waitingFor", ""),
        session=fields.get("sessionId"),
        cwd=fields.get("cwd", ""),
        moved_to_job=fields.get("parkedJobId"),
        is_unwatched=bool(fields.get("unwatched")),
    )


def job_status_file(config: Path, job: str) -> Path | None:
    """Return the status file of the process that runs a background job. A killed one leaves its file."""
    for path in (config / "sessions").glob("*.json"):
        is_the_job = path.stem.isdigit() and read_object(path).get("jobId") == job
        if is_the_job and processes.Process.of(int(path.stem)):
            return path
    return None


def find_status_file(config: Path, pid: int) -> Path:
    """Return the status file of the process that has an agent's conversation.

    That is the agent, or the child of its launcher script, or the job to which either has moved it.
    """
    for member in processes.family(pid):
        path = status_file(config, member)
        if path.exists():
            job = read_status(path).moved_to_job
            return (job_status_file(config, job) or path) if job else path
    return status_file(config, pid)


def find_transcript(config: Path, session: str, cwd: str) -> Path | None:
    """Return a session's transcript, if it has been begun."""
    projects = config / "projects"
    folder_name = re.sub(r"[^A-Za-z0-9]", "-", cwd)[:_LONGEST_FOLDER_NAME]
    usual = projects / folder_name / f"{session}.jsonl"
    if os.path.exists(usual):
        return usual
    # Long folder names are shortened by a hash of Claude Code's own.
    return next(projects.glob(f"*/{glob_safe(session)}.jsonl"), None)


def glob_safe(name: str) -> str:
    """Return a name with `_` for each character that a glob or a path could take for more than itself."""
    return re.sub(r"[^\w-]", "_", name) or "_"
