"""What an orchestrator's guard denies, and what it lets pass."""

import json
import os
import signal
import subprocess

import pytest
from rig.world import World, until

from dispatcher.hooks import guard
from dispatcher.hooks.guard_inputs import GuardConfig
from dispatcher.hooks.inputs import ToolCall
from dispatcher.lifecycle.guard_config import write_guard_config
from dispatcher.runtimes import registry
from dispatcher.store import markers
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo
from dispatcher.system.tmux import Pane

ID = "builder-t-1"


@pytest.fixture(scope="module")
def world():
    """One live dispatch, in the window `agent`. The window `mine` is a person's."""
    with World(None) as world:
        pane_id = world.window(["cat"], world.repo, name="agent")
        world.window(["cat"], world.repo, name="mine")
        server_pid = int(world.tmux("display-message", "-p", "#{pid}"))
        marker = Marker(ID, "token", str(world.worktree()), footprint=("src/**",), output_path="report.md")
        marker.shared_paths = ("src/shared.py",)
        marker.pane = Pane("", server_pid, pane_id, 0, "")
        repo = Repo.discover(world.repo)
        markers.save(repo, marker)
        world.write(world.state / "markers/a-damaged-one.json", "{")
        (world.repo / "link.py").symlink_to("src/app.py")
        write_guard_config(world.root, repo, registry.named("claude"), ["auditor"])
        yield world


@pytest.fixture
def rule(world, monkeypatch):
    """Give a function that returns the rule which denies a call, or None."""
    monkeypatch.setattr(os, "environ", world.env)

    def decide(tool, **tool_input):
        call = json.dumps({"tool_name": tool, "tool_input": tool_input, "cwd": str(world.repo)})
        denied = guard.denial(GuardConfig(str(world.root)), ToolCall(call.encode()))
        return denied and denied.rule

    return decide


@pytest.mark.parametrize("kind", ["general-purpose", "my-builder", None])
def test_a_subagent_that_can_write_is_denied(rule, kind):
    assert rule("Agent", subagent_type=kind) == "subagent"


def test_a_workflow_of_subagents_is_denied(rule):
    assert rule("Workflow", script="") == "subagent"


@pytest.mark.parametrize("kind", ["Explore", "Plan", "auditor"])
def test_a_subagent_that_reads_or_is_allowed_passes(rule, kind):
    assert rule("Agent", subagent_type=kind) is None


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src/new.py", "owned-file"),
        ("link.py", "owned-file"),
        ("report.md", "owned-file"),
        ("../trees/t-1/README.md", "worktree"),
        (".dispatch/config.yaml", "settings"),
        (".git/dispatch-ticket/audit.jsonl", "settings"),
        ("src/shared.py", None),
        ("README.md", None),
        (".dispatch-notes.md", None),
        ("../src/app.py", None),
    ],
)
def test_edits(rule, path, expected):
    assert rule("Write", file_path=path) == expected
    assert rule("Bash", command=f"echo text >> {path}") == expected
    assert rule("Read", file_path=path) is None


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("claude", "agent"),
        ("cd src && X=1 timeout 60 /opt/bin/codex exec 'Fix it' &", "agent"),
        ("bash -lc 'echo hi | gemini'", "agent"),
        ('reply=$(opencode run "Fix it")', "agent"),
        ("npx -y @anthropic-ai/claude-code@latest -p Fix", "agent"),
        ("ls | xargs -I {} claude -p {}", "agent"),
        ("tmux new-window -d -n help 'claude -p Fix'", "agent"),
        ("tmux send-keys -t hand:mine claude Enter", "agent"),
        ("tmux send-keys -t hand:agent 'Go on' Enter", "pane"),
        ("P=%0; tmux -L default send -lt$P yes", "pane"),
        (r"tmux set-buffer hi \; paste-buffer -t hand:agent", "pane"),
        ('for p in %0 %1; do tmux send-keys -t "$p" Enter; done', "pane"),
        ("sed -i s/a/b/ src/app.py", "owned-file"),
        ("cd src; cat > app.py <<EOF\ntext\nEOF", "owned-file"),
        ("cp README.md ../trees/t-1/", "worktree"),
        ("rm -r .dispatch", "settings"),
        ("env -u CLAUDECODE claude -p Fix", "agent"),
        ("timeout -s KILL 60 claude -p Fix", "agent"),
        ("xargs -P 4 -I % claude -p %", "agent"),
        ("sed -Ei s/a/b/ src/app.py", "owned-file"),
        ("perl -pi -e s/a/b/ src/app.py", "owned-file"),
        ("echo text | sudo -u me tee src/app.py", "owned-file"),
        ("cp /elsewhere/app.py src/", "owned-file"),
        ("mv /elsewhere/report.md .", "owned-file"),
        ("mv src/app.py old.py", "owned-file"),
        ("git -C ../trees/t-1 commit -am Fix", "worktree"),
        ("cd ../trees/t-1/src && git stash", "worktree"),
        ("git worktree remove --force ../trees/t-1", "worktree"),
    ],
)
def test_shell_commands_that_are_denied(rule, script, expected):
    assert rule("Bash", command=script) == expected


