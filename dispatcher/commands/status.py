"""`status`: what each dispatch is doing."""

from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.lifecycle.reports import look_and_report, look_and_report_all
from dispatcher.model.dispatch import Dispatch, Ref


def status(dispatch: Ref, *, cwd: Folder = None) -> Dispatch:
    with open_context(cwd) as context:
        return look_and_report(context, context.recorder_of(dispatch))


def status_all(*, cwd: Folder = None) -> list[Dispatch]:
    with open_context(cwd) as context:
        return look_and_report_all(context)
