"""The live dispatches, as `run` keeps an eye on them."""

import time
from dataclasses import replace

from dispatcher.backlog import steps
from dispatcher.backlog.care import Diagnosis, Need, Sighting
from dispatcher.backlog.schedule import Stage
from dispatcher.backlog.steps import Action, Standing, Step
from dispatcher.lifecycle import watchers
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.looking import current_turn
from dispatcher.lifecycle.new_turns import worklog_of
from dispatcher.model.checks import Delivers
from dispatcher.model.hosts import LOCAL_HOST
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.project import Config
from dispatcher.store import marker_files, markers
from dispatcher.store.markers import Marker
from dispatcher.turns.recorder import Closed, TurnRecorder

# Between two looks at a dispatch whose files show no news.
_PAUSE_AT_WORK_S = 0.5
_PAUSE_AT_REST_S = 2.0
_FOLLOW_EVERY_S = 2.0
_ACTIONS = {
    Need.RESUME: Action.RESUME,
    Need.RESUBMIT: Action.RESUBMIT,
    Need.RETRY: Action.RETRY,
    Need.WAKE: Action.WAKE,
    Need.GO_ON: Action.GO_ON,
    Need.SEND_BACK: Action.SEND_BACK,
}


class Live:
    def __init__(self, context: Context, config: Config) -> None:
        self._context = context
        self._config = config
        self.markers: dict[str, Marker] = {}  # By id.
        self._recorders: dict[str, TurnRecorder] = {}  # By token, as are the turns.
        self._turns: dict[str, Turn] = {}
        self._has_met_a_close = False
        self._follow_at = 0.0
        self.looked_at: list[Marker] = []  # Since the caller last emptied it.

    def has_changed(self) -> bool:
        """Whether a dispatch has been sent or closed since the markers were read."""
        return self._has_met_a_close or marker_files.live_ids(self._context.repo) != list(self.markers)

    def read_markers(self) -> None:
        self._has_met_a_close = False
        self.markers = {marker.id: marker for marker in markers.live(self._context.repo)}
        for token in self._recorders.keys() - {marker.token for marker in self.markers.values()}:
            del self._recorders[token]
            self._turns.pop(token, None)

    def follow_hosts(self) -> None:
        """Keep the news of the dispatches on hosts coming, and have lost connections made again."""
        by_host = {marker.host: marker for marker in self.markers.values() if marker.host}
        if by_host and time.monotonic() >= self._follow_at:
            self._follow_at = time.monotonic() + _FOLLOW_EVERY_S
            for marker in by_host.values():
                watchers.follow(self._context.repo, marker)

    def reviewer_of(self, token: str) -> Marker | None:
        return next((marker for marker in self.markers.values() if marker.review_of == token), None)

    def has_news(self, marker: Marker) -> bool:
        turn = self._turns.get(marker.token)
        if not turn or not self._context.ledger.turns.is_current(turn):
            return True
        pause = _PAUSE_AT_REST_S if turn.state.is_over else _PAUSE_AT_WORK_S
        return self._recorders[marker.token].news.is_due(pause)

    def look(self, marker: Marker) -> Sighting:
        """Look at a dispatch that has a turn. Raises `Closed` if it is no more."""
        if marker.token not in self._recorders:
            self._recorders[marker.token] = self._context.recorder_for(marker)
        recorder = self._recorders[marker.token]
        self.looked_at.append(marker)
        try:
            turn = current_turn(recorder)
        except Closed:
            self._has_met_a_close = True
            raise
        self._turns[marker.token] = turn
        self.markers[marker.id] = recorder.marker
        is_stalled = turn.state is State.STALLED
        return Sighting(
            turn,
            now=time.time(),
            retries=self._config.retries if marker.retries is None else marker.retries,
            spent_budget=recorder.marker.limits.spent_budget(turn),
            stall_after=self._config.stall_after,
            quiet_s=recorder.quiet_s(),
            dialog=recorder.outcome.dialog,
            is_being_typed=is_stalled and (recorder.outcome.underway or self._context.is_held(marker.id)),
            owes_commits=marker.delivers is Delivers.COMMITS,
            has_changed_anything=lambda: worklog_of(recorder).has_changed_anything(turn),
        )


def host_of(marker: Marker) -> str:
    return marker.host.name if marker.host else LOCAL_HOST


def standing_of(marker: Marker, seen: Sighting, found: Diagnosis, review: str | None = None) -> Standing:
    """Return how a ticket stands, given that this dispatch of it is not done."""
    turn = seen.turn
    if found.need is Need.A_PERSON:
        return steps.needs_you(found.detail)
    if found.need is Need.CHECKS:
        return steps.running(Stage.AT_REST, State.CHECKING)
    if found.need is Need.TIME:
        standing = steps.running(Stage.AT_WORK, _activity(seen), found.detail)
        limited_runtime = marker.runtime if found.is_at_usage_limit else None
        return replace(standing, limited_runtime=limited_runtime, host=host_of(marker))
    step = Step(_ACTIONS[found.need], marker.id, marker.token, turn.number, turn.state, review)
    # Until its turn had ended by itself, it had a slot, and it keeps that.
    stage = Stage.WANTS_AGENT if found.need is Need.SEND_BACK else Stage.AT_WORK
    return replace(steps.running(stage, step.action, found.detail, step), host=host_of(marker))


def _activity(seen: Sighting) -> str:
    if seen.dialog:
        return State.BLOCKED
    if seen.turn.is_being_sent_back:
        return Action.SEND_BACK
    return State.WORKING if seen.is_being_typed else seen.turn.state