@pytest.mark.parametrize(
    "script",
    [
        "claude --version",
        "codex exec --help",
        "claude mcp list",
        "command -v claude; which codex",
        "npm install -g @openai/codex",
        "echo claude -p hi",
        "git commit -m 'claude; tmux send-keys -t %0 hi'",
        "cat > brief.yaml <<'EOF'\nclaude -p hi > src/app.py\nEOF",
        "dispatch-ticket send t.yaml --runtime codex 2>&1 >/dev/null",
        "tmux capture-pane -p -t hand:agent",
        "tmux send-keys -t hand:mine ls Enter",
        "tmux send-keys -t hand:missing ls Enter",
        "tmux -L unused send-keys -t %0 ls Enter",
        "sed -n 1p src/app.py; cp src/app.py copy.py",
        "cd src && sed -i s/a/b/ shared.py",
        "echo 'unclosed",
        "rm link.py",
        "cp -t .. src/app.py",
        "perl -Mstrict -ne print src/app.py",
        "cd src; if [[ b > a ]] && (( 3 > 2 )); then echo $(( (1 + 2) > 2 )); fi",
        "cd ../trees/t-1; git status; git diff main; git stash list; git worktree list",
        "git add README.md && git commit -m Notes",
    ],
)
def test_shell_commands_that_pass(rule, script):
    assert rule("Bash", command=script) is None


def run_hook(world, folder, call):
    return subprocess.run(
        guard.command(str(folder)), input=call, env=world.env, capture_output=True, text=True
    )


def test_a_denial_names_the_command_to_use_and_is_audited(world):
    call = {"tool_name": "Edit", "tool_input": {"file_path": "src/app.py"}}
    done = run_hook(world, world.root, json.dumps(call))
    assert done.returncode == 2
    assert f"dispatch-ticket say {ID}" in done.stderr
    assert "keep it outside the repository" in done.stderr
    (entry,) = world.json("audit")
    assert (entry["event"], entry["id"], entry["rule"]) == ("guard-denied", ID, "owned-file")


def test_a_guard_that_fails_lets_the_call_pass_and_logs_why(world):
    assert run_hook(world, world.root / "gone", "{}").returncode == 0
    assert run_hook(world, world.root, "no JSON").returncode == 0
    assert "JSONDecodeError" in (world.state / "errors.log").read_text()


def test_the_agent_gets_its_arguments_and_signals_and_its_files_go():
    with World(None) as world:
        said = world.root / "said"
        script = f'#!/bin/sh\ncp "$(dirname "$2")/guard.json" ..\necho "$@" > {said}\nexec sleep 60\n'
        world.write(world.bin / "claude", script).chmod(0o755)
        world.config(guard={"allow": ["auditor"]})
        process = world.spawn("orchestrate", "--", "--json", "Hello")
        _, settings, *own = until(lambda: said.exists() and said.read_text().split())
        assert own == ["--json", "Hello"]
        assert "auditor" in GuardConfig(str(world.root)).subagent_tools["Agent"].allowed

        process.terminate()
        process.communicate()
        assert process.returncode == 128 + signal.SIGTERM
        assert not os.path.exists(os.path.dirname(settings))
        assert "would not run" in world.run("orchestrate", "--", "--bare", code=2).stderr
        assert "`hooks`" in world.run("orchestrate", "--", "--settings", '{"hooks": 3}', code=2).stderr
