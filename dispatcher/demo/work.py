"""What the practice agent does about a prompt. Outside the demo's own repository, that is nothing."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from dispatcher.demo.exercise import COMMITS

# Names the folder of the demo that started the agent.
PLAYGROUND_VARIABLE = "DISPATCH_TICKET_PLAYGROUND"


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def work_on(prompt: str) -> str:
    """Make the commit that a prompt calls for, if any, and return what to say of it."""
    playground = os.environ.get(PLAYGROUND_VARIABLE)
    if not playground or not Path.cwd().is_relative_to(playground):
        return ""
    for commit in COMMITS:
        if commit.cue in prompt:
            write_files(Path.cwd(), commit.files)
            subprocess.run(["git", "add", *commit.files], check=True)
            subprocess.run(["git", "commit", "-qm", commit.subject], check=True)
            return f'I committed "{commit.subject}". {commit.claim}'.rstrip()
    return ""
