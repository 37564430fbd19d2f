"""A repository and a dispatch's worktree, with real git, and with no agent and no tmux."""

import os
import subprocess
from pathlib import Path

from dispatcher import close
from dispatcher.lifecycle import teardown
from dispatcher.lifecycle.context import open_context
from dispatcher.lifecycle.prepare import prepare_worktree
from dispatcher.project import Project
from dispatcher.store import marker_files, markers

ID = "builder-t-1"
GIT_CONFIG = '[user]\nname = Test\nemail = test@example.invalid\n[protocol "file"]\nallow = always\n'


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())
    return path


class Site:
    def __init__(self, root, monkeypatch):
        self.root = root.resolve()
        self.main = self.root / "repo"
        self.worktree = self.root / "trees" / ID
        self.state = self.main / ".git/dispatch-ticket"
        for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_", "TMUX"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HOME", str(self.root))
        monkeypatch.setenv("TMUX_TMPDIR", str(self.root))
        write(self.root / ".gitconfig", GIT_CONFIG)
        write(self.main / ".gitignore", ".env\nlib/\nnotes/\nnode_modules/\n.dispatch/\n")
        write(self.main / "src/app.py", "pass\n")
        write(self.main / "README.md", "An app.\n")
        self.sh("git init -q -b main && git add . && git commit -qm Start", self.main)

    def sh(self, script, cwd=None):
        """Run a script, by default in the worktree."""
        done = subprocess.run(["sh", "-c", script], cwd=cwd or self.worktree, capture_output=True)
        assert done.returncode == 0, done.stderr
        return os.fsdecode(done.stdout).removesuffix("\n")

    def git(self, args):
        return self.sh(f"git {args}", self.main)

    def add_submodule(self):
        """Add `vendor/dep`, which has the file `a.py` and ignores `.env`."""
        library = self.root / "library"
        write(library / "a.py", "A = 1\n")
        write(library / ".gitignore", ".env\n")
        self.sh("git init -q -b main && git add . && git commit -qm Library", library)
        self.git(f"submodule -q add {library} vendor/dep && git commit -qm 'Add a submodule'")

    def dispatch(self, setup=None, **fields):
        """Make the claim and the worktree, as `send` does."""
        if setup:
            write(self.main / ".dispatch/config.yaml", f"setup: |\n  {setup}\n")
        project = Project.load(self.main)
        self.repo = project.repo
        with open_context(self.repo) as context:
            fields |= {"ledger": context.ledger.serial(), "start_commit": self.git("rev-parse main")}
        self.marker = markers.Marker(ID, os.urandom(8).hex(), str(self.worktree), branch="t-1", **fields)

        prepare_worktree(project, self.marker)
        self.marker.worktree_is_ready = True
        markers.save(self.repo, self.marker)
        return self.worktree

    def close(self, force=False):
        (closing,) = close(ID, force=force, cwd=self.main)
        return closing.rescue

    def roll_back(self):
        with open_context(self.repo) as context:
            return teardown.roll_back(context, self.marker)

    def is_claimed(self):
        return marker_files.live_ids(self.repo) == [ID]

    def bytes_under_refs(self):
        """Return the content of every object that a ref reaches."""
        objects = "git rev-list --objects --no-object-names --glob='refs/*'"
        return self.sh(f"{objects} | git cat-file --batch", self.main)

    def bytes_in(self, folder):
        """Return the content of the folder's files, and of the objects of the repositories among them."""
        found = []
        for parent, subfolders, files in os.walk(folder):
            paths = [Path(parent, name) for name in files]
            found += [os.fsdecode(path.read_bytes()) for path in paths if path.is_file()]
            if "objects" in subfolders:
                store = f"GIT_OBJECT_DIRECTORY='{parent}/objects'"
                found.append(self.sh(f"{store} git cat-file --batch --batch-all-objects", self.main))
        return "\n".join(found)
