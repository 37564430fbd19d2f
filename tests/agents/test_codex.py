"""What only Codex has: its daemon, its sandbox, its hook trust, its skills and its questions."""

import hashlib
import json
import re

import pytest
import yaml
from rig.model import Hold, Say, Shell, Tool, Write
from rig.world import World, until

from dispatcher.system.processes import argv

ID = "builder-t-1"


@pytest.fixture
def world():
    with World("codex") as world:
        yield world


def enter(world, pane, text):
    """As a person's paste: Codex takes an Enter that closely follows typed keys as a line break."""
    world.tmux("set-buffer", f"{text}\n", ";", "paste-buffer", "-p", "-r", "-t", pane)
    world.press(pane, "Enter")


def test_panes_of_one_daemon_never_get_each_others_receipts(world):
    first = world.start_agent()
    second = world.start_agent("t-2", "-C", str(world.worktree("t-2")), cwd=world.repo)
    world.run("send", world.brief(), "--pane", first, "--wait")
    world.run("send", world.brief("T-2"), "--pane", second, "--wait")

    world.run("say", ID, "yes", "--no-submit", code=4)
    bystander = world.start_agent()
    world.model.script(Say("from the second"), Say("from the bystander"), Say("from the first"))
    assert world.json("say", "builder-t-2", "yes", "--wait")["reply"] == "from the second"
    enter(world, bystander, "yes")
    world.see(bystander, "from the bystander")
    assert world.json("status", ID, code=None)["state"] == "stalled"
    assert world.json("resubmit", ID, "--wait")["reply"] == "from the first"
    assert "cannot be told apart" in world.run("say", ID, "/clear", code=3).stderr
    world.tmux("kill-pane", "-t", bystander)

    # A person's own `/clear` moves the pane to a thread that no receipt has named.
    enter(world, second, "/clear")
    until(lambda: "from the second" not in world.screen(second))
    assert world.json("say", "builder-t-2", "anew", "--wait", "--when-ready", 30)["state"] == "done"

    world.model.script(Hold())
    world.run("say", ID, "a long job")
    world.tmux("kill-pane", "-t", first)
    world.await_state(ID, "gone")
    assert "open in another process" in world.run("resume", ID, code=1).stderr

    world.model.script(Hold())
    world.run("say", "builder-t-2", "another long job")
    next(process for process in world.processes() if "--managed-daemon" in argv(process.pid)).kill()
    assert "lost its shared daemon" in world.await_state("builder-t-2", "blocked")["detail"]


def test_in_process_pane_on_a_terminal_that_tells_its_colours(world):
    world.window(["cat"], world.repo)
    # Codex then shades its composer, and draws no rules.
    world.tmux("set-option", "-g", "window-style", "fg=#dddddd,bg=#101010")
    pane = world.start_agent("t-1", "--no-daemon")
    assert "───" not in world.screen(pane)
    quoted = "Working (3s • esc to interrupt)\n\n  1 background terminal running\n\n› 1. Yes, proceed (y)"
    world.model.script(Say(quoted))
    assert world.json("send", world.brief(), "--pane", pane, "--wait")["state"] == "done"

    image = world.root / "shot.png"
    image.write_bytes(
        bytes.fromhex(
            "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
            "0000000d4944415478da6364f8cf500f00038601805a347d6b0000000049454e44ae426082"
        )
    )
    tall = "\n".join(f"{number}. step" for number in range(1, 80))
    for text in (str(image), tall, f"/a.txt{' and so on' * 150}", "use $flow:rev"):
        world.run("say", ID, text, "--wait")
        assert world.model.requests[-1].prompts[-1].strip() == text
    assert "send it alone" in world.run("say", ID, "/compact the tests", code=2).stderr

    world.run("say", ID, "only the first half\nof\nit", "--no-submit", code=4)
    world.press(pane, "BSpace", "BSpace")
    until(lambda: "  it\n" not in world.screen(pane))
    world.run("resubmit", ID, "--wait")
    assert world.model.requests[-1].prompts[-1] == "only the first half\nof\nit"

    stop = world.root / "stop"
    server = {"cmd": f"until [ -e {stop} ]; do sleep 0.1; done", "yield_time_ms": 250}
    world.model.script(Tool("exec_command", server))
    world.run("say", ID, "start a server")
    world.await_state(ID, "parked")
    stop.touch()
    world.await_state(ID, "done")


