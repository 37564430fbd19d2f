"""The `--wait` and `--timeout` of the commands that type."""

from dispatcher.lifecycle.context import Context
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import BadInput


def check_timeout(wait: bool, timeout: float | None) -> None:
    """Raise if a command that types was given a timeout with no wait to limit."""
    if timeout is not None and not wait:
        raise BadInput("--timeout limits --wait; add that, or leave it out. Nothing was typed")


def wait_after(context: Context, sent: Dispatch, timeout: float | None) -> Dispatch:
    """Do the `--wait` of a command that typed."""
    from dispatcher.lifecycle.waiting import Until, wait_for  # No launch should wait for this import.

    if not sent.has_pane:
        return sent
    (ended,) = wait_for(context, [context.recorder_of(sent)], Until(timeout=timeout))
    ended.warnings = tuple(dict.fromkeys((*sent.warnings, *ended.warnings)))
    return ended
