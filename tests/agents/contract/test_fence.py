from rig.model import Shell, Tool

ID = "builder-t-1"
COMMIT = "git commit --allow-empty -m Stray"


def commit_in(folder, runtime):
    """Return a call that commits in a folder by the tool's own argument, where it has one."""
    calls = {
        "codex": Tool("exec_command", {"cmd": COMMIT, "workdir": folder, "login": False}),
        "gemini": Tool("run_shell_command", {"command": COMMIT, "dir_path": folder}),
        "opencode": Tool("bash", {"command": COMMIT, "workdir": folder, "description": "Run"}),
    }
    return calls.get(runtime, Shell(f"git -C {folder} commit --allow-empty -m Stray"))


def test_the_fence_is_seen_with_no_tool_call_and_keeps_git_out_of_the_main_checkout(world):
    sent = world.json("send", world.ticket())
    assert sent["fenced"]
    assert not any("no fence" in warning for warning in sent["warnings"])
    world.run("wait", ID)

    before = world.git("rev-parse", "HEAD")
    world.model.script(Shell(f"cd {world.repo} && {COMMIT}"), commit_in(str(world.repo), world.agent.name))
    world.run("say", ID, "Commit.", "--wait")
    assert "not your checkout" in world.model.tool_results[-2]
    assert "not your checkout" in world.model.tool_results[-1]
    assert world.git("rev-parse", "HEAD") == before
