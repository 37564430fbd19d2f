import shutil
import sys
from pathlib import Path

import pytest
from rig.model import Shell

ID = "builder-t-1"


def traces(world):
    """All that a launch makes."""
    folders = sorted(path.name for path in world.repo.glob(".dispatch/*"))
    return world.markers(), world.panes(), world.git("worktree", "list"), world.git("branch", "-v"), folders


def commit(world, message, cwd=None):
    world.git("commit", "-q", "--allow-empty", "-m", message, cwd=cwd)
    return world.git("rev-parse", "HEAD", cwd=cwd)


def test_the_window_takes_nobodys_focus(world):
    world.window(["cat"], world.repo, name="mine")
    world.run("send", world.ticket(workspace="hand"))
    assert world.tmux("list-windows", "-t", "hand", "-F", "#W #{window_active}") == f"mine 1\n{ID} 0"


@pytest.mark.parametrize("workspace", ["han", "0", "@0", "-t", "+"])
def test_the_window_opens_in_the_session_of_exactly_that_name(world, workspace):
    world.window(["cat"], world.repo, name=workspace)
    for ticket in ("T-1", "T-2"):
        pane = world.json("send", world.ticket(ticket, workspace=workspace))["pane"]
        assert world.tmux("display-message", "-p", "-t", pane, "#S") == workspace


def test_many_files_are_checked_out_side_by_side_unless_the_user_chose_otherwise(world):
    for number in range(300):
        world.write(world.repo / f"lib/{number}.py", f"NUMBER = {number}\n")
    world.git("add", ".")
    commit(world, "Grow")

    def workers(ticket):
        trace = world.root / f"{ticket}.trace"
        worktree = world.json("send", world.ticket(ticket), env={"GIT_TRACE": str(trace)})["worktree"]
        assert world.git("status", "--porcelain", cwd=worktree) == ""
        return trace.read_text().count("built-in: git checkout--worker")

    assert workers("T-1") > 1
    world.git("config", "checkout.workers", "1")
    assert workers("T-2") == 0


def test_a_worktree_deleted_by_hand_is_made_again(world):
    shutil.rmtree(worktree := world.worktree("t-1"))
    assert world.json("send", world.ticket(worktree=str(worktree)), "--wait")["state"] == "done"
    assert world.git("branch", "--show-current", cwd=worktree) == "t-1"


def test_the_worktree_starts_at_exactly_base(world):
    remote = commit(world, "remote main")
    world.git("update-ref", "refs/remotes/origin/main", remote)
    commit(world, "local main")
    world.git("switch", "-qc", "elsewhere")
    commit(world, "HEAD")
    sent = world.json("send", world.ticket(base="origin/main"))
    assert sent["base_commit"] == remote == world.git("rev-parse", "HEAD", cwd=sent["worktree"])


def test_an_existing_branch_is_used_as_it_is_and_kept(world):
    world.git("switch", "-qc", "t-1")
    tip = commit(world, "earlier work")
    world.git("switch", "-q", "main")
    sent = world.json("send", world.ticket(), "--wait")
    assert (world.git("rev-parse", "HEAD", cwd=sent["worktree"]), sent["commits"]) == (tip, 0)
    world.run("close", ID)
    assert world.git("rev-parse", "t-1") == tip


def test_setup_and_the_checkout_hook_run_first_and_their_files_are_not_the_agents(world):
    world.write(world.repo / ".env", "KEY=1")
    world.write(world.repo / ".git/hooks/post-checkout", '#!/bin/sh\necho "$3" > hooked').chmod(0o755)
    world.config(setup='cp "$DISPATCH_MAIN/.env" . && echo made >> README.md')
    world.model.script(Shell("cat .env hooked"))
    done = world.json("send", world.ticket(), "--wait")
    assert (done["state"], done["dirty"], world.model.tool_results) == ("done", False, ["KEY=11"])
    world.run("close", ID)


@pytest.mark.parametrize("branch_exists", [False, True])
@pytest.mark.parametrize("fault", ["setup", "agent", "command", "not installed"])
def test_a_failure_at_any_step_removes_what_was_made_and_nothing_else(world, fault, branch_exists):
    if branch_exists:
        world.git("branch", "t-1")
    ticket = world.ticket()
    if fault == "setup":
        world.config(setup="touch litter; echo no network >&2; exit 9")
    elif fault == "agent":
        world.role("builder", args=["--no-such-option"])
    elif fault == "command":
        world.role("builder", command="/nope:build")
    else:
        (world.bin / "claude").unlink()
    before = traces(world)
    code, cause = {
        "setup": (2, "no network"),
        "agent": (3, "no-such-option"),
        "command": (5, "/nope:build"),
    }.get(fault, (2, "npm install"))
    result = world.run("send", ticket, code=code)
    assert cause in result.stdout + result.stderr
    assert traces(world) == before
    assert not list(world.state.glob("panes/*"))