def close_tmp(world, trusted=True):
    """The sandbox leaves /tmp open, where a test's repository is and a person's is not."""
    closed = [f"sandbox_workspace_write.exclude_{what} = true" for what in ("slash_tmp", "tmpdir_env_var")]
    world.agent.settings(world, "\n".join(closed), trusted)


def test_the_sandbox_blocks_a_commit_until_the_printed_setting_allows_it(world):
    close_tmp(world)
    world.role("builder", allow_commits=False)
    commit = Shell("git commit -q --allow-empty -m Retry")
    world.model.script(commit)
    sandboxed = world.json("send", world.ticket(), "--wait")
    (warning,) = sandboxed["warnings"]
    assert "allow_commits: true" in warning
    assert sandboxed["commits"] == 0
    assert re.search("Read-only file system|Operation not permitted", world.model.tool_results[-1])
    assert "allow_commits: true" in world.run("doctor", code=None).stdout

    ticket = world.ticket("T-3")
    for options in ("", f"--pane {sandboxed['pane']}"):
        world.model.script(Shell(f"dispatch-ticket send {ticket} {options} 2>&1"))
        world.run("say", ID, "hand the next ticket on", "--wait")
        assert "an agent's sandbox" in world.model.tool_results[-1]
        assert "--sandbox danger-full-access" in world.model.tool_results[-1]
    assert world.markers() == [ID]

    world.role("builder", **yaml.safe_load(re.search("`(allow_commits: .*?)`", warning)[1]))
    world.model.script(commit)
    lifted = world.json("send", world.ticket("T-2"), "--wait")
    assert (lifted["commits"], lifted["warnings"]) == (1, [])

    world.model.script(Shell(f"cd {world.repo}; touch mine .git/mine .git/refs/tags/mine"))
    world.run("say", "builder-t-2", "reach further", "--wait")
    assert list(world.repo.rglob("mine")) == []


def test_a_sandboxed_builder_resolves_conflicts_with_its_base_before_and_after_a_resume(world):
    def resolve(start, finish):
        world.write(world.repo / "src/t-1.py", f"before {start}\n")
        world.git("add", "src")
        world.git("commit", "-qm", "Theirs")
        world.model.script(Shell(f"git {start} main"))
        assert f"a {start} is unfinished" in world.json("say", ID, "Update.", "--wait", code=5)["detail"]
        world.model.script(Shell(f"echo {start} > src/t-1.py && git add src && GIT_EDITOR=true {finish}"))
        assert world.json("say", ID, "Resolve it.", "--wait")["state"] == "done"
        assert world.git("rev-list", "t-1..main") == ""
        assert world.git("show", "t-1:src/t-1.py") == start

    close_tmp(world)
    world.model.script(Shell("echo mine > src/t-1.py && git add src && git commit -qm Mine"))
    world.run("send", world.ticket(), "--wait")
    advice = re.search(r"`(rm .*?)`", json.dumps(world.model.requests[0].body))[1].replace("\\", "")
    resolve("rebase", "git rebase --continue")

    world.kill_tmux()
    world.await_state(ID, "gone")
    world.role("builder", args=["--sandbox", "workspace-write"])
    world.run("resume", ID)
    world.model.script(Shell(advice))
    world.run("say", ID, "Tidy up.", "--wait")
    resolve("merge", "git commit")
    world.run("close", ID)


def test_a_newer_release_holds_no_launch_up(world):
    world.agent.has_seen_release(world, "99.0.0")
    world.see(world.window(["codex", "--no-daemon"], world.repo), "99.0.0")
    assert world.json("send", world.ticket(), "--wait")["state"] == "done"


def test_under_a_shim_that_has_its_name_and_stays_as_its_parent(world):
    link = world.bin / "codex"
    script = f'#!/bin/bash\nexec -a codex bash -c \'"$0" "$@"; exit\' {link.readlink()} "$@"\n'
    link.unlink()
    world.write(link, script).chmod(0o755)
    client = world.start_agent("t-2")
    assert world.json("send", world.ticket(), "--wait")["state"] == "done"
    assert world.json("say", ID, "/clear", "--wait")["state"] == "done"
    assert world.json("say", ID, "anew", "--wait")["state"] == "done"
    assert world.json("send", world.brief("T-2"), "--pane", client, "--wait")["state"] == "done"


