"""Which shell commands the fence denies, in a real repository with two worktrees."""

import json
import os
import random
import subprocess

import pytest

from dispatcher.hooks import entry
from dispatcher.hooks.inputs import ToolCall


class Pane:
    def __init__(self, root):
        self.root = root
        self.sh(
            "git init -q main && cd main && mkdir src && git init -q unrelated"
            " && git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m First"
            " && git worktree add -q ../own && git worktree add -q ../other"
        )
        marker = {"id": "t-1", "token": "a", "worktree": f"{root}/own", "footprint": []}
        marker |= {"shared_paths": None, "output_path": None, "quota": None}
        (root / "marker.json").write_text(json.dumps(marker))
        config = {"marker": f"{root}/marker.json", "token": "a", "turn": 1}
        config |= {"main": f"{root}/main", "common_dir": f"{root}/main/.git"}
        config |= {"edit_tools": {"Write": ["path", None]}, "shell_tools": {"Bash": ["command", "workdir"]}}
        (root / "post.json").write_text(json.dumps(config))

    def sh(self, script):
        env = {"HOME": str(self.root), "PATH": os.environ["PATH"]}
        subprocess.run(script, shell=True, cwd=self.root, env=env, check=True)

    def call(self, tool, cwd="own", **tool_input):
        call = {"tool_name": tool, "tool_input": tool_input, "cwd": str(self.root / cwd)}
        return entry.denial(str(self.root), ToolCall(json.dumps(call).encode()))

    def denial(self, command, **more):
        return self.call("Bash", command=command.replace("@", str(self.root)), **more)


@pytest.fixture(scope="module")
def pane(tmp_path_factory):
    return Pane(tmp_path_factory.mktemp("fence").resolve())


DENIED = [
    "cd @/main && git commit -m x",
    "cd ../main/src; git add . 2>&1 | tail",
    "cd '@/other' || exit\ngit reset --hard",
    "git -C @/main -c a.b=c merge t-1",
    "git -C .. -C main stash",
    "git worktree remove --force ../other",
    "git worktree move @/other @/elsewhere",
    "git -C @/main clean -fdx",
    "git -C @/main commit -mhello",
    "git --git-dir=@/main/.git commit",
    "git --git-dir @/other/.git commit",
    "git --git-dir @/main/.git/worktrees/other commit",
    "git --work-tree @/main checkout .",
    "GIT_DIR=@/main/.git git commit",
    "export GIT_WORK_TREE=@/main; git restore .",
    "env GIT_DIR=@/main/.git timeout 5 /usr/bin/git commit",
    "pushd @/main >/dev/null && git pull && popd",
    "(cd @/main && git commit -n)",
    "echo $(cd @/main && git commit)",
    'bash -lc "cd @/main && git commit"',
    'cd "$DISPATCH_MAIN" && git commit',
    "cd ~/main && git \\\n  commit",
    'M=@/main; if true; then git -C "${M}" tag -a v1; fi',
    "cd @/main && git commit -m \"$(cat <<'EOF'\nIt's (half) done\nEOF\n)\"",
    "cat <<EOF >x\ntext\nEOF\ngit -C @/main branch -m renamed",
]
ALLOWED = [
    "git add -A && git commit -m x",
    "cd @/main && git log && git diff && git status && git show HEAD && git branch -a && git stash list",
    "git -C @/main branch --contains HEAD; git -C @/main apply --check x; git -C @/main clean -n",
    "git commit -m 'cd @/main && git commit'",
    'echo "; git -C @/main commit" # ; git -C @/main commit',
    "cat >notes <<-'EOF'\ncd @/main\ngit commit\n\tEOF",
    "(cd @/main && git log); git commit",
    "cd @/main && make & git commit",
    "sh -c 'cd @/main'; git commit",
    "pushd @/main; git log; popd; git commit",
    "cd @/main; git log; cd -; git commit",
    "cd @/main; git -C @/own commit",
    "GIT_DIR=@/main/.git git log; git commit",
    "git -C @/main diff | git apply",
    "git -C @/main clean -xdn; git -C @/main branch -avv 't-*'; git -C @/main tag -n5 v1",
    "git worktree list; git worktree prune; git worktree remove ../never-made",
    "cd @/main/unrelated && git commit",
    "cd @/main; cd $(mktemp -d) && git commit",
    "cd $NOT_SET/../../main && git commit",
    "visit() { cd @/main; }; git commit",
    "cd @/main && git commit -m 'unclosed",
]


@pytest.mark.parametrize("command", DENIED)
def test_git_may_not_write_in_another_checkout(pane, command, monkeypatch):
    monkeypatch.setenv("DISPATCH_MAIN", f"{pane.root}/main")
    monkeypatch.setenv("HOME", str(pane.root))
    assert "not your checkout" in pane.denial(command)


@pytest.mark.parametrize("command", ALLOWED)
def test_what_reads_or_stays_at_home_or_cannot_be_read_passes(pane, command):
    assert pane.denial(command) is None


@pytest.mark.parametrize("place", [{"cwd": "main"}, {"workdir": "../main"}])
def test_the_calls_own_folder_counts(pane, place):
    assert "not your checkout" in pane.denial("git commit", **place)


def test_a_worktree_that_the_agent_added_is_its_own(pane):
    assert pane.denial("git worktree add -b try ../scratch && cd ../scratch && git commit") is None
    pane.sh("git -C own worktree add -q -b try ../scratch")
    assert pane.denial("git -C @/scratch commit") is None
    assert pane.call("Write", path="../scratch/a.py") is None
    assert pane.denial("git worktree remove ../scratch") is None


def test_naming_a_worktree_that_exists_does_not_make_it_the_agents(pane):
    assert "not your checkout" in pane.denial("git worktree add @/other; git -C @/other commit")


def test_no_script_makes_the_check_fail(pane):
    pieces = [*"'\"\\$`(){};&|<>#~=- \n\r\0é", "<<", "$(", "git ", "cd ", "-C ", "commit ", "sh -c ", "popd"]
    chance = random.Random(1)
    for _ in range(2000):
        assert pane.denial("git " + "".join(chance.choices(pieces, k=12))) is None
