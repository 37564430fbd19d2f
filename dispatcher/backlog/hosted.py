"""The steps of a dispatch that is on a host. Each raises `Unreachable` if that does not answer."""

from collections.abc import Sequence

from dispatcher.backlog.remedies import feedback_on, turn_of
from dispatcher.backlog.steps import Action, Step
from dispatcher.hosts import asking, outbound, sending
from dispatcher.hosts.messages import Look, Tend
from dispatcher.lifecycle.context import Context
from dispatcher.model.errors import Unreachable
from dispatcher.store import mirrors
from dispatcher.store.markers import Marker

# A step that makes a turn is logged when that turn comes home.
_LOGGED_AS = {Action.RESUME: "resume", Action.RESUBMIT: "resubmit", Action.WAKE: "interrupt"}


def confirm(context: Context, step: Step) -> Sequence[str]:
    """Repeat a send whose answer was lost."""
    with context.hold(step.dispatch_id) as recorder:
        marker = recorder.marker
        if marker.token != step.token or not sending.is_unconfirmed(context.repo, marker):
            return ()
        return sending.finish(context, marker).warnings


def remedy(context: Context, step: Step) -> Sequence[str]:
    """Have the host take a step, unless the turn has moved on."""
    with context.hold(step.dispatch_id) as recorder:
        marker = recorder.marker
        told = mirrors.load(context.repo, marker.token).report
        turn = turn_of(recorder, step)
        if not turn or not told:
            return ()
        call = Tend(step.action, turn.number, turn.state)
        if step.action is Action.SEND_BACK:
            call.state = told.state  # What `land` has turned away is still `done` there.
            call.words = feedback_on(turn, step.review)
        _bring_target(context, marker)
        return asking.act(context, marker, call, _LOGGED_AS.get(step.action)).warnings


def check_in_reach(context: Context, marker: Marker) -> None:
    asking.ask(context, marker, Look(), with_settings=False)


def _bring_target(context: Context, marker: Marker) -> None:
    try:
        outbound.bring_target(context.repo, marker)
    except Unreachable as error:
        asking.note_out_of_reach(context, [marker], error)
        raise
