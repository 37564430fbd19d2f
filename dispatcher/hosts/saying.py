"""`say` to a dispatch on a host. If its answer is lost, the same words again make no second turn."""

import os
from dataclasses import replace

from dispatcher.hosts import asking, outbound
from dispatcher.hosts.messages import Say
from dispatcher.lifecycle import grant
from dispatcher.lifecycle.context import Context
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import ConnectionLost, DispatchError
from dispatcher.store import audit, markers, mirrors
from dispatcher.store.mirrors import PendingSay
from dispatcher.turns.recorder import TurnRecorder


def say(context: Context, recorder: TurnRecorder, call: Say) -> Dispatch:
    """We hold the dispatch's lock. The call's `request` is filled in here."""
    repo, marker = context.repo, recorder.marker
    grant.check(recorder, call.add_footprint)
    outbound.bring_target(repo, marker)
    digest = audit.digest(call.text or "")
    with mirrors.changing(repo, marker.token) as mirror:
        earlier = mirror.pending_say
        is_repeat = earlier is not None and earlier.sha256 == digest
        pending = earlier if earlier and is_repeat else PendingSay(digest, os.urandom(8).hex())
        mirror.pending_say = pending
    call.request = pending.request
    granted = grant.widen(recorder, call.add_footprint)
    try:
        reply = asking.ask(context, marker, call)
    except ConnectionLost:
        raise
    except DispatchError:
        # This try has typed nothing. What came of an earlier one is still unknown.
        _note_pending(recorder, earlier)
        marker.footprint = tuple(pattern for pattern in marker.footprint if pattern not in granted)
        markers.save(repo, marker)
        raise
    _note_pending(recorder, None)
    if call.token_budget:
        marker.limits = replace(marker.limits, token_budget=call.token_budget)
        markers.save(repo, marker)
    return asking.report_after(context, marker, reply)


def _note_pending(recorder: TurnRecorder, pending: PendingSay | None) -> None:
    with mirrors.changing(recorder.repo, recorder.marker.token) as mirror:
        mirror.pending_say = pending
