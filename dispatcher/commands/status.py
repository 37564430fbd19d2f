"""`status`: what each dispatch is doing."""

from dispatcher.hosts.refreshing import refresh
from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.lifecycle.reports import look_and_report, look_and_report_all
from dispatcher.model.dispatch import Dispatch, Ref
from dispatcher.store import markers


def status(dispatch: Ref, *, cwd: Folder = None) -> Dispatch:
    with open_context(cwd) as context:
        recorder = context.recorder_of(dispatch)
        refresh(context, [recorder.marker])
        return look_and_report(context, recorder)


def status_all(*, cwd: Folder = None) -> list[Dispatch]:
    with open_context(cwd) as context:
        refresh(context, markers.live(context.repo))
        return look_and_report_all(context)
