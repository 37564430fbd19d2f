"""The less usual ways to set a host up, to send to it, and to meddle with its dispatches."""

import pytest
from rig.backlogs import builds, commit, script, subjects
from rig.hosts import FarHost
from rig.model import Say, Write
from rig.steps import ask, question
from rig.world import until

ID = "builder-t-1"
pytestmark = pytest.mark.slow


@pytest.fixture
def box(world):
    with FarHost(world) as box:
        world.role("builder", delivers="commits")
        world.config(hosts={"box": box.entry})
        yield box


def send(world, *args, code=0, **fields):
    return world.json("send", world.ticket(**fields), "--host", "box", "--wait", *args, code=code)


def test_a_greeting_a_path_with_spaces_and_a_text_brief(world, box):
    login = box.folder / "login"
    login.write_text(login.read_text().replace("exec env", "printf 'Welcome!\\nNo mail.'\nexec env"))
    for wrong, said in (
        ({"command": "no-such-tool"}, "has no dispatch-ticket"),
        ({"path": "~/no"}, "no clone"),
    ):
        world.config(hosts={"box": box.entry | wrong})
        assert said in send(world, code=2)["error"]
        assert (world.markers(), world.git("branch", "--list", "t-1")) == ([], "")
    box.world.repo.rename(box.world.home / "my shop")
    box.world.repo.mkdir()
    world.config(hosts={"box": {"ssh": "box", "path": "~/my shop"}})
    builds(world, "T-1")
    world.run("send", world.brief(), "--host", "box", "--wait")
    assert world.git("show", "t-1:src/t-1.py") == "T-1"


def test_a_person_attaches_types_and_closes_there(world, box, terminal):
    builds(world, "T-1", commit("echo 2 > src/t-1.py", "Typed"), Say("Heard."))
    pane = send(world)["pane"]
    screen = terminal("dispatch-ticket", "attach", ID)
    until(lambda: f"0:{ID}" in screen(), explain=screen)
    box.world.type(pane, "One more.")
    box.world.press(pane, "Enter")
    box.world.see(pane, "Heard.")
    typed = world.json("wait", ID)
    assert (typed["turn"], typed["gated"]) == (2, False)
    box.world.run("close", ID)
    assert world.json("status", ID, code=None)["state"] == "gone"
    world.run("close", ID)
    assert (subjects(world, "t-1"), box.leftovers()) == (["T-1", "Typed"], [])


def test_a_persons_branch_is_left_alone_and_can_be_continued_or_restarted(world, box):
    builds(world, "T-1", commit("echo 2 > src/t-1.py", "Second"))
    send(world)
    world.git("switch", "-q", "t-1")
    world.git("commit", "-qm", "Mine", "--allow-empty")
    (warning,) = world.json("say", ID, "More.", "--wait")["warnings"]
    assert (subjects(world, "t-1"), "checked out" in warning) == (["T-1", "Mine"], True)
    world.git(
        "merge",
        "-q",
        "--no-edit",
        world.git("for-each-ref", "--format=%(refname)", "refs/dispatch-ticket/saved"),
    )
    world.git("switch", "-q", "main")
    assert world.json("status", ID)["warnings"] == []
    world.run("close", ID)
    world.model.script(commit("echo 3 > src/t-1.py", "Third"), when="Dispatch-Id: more\n")
    send(world, dispatch_id="more")
    assert {"Mine", "Second", "Third"} < set(subjects(world, "t-1"))
    world.run("close", "more")
    world.model.script(commit("echo 4 > src/t-1.py", "Afresh"), when="Dispatch-Id: afresh\n")
    send(world, "--restart", dispatch_id="afresh")
    assert subjects(world, "t-1") == ["Afresh"]


def test_several_are_listed_kept_by_prune_and_closed_all_or_none(world, box):
    builds(world, "T-1")
    script(world, "T-2", commit("echo 1 > src/t-2.py"))
    send(world)
    send(world, ticket="T-2")
    world.run("prune")
    assert "box:" in world.run("status").stdout
    draft = box.world.write(box.world.trees / "builder-t-2/src/t-2.py", "draft\n")
    world.run("close", ID, "builder-t-2", code=1)
    assert world.markers() == box.world.markers() == [ID, "builder-t-2"]
    draft.write_text("1\n")
    world.run("close", ID, "builder-t-2")
    assert (world.markers(), box.leftovers()) == ([], [])


def test_a_reviewer_there_asks_a_question_and_its_verdict_comes_home(world, box):
    builds(world, "T-1")
    world.run("send", world.ticket(), "--wait")
    review = world.root / "review.yaml"
    world.run("new", "--role", "reviewer", "--from", ID, "-o", review)
    report = Write(box.world.trees / "reviewer-t-1/reviews/t-1.md", "**Verdict:** needs changes\n")
    script(world, "T-1", ask(question("Sure?")), report, role="reviewer")
    world.run("send", review, "--host", "box", "--wait", code=6)
    world.run("answer", "reviewer-t-1", "1")
    assert world.json("wait", "reviewer-t-1")["verdict"] == "changes"
    assert (box.world.trees / "reviewer-t-1/src/t-1.py").read_text() == "T-1\n"


def test_a_submodules_commit_does_not_land_until_it_is_here(world, box):
    world.add_submodule()
    far = box.world
    far.git("config", "--global", "protocol.file.allow", "always")
    far.git("fetch", "-q", str(world.repo), "main")
    far.git("reset", "-q", "--hard", "FETCH_HEAD")
    far.git("submodule", "update", "--init")
    script(world, "T-1", commit("git -C vendor/lib commit -qm Inner --allow-empty"))
    send(world, footprint=["vendor/lib"])
    before = world.git("rev-parse", "main")
    assert "vendor/lib has not come home" in world.run("land", ID, "--unchecked", code=1).stdout
    assert "stray-commit" in world.run("close", ID, code=1).stderr
    assert world.git("rev-parse", "main") == before
    far.git("push", "-q", "origin", "HEAD:refs/heads/inner", cwd=far.trees / ID / "vendor/lib")
    world.git("fetch", "-q", cwd=world.repo / "vendor/lib")
    assert world.json("land", ID, "--unchecked")["landed"] != before


def test_an_lfs_file_that_is_only_there_does_not_land_and_keeps_its_branch_there(world, box):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 4\n"
    script(world, "T-1", Write("film", pointer), commit("git add film"))
    send(world, footprint=["film"])
    assert "film has not come home" in world.run("land", ID, "--unchecked", code=1).stdout
    assert "its branch stays on box" in world.json("close", ID)["warnings"][0]
    assert box.world.git("rev-parse", "t-1") == world.git("rev-parse", "t-1")
