"""`doctor` names each fault of a host, with a command that mends it, and changes nothing there."""

import pytest
from rig.hosts import FarHost

pytestmark = pytest.mark.slow


@pytest.fixture
def box(world):
    with FarHost(world) as box:
        world.config(hosts={"box": box.entry, "local": {"slots": 2}})
        yield box


def examine(world, code=1):
    checks = world.json("doctor", code=code)["checks"]
    return {check["name"]: check for check in checks if ": " in check["name"]}


def faults(world):
    return {name: check for name, check in examine(world).items() if check["health"] == "fault"}


def files_of(far):
    return {path: path.stat().st_mtime_ns for top in (far.repo, far.home) for path in top.rglob("*")}


def replace_program(far, name, script):
    (far.bin / name).unlink()
    far.write(far.bin / name, f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_a_sound_host_passes_and_is_left_as_it_was(world, box):
    before = files_of(box.world)
    checks = examine(world, code=0)
    wanted = {"connection", "dispatch-ticket", "tmux", "git", "clone", "git identity"}
    assert {f"box: {name}" for name in wanted} <= set(checks)
    assert checks["box: git identity"]["detail"] == "Test <test@example.invalid>"
    assert not [name for name in checks if name.startswith("local")]
    assert files_of(box.world) == before


def test_a_host_that_is_down_hides_no_other(world, box):
    with FarHost(world, "down") as down:
        down.stop()
        world.config(hosts={"down": down.entry, "box": box.entry})
        checks = examine(world)
    assert "refused" in checks["down: connection"]["detail"]
    assert "`ssh down true`" in checks["down: connection"]["fix"]
    assert checks["box: clone"]["health"] == "ok"


def test_the_fixes_for_the_clone_and_the_identity_make_a_host_that_works(world, box):
    far = box.world
    world.config(hosts={"box": box.entry | {"path": "~/it's new"}})
    far.write(far.home / ".gitconfig", "[user]\nuseConfigOnly = true\n")
    found = faults(world)
    assert set(found) == {"box: clone", "box: git identity"}
    for check in found.values():
        world.sh("sh", "-c", check["fix"])
    examine(world, code=0)
    assert world.json("send", world.ticket(), "--host", "box", "--wait")["state"] == "done"


def test_old_and_missing_programs_are_named_with_the_roles_that_need_them(world, box):
    replace_program(box.world, "tmux", 'test "$1" = -V && echo tmux 2.9')
    replace_program(box.world, "git", "exit 127")
    world.role("reviewer", runtime="codex", args=[])
    found = faults(world)
    assert set(found) == {"box: tmux", "box: git", "box: codex"}
    assert found["box: tmux"]["detail"] == "2.9 is older than 3.2"
    assert found["box: git"]["fix"].endswith(" install git'")
    assert found["box: codex"]["detail"].endswith("needed by reviewer")
    assert found["box: codex"]["fix"].startswith("ssh -t box 'npm ")


def test_a_missing_or_different_version_gets_our_source(world, box):
    far = box.world
    ours = (far.bin / "dispatch-ticket").readlink()
    replace_program(far, "dispatch-ticket", f"""{ours} "$@" | sed 's/"version": *"/&9/'""")
    different = faults(world)["box: dispatch-ticket"]
    (far.bin / "dispatch-ticket").unlink()
    missing = faults(world)["box: dispatch-ticket"]
    assert "differs from this machine's" in different["detail"]
    assert "not installed" in missing["detail"]
    assert "archive --format=tar.gz HEAD | ssh box " in missing["fix"]
    assert different["fix"] == missing["fix"]
