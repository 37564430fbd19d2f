"""An agent has its sender's environment and nobody else's, and no copy of it is left anywhere."""

import os
import signal
import subprocess

import psutil
import pytest
from rig.agents import AGENTS
from rig.leaks import files_holding
from rig.model import Shell, StubModel
from rig.world import until

from dispatcher.lifecycle.launch_pipe import Program, open_handover
from dispatcher.system import tmux
from dispatcher.turns.agent_pane import pane_dir_name_of

ID = "builder-t-1"
SECRET = "secret-4711"
PANES_OWN = {"TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"}


def send(world, env=None, ticket="T-1"):
    return world.json("send", world.ticket(ticket), "--runtime", "practice", "--wait", env=env)


def agent(world, dispatch_id=ID):
    pane = world.json("status", dispatch_id)["pane"]
    return psutil.Process(int(world.tmux("display-message", "-p", "-t", pane, "#{pane_pid}")))


def without_the_panes_own(environment):
    return {name: value for name, value in environment.items() if name not in PANES_OWN}


def test_the_agent_has_the_senders_environment_whole_and_nothing_of_the_servers(world):
    world.sh("env", "ANTHROPIC_MODEL=the-servers", "tmux", "new-session", "-d", "-s", "repo", "cat")
    world.tmux("set-environment", "-t", "repo", "OF_THE_SESSION", "1")
    odd = {
        "AWS_PROFILE": "mine",
        "no.shell-name": "1",
        "BASH_FUNC_greet%%": "() {  echo hello\n}",
        "NOT_UTF_8": os.fsdecode(b"\xff\xfe"),
        "EMPTY": "",
        **{f"LARGE_{number}": "x" * 100_000 for number in range(4)},
    }
    sent = send(world, odd)
    expected = world.env | odd | {"PWD": sent["worktree"]}
    found = {
        name: value for name, value in agent(world).environ().items() if not name.startswith("DISPATCH_")
    }
    assert without_the_panes_own(found) == without_the_panes_own(expected)


def test_the_terminal_is_the_panes_and_an_agents_marks_are_dropped(world):
    theirs = {"CLAUDECODE": "1", "GIT_EDITOR": "true", "COLUMNS": "20"}
    sent = send(world, theirs | {"TMUX_PANE": "%99", "TERM": "vt100"})
    found = agent(world).environ()
    assert found["TMUX_PANE"] == sent["pane"]
    assert found["TERM"] == world.tmux("show-options", "-gv", "default-terminal")
    assert not theirs.keys() & found.keys()


@pytest.mark.parametrize("given", [None, "C", "C.UTF-8"])
def test_the_locale_is_the_senders_and_not_the_one_that_python_chose(world, given):
    del world.env["LANG"]
    send(world, {"LC_CTYPE": given} if given else {})
    assert agent(world).environ().get("LC_CTYPE") == given


def test_resume_gives_the_agent_its_own_callers_environment(world):
    send(world, {"FIRST": "1"})
    agent(world).kill()
    world.await_state(ID, "gone")
    world.run("resume", ID, "--fresh", env={"SECOND": "1"})
    assert agent(world).environ().keys() & {"FIRST", "SECOND"} == {"SECOND"}


def test_one_senders_token_never_reaches_anothers_endpoint(world):
    world.run("send", world.ticket(), "--wait", env={"ANTHROPIC_AUTH_TOKEN": SECRET})
    other = StubModel(AGENTS.values())
    try:
        world.run("send", world.ticket("T-2"), "--wait", env={"ANTHROPIC_BASE_URL": other.url})
    finally:
        other.close()
    assert other.copies("Dispatch-Id: builder-t-2") == 1
    assert SECRET not in agent(world, "builder-t-2").environ().values()
    assert agent(world).environ()["ANTHROPIC_AUTH_TOKEN"] == SECRET


def test_a_server_that_we_start_holds_no_secret_and_no_file_or_argument_does(world):
    world.write(world.home / ".tmux.conf", "set -ga update-environment TOKEN\n")
    calls = world.spy_on("tmux")
    send(world, {"TOKEN": SECRET, "LC_TOKEN": SECRET})
    server = psutil.Process(int(world.tmux("display-message", "-p", "#{pid}")))
    assert SECRET not in server.environ().values()
    assert SECRET not in world.tmux("show-environment", "-g")
    assert SECRET not in world.tmux("show-environment", "-t", "repo")
    assert SECRET not in calls.read_text()
    assert files_holding(world.repo, SECRET) == []


