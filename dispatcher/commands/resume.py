"""`resume`: reopen a dispatch whose agent is gone, keeping its claim and its worktree."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from dispatcher.hosts.refreshing import refresh
from dispatcher.lifecycle import launch
from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.lifecycle.reports import look_and_report, look_and_report_all
from dispatcher.lifecycle.resuming import resume_held
from dispatcher.model.dispatch import Dispatch, Ref, id_of
from dispatcher.model.errors import DispatchError
from dispatcher.model.states import State
from dispatcher.project import Project
from dispatcher.store import markers


def resume(dispatch: Ref, *, fresh: bool = False, socket: str | None = None, cwd: Folder = None) -> Dispatch:
    """Continue the stored conversation in a new pane, or with `fresh` start a new one from the brief."""
    with open_context(cwd) as context, context.hold(dispatch) as recorder:
        if recorder.marker.host:
            from dispatcher.hosts import steering  # Only a dispatch on a host needs it.

            return steering.resume(context, recorder.marker, fresh)
        return resume_held(Project.of(recorder.repo), recorder, fresh, socket)


def resume_many(
    dispatches: Sequence[Ref] | None = None,
    *,
    fresh: bool = False,
    socket: str | None = None,
    cwd: Folder = None,
) -> list[Dispatch]:
    """Resume several side by side; by default, all that are gone. One that fails says why in its `detail`."""

    def resume_one(dispatch: Dispatch) -> Dispatch:
        try:
            return resume(dispatch, fresh=fresh, socket=socket, cwd=cwd)
        except DispatchError as error:
            dispatch.detail = f"not resumed: {error}"
            return dispatch

    with open_context(cwd) as context:
        if dispatches is None:
            refresh(context, markers.live(context.repo))
            found = [dispatch for dispatch in look_and_report_all(context) if dispatch.state is State.GONE]
        else:
            ids = dict.fromkeys(id_of(dispatch) for dispatch in dispatches)
            found = [look_and_report(context, context.recorder_of(name)) for name in ids]
    with ThreadPoolExecutor(launch.AT_ONCE) as pool:
        return list(pool.map(resume_one, found))
