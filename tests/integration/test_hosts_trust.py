"""No secret goes to a host, and what comes back is checked like any input."""

import pytest
from rig.backlogs import builds, script
from rig.hosts import FarHost
from rig.model import Shell

ID = "builder-t-1"
pytestmark = pytest.mark.slow

REFUSED = [
    "raw = b'junk\\n' * 2000",
    "reply['pictures'] = 'many'",
    "picture['token'] = 'another'",
    "picture['tip'] = 'a' * 40",
    "picture['tip'] = 'main'",
    "turn['number'] = 7",
    "turn['revision'] = 2**63",
    "turn['changed_at'] = float('nan')",
    "turn['cursor'] = '[]'",
]


@pytest.fixture
def box(world):
    with FarHost(world) as box:
        world.config(hosts={"box": box.mock_entry})
        yield box


def send(world, code=0, **fields):
    return world.json("send", world.ticket(**fields), "--host", "box", "--wait", code=code)


def test_no_variable_agent_or_ignored_file_travels(world, box):
    config = world.home / ".ssh/config"
    world.write(
        config, f"SendEnv *\nForwardAgent yes\nIdentityAgent {world.root}/agent\n{config.read_text()}"
    )
    world.sh("sh", "-c", f"ssh-agent -a {world.root}/agent > /dev/null 2>&1")
    world.env["MARKED"] = "walrus"
    look = "echo ${MARKED-none} ${SSH_AUTH_SOCK-none}"
    assert world.sh("ssh", "box", look).startswith("walrus /")
    world.write(world.repo / ".gitignore", "*.env\n")
    world.sh("sh", "-c", "git add .gitignore && git commit -qm Ignore")
    world.write(world.repo / "keys.env", "walrus")
    world.config(hosts={"box": box.entry})
    script(world, "T-1", Shell(look))
    assert (
        "--override"
        in world.run("send", world.ticket(), "--host", "box", "--override", "Why.", code=1).stderr
    )
    send(world)
    assert "none none" in world.model.tool_results[0]
    assert list(box.world.root.rglob("keys.env")) == []


def test_an_unknown_or_changed_host_key_fails_with_no_prompt(world, box):
    another_key = (box.folder / "user_key.pub").read_text()
    for known in ("", f"[{box.address}]:{box.port} {another_key}"):
        world.write(world.home / ".ssh/known_hosts", known)
        refused = world.run("send", world.ticket(), "--host", "box", code=3)
        assert "Host key verification failed" in refused.stderr
    assert (world.markers(), box.connections) == ([], 0)


def test_a_bad_answer_changes_nothing_and_text_stays_text(world, box):
    world.role("builder", delivers="commits")
    builds(world, "T-1")
    send(world)
    refs = world.git("for-each-ref")
    for change in REFUSED:
        box.misbehave("Peek", change)
        assert "was refused" in world.run("peek", ID, code=4).stderr, change
    assert (world.git("for-each-ref"), world.json("status", ID)["state"]) == (refs, "done")
    text = "'\\x1b]0;title\\x07\\ud800'"
    changes = {
        "peek": ("Peek", f"reply['screen'] = {text}"),
        "interrupt": ("Interrupt", f"reply['failure'] = dict(exit_code=0, summary={text})"),
        "status": ("Look", f"picture['report'].update(pane={text}, worktree={text}, warnings=[{text}])"),
    }
    for command, (verb, change) in changes.items():
        box.misbehave(verb, change)
        shown = world.run(command, ID, code=None)
        assert "title" in shown.stdout + shown.stderr, command
        assert "\x1b]" not in shown.stdout + shown.stderr, command


def test_commits_outside_the_footprint_do_not_land_on_the_word_of_the_host(world, box):
    world.role("builder", delivers="commits")
    builds(world, "T-1")
    send(world)
    there = box.world.trees / ID
    box.world.sh("sh", "-c", "echo 2 >> README.md && git commit -qam Stray", cwd=there)
    before = world.git("rev-parse", "main")
    assert "README.md" in world.run("land", ID, "--unchecked", code=5).stdout
    assert world.git("rev-parse", "main") == before


def test_an_output_is_written_over_nothing_of_a_person(world, box):
    script(world, "T-1", Shell("mkdir out; echo Found > out/report.md"))
    world.run("send", world.ticket(output_path="out/report.md"), "--host", "box", "--no-submit", code=None)
    elsewhere = world.write(world.root / "elsewhere/other.md", "").parent
    out = world.repo / "out"
    out.symlink_to(elsewhere)
    assert "not copied" in world.json("resubmit", ID, "--wait", code=5)["detail"]
    assert not (elsewhere / "report.md").exists()
    out.unlink()
    world.write(out, "A file.\n")
    assert "not copied" in world.json("status", ID, code=None)["detail"]
    out.unlink()
    mine = world.write(out / "report.md", "Mine.\n")
    assert (world.json("status", ID, code=None)["state"], mine.read_text()) == ("incomplete", "Mine.\n")
    mine.unlink()
    assert (world.json("status", ID)["state"], mine.read_text()) == ("done", "Found\n")
