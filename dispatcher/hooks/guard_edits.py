"""The guard's rules for files: those of live dispatches, and our own, are not an orchestrator's to edit."""

import os

from dispatcher.hooks.guard_inputs import Denial, GuardConfig, LiveDispatch, live_dispatches
from dispatcher.model.footprint import covers
from dispatcher.system.linked_worktrees import linked_worktrees


def denial(config: GuardConfig, edited: list[str]) -> Denial | None:
    """Return why one of these files, given by its real path, may not be edited. None if all may."""
    if not edited:
        return None
    dispatches = live_dispatches(config)
    checkouts = [os.path.realpath(config.main_checkout)]
    checkouts += [path for path, _name in linked_worktrees(config.common_dir)]
    for target in edited:
        if denied := _own_files_denial(config, target) or _claim_denial(target, checkouts, dispatches):
            return denied
    return None


def _own_files_denial(config: GuardConfig, target: str) -> Denial | None:
    if _is_within(target, os.path.realpath(config.state_dir)):
        reason = f"{target} is dispatch-ticket's own state. Use its commands: `dispatch-ticket status`."
        return Denial("settings", target, reason)
    if _is_within(target, os.path.realpath(os.path.join(config.main_checkout, ".dispatch"))):
        reason = (
            f"{target} is in .dispatch/, which sets the gate and the checks, so a person edits it. "
            "Keep briefs elsewhere, and correct a refused one until `dispatch-ticket lint BRIEF` passes."
        )
        return Denial("settings", target, reason)
    return None


def _claim_denial(target: str, checkouts: list[str], dispatches: list[LiveDispatch]) -> Denial | None:
    """`checkouts` begins with the main one, where a dispatch holds only its own files."""
    holders = [checkout for checkout in checkouts if _is_within(target, checkout)]
    if not holders:
        return None
    holder = max(holders, key=len)  # Worktrees may lie inside the main checkout.
    for dispatch in dispatches:
        if holder == dispatch.worktree and holder != checkouts[0]:
            return _ask_instead("worktree", target, "is in the worktree of", dispatch)
    path = os.path.relpath(target, holder)
    for dispatch in dispatches:
        if _owns(dispatch, path):
            return _ask_instead("owned-file", target, "belongs to", dispatch)
    return None


def _owns(dispatch: LiveDispatch, path: str) -> bool:
    if path == dispatch.output_path:
        return True
    return covers(dispatch.footprint, path) and not covers(dispatch.shared_paths, path)


def _ask_instead(rule: str, target: str, relation: str, dispatch: LiveDispatch) -> Denial:
    reason = (
        f"{target} {relation} the live dispatch {dispatch.id}. Have its agent make the change, with "
        f'`dispatch-ticket say {dispatch.id} "TEXT"`, or wait until it has landed or is closed.'
    )
    return Denial(rule, target, reason, dispatch.id)


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")
