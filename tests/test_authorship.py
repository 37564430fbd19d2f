"""Random histories of an agent and its colleagues, in real git: only the agent's changes are its own."""

import random
import subprocess

import pytest

from dispatcher import authorship, work

FILES = [f"{name}.txt" for name in "abcdefgh"]


class History:
    def __init__(self, root, seed):
        self.main, self.tree, self.random = root / "main", root / "tree", random.Random(seed)
        self.touched, self.pending, self.steps = set(), set(), []
        self.main.mkdir()
        for name in FILES:
            self.rewrite(self.main / name)
        self.run("git init -qb main && git add . && git commit -qm Start", self.main)
        self.run(f"git worktree add -qb ticket {self.tree}", self.main)

    def run(self, command, folder=None):
        self.steps.append(command)
        return subprocess.check_output(command, shell=True, cwd=folder or self.tree, text=True).split()

    def rewrite(self, path):
        path.write_text(f"{self.random.random()}\n")

    def differs_from_main(self):
        return set(self.run("git diff --name-only --no-renames $(git merge-base main HEAD)"))

    def step(self):
        """No two change one file side by side, so nothing conflicts."""
        kind = self.random.choice(["edit", "edit", "amend", "delete", "undo", "theirs", "catch up", "squash"])
        name, commit = self.random.choice(FILES), f"git commit -qa --allow-empty -m {len(self.steps)}"
        if kind == "theirs" and name not in self.touched:
            self.rewrite(self.main / name)
            self.run(f"{commit} # theirs: {name}", self.main)
            self.pending.add(name)
        elif kind == "catch up":
            self.run(self.random.choice(["git rebase -q main", "git merge -q --no-edit main"]))
            self.pending.clear()
        elif kind == "squash":
            self.run(f"git reset -q --soft $(git merge-base main HEAD) && {commit}")
        elif kind != "theirs" and name not in self.pending:
            self.touched.add(name)
            self.rewrite(self.tree / name)
            undo = f"git checkout -q $(git merge-base main HEAD) {name}"
            change = {"delete": f"rm {name}", "undo": undo}.get(kind, f"git add {name}")
            amends = kind == "amend" and self.run("git rev-list --no-merges HEAD^! ^main")
            self.run(f"{change} && {commit}{' --amend' * bool(amends)}")


@pytest.mark.parametrize("seed", range(30))
def test_own_changes_are_what_the_branch_adds_to_main(tmp_path, monkeypatch, seed):
    (tmp_path / "config").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    history = History(tmp_path, seed)
    for _ in range(seed % 2 * 5):
        history.step()
    start, earlier = work.baseline(history.tree), set(history.touched)
    for _ in range(12):
        history.step()
    own = set(authorship.own_changes(history.tree, start, work.status(history.tree), "main", ()))
    assert own - earlier == history.differs_from_main() - earlier, "\n".join(history.steps)
