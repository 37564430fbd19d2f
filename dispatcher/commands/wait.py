"""`wait`: until the latest turn has ended or needs someone."""

from collections.abc import Sequence
from typing import overload

from dispatcher.hosts.refreshing import refresh
from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.lifecycle.waiting import PARKED_AFTER_S, Until, reader_called, wait_for
from dispatcher.model.dispatch import Dispatch, Ref, id_of
from dispatcher.model.errors import BadInput


@overload
def wait(  # type: ignore[overload-overlap]
    dispatches: Ref,
    *,
    changed: bool = ...,
    reader: str | None = ...,
    timeout: float | None = ...,
    parked_after: float = ...,
    usage: bool = ...,
    cwd: Folder = ...,
) -> Dispatch: ...
@overload
def wait(
    dispatches: Sequence[Ref],
    *,
    any: bool = ...,
    changed: bool = ...,
    reader: str | None = ...,
    timeout: float | None = ...,
    parked_after: float = ...,
    usage: bool = ...,
    cwd: Folder = ...,
) -> list[Dispatch]: ...
def wait(
    dispatches: Ref | Sequence[Ref],
    *,
    any: bool = False,
    changed: bool = False,
    reader: str | None = None,
    timeout: float | None = None,
    parked_after: float = PARKED_AFTER_S,
    usage: bool = True,
    cwd: Folder = None,
) -> Dispatch | list[Dispatch]:
    """Return one dispatch for one, and a list for a list. With `any`, only the first that was ready.

    `changed` passes over a state that an earlier wait reported to the same `reader`. After `timeout`
    seconds, those that are not ready come back with `timed_out` set. Without `usage` it may return about
    0.1 s sooner, with the tokens of the last reply not yet counted.
    """
    until = Until(
        first=any,
        changed=changed,
        timeout=timeout,
        parked_after=parked_after,
        usage=usage,
        reader=reader_called(reader),
    )
    if isinstance(dispatches, str | Dispatch):
        (found,) = _wait([dispatches], until, cwd)
        return found
    return _wait(dispatches, until, cwd)


def _wait(dispatches: Sequence[Ref], until: Until, cwd: Folder) -> list[Dispatch]:
    with open_context(cwd) as context:
        if not dispatches:
            raise BadInput("there is no dispatch to wait for; `dispatch-ticket send` starts one")
        ids = dict.fromkeys(id_of(dispatch) for dispatch in dispatches)
        recorders = [context.recorder_of(name) for name in ids]
        refresh(context, [recorder.marker for recorder in recorders])
        return wait_for(context, recorders, until)