def test_a_branch_that_is_checked_out_elsewhere_is_left_alone(world):
    world.worktree("t-1")
    before = traces(world)
    for dry_run in ([], ["--dry-run"]):
        assert "checked out in" in world.run("send", world.ticket(), *dry_run, code=1).stderr
    assert traces(world) == before


def test_a_worktree_elsewhere_in_the_main_checkout_stays_out_of_its_status(world):
    exclude = (world.repo / ".git/info/exclude").read_text()
    world.run("send", world.ticket(worktree=str(world.repo / "src/tree [1]")), "--wait")
    assert world.git("status", "--porcelain") == ""
    world.run("close", ID)
    assert (world.repo / ".git/info/exclude").read_text() == exclude


def test_the_fallback_runtime_runs_only_when_the_first_is_missing_and_gets_no_guessed_model(world):
    others = {"claude": {"args": list(world.agent.role_args)}}
    world.role(
        "builder", runtime="codex", model="for-codex", args=[], fallback_runtime="claude", runtimes=others
    )
    sent = world.json("send", world.ticket(), "--wait")
    assert (sent["runtime"], "fallback" in sent["warnings"][0]) == ("claude", True)
    assert world.model.requests[0].body["model"] != "for-codex"
    assert "not installed" in world.run("send", world.ticket("T-2"), "--runtime", "codex", code=2).stderr


def test_in_a_bare_repository_the_checkout_of_its_head_is_the_main_one(world):
    bare, main = world.root / "bare.git", world.root / "checkout"
    world.git("clone", "-q", "--bare", ".", str(bare))
    world.git("worktree", "add", "-q", str(main), "main", cwd=bare)
    plan = world.json("send", world.ticket(), "--dry-run", cwd=main)
    assert plan["worktree"] == str(main.with_name(f"{main.name}.worktrees") / ID)


def test_a_checkout_hook_in_an_ignored_folder_of_the_main_checkout_runs(world):
    world.write(world.repo / ".husky/_/post-checkout", "#!/bin/sh\ntouch hooked").chmod(0o755)
    world.git("config", "core.hooksPath", ".husky/_")
    done = world.json("send", world.ticket(), "--wait")
    assert (Path(done["worktree"], "hooked").exists(), done["dirty"]) == (True, False)


def test_a_server_on_a_relative_socket_is_found_from_any_folder(world):
    world.tmux("-S", "../own.sock", "new-session", "-d", "cat")
    world.run("send", world.ticket(), "--socket", "../own.sock", "--wait")
    world.run("say", ID, "more", "--wait", cwd=world.repo / "src")
    world.run("close", ID, cwd=world.repo / "src")
    assert world.tmux("-S", "../own.sock", "list-panes", "-a", "-F", "#{pane_current_command}") == "cat"


def test_a_rollback_leaves_an_empty_folder_that_was_there_before(world):
    (world.repo / "tmp").mkdir()
    world.config(worktree_root="tmp/trees", setup="false")
    world.run("send", world.ticket(), code=2)
    assert [*(world.repo / "tmp").iterdir()] == []


def test_a_line_break_in_the_repositorys_path_is_named(world):
    moved = world.repo.rename(world.root / "two\nlines")
    assert "line break" in world.run("status", cwd=moved, code=2).stderr


def test_from_python_a_missing_file_is_a_dispatch_error(world):
    world.role("builder", args=["--settings", "nowhere.json"])
    program = (
        f"import dispatcher as d\ntry: d.send({str(world.ticket())!r})\nexcept d.BadInput as e: print(e)"
    )
    assert "nowhere.json" in world.sh(sys.executable, "-c", program)


def test_without_tmux_nothing_is_left(world):
    before = traces(world)
    (only := world.root / "only").mkdir()
    for program in ("git", "claude"):
        (only / program).symlink_to((world.bin / program).readlink())
    assert (
        "tmux is not installed" in world.run("send", world.ticket(), env={"PATH": str(only)}, code=2).stderr
    )
    assert traces(world) == before
