"""The promises, judged by the model's record, git, the disk and the process table. Each yields its breaches.

All that they take from the product is `results`: what the last `run` has claimed of each ticket, by name.
"""

import contextlib
import itertools
import os
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import psutil

from dispatcher.system.polling import poll
from soaking.loop.mind import Heard
from soaking.loop.scene import CHECK

_MARK = re.compile(r"mark-[\w-]+\.")
_SHARED_CONNECTION = re.compile(r"ControlPersist=|\[mux\]$")  # ssh keeps it for two minutes.
_TIME_TO_EXIT_S = 20  # A follower stays for some seconds after its last turn.


def written(scene):
    """Return the file of each mark that was written."""
    return dict(line.split() for line in scene.journal.read_text().splitlines())


def reached_the_model_once(scene, results):
    for ticket in scene.tickets:
        heard = scene.mind.heard.get(ticket.name, Heard())
        if max(heard.openings, heard.most_copies, len(heard.folders)) > 1:
            yield f"{ticket.name} reached the model more than once: {heard}"
        if not heard.most_copies and results[ticket.name]["outcome"] == "landed":
            yield f"{ticket.name} never reached the model"


def landed_once_or_needs_someone(scene, results):
    home = scene.home
    in_files = Counter(_MARK.findall(home.git("grep", "-h", "", "main")))
    in_messages = Counter(_MARK.findall(home.git("log", "--format=%B", "main")))
    for mark, count in (in_files | in_messages).items():
        if count > 1:
            yield f"{mark} is on the target {count} times"
    work = [mark for mark, file in written(scene).items() if file.startswith("src/")]
    for ticket in scene.tickets:
        result = results[ticket.name]
        its_own = [mark for mark in work if mark.startswith(f"mark-{ticket.name}-")]
        missing = [mark for mark in its_own if mark not in in_files]
        if result["outcome"] == "landed":
            if missing or not its_own:
                yield f"{ticket.name} is called landed, but the target lacks {missing or 'any work of it'}"
        elif not _needs_someone(scene, ticket, results):
            yield f"{ticket.name} has not landed, and nobody is asked for: {result}"
        elif its_own and not missing:
            yield f"{ticket.name} is on the target, but is not called landed: {result}"
    for mark in work:
        if mark.startswith("mark-person") and mark not in in_files:
            yield f"the person's {mark} is no longer on the target"


def _needs_someone(scene, ticket, results):
    """Whether it does itself, or is queued behind one that does."""
    outcome = results[ticket.name]["outcome"]
    if outcome != "queued":
        return outcome == "needs-you"
    if any(_needs_someone(scene, one, results) for one in scene.tickets if one.name in ticket.after):
        return True
    overlapping = [one for one in scene.tickets if set(one.files) & set(ticket.files)]
    return any(results[one.name]["outcome"] == "needs-you" for one in overlapping)


def tips(scene):
    """Return each commit that the target has pointed at, oldest first."""
    return scene.home.git("reflog", "--format=%H", "main").split()[::-1]


def target_always_passed(scene, results):
    home = scene.home
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "files")
        files.mkdir()
        env = home.env | {"GIT_DIR": str(home.repo / ".git"), "GIT_INDEX_FILE": f"{folder}/index"}
        for tip in tips(scene):
            subprocess.run(
                ["git", "--work-tree=.", "read-tree", "-u", "--reset", tip], cwd=files, env=env, check=True
            )
            checked = subprocess.run(["sh", CHECK], cwd=files, capture_output=True, text=True)
            if checked.returncode:
                yield f"the target pointed at {tip[:12]}, which fails: {checked.stdout.strip()}"
    for old, new in itertools.pairwise(tips(scene)):
        if home.git("rev-list", "-1", old, f"^{new}"):
            yield f"the target lost commits when it moved from {old[:12]} to {new[:12]}"


def nothing_written_is_lost(scene, results):
    """Only branches and saved work count. Snapshots and reflogs do not, since they expire."""
    refs = ("--branches", "--glob=refs/dispatch-ticket/saved")
    found = set(_MARK.findall(scene.home.git("log", *refs, "--format=", "--patch", "--cc")))
    for world in scene.worlds:
        for file in [*world.state.glob("set-aside/**/*"), *world.state.glob("moved/**/*")]:
            if file.is_file():
                found.update(_MARK.findall(file.read_text(errors="replace")))
    for mark, file in written(scene).items():
        if mark not in found:
            yield f"{mark} was written to {file}, and is nowhere"


def no_process_is_left(scene, results):
    poll(lambda: not _processes(scene), _TIME_TO_EXIT_S, 0.5)
    yield from _processes(scene)


def _processes(scene):
    found = []
    for world in scene.worlds:
        for process in world.processes():
            with contextlib.suppress(psutil.Error):
                command = " ".join(process.cmdline())
                if not _SHARED_CONNECTION.search(command):
                    found.append(f"process {process.pid}: {command[:200]}")
    return found


def no_worktree_is_left(scene, results):
    for world in scene.worlds:
        listed = re.findall(r"^worktree (.*)", world.git("worktree", "list", "--porcelain"), re.MULTILINE)
        kept = {world.repo, world.trees / "_land"}
        yield from map(str, {*map(Path, listed), *world.trees.glob("*")} - kept)
    branches = scene.home.git("branch", "--format=%(refname:short)").split()
    for ticket in scene.tickets:
        if results[ticket.name]["outcome"] == "landed":
            yield from (f"the branch {name}" for name in branches if name.endswith(ticket.name.lower()))
    if changes := scene.home.git("status", "--porcelain"):
        yield f"changes in the main checkout: {changes}"


def no_port_is_left(scene, results):
    for world in scene.worlds:
        for process in world.processes():
            with contextlib.suppress(psutil.Error):
                listening = [one for one in process.net_connections() if one.status == psutil.CONN_LISTEN]
                yield from (f"process {process.pid} listens on {one.laddr.port}" for one in listening)
        for reservation in world.home.glob(".local/state/dispatch-ticket/ports/*"):
            keeper = Path(os.fsdecode(reservation.read_bytes()))
            if keeper.parent.name == "markers" and keeper.exists():
                yield f"the ports from {reservation.name} are kept for {keeper.stem}"


def no_claim_is_left(scene, results):
    yield from (f"at home: {name}" for name in scene.home.markers())
    yield from (f"on the host: {left}" for left in scene.box.leftovers())


def nothing_crashed(scene, results):
    yield from scene.tracebacks
    for world in scene.worlds:
        log = world.state / "errors.log"
        if log.exists() and log.read_text():
            yield f"{log}:\n{log.read_text()[-3000:]}"
        verified = world.run("audit", "--verify", code=None)
        if verified.returncode:
            yield f"the audit log does not verify: {verified.stdout}{verified.stderr}"


JUDGES = (
    reached_the_model_once,
    landed_once_or_needs_someone,
    target_always_passed,
    nothing_written_is_lost,
    no_process_is_left,
    no_worktree_is_left,
    no_port_is_left,
    no_claim_is_left,
    nothing_crashed,
)
