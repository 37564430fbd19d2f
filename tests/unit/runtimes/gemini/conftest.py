import json
import os
from pathlib import Path

import pytest
from rig.captures import load_screen

from dispatcher.runtimes.gemini.cursor import GeminiCursor

CAPTURES = Path(__file__).with_name("captures")
# Later than any capture, whatever this machine's clock says. A transcript older than a prompt is not read.
WRITTEN_AT = 4_000_000_000


class Store:
    """The log and the transcripts of an agent that works in `root`/trees/t-1."""

    def __init__(self, root):
        self.root = root
        self.home = root / "home/.gemini"
        self.folder = root / "trees/t-1"
        self.log = self.home / "tmp/t-1/logs.json"
        self.chats = self.log.with_name("chats")
        self.chats.mkdir(parents=True)
        self.folder.mkdir(parents=True)
        (self.home / "projects.json").write_text(json.dumps({"projects": {str(self.folder): "t-1"}}))

    def append(self, name, lines):
        with (self.chats / name).open("a") as file:
            file.writelines(f"{line}\n" for line in lines)
        os.utime(self.chats / name, (WRITTEN_AT, WRITTEN_AT))

    def load(self, name):
        """Write a captured record, and return a cursor from before it."""
        captured = json.loads((CAPTURES / f"record-{name}.json").read_text())
        self.log.write_text(json.dumps(captured["log"]))
        for file_name, records in captured["transcripts"].items():
            self.append(file_name, [json.dumps(record) for record in records])
        return GeminiCursor(home=str(self.home), folder=str(self.folder), since="2000")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path.resolve())


@pytest.fixture
def screen():
    return lambda name: load_screen(CAPTURES / f"{name}.json")