@pytest.mark.parametrize("is_tracked", [True, False])
def test_a_projects_own_skills_settings_and_hooks_cost_neither_our_skills_nor_the_fence(world, is_tracked):
    skill = "---\nname: deploy\ndescription: Ships it.\n---\nShip (marker 4711).\n"
    world.write(world.repo / ".agents/skills/deploy/SKILL.md", skill)
    ran, config = world.root / "ran", world.repo / ".codex/config.toml"
    hook, trust = own_hooks(world, True, pre_tool_use=f"touch {ran}").split("\n")
    world.write(config, f'developer_instructions = "Be brief (marker 4712)."\n{hook}\n')
    world.agent.settings(world, trust.replace(str(world.home), str(world.repo)))
    if is_tracked:
        world.git("add", ".agents", ".codex")
        world.git("commit", "-qm", "Set Codex up")
    else:
        world.config(setup=f"cp -R {world.repo}/.agents {world.repo}/.codex .")
    world.model.script(Write("elsewhere.py"))
    done = world.json("send", world.ticket(), "--wait")
    assert (done["state"], done["fenced"], done["dirty"]) == ("done", True, False)
    assert "outside your footprint" in world.model.tool_results[-1]
    assert ran.exists()
    request = world.model.requests[0]
    assert world.agent.ran_skill(request, "implement")
    assert "marker 4712" in json.dumps(request.body)
    world.run("say", ID, "use $deploy now", "--wait")
    assert "marker 4711" in json.dumps(world.model.requests[-1].body)


def own_hooks(world, trusted, **commands):
    """The user's own hooks, by event; returns the settings that hold them."""
    lines = []
    for event, command in commands.items():
        hook = {"async": False, "command": command, "timeout": 600, "type": "command"}
        identity = json.dumps({"event_name": event, "hooks": [hook]}, separators=(",", ":"))
        digest = hashlib.sha256(identity.encode()).hexdigest()
        name = event.title().replace("_", "")
        lines += [f'hooks.{name} = [{{hooks = [{{type = "command", command = {json.dumps(command)}}}]}}]']
        place = f"{world.home}/.codex/config.toml:{event}:0:0"
        lines += [f'hooks.state."{place}".trusted_hash = "sha256:{digest}"'] * trusted
    return "\n".join(lines)


def test_the_users_hooks_run_beside_the_fence_and_gain_no_trust_from_it(world):
    ran, config = world.root / "ran", world.home / ".codex/config.toml"
    hooks = {
        "pre_tool_use": f"touch {ran}",
        "user_prompt_submit": "! grep -q secret || { echo no >&2; exit 2; }",
    }
    world.agent.settings(world, own_hooks(world, True, **hooks))
    world.model.script(Write("elsewhere.py"))
    world.run("send", world.ticket(), "--wait")
    assert "outside your footprint" in world.model.tool_results[-1]
    assert ran.exists()
    assert not re.search("session-flags|flow", config.read_text())
    assert "hook blocked it" in world.json("say", ID, "a secret", code=5)["detail"]
    assert world.json("say", ID, "something else", "--wait")["state"] == "done"

    world.agent.settings(world, own_hooks(world, False, **hooks))
    assert "Hooks need review" in world.json("send", world.ticket("T-2"), code=4)["detail"]


def test_a_launch_waits_for_a_person_at_trust_and_login(world):
    close_tmp(world, trusted=False)
    world.model.script(Shell("git commit -q --allow-empty -m Retry"))
    stalled = world.json("send", world.ticket(), code=4)
    assert "trust dialog" in stalled["detail"]
    assert world.model.requests == []
    world.press(stalled["pane"], "Enter")
    done = world.json("resubmit", ID, "--wait", "--when-ready", 30)
    assert (done["state"], done["commits"]) == ("done", 1)

    world.role("builder", args=["-c", "model_provider=openai"])
    assert "login dialog" in world.json("send", world.ticket("T-2"), code=4)["detail"]


