"""One user's machine, built from scratch: a HOME, a repository, a tmux server and a model."""

import contextlib
import functools
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import yaml

from dispatcher.system.polling import poll
from rig.agents import AGENTS, RIGS
from rig.model import StubModel

CHECKOUT = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("dispatch-ticket"))
ROLES = ("builder", "solo", "shaper", "reviewer", "researcher")

BRIEF = """\
/flow:implement {ticket}
Dispatch-Id: {id}
Role: builder
Genre: feature
Ticket: {ticket}
Workspace: demo
Branch: {branch}
Base: main
Worktree: {worktree}
Isolation: worktree
Footprint: {footprint}
Owner intent: uploads should survive a flaky network.
Spec: {spec}

[snippet: path-export] Use this checkout's own tools: \
`export PATH="$PWD/.venv/bin:$PWD/node_modules/.bin:$PATH"`.
[snippet: commit-cadence] Commit each step that works, on your own branch.
"""


def until(probe, timeout=60, explain=lambda: ""):
    """The first true value of `probe`."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still not so after {timeout} s\n{explain()}"
        time.sleep(0.02)
    return value


@functools.cache
def template():
    """Return a temporary folder with the repository that each world copies. It lasts until Python exits."""
    folder = tempfile.TemporaryDirectory(prefix="dt-template-")
    repo = Path(folder.name)
    (repo / "src").mkdir()
    (repo / "src/app.py").write_text("def upload():\n    pass\n")
    (repo / "README.md").write_text("An app.\n")
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for args in (["init", "-q", "-b", "main", "--template="], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([shutil.which("git"), *author, *args], cwd=repo, env={"HOME": folder.name}, check=True)
    return folder


class World:
    """`runtime` names the agent that is installed: a real CLI, the scripted one, or None for no agent."""

    def __init__(self, runtime="claude", repo_name="repo"):
        self.agent = RIGS[runtime or "claude"]
        # Not pytest's folder: a socket's path has a short limit.
        self.root = Path(tempfile.mkdtemp(prefix="dt-")).resolve()
        self.home, self.repo, self.bin = self.root / "home", self.root / repo_name, self.root / "bin"
        self.trees = self.root / f"{repo_name}.worktrees"
        self.state = self.repo / ".git/dispatch-ticket"
        self.model = StubModel(AGENTS.values())
        self.env = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(self.bin), "/usr/bin", "/bin"]),
            "TMUX_TMPDIR": str(self.root),
            "LANG": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
        }
        self.bin.mkdir()
        for program in (COMMAND, *map(shutil.which, ("git", "tmux"))):
            (self.bin / Path(program).name).symlink_to(program)
        self.write(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
        self.write(self.home / ".tmux.conf", "set -g default-size 120x40\n")
        shutil.copytree(template().name, self.repo)
        # The copies have other inodes and times than the index recorded.
        self.git("update-index", "--refresh")
        self.write(self.repo / ".git/info/exclude", "/.dispatch/roles/\n/.dispatch/config.yaml\n")
        if runtime:
            self.install(runtime)
        for role in ROLES:
            self.role(role)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill_tmux()
        self.model.close()
        self.reboot()
        shutil.rmtree(self.root, ignore_errors=True)

    def reboot(self):
        """Every process dies without warning, and tmux's sockets go."""
        while running := self.processes():
            for process in running:
                with contextlib.suppress(psutil.Error):
                    process.kill()
        for sockets in self.root.glob("tmux-*"):
            shutil.rmtree(sockets)

    def install(self, runtime):
        RIGS[runtime].install(self)
        RIGS[runtime].configure(self)

    def processes(self):
        """All that this world started, known by its HOME."""
        found = psutil.process_iter(["environ"])
        return [p for p in found if (p.info["environ"] or {}).get("HOME") == str(self.home)]

    def watchers(self):
        found = []
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                # By its last name, which is that of the released watcher too.
                if any(word.endswith(".watcher") for word in process.cmdline()):
                    found.append(process)
        return found

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def spy_on(self, program):
        """The file that gets a line with the arguments of each later run of `program`."""
        log, link = self.write(self.root / f"{program}.calls", ""), self.bin / program
        script = f'#!/bin/sh\necho "$*" >> {log}\nexec {shlex.quote(str(link.readlink()))} "$@"\n'
        link.unlink()
        self.write(link, script).chmod(0o755)
        return log

    def role(self, name, **keys):
        # Most tests are of something else than commits, and their agents make none.
        keys = {"delivers": "reply", **keys}
        keys = {"runtime": self.agent.name, "args": list(self.agent.role_args), **keys}
        if self.agent.is_sandboxed:
            keys.setdefault("allow_commits", True)
        self.write(self.repo / f".dispatch/roles/{name}.md", f"---\n{yaml.safe_dump(keys)}---\n")

    def config(self, **keys):
        self.write(self.repo / ".dispatch/config.yaml", yaml.safe_dump(keys))

    def sh(self, *argv, cwd=None):
        done = subprocess.run(argv, cwd=cwd or self.repo, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.removesuffix("\n")

    def git(self, *args, cwd=None):
        return self.sh("git", *args, cwd=cwd)

    def tmux(self, *args):
        return self.sh("tmux", *args)

    def tmux_runs(self, *session):
        return (
            subprocess.run(["tmux", "has-session", *session], env=self.env, capture_output=True).returncode
            == 0
        )

    def panes(self):
        return self.tmux("list-panes", "-a", "-F", "#{pane_id}").split() if self.tmux_runs() else []

    def kill_tmux(self):
        subprocess.run(["tmux", "kill-server"], env=self.env, capture_output=True)
        until(lambda: not self.tmux_runs())

    def screen(self, pane):
        return self.tmux("capture-pane", "-p", "-t", pane)

    def see(self, pane, text):
        until(lambda: text in self.screen(pane), explain=lambda: self.screen(pane))

    def press(self, pane, *keys):
        self.tmux("send-keys", "-t", pane, *keys)

    def press_until(self, pane, key, shown):
        """For dialogs, which drop keys when they open and while keys come fast."""

        def taken():
            self.press(pane, key)
            return poll(lambda: shown(self.screen(pane)), 2)

        until(taken, explain=lambda: self.screen(pane))

    def type(self, pane, text):
        self.tmux("send-keys", "-t", pane, "-l", text)
        self.see(pane, text)

    def worktree(self, branch="t-1"):
        path = self.root / "trees" / branch
        if not path.exists():
            self.git("worktree", "add", "-q", "-b", branch, str(path), "main")
        return path

    def add_submodule(self, path="vendor/lib"):
        """With one file, `src/a.py`."""
        library = self.root / "library"
        self.write(library / "src/a.py", "A = 1\n")
        for args in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "Library"]):
            self.git(*args, cwd=library)
        self.git("config", "--global", "protocol.file.allow", "always")
        self.git("submodule", "-q", "add", str(library), path)
        self.git("commit", "-qm", "Add a submodule")

    def window(self, argv, cwd, name="agent"):
        where = (
            ["new-window", "-t", "hand:"] if self.tmux_runs("-t", "=hand") else ["new-session", "-s", "hand"]
        )
        command = f"cd {shlex.quote(str(cwd))} && exec {shlex.join(argv)}"
        return self.tmux(*where, "-d", "-n", name, "-P", "-F", "#{pane_id}", command)

    def start_agent(self, branch="t-1", *args, wrapper=(), cwd=None):
        """An agent started by hand in a worktree of its own; returns its pane."""
        argv = [*wrapper, *self.agent.by_hand(self), *args]
        pane = self.window(argv, cwd or self.worktree(branch), name=branch)
        self.await_agent(pane)
        return pane

    def await_agent(self, pane):
        until(lambda: self.agent.is_ready(self.screen(pane)), explain=lambda: self.screen(pane))

    def brief(self, ticket="T-1", **fields):
        """A text brief for the pane of `start_agent(ticket.lower())`."""
        branch = fields.get("branch", ticket.lower())
        defaults = {"id": f"builder-{ticket.lower()}", "branch": branch, "spec": "retry three times."}
        defaults |= {"worktree": self.root / "trees" / branch, "footprint": f"src/{branch}.py"}
        values = {"ticket": ticket, **defaults, **fields}
        return self.write(self.root / f"{values['id']}.md", BRIEF.format(**values))

    def ticket(self, ticket="T-1", **fields):
        """A typed brief."""
        values = {"role": "builder", "ticket": ticket, "base": "main", "spec": f"Build {ticket}."}
        values |= {"owner_intent": "uploads should survive.", "footprint": [f"src/{ticket.lower()}.py"]}
        return self.write(self.root / f"{ticket}.yaml", yaml.safe_dump(values | fields))

    def spawn(self, *args, cwd=None, env=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        argv, env = [COMMAND, *map(str, args)], self.env | (env or {})
        return subprocess.Popen(
            argv, cwd=cwd or self.repo, env=env, text=True, start_new_session=True, **pipes
        )

    def run(self, *args, code=0, stdin="", **options):
        """Run the installed command; `code=None` takes any exit code."""
        process = self.spawn(*args, **options)
        out, err = process.communicate(stdin, timeout=150)
        assert "Traceback" not in err, err
        assert code in (None, process.returncode), (
            f"exit {process.returncode}, not {code}\n{out}\n{err}\n" + "".join(map(self.screen, self.panes()))
        )
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def json(self, verb, *args, **options):
        return json.loads(self.run(verb, "--json", *args, **options).stdout)

    def await_state(self, dispatch_id, state):
        def status():
            return self.json("status", dispatch_id, code=None)

        return until(lambda: (found := status())["state"] == state and found, explain=status)

    def markers(self):
        return sorted(path.stem for path in self.state.glob("markers/*.json"))
