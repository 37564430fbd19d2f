"""A dispatch whose turns are shell commands: real git, the real ledger and the real verdict, and no agent."""

import os
import subprocess

from dispatcher.checks import verify
from dispatcher.checks.worklog import WorkLog
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store.ledger import Ledger
from dispatcher.store.markers import Created, Marker
from dispatcher.system.git import Repo
from dispatcher.workspace.branches import find_target

GIT_CONFIG = """\
[user]
name = Test
email = test@example.invalid
[protocol "file"]
allow = always
[init]
defaultBranch = main
[core]
editor = true
"""


class ShellTurns:
    """`main` is the main checkout, and `tree` the worktree of the branch `ticket` once that is sent."""

    def __init__(self, root):
        self.root, self.main, self.tree = root, root / "main", root / "tree"
        self.commands = []
        self.main.mkdir()
        self.on_main("git init -q && mkdir src && seq 20 > README.md && seq 20 > src/app.py")
        self.on_main("git add . && git commit -qm Start")
        self.repo = Repo.discover(self.main)
        self.ledger = Ledger(self.repo)
        self.turn = None

    def sh(self, command, folder=None):
        self.commands.append(f"({(folder or self.tree).name}) {command}")
        done = subprocess.run(command, shell=True, cwd=folder or self.tree, capture_output=True)
        assert done.returncode == 0, "\n".join([*self.commands, os.fsdecode(done.stdout + done.stderr)])
        return os.fsdecode(done.stdout).strip()

    def on_main(self, command):
        return self.sh(command, self.main)

    def send(self, footprint=("src/**",), setup="true", base="main", solo=False, **fields):
        base_commit = self.on_main(f"git rev-parse {base}")
        if solo:
            self.tree = self.main
        else:
            self.on_main(f"git branch ticket {base_commit}; git worktree add -q {self.tree} ticket")
        self.sh(setup)
        self.marker = Marker(
            id="builder-t-1",
            token="token",
            worktree=str(self.tree),
            branch="main" if solo else "ticket",
            footprint=tuple(footprint),
            shared_paths=(),
            target=find_target(self.main, base, base_commit),
            created=Created(worktree=not solo),
            **fields,
        )
        self.worklog = WorkLog(self.repo, self.ledger, self.marker)

    def begin(self, typed_at=None):
        if not self.turn:
            start = self.worklog.first_start()
        elif typed_at:
            start = self.worklog.late_start(self.turn, typed_at)
        else:
            start = self.worklog.next_start(self.turn)
        number = self.turn.number + 1 if self.turn else 1
        self.turn = Turn(self.marker.token, number, self.marker.id, cursor="", state=State.WORKING)
        self.worklog.put_start(self.turn, start)

    def end(self):
        """Return what the turn fell short in, or "" if it is done. `work` has the details."""
        self.work = self.worklog.at_end(self.turn)
        self.turn.state = State.DONE
        baseline = self.worklog.start(self.turn).baseline
        return "; ".join(verify.shortfalls(self.repo, self.ledger, self.marker, baseline, self.work))

    def work_on(self, command):
        """Take a whole turn."""
        self.begin()
        self.sh(command)
        return self.end()

    def strays(self, command):
        """Take a whole turn, and return the files that it changed outside the footprint."""
        named = self.work_on(command).partition("outside the footprint: ")[2].partition(";")[0]
        return named.split(", ") if named else []

    @property
    def commits(self):
        return len(self.work.commits)

    def add_submodule(self, path="vendor/lib"):
        self.sh("git init -q library && cd library && mkdir src && seq 5 > src/a.py", self.root)
        self.sh("git add . && git commit -qm Library", self.root / "library")
        self.on_main(f"git submodule -q add {self.root}/library {path} && git commit -qm 'Add a submodule'")
