"""Recording one dispatch's turns: observe, step, and store the result with its events.

Several processes may do this at once, and none holds a lock while it looks. A result is stored only if
nobody has changed the turn meanwhile; otherwise it is thrown away, and the look is made again.
"""

import time
from collections.abc import Callable

from dispatcher.model.errors import BadInput, DispatchError
from dispatcher.model.states import State
from dispatcher.model.turn import Turn, Verdict
from dispatcher.runtimes import registry
from dispatcher.runtimes.protocol import Cursor
from dispatcher.store import marker_files, markers, mirrors
from dispatcher.store.folders import log_error
from dispatcher.store.ledger import Ledger
from dispatcher.store.locks import Lock, is_locked
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo
from dispatcher.system.polling import poll
from dispatcher.turns.agent_pane import AgentPane, decode_cursor
from dispatcher.turns.news import News
from dispatcher.turns.observation import AgentFacts, Observation
from dispatcher.turns.observe import nothing_new, observe
from dispatcher.turns.sight import is_out_of_sight
from dispatcher.turns.step import Outcome, step


class Closed(BadInput):
    """The dispatch ended while we were looking at it."""

    def __init__(self, dispatch_id: str) -> None:
        super().__init__(f"{dispatch_id} was closed meanwhile; see `dispatch-ticket status`")


class TurnRecorder:
    def __init__(self, repo: Repo, ledger: Ledger, marker: Marker) -> None:
        self.repo = marker.view_of(repo)
        self.ledger = ledger
        self.marker = marker
        self.news = News()
        # What the last `record` found.
        self.outcome: Outcome

    @property
    def agent(self) -> AgentPane:
        return AgentPane.of(self.repo, self.marker)

    def latest(self) -> Turn | None:
        return self.ledger.turns.latest(self.marker.token)

    def text(self, turn: Turn) -> str:
        return self.ledger.turns.text(turn)

    def cursor(self, turn: Turn) -> Cursor:
        return self.agent.load_cursor(turn.cursor)

    def reload_marker(self) -> None:
        """Read the marker as it is now. Raises `Closed` if the dispatch is no more."""
        marker = markers.find(self.repo, self.marker.id)
        if not marker or marker.token != self.marker.token:
            raise Closed(self.marker.id)
        self.marker = marker

    def record(self, announce_stall: bool = False) -> Turn:
        """Observe the latest turn, store what is new, and return the turn. No reaction is run."""
        while True:
            turn = self.latest()
            assert turn, "only a dispatch that has a turn is observed"
            # After the turn, since `resume` writes the turn first and the marker second.
            self.reload_marker()
            if self.marker.host:
                outcome = self._as_its_host_tells(turn)
                if outcome.turn != turn and not self._store(outcome):
                    continue
                self.outcome = outcome
                return outcome.turn
            if is_out_of_sight(self.marker):
                # A look that cannot see records nothing. The turn's watcher does, from outside.
                self.news.note_look([marker_files.path_of(self.repo, self.marker.id)])
                self.outcome = Outcome(turn)
                return turn
            seen = self._observe(turn)
            outcome = step(turn, seen, announce_stall)
            if outcome.turn.state is State.GONE:
                self._check_not_closed()
            if outcome.turn == turn or self._store(outcome):
                self.outcome = outcome
                return outcome.turn

    def await_last_reply(self, turn: Turn) -> Turn:
        """Return the latest turn, once the tokens of its last reply are counted.

        A turn's end may be told a moment before the record has that reply.
        """
        if not self.marker.runtime or not turn.cursor:
            return turn
        runtime = registry.named(self.marker.runtime)

        def is_counted(latest: Turn) -> bool:
            return not decode_cursor(runtime, latest.cursor).is_ahead_of_record

        left_s = turn.progress.heard_at + runtime.quirks.record_lag_s - time.time()
        if left_s <= 0 or is_counted(turn):
            return turn
        poll(lambda: is_counted(self.record()), left_s)
        return self.outcome.turn

    def with_usage(self, turn: Turn) -> Turn:
        """Return this very turn with all of its tokens, for a report."""
        latest = self.await_last_reply(turn) if turn.state.is_over else turn
        if latest.number == turn.number:
            turn.progress.usage = latest.progress.usage
        return turn

    def _as_its_host_tells(self, turn: Turn) -> Outcome:
        """Return a turn that was observed on a host. Only `land` changes its verdict here."""
        self.news.note_look([mirrors.path_of(self.repo, turn.token)])
        verdict = turn.progress.verdict
        if verdict and turn.state is not State.GONE and verdict != Verdict(turn.state, turn.detail):
            no_agent = AgentFacts(name="", attach="", drift_advice="", record_lag_s=0)
            return step(turn, Observation(no_agent, time.time(), turn.progress, turn.cursor))
        mirror = mirrors.load(self.repo, turn.token)
        return Outcome(
            turn, dialog=mirror.report.dialog if mirror.report else None, underway=mirror.is_underway
        )

    def quiet_s(self) -> float:
        """Return how long the agent has left no trace."""
        told = mirrors.load(self.repo, self.marker.token).report if self.marker.host else None
        return self.news.quiet_s() + (told.quiet_s if told else 0)

    def _check_not_closed(self) -> None:
        """Raise if it is `close` that has ended the agent."""
        if is_locked(self.repo, Lock.CLOSING.of(self.marker.id)):
            raise Closed(self.marker.id)
        self.reload_marker()

    def _observe(self, turn: Turn) -> Observation:
        agent = self.agent
        try:
            signals = agent.runtime.record.signals(agent.agent, self.cursor(turn))
            self.news.note_look([*signals, marker_files.path_of(self.repo, self.marker.id)])
            return observe(agent, turn, lambda: self.text(turn))
        except (PermissionError, IsADirectoryError) as error:
            return self._unreadable(turn, error)  # Unlike a full disk, these do not pass.
        except (DispatchError, OSError):
            raise
        except Exception as error:
            return self._unreadable(turn, error)

    def _unreadable(self, turn: Turn, error: Exception) -> Observation:
        """Return the observation of a record that its runtime does not understand."""
        agent = self.agent
        cause = f"the record of {agent} cannot be read ({type(error).__name__})"
        seen = nothing_new(agent, turn)
        if turn.detail.startswith(cause):
            seen.unreadable = turn.detail  # It is in the log already.
        else:
            log = log_error(self.repo, f"reading the record of {turn.dispatch_id}", error)
            seen.unreadable = f"{cause}; see {log}. {agent.drift_advice}"
        return seen

    def _store(self, outcome: Outcome) -> bool:
        with self.ledger.unsynced(), self.ledger.transaction():
            if not self.ledger.turns.is_current(outcome.turn):
                return False
            self.ledger.turns.save(outcome.turn)
            for event in outcome.events:
                self.ledger.events.append(event)
        return True

    def amend(self, number: int, change: Callable[[Turn], None]) -> Turn:
        """Apply `change` to a turn as it is stored now, and return that. `change` must run no program."""
        with self.ledger.transaction():
            turn = self.ledger.turns.get(self.marker.token, number)
            assert turn
            change(turn)
            self.ledger.turns.save(turn)
        return turn
