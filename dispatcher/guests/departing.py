"""Closing a guest. What came of that is kept until its home has it."""

import shutil

from dispatcher.guests import finding
from dispatcher.hosts.messages import Close, Known, Reply
from dispatcher.lifecycle.closed import Closing
from dispatcher.lifecycle.closing import check_can_close, close_held
from dispatcher.lifecycle.context import Context
from dispatcher.store import codec
from dispatcher.store.folders import guest_dir
from dispatcher.system.files import write_whole
from dispatcher.system.git import git_maybe
from dispatcher.workspace.worktrees import delete_branch_at


def close(context: Context, known: Known, call: Close) -> Reply:
    repo = context.repo
    account = finding.notes(repo, known.token) / "closing.json"
    if finding.live(repo, known):
        with context.hold(known.id) as recorder:
            if call.only_ask:
                check_can_close(context, [recorder], call.keep)
                return Reply()
            (closing,) = close_held(context, [recorder], call.keep, call.force)
        write_whole(account, codec.encode(closing).encode())
    if not account.exists():
        return Reply(
            warnings=["its host had no such dispatch open; `prune` there lists any work that it saved"]
        )
    closing = codec.decode(account.read_bytes(), Closing)
    saved = [git_maybe(repo.main, "rev-parse", "-q", "--verify", ref) for ref in closing.saved]
    warnings = list(closing.dispatch.warnings) if closing.dispatch else []
    return Reply(closing=closing, saved=list(filter(None, saved)), warnings=warnings)


def forget(context: Context, known: Known) -> None:
    """Delete the guest's folder, and the branch that was made for it if home has just that."""
    repo = context.repo
    if finding.live(repo, known):
        return
    marker = finding.closed(context, known)
    if marker and marker.created.branch and marker.branch and known.tip:
        delete_branch_at(repo, marker.branch, known.tip)
    shutil.rmtree(guest_dir(repo, known.token), ignore_errors=True)
