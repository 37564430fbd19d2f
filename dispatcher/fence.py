"""The hook that keeps an agent's edits inside its footprint, and a researcher inside its quota.

It runs before every tool call, so it imports next to nothing. It reads the marker each time, so that
a grant counts at once. Exit 2 denies the call, and the agent is given what stderr holds.
"""

import json
import os
import re
import sys

from dispatcher.footprint import covers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

# In the pane's folder: the marker's path, the turn, the main checkout and the runtime's editing tools.
POST = "post.json"
DENY = 2
_CATCH_UP_S = 10


def command(pane_folder: str) -> list[str]:
    # Without `site` and the environment: quicker, and proof against the project's own modules.
    start = "import sys; sys.path.append(sys.argv[1]); from dispatcher.fence import main; main(sys.argv[2])"
    return [sys.executable, "-I", "-S", "-c", start, os.path.dirname(os.path.dirname(__file__)), pane_folder]


def may_change(
    path: str, footprint: "Sequence[str]", shared_paths: "Sequence[str] | None", output_path: str | None
) -> bool:
    """Whether a path, relative to the worktree, is the dispatch's to change."""
    return shared_paths is None or path == output_path or covers([*footprint, *shared_paths], path)


def _load(path: str) -> "Any":
    with open(path, "rb") as file:
        return json.load(file)


def _targets(call: "dict[str, Any]", post: "dict[str, Any]", worktree: str) -> list[str]:
    key, pattern = post["edit_tools"].get(call.get("tool_name"), (None, None))
    value = (call.get("tool_input") or {}).get(key) if key else None
    if not isinstance(value, str):
        return []
    paths = re.findall(pattern, value) if pattern else [value]
    folder = call.get("cwd") or worktree
    return [os.path.realpath(os.path.join(folder, os.path.expanduser(path.strip()))) for path in paths]


def linked_worktrees(common_dir: str) -> "Iterator[tuple[str, str]]":
    """Each one's path, and git's name for it; its folder may have been deleted."""
    linked = os.path.join(common_dir, "worktrees")
    for name in os.listdir(linked) if os.path.isdir(linked) else ():
        try:
            with open(os.path.join(linked, name, "gitdir"), "rb") as file:
                dot_git = os.fsdecode(file.read().removesuffix(b"\n"))
        except OSError:
            continue
        yield os.path.realpath(os.path.join(linked, name, os.path.dirname(dot_git))), name


def _is_ignored(worktree: str, path: str) -> bool:
    import subprocess

    def ask(folder: str) -> int:
        question = ["git", "-C", folder, "check-ignore", "-q", "--", f"./{os.path.relpath(target, folder)}"]
        return subprocess.run(question, stderr=subprocess.DEVNULL).returncode

    nearest = target = os.path.join(worktree, path)
    if (answer := ask(worktree)) in (0, 1):
        return answer == 0
    # Inside a submodule, only that can tell.
    while not os.path.isdir(nearest := os.path.dirname(nearest)):
        pass
    return ask(nearest) == 0


def _trespass(target: str, marker: "dict[str, Any]", post: "dict[str, Any]") -> str | None:
    worktree = marker["worktree"]
    checkouts = worktree, post["main"], post["common_dir"], *dict(linked_worktrees(post["common_dir"]))
    holders = [root for root in checkouts if f"{target}/".startswith(f"{root}/")]
    if not holders:
        return None
    # The innermost: worktrees may lie inside the main checkout.
    checkout = max(holders, key=len)
    path = os.path.relpath(target, checkout)
    if checkout == post["common_dir"]:
        return f"{target} is among git's own files. Use git commands instead."
    if checkout != worktree:
        which = "the main checkout" if checkout == post["main"] else "another worktree"
        return f"{target} is in {which}. Work only in your own worktree: use {os.path.join(worktree, path)}."
    if may_change(path, marker["footprint"], marker["shared_paths"], marker["output_path"]):
        return None
    if _is_ignored(worktree, path):
        return None
    import shlex

    grant = f"dispatch-ticket say {marker['id']} --add-footprint {shlex.quote(path)}"
    allowed = ", ".join(filter(None, (*marker["footprint"], marker["output_path"]))) or "no file"
    return (
        f"{path} is outside your footprint ({allowed}). If the ticket needs it, end your turn and say so: "
        f"your sender can grant it with `{grant}`."
    )


def _overspend(counter: str, marker: "dict[str, Any]", writes_output: bool) -> str | None:
    """Counts the call if the quota allows it. Calls made side by side take turns here."""
    import fcntl

    quota, budget, pacing = marker["quota"]
    with open(counter, "ab", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        left = quota - os.fstat(file.fileno()).st_size
        if left <= 0:
            return (
                f"Your quota of {quota} tool calls is spent. End your turn, and say what is missing. {pacing}"
            )
        if left <= budget and not writes_output:
            output = os.path.join(marker["worktree"], marker["output_path"] or "")
            return f"{left} of your {quota} tool calls are left, and only for writing {output}. {pacing}"
        file.write(b".")
    return None


def _caught_up(pane_folder: str, command: list[str]) -> "Any":
    """The post, once the dispatch has been looked at: a call after a turn's end is of one typed since."""
    import contextlib
    import subprocess

    with contextlib.suppress(subprocess.TimeoutExpired):
        subprocess.run(command, capture_output=True, timeout=_CATCH_UP_S)
    return _load(os.path.join(pane_folder, POST))


def denial(pane_folder: str, call: "dict[str, Any]") -> str | None:
    try:
        post = _load(os.path.join(pane_folder, POST))
        marker = _load(post["marker"])
    except FileNotFoundError:
        return None  # The dispatch was closed, and the pane kept.
    if marker["token"] != post["token"]:
        return None
    targets = _targets(call, post, marker["worktree"])
    for target in targets:
        if reason := _trespass(target, marker, post):
            return reason
    if not marker["quota"]:
        return None
    if post.get("catch_up"):
        post = _caught_up(pane_folder, post["catch_up"])
    output = os.path.realpath(os.path.join(marker["worktree"], marker["output_path"] or ""))
    counter = os.path.join(pane_folder, f"calls-{post['token']}-{post['turn']}")
    return _overspend(counter, marker, writes_output=set(targets) == {output})


def main(pane_folder: str) -> None:
    try:
        reason = denial(pane_folder, json.load(sys.stdin.buffer))
    except Exception as error:
        # Any other exit code would let the call through.
        reason = f"The fence could not check this call ({error!r}). End your turn and report this."
    if reason:
        os.write(2, f"dispatch-ticket: {reason}\n".encode(errors="replace"))
    os._exit(DENY if reason else 0)
