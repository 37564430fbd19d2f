"""Each call about one guest, as the command that a person would run here.

A process serves one call, so it imports only what that needs.
"""

import contextlib
from collections.abc import Iterator

from dispatcher.guests import finding
from dispatcher.hosts import messages
from dispatcher.hosts.messages import Known, Reply, Request
from dispatcher.lifecycle.catching_up import catch_up
from dispatcher.lifecycle.context import Context
from dispatcher.model.errors import BadInput
from dispatcher.store.locks import lock_path
from dispatcher.system.files import first_free, write_whole


def carry_out(context: Context, request: Request) -> Reply:
    if isinstance(request.call, messages.Vet):
        from dispatcher.guests import tending

        return tending.vet(context, request.call, request.settings or {})
    (known,) = request.about
    call = request.call
    if isinstance(call, messages.ShowDiff):
        return _diff(context, known, call)
    if isinstance(call, messages.Tend):
        from dispatcher.guests import tending

        with _alone(context, known):
            _update_settings(context, request)
            return tending.tend(context, known, call)
    if not isinstance(call, messages.Send | messages.Say | messages.Close | messages.Forget):
        _update_settings(context, request)
        return _steer(context, finding.live_or_raise(context.repo, known).id, call)
    with _alone(context, known):
        _update_settings(context, request)
        return _once(context, request.home, known, call)


def _update_settings(context: Context, request: Request) -> None:
    (known,) = request.about
    is_needed = isinstance(request.call, messages.Send) or finding.live(context.repo, known)
    if request.settings is not None and is_needed:
        finding.put_settings(context.repo, known.token, request.settings)


@contextlib.contextmanager
def _alone(context: Context, known: Known) -> Iterator[None]:
    """Wait for the request that this one repeats, which goes on although its connection was lost."""
    lock = lock_path(context.repo, finding.lock_name(known.token))
    with first_free([lock], meanwhile=lambda: None):
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def _once(
    context: Context,
    home: str,
    known: Known,
    call: messages.Send | messages.Say | messages.Close | messages.Forget,
) -> Reply:
    match call:
        case messages.Send():
            from dispatcher.guests import arriving

            return Reply(warnings=arriving.send(context, home, known, call))
        case messages.Say():
            _say(context, known, call)
        case messages.Close():
            from dispatcher.guests import departing

            return departing.close(context, known, call)
        case messages.Forget():
            from dispatcher.guests import departing

            departing.forget(context, known)
    return Reply()


def _say(context: Context, known: Known, call: messages.Say) -> None:
    from dispatcher.commands.say import say

    finding.live_or_raise(context.repo, known)
    say(
        known.id,
        call.text,
        turn=call.turn or _turn_of_request(context, known, call),
        add_footprint=call.add_footprint,
        token_budget=call.token_budget,
        submit=call.submit,
        receipt_timeout=call.receipt_timeout,
        cwd=context.repo.main,
    )


def _turn_of_request(context: Context, known: Known, call: messages.Say) -> int | None:
    """Return the number of the turn that this request has made, or else of the next, which is noted first."""
    turns = context.ledger.turns
    token = finding.live_or_raise(context.repo, known).token
    latest = turns.latest(token)
    if not call.text or not latest:
        return None
    note = finding.notes(context.repo, known.token) / f"say-{call.request}"
    earlier = turns.get(token, int(note.read_text())) if note.exists() else None
    if earlier and turns.text(earlier).endswith(call.text):
        return earlier.number
    write_whole(note, str(latest.number + 1).encode())
    return latest.number + 1


def _steer(context: Context, dispatch_id: str, call: messages.Call) -> Reply:
    import dispatcher

    here = context.repo.main
    match call:
        case messages.Answer():
            dispatcher.answer(dispatch_id, call.choice, as_text=call.as_text, cwd=here)
        case messages.Peek():
            return Reply(screen=dispatcher.peek(dispatch_id, call.lines, cwd=here)[1])
        case messages.Interrupt():
            dispatcher.interrupt(dispatch_id, cwd=here)
        case messages.Resubmit():
            dispatcher.resubmit(dispatch_id, receipt_timeout=call.receipt_timeout, cwd=here)
        case messages.Resume():
            return Reply(warnings=list(dispatcher.resume(dispatch_id, fresh=call.fresh, cwd=here).warnings))
        case messages.Check():
            dispatcher.check(dispatch_id, cwd=here)
    return Reply()


def _diff(context: Context, known: Known, call: messages.ShowDiff) -> Reply:
    from dispatcher.history import changes

    marker = finding.live(context.repo, known) or finding.closed(context, known)
    if not marker:
        raise BadInput(f"it has no record of {known.id}; `git log` at home shows the commits")
    catch_up(context, known.id)
    return Reply(diff=changes.find(context.repo, context.ledger, known.id, call.turn, marker.token))
