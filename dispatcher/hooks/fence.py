"""The hook that keeps an agent's edits inside its footprint, and a researcher inside its quota.

It runs before every tool call, so it imports next to nothing. It reads the marker each time, so that
a grant counts at once. Exit 2 denies the call, and the agent is given what stderr holds.
"""

import json
import os
import re
import sys

from dispatcher.model.footprint import may_change
from dispatcher.system.linked_worktrees import linked_worktrees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# In the pane's folder: the marker's path, the turn, the main checkout and the runtime's editing tools.
POST = "post.json"
# Also there, after a move: the worktree's former paths, and a flag until the agent has been told.
_FORMER = "former-worktrees"
_UNTOLD = "move-untold"
# A running agent's hook names the pane's old folder. This tmux option of the pane has the new one, in hex.
FORWARDING_OPTION = "@dispatch_folder"
DENY = 2
_CATCH_UP_S = 10


def command(pane_folder: str) -> list[str]:
    # Without `site` and the environment: quicker, and proof against the project's own modules.
    start = "import sys; sys.path.append(sys.argv[1]); from dispatcher.fence import main; main(sys.argv[2])"
    package = os.path.dirname(os.path.dirname(__file__))
    return [sys.executable, "-I", "-S", "-c", start, os.path.dirname(package), pane_folder]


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
    # Any of these may have become a link to where the repository was moved.
    worktree = os.path.realpath(marker["worktree"])
    main_checkout = os.path.realpath(post["main"])
    common_dir = os.path.realpath(post["common_dir"])
    checkouts = worktree, main_checkout, common_dir, *dict(linked_worktrees(common_dir))
    holders = [root for root in checkouts if f"{target}/".startswith(f"{root}/")]
    if not holders:
        return None
    # The innermost: worktrees may lie inside the main checkout.
    checkout = max(holders, key=len)
    path = os.path.relpath(target, checkout)
    if checkout == common_dir:
        return f"{target} is among git's own files. Use git commands instead."
    if checkout != worktree:
        which = "the main checkout" if checkout == main_checkout else "another worktree"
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


def note_move(pane_folder: str, old_worktree: str, new_worktree: str) -> None:
    """Have the fence tell the agent where its worktree went, and keep its edits from the old path."""
    if old_worktree == new_worktree:
        return
    with open(os.path.join(pane_folder, _FORMER), "ab") as former:
        former.write(os.fsencode(old_worktree) + b"\0")
    if os.path.realpath(old_worktree) != new_worktree:
        open(os.path.join(pane_folder, _UNTOLD), "wb").close()


def former_worktrees(pane_folder: str) -> list[str]:
    """Return the paths that the worktree has had since the pane was opened, oldest first."""
    try:
        with open(os.path.join(pane_folder, _FORMER), "rb") as file:
            return os.fsdecode(file.read()).split("\0")[:-1]
    except FileNotFoundError:
        return []


def _news_of_move(pane_folder: str, worktree: str, targets: list[str]) -> str | None:
    """Return a denial for the first call after a move, and for each edit at a former path."""
    if not (former := former_worktrees(pane_folder)):
        return None
    news = f"Your worktree has moved to {worktree}. Work there from now on, and make this call again."
    try:
        os.unlink(os.path.join(pane_folder, _UNTOLD))
        return news
    except FileNotFoundError:
        pass
    for target in targets:
        at_former_path = any(target.startswith(f"{old}/") for old in former)
        if at_former_path and not target.startswith(f"{worktree}/"):
            return news
    return None


def _ask_pane(variable: str) -> str:
    """Return a tmux variable of the pane that we run in, or nothing."""
    import subprocess

    if not (pane := os.environ.get("TMUX_PANE")):
        return ""
    question = ["tmux", "-u", "display-message", "-p", "-t", pane, f"#{{{variable}}}"]
    try:
        answer = subprocess.run(question, capture_output=True, timeout=_CATCH_UP_S)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(answer.stdout).removesuffix("\n")


def _forwarded_folder() -> str | None:
    folder = os.fsdecode(bytes.fromhex(_ask_pane(FORWARDING_OPTION)))
    return folder if os.path.isdir(folder) else None


def _moved_folder() -> str | None:
    """Return the pane's folder in a repository that has moved, and mend that if no command has yet."""
    import contextlib
    import subprocess

    if folder := _forwarded_folder():
        return folder
    if agents_folder := _ask_pane("pane_current_path"):
        mend = [sys.executable, "-P", "-m", "dispatcher.lifecycle.relocate", agents_folder]
        with contextlib.suppress(subprocess.TimeoutExpired):
            subprocess.run(mend, capture_output=True, cwd="/", timeout=_CATCH_UP_S)
    return _forwarded_folder()


def denial(pane_folder: str, call: "dict[str, Any]") -> str | None:
    if not os.path.exists(os.path.join(pane_folder, POST)):
        pane_folder = _moved_folder() or pane_folder
    try:
        post = _load(os.path.join(pane_folder, POST))
        marker = _load(post["marker"])
    except FileNotFoundError:
        return None  # The dispatch was closed, and the pane kept.
    if marker["token"] != post["token"]:
        return None
    targets = _targets(call, post, marker["worktree"])
    if news := _news_of_move(pane_folder, marker["worktree"], targets):
        return news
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
