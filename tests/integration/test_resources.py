"""Each dispatch has its own tools, ports and processes, and `close` gives them up."""

import json
import shlex
import sys

import psutil
import pytest
from rig.model import Shell
from rig.world import until

from dispatcher.system.processes import Process

ID = "builder-t-1"
QUIET = ">/dev/null 2>&1"


def send(world, command="true", **options):
    world.model.script(Shell(command))
    return world.json("send", world.ticket(), "--wait", **options)


def running(world, word):
    """The process whose last argument is `word`, once there is one."""

    def find():
        found = [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [""])[-1] == word]
        return found and Process.of(found[0].pid)

    return until(find)


def idler(word, first="pass"):
    return f"{sys.executable} -c 'import os, signal; {first}; signal.pause()' {word}"


def test_the_checkout_hook_setup_the_agent_and_teardown_have_the_same_resources_and_tools(world):
    log = world.root / "log"
    note = f'echo "$DISPATCH_ID $DISPATCH_MAIN $DISPATCH_WORKTREE $DISPATCH_PORT $VIRTUAL_ENV" >> {log}'
    world.config(setup=note, teardown=note)
    world.write(world.repo / ".git/hooks/post-checkout", f"#!/bin/sh\n{note}\n").chmod(0o755)
    world.env["VIRTUAL_ENV"] = str(world.repo / ".venv")
    tree = send(world, note)["worktree"]
    port = json.loads((world.state / f"markers/{ID}.json").read_text())["port"]
    world.run("close", ID)
    assert log.read_text().splitlines() == [f"{ID} {world.repo} {tree} {port} {tree}/.venv"] * 4


def test_close_ends_and_names_what_the_agent_left_running_and_no_others(world):
    names = ["daemon", "stubborn", "unmarked", "persons", "in-tmux", "notify"]
    daemon, stubborn, unmarked, persons, in_tmux, notify = (f"{world.root}/{name}" for name in names)
    world.config(notify=f"mkdir {world.root}/once && exec {idler(notify)}")
    commands = [
        idler(daemon, "os.fork() and os._exit(0); os.setsid(); os.chdir(os.sep)"),
        idler(stubborn, "signal.signal(signal.SIGTERM, signal.SIG_IGN)"),
        f"(env -i HOME=$HOME {idler(unmarked)}; true)",
        f"tmux -L own new-session -d {shlex.quote('exec ' + idler(in_tmux))}",
    ]
    sent = send(world, "".join(f"{command} {QUIET} & " for command in commands))
    world.window(shlex.split(idler(persons)), sent["worktree"])
    for word in (daemon, stubborn, unmarked):
        running(world, word)
    others = [running(world, word) for word in (persons, in_tmux, notify)]
    ended = world.json("close", ID)["ended"]
    assert {daemon, stubborn, unmarked} <= {process["command"].split()[-1] for process in ended}
    assert [process for process in ended if Process.of(process["pid"])] == []
    assert [process.is_alive() for process in others] == [True] * 3


def test_a_dispatch_that_the_agent_sent_outlives_it_with_its_watcher(world):
    second = world.ticket("T-2")
    send(world, f"dispatch-ticket send {second} --no-submit {QUIET}")
    (watcher,) = until(lambda: [one for one in world.watchers() if "builder-t-2" in one.cmdline()])
    assert world.json("close", ID)["ended"] == []
    assert Process.of(watcher.pid)
    assert world.json("status", "builder-t-2", code=None)["state"] == "stalled"


@pytest.mark.parametrize("keep", [False, True])
def test_a_server_is_ended_and_named_and_teardown_runs_unless_the_dispatch_is_kept(world, keep):
    world.config(teardown=f"touch {world.root}/torn-down")
    serve = f"{sys.executable} -m http.server $DISPATCH_PORT -b 127.0.0.1 -d {world.root}/www"
    send(world, f"{serve} {QUIET} &")
    server = running(world, f"{world.root}/www")
    said = world.run("close", ID, *(["--keep"] if keep else [])).stdout
    assert server.is_alive() == keep
    assert (f"ended process {server.pid}: " in said) != keep
    assert (world.root / "torn-down").exists() != keep


def test_a_teardown_that_deletes_and_fails_loses_no_work_and_blocks_nothing(world):
    world.config(teardown="git clean -fdxq; echo no database >&2; exit 3")
    send(world)
    world.write(world.trees / ID / "notes.txt", "An idea.")
    closed = world.json("close", ID, "--force")
    assert world.git("show", f"{closed['saved'][0]}:notes.txt") == "An idea."
    assert "no database" in closed["warnings"][0]
    assert "no database" not in (world.state / "audit.jsonl").read_text()
    assert world.markers() == []


def test_a_broken_config_does_not_block_close(world):
    send(world)
    world.config(no_such_key=1)
    assert "`teardown` command could not be run" in world.run("close", ID).stdout


def test_teardown_can_stop_what_setup_started(world):
    pid_file = world.root / "pid"
    world.config(setup=f"tail -f /dev/null & echo $! > {pid_file}", teardown=f"kill $(cat {pid_file})")
    send(world)
    assert world.json("close", ID)["warnings"] == []


@pytest.mark.parametrize("failing", ["setup", "post-checkout"])
def test_a_rollback_runs_teardown_once_setup_has_begun(world, failing):
    world.config(setup="false", teardown=f"touch {world.root}/torn-down")
    if failing == "post-checkout":
        world.write(world.repo / ".git/hooks/post-checkout", "#!/bin/sh\nexit 1\n").chmod(0o755)
    world.run("send", world.ticket(), code=2)
    assert (world.root / "torn-down").exists() == (failing == "setup")
