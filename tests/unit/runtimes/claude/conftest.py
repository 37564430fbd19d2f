import json
import os
from pathlib import Path

import pytest
from rig.captures import load_screen

from dispatcher.runtimes.claude.cursor import ClaudeCursor
from dispatcher.runtimes.claude.record import RECORD
from dispatcher.runtimes.values import Agent
from dispatcher.store import codec

CAPTURES = Path(__file__).with_name("captures")


class Files:
    """The files of a Claude Code that is not running, and a cursor that follows them."""

    def __init__(self, folder):
        self.folder = folder
        self.status_file = folder / "sessions/1.json"
        self.status_file.parent.mkdir()
        (folder / "projects/-app").mkdir(parents=True)
        self.session = "first"
        self.set_status("idle")
        self.cursor = ClaudeCursor(config_dir=str(folder), status_file=str(self.status_file), marked_at=0)

    @property
    def transcript(self):
        return self.folder / f"projects/-app/{self.session}.jsonl"

    def set_status(self, state, at=0, **more):
        status = {"status": state, "statusUpdatedAt": at * 1000, "sessionId": self.session, "cwd": "/app"}
        self.status_file.write_text(json.dumps(status | more))

    def move_to(self, session):
        self.session = session
        self.set_status("idle")

    def captured(self, name):
        return [json.loads(line) for line in (CAPTURES / f"{name}.jsonl").read_text().splitlines()]

    def append(self, records):
        with self.transcript.open("a") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)

    def run_stop_hook(self, at, **fields):
        stop = {"prompt_id": self.cursor.prompt_id, "background_tasks": [], "session_crons": []}
        path = self.folder / "stop.json"
        path.write_text(json.dumps(stop | fields))
        os.utime(path, (at, at))

    def read(self, awaited=None):
        """Return the new entries. The cursor is stored and loaded first, as it is between two looks."""
        self.cursor = codec.decode(codec.encode(self.cursor), ClaudeCursor)
        return list(RECORD.read(Agent(1, self.folder), self.cursor, awaited))

    def play(self, name, awaited=None):
        self.append(self.captured(name))
        return self.read(awaited)

    def activity(self, screen):
        return RECORD.activity(Agent(1), self.cursor, lambda: screen)


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


@pytest.fixture
def screen():
    """Loads a captured screen by its name."""
    return lambda name: load_screen(CAPTURES / f"{name}.json")