def test_a_server_that_we_start_reads_the_users_config_and_gives_them_a_shell(world):
    (world.home / ".tmux.conf").unlink()
    world.write(world.root / "config/tmux/tmux.conf", "set -g @mine yes\n")
    send(world, {"XDG_CONFIG_HOME": str(world.root / "config")})
    assert world.tmux("show-options", "-gv", "@mine") == "yes"
    pane = world.tmux("new-window", "-t", "repo:", "-P", "-F", "#{pane_id}")
    world.press(pane, 'echo "$SHELL" "$(git config user.name)"', "Enter")
    world.see(pane, "/bin/bash Test")


def test_a_sender_killed_as_its_pane_opens_leaves_no_secret_and_no_pane(world):
    real = (world.bin / "tmux").readlink()
    (world.bin / "tmux").unlink()
    script = f'#!/bin/sh\ncase "$*" in *new-session*) kill -9 $PPID;; esac\nexec {real} "$@"\n'
    world.write(world.bin / "tmux", script).chmod(0o755)
    world.run("send", world.ticket(), env={"ANTHROPIC_AUTH_TOKEN": SECRET}, code=-signal.SIGKILL)
    until(lambda: not world.processes())
    assert files_holding(world.repo, SECRET) == []


def test_a_sender_does_not_wait_for_a_launcher_that_died(tmp_path):
    larger_than_a_pipe = Program(["/bin/sh"], tmp_path, {"LARGE": "x" * 1_000_000})
    with open_handover(tmp_path) as handover, subprocess.Popen(["true"]) as dead:
        handover.give(larger_than_a_pipe, dead.pid, timeout=float("inf"))
    assert [*tmp_path.iterdir()] == []


def launch(folder, *argv):
    with open_handover(folder) as handover:
        process = subprocess.Popen(handover.command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        handover.give(Program(argv, folder, {}), process.pid, 60)
    return process.communicate()[0].decode()


def test_the_agent_does_not_inherit_pythons_ignored_signals(tmp_path):
    assert launch(tmp_path, "/bin/sh", "-c", "kill -PIPE $$; echo survived") == ""


def test_a_wrapper_script_needs_no_first_line(tmp_path):
    (script := tmp_path / "wrapper").write_text('echo "ran $1"\n')
    script.chmod(0o755)
    assert launch(tmp_path, str(script), "it") == "ran it\n"


def test_a_program_that_cannot_start_is_named(tmp_path):
    assert "/no/such/agent" in launch(tmp_path, "/no/such/agent")


def test_a_pane_that_was_started_by_a_script_is_still_known_as_ours(world):
    script = world.write(world.state / "panes/0123abcd/start", "exec cat\n")
    socket = world.tmux("new-session", "-d", "-P", "-F", "#{socket_path}", "/bin/sh", str(script))
    assert [pane_dir_name_of(listed) for listed in tmux.list_panes(socket)] == ["0123abcd"]


def test_notify_has_the_senders_environment_whoever_saw_the_change(world):
    log = world.root / "notified"
    world.config(notify=f'echo "$WHO" >> {log}')
    send(world, {"WHO": "sender"})
    before = len(until(lambda: log.exists() and log.read_text().split()))
    world.run("say", ID, "more", "--wait", env={"WHO": "another"})
    until(lambda: len(log.read_text().split()) > before)
    assert set(log.read_text().split()) == {"sender"}


@pytest.mark.parametrize("failing", ["setup", "post-checkout", "reference-transaction", "agent"])
def test_what_a_failing_program_prints_goes_to_the_terminal_and_into_no_file(world, failing):
    script = '#!/bin/sh\necho "$TOKEN" >&2; exit 1\n'
    if failing == "setup":
        world.config(setup=script)
    elif failing == "agent":
        (world.bin / "claude").unlink()
        world.write(world.bin / "claude", script).chmod(0o755)
    else:
        world.write(world.repo / ".git/hooks" / failing, script).chmod(0o755)
    result = world.run("send", world.ticket(), env={"TOKEN": SECRET}, code=None)
    assert SECRET in result.stderr
    assert "refusal" in world.run("audit").stdout
    assert files_holding(world.repo, SECRET) == []


def test_the_words_of_a_dialog_that_refuses_a_send_stay_out_of_the_audit_log(world, pane):
    world.model.script(Shell(f"touch {SECRET}", ask=True))
    world.type(pane, "go")
    world.press(pane, "Enter")
    world.see(pane, "Do you want to proceed")
    assert SECRET in world.run("send", world.brief(), "--pane", pane, code=3).stderr
    assert files_holding(world.state, SECRET) == []
