"""A real repository with a sample of each kind of brief. The gate's tests, below this folder, use it too."""

import json
import os
import subprocess
import sys
from functools import cached_property
from pathlib import Path

import pytest

from dispatcher import gate
from dispatcher.brief.compile import compile_brief
from dispatcher.brief.load import Source
from dispatcher.project import Project

TEXT_BRIEF = """\
/flow:implement T-1
Dispatch-Id: builder-t-1
Role: builder
Genre: feature
Ticket: T-1
Workspace: shop
Branch: t-1
Base: main
Worktree: {worktree}
Isolation: worktree
Footprint: src/app.py, tests/test_app.py
Owner intent: nobody should have to count by hand.
Spec: count the items in a basket.

An empty basket counts as zero.

[snippet: path-export] Use this checkout's own tools: \
`export PATH="$PWD/.venv/bin:$PWD/node_modules/.bin:$PATH"`.
[snippet: commit-cadence] Commit each step that works, on your own branch.
"""
TYPED_BRIEF = {
    "role": "builder",
    "ticket": "T-2",
    "base": "main",
    "owner_intent": "nobody should have to count by hand.",
    "spec": "Count the items in a basket.",
    "footprint": ["src/app.py"],
}
RESEARCH_BRIEF = {
    "thread_id": "queues",
    "role": "Agent A: guarantees",
    "criteria": ["Cites its sources."],
    "tool_quota": 40,
    "write_budget": 2,
    "pacing_instruction": "With two calls left, write.",
    "output_path": "research/a.md",
}
GIT_ENV = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class Checkout:
    def __init__(self, folder):
        self.folder = folder.resolve()
        self.main = self.folder / "shop"
        self.text = TEXT_BRIEF.format(worktree=self.folder / "t-1")
        self.write("src/app.py", "pass\n" * 20)
        self.write("docs/user guide.md", "one\ntwo")
        self.git("init", "-q", "-b", "main")
        self.git("add", ".")
        self.git("commit", "-qm", "Start")

    def git(self, *args):
        command = ["git", "-C", self.main, "-c", "user.name=Test", "-c", "user.email=test@example.com", *args]
        return subprocess.check_output(command, text=True, env=os.environ | GIT_ENV).strip()

    def write(self, name, text):
        path = self.main / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        vars(self).pop("project", None)
        return path

    @cached_property
    def project(self):
        return Project.load(self.main)

    def text_with(self, *lines, without=()):
        """The sample text brief, with each line in place of the one that has its label, or else added."""
        labels = {line.partition(":")[0] + ":" for line in lines}
        kept = [line for line in self.text.splitlines() if not line.startswith((*labels, *without))]
        return "\n".join([*kept, "", *lines]) + "\n"

    def typed(self, **changes):
        return self._source(TYPED_BRIEF | changes)

    def research(self, **changes):
        return self._source(RESEARCH_BRIEF | changes)

    def _source(self, values):
        given = {key: value for key, value in values.items() if value is not None}
        return Source("brief.json", json.dumps(given, indent=1), True)

    def compile(self, brief, place=None):
        source = Source("brief.md", brief, False) if isinstance(brief, str) else brief
        return compile_brief(source, self.project, place)

    def lint(self, brief, place=None, live=()):
        return gate.lint(self.compile(brief, place), self.project, live)

    def rules(self, brief, place=None, live=()):
        return [finding.rule for finding in self.lint(brief, place, live).findings]

    def run(self, *args, stdin=""):
        command = [Path(sys.executable).with_name("dispatch-ticket"), *args]
        return subprocess.run(command, cwd=self.main, input=stdin, capture_output=True, encoding="utf-8")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    checkout = Checkout(tmp_path)
    monkeypatch.chdir(checkout.main)
    return checkout


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """For tests that change nothing in the repository."""
    return Checkout(tmp_path_factory.mktemp("shared"))
