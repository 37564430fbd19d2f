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
    checkouts = _checkouts(config)
    for target in edited:
        denied = (
            _own_files_denial(config, target)
            or _worktree_denial(target, checkouts, dispatches)
            or _owned_file_denial(target, checkouts, dispatches)
        )
        if denied:
            return denied
    return None


def worktree_denial(config: GuardConfig, folder: str) -> Denial | None:
    """Return why the checkout that holds this folder may not be changed as a whole. None if it may."""
    return _worktree_denial(folder, _checkouts(config), live_dispatches(config))


def _checkouts(config: GuardConfig) -> list[str]:
    """Return the real path of each checkout, the main one first."""
    linked = [path for path, _name in linked_worktrees(config.common_dir)]
    return [os.path.realpath(config.main_checkout), *linked]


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


def _worktree_denial(target: str, checkouts: list[str], dispatches: list[LiveDispatch]) -> Denial | None:
    holder = _holder(target, checkouts)
    if holder == checkouts[0]:
        return None  # In the main checkout, a dispatch holds only its own files.
    for dispatch in dispatches:
        if holder == dispatch.worktree:
            return _ask_instead("worktree", target, "is in the worktree of", dispatch)
    return None


def _owned_file_denial(target: str, checkouts: list[str], dispatches: list[LiveDispatch]) -> Denial | None:
    holder = _holder(target, checkouts)
    if not holder:
        return None
    path = os.path.relpath(target, holder)
    for dispatch in dispatches:
        if _owns(dispatch, path):
            denied = _ask_instead("owned-file", target, "belongs to", dispatch)
            denied.reason += " If it is a brief, a log or a note of your own, keep it outside the repository."
            return denied
    return None


def _holder(target: str, checkouts: list[str]) -> str | None:
    """Return the innermost checkout that holds a path. Worktrees may lie inside the main one."""
    return max((checkout for checkout in checkouts if _is_within(target, checkout)), key=len, default=None)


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