def test_skills_reach_a_launch_and_one_that_does_not_run_fails_the_turn(world):
    world.run("send", world.ticket(role="solo"), "--wait")
    assert world.model.requests[0].prompts[-1].startswith("$flow:implement T-1\n")
    assert world.git("status", "--porcelain") == ""
    world.run("close", "solo-t-1")
    assert not (world.repo / ".agents").exists()

    pane = world.window(["codex", "--no-daemon"], world.worktree("t-2"))
    world.await_agent(pane)
    refused = world.run("send", world.brief("T-2"), "--pane", pane, code=5).stderr
    assert len(world.model.requests) == 1

    # With the plugin installed as told, a launch must not offer a second copy.
    cache = world.home / ".codex/plugins/cache/dispatch-ticket/flow"
    world.agent.settings(world, 'skills.config = [{name = "flow:review", enabled = false}]', plugins=True)
    world.sh("sh", "-c", re.search("`(codex plugin .*?)`", refused)[1])
    assert cache.exists()
    world.run("send", world.ticket(), "--wait")
    assert world.agent.ran_skill(world.model.requests[-1], "implement")

    world.model.script(Hold())
    failed = world.json("say", ID, "/flow:review it", code=5)
    assert "as plain text" in failed["detail"]
    world.model.forget_scripts()
    assert world.json("say", ID, "never mind", "--wait")["state"] == "done"


def test_questions_are_answered_by_option_or_in_words(world):
    world.agent.settings(world, "features.default_mode_request_user_input = true")
    options = [{"label": label, "description": "A database."} for label in ("Postgres", "SQLite")]
    asked = [{"id": word, "header": word, "question": f"Which {word}?", "options": options} for word in "ab"]
    world.model.script(Tool("request_user_input", {"questions": asked}))
    dialog = world.json("send", world.ticket(), "--wait", code=6)["dialog"]
    assert (dialog["kind"], dialog["text"], dialog["options"]) == (
        "question",
        "Which a?",
        ["Postgres", "SQLite"],
    )
    world.run("answer", ID, "sqlite")
    assert world.json("wait", ID, code=6)["dialog"]["text"] == "Which b?"
    world.run("answer", ID, "a flat file")
    assert world.json("wait", ID)["state"] == "done"
    assert json.loads(world.model.tool_results[-1])["answers"] == {
        "a": {"answers": ["SQLite"]},
        "b": {"answers": ["None of the above", "user_note: a flat file"]},
    }

    # Current models ask without stopping.
    asides = [{"title": "Which port?", "options": ["http", "https"]}, {"title": "Which name?"}]
    world.model.script(Tool("request_user_input_async", {"questions": asides}), hold := Hold())
    assert world.json("say", ID, "go on", "--wait", code=6)["dialog"]["text"] == "Which port?"
    world.run("answer", ID, "https")
    assert world.json("wait", ID, code=6)["dialog"]["text"] == "Which name?"
    world.run("answer", ID, "uploader")
    hold.release()
    done = world.json("wait", ID)
    assert (done["state"], done["turn"]) == ("done", 2)
    assert re.search(r'(?s)"answer":"https".*"answer":"uploader"', world.model.requests[-1].text)


def test_a_launch_has_the_roles_model_and_effort_and_a_brief_runs_no_second_skill(world):
    world.role("builder", model="gpt-6.2-luna", effort="high")
    ticket = world.ticket(spec="Reword $flow:review and print $price in $HOME.")
    escaped = "Reword ${flow:review} and print $price in $HOME."
    assert escaped in world.json("send", ticket, "--dry-run")["text"]
    assert world.json("send", ticket, "--wait")["state"] == "done"
    (request,) = world.model.requests
    assert (request.body["model"], request.body["reasoning"]["effort"]) == ("gpt-6.2-luna", "high")
    assert escaped in request.text
    assert world.agent.ran_skill(request, "implement")
    assert not world.agent.ran_skill(request, "review")


def test_a_turn_is_parked_while_its_subagent_works_and_is_judged_after(world):
    world.model.script(hold := Hold(Shell("touch stray.py")), when="a subagent's turn")
    spawn = Tool("spawn_agent", {"task_name": "help", "message": "Help.", "fork_turns": "none"})
    world.model.script(spawn, parent := Hold(), when="Dispatch-Id")
    world.run("send", world.ticket())
    assert hold.reached.wait(30)
    parent.release()
    assert world.json("wait", ID, "--parked-after", 0, code=6)["state"] == "parked"
    hold.release()
    assert "stray.py" in world.json("wait", ID, code=5)["detail"]
