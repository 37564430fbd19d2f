"""A backlog as it stands now: each ticket's standing, kept up to date, and what the schedule makes of it."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace

from dispatcher.backlog import bars, order, schedule, steps
from dispatcher.backlog.bars import Bar
from dispatcher.backlog.care import MOST_TRIES
from dispatcher.backlog.options import Options
from dispatcher.backlog.placement import Choices, Placement
from dispatcher.backlog.roster import Roster
from dispatcher.backlog.schedule import Board, Decision, Reason, Stage, Wait
from dispatcher.backlog.sighting import Live
from dispatcher.backlog.standing import Standings
from dispatcher.backlog.steps import Action, Standing
from dispatcher.backlog.tickets import Ticket
from dispatcher.backlog.tries import Tries
from dispatcher.lifecycle.context import Context
from dispatcher.model.backlog import Outcome, TicketResult
from dispatcher.model.errors import DispatchError, summary_of
from dispatcher.project import Project
from dispatcher.store import mirrors
from dispatcher.store.markers import Marker
from dispatcher.turns.recorder import Closed
from dispatcher.workspace.branches import list_branches

_NEEDS_YOU = 5


class Backlog:
    def __init__(
        self,
        context: Context,
        project: Project,
        tickets: Sequence[Ticket],
        options: Options,
        note: Callable[[str], None],
    ) -> None:
        self.note = note
        self._warned: set[str] = set()
        self.context = context
        self.project = project
        self.options = options
        self.tickets = {ticket.id: ticket for ticket in tickets}
        self.standings: dict[str, Standing] = {}
        self.tries = Tries()
        self.roster = Roster(project, options.hosts, note)
        self.placement = Placement(self.roster, options)
        self.red_target: Bar | None = None
        self._live = Live(context, project.config)
        self.finder = Standings(context, options, self._live)
        self._tasks: Sequence[schedule.Task] = ()
        self._brake = bars.Brake()
        self._others: list[Marker] | None = None
        self._bars_of_others: dict[str, Bar] = {}
        # The dispatches of each ticket that has begun. With none, another command is just sending one.
        self._watched: dict[str, list[Marker]] = {}
        self._failed_looks: Counter[str] = Counter()

    def warn(self, warnings: Iterable[str]) -> None:
        """Note each warning that is new."""
        for warning in warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                self.note(f"warning: {warning}")

    def has_been_sent(self, ticket: Ticket) -> bool:
        """Whether the ticket is past the gate: it has a dispatch, or has had one and needs no other."""
        if self.tickets[ticket.id] is not ticket:
            return False  # Another has its id, which the gate will say.
        return self.standings[ticket.id].stage not in (Stage.QUEUED, Stage.SET_ASIDE)

    def is_on_a_host(self, ticket: Ticket) -> bool:
        marker = self._live.markers.get(ticket.id)
        return marker is not None and marker.host is not None

    def is_out_of_reach(self, dispatch_id: str) -> bool:
        marker = self._live.markers.get(dispatch_id)
        return marker is not None and bool(mirrors.load(self.context.repo, marker.token).out_of_reach)

    def keep_up_with_hosts(self) -> None:
        self._live.follow_hosts()
        self.roster.keep_up()

    def look_at_all(self) -> None:
        self.standings = {}
        self.refresh(stale=self.tickets.keys())

    def refresh(self, stale: Iterable[str] = (), busy: Container[str] = ()) -> bool:
        """Look at the `stale` tickets, and at those with news, unless `busy`. Returns whether any changed."""
        due = dict.fromkeys(stale)
        has_changed = bool(due) or self._live.has_changed()
        if has_changed:
            self._live.read_markers()
            self.finder.branches = list_branches(self.context.repo.main)
            due |= dict.fromkeys(self._watched)
            due |= dict.fromkeys(name for name in self._live.markers if name in self.tickets)
        for name, watched in self._watched.items():
            if not watched or any(map(self._live.has_news, watched)):
                due[name] = None
        for name in due:
            if name not in busy:
                has_changed |= self.put(name, self.tries.applied_to(self._look(name)))
        return has_changed

    def _look(self, name: str) -> Standing:
        """Return a ticket's standing, and note which of its dispatches are to be watched."""
        self._live.looked_at = []
        standing = self._standing_of(name)
        self._watched[name] = self._live.looked_at
        if not self._watched[name] and standing.outcome is not Outcome.RUNNING:
            del self._watched[name]
        return standing

    def _standing_of(self, name: str) -> Standing:
        """A dispatch that cannot be looked at affects its own ticket alone."""
        try:
            standing = self.finder.of(self.tickets[name])
        except Closed:
            return steps.running(Stage.AT_REST, steps.Action.CLOSE)
        except (DispatchError, OSError) as error:
            self._failed_looks[name] += 1
            if self._failed_looks[name] < MOST_TRIES:
                return self._standing_of(name)
            return steps.needs_you(summary_of(error))
        del self._failed_looks[name]
        return standing

    def put(self, name: str, standing: Standing) -> bool:
        """Note how a ticket stands, and return whether that is news."""
        before = self.standings.get(name)
        if before and before.outcome is not standing.outcome:
            self._brake.note_change(name, standing.outcome)
        self.standings[name] = standing
        return standing != before

    def with_outcome(self, *outcomes: Outcome) -> list[Ticket]:
        return [
            self.tickets[name] for name, standing in self.standings.items() if standing.outcome in outcomes
        ]

    def board(self) -> Board:
        self._tasks = self._tasks or order.tasks_of(self.project, list(self.tickets.values()))
        stages = {name: standing.stage for name, standing in self.standings.items()}
        choices = self._choices()
        hosts = {name: one.hosts for name, one in choices.items()}
        slots = self.options.cap or len(self.tickets)
        return Board(self._tasks, stages, slots, frozenset(self._bars(choices)), self.roster.slots, hosts)

    def _choices(self) -> dict[str, Choices]:
        """Return where each ticket is at work, or where its next agent may go."""
        limits = bars.of_usage_limits(self.standings)
        found = {}
        for name, standing in self.standings.items():
            if standing.stage is Stage.QUEUED:
                found[name] = self.placement.of_start(self.tickets[name], limits)
            elif standing.step and standing.step.action is Action.REVIEW:
                found[name] = self.placement.of_review(limits)
            elif standing.stage in (Stage.AT_WORK, Stage.WANTS_AGENT):
                found[name] = Choices((standing.host,))
        return found

    def _bars(self, choices: dict[str, Choices]) -> dict[str, Bar]:
        """Return what keeps each ticket from getting its next agent, apart from the other tickets."""
        of_others = self._of_others()
        found = {name: one.bar for name, one in choices.items() if one.bar}
        for ticket in self.with_outcome(Outcome.QUEUED):
            if bar := self.red_target or self._brake.bar or of_others.get(ticket.id):
                found[ticket.id] = bar
        return found

    def _of_others(self) -> dict[str, Bar]:
        """Return the bars of the claims that the schedule does not know of."""
        others = [marker for marker in self._live.markers.values() if self._is_outside(marker)]
        widened = [marker for marker in self._live.markers.values() if self._is_widened(marker)]
        if [*others, *widened] != self._others:
            self._others = [*others, *widened]
            tickets = list(self.tickets.values())
            self._bars_of_others = bars.of_widened(self.project, tickets, widened)
            self._bars_of_others |= bars.of_others(self.context, self.project, tickets, others)
        return self._bars_of_others

    def _is_widened(self, marker: Marker) -> bool:
        """Whether a ticket's dispatch holds more than the ticket says, by a grant or since an edit."""
        ticket = self.tickets.get(marker.id)
        return ticket is not None and not set(marker.footprint) <= set(ticket.brief.footprint)

    def _is_outside(self, marker: Marker) -> bool:
        ticket = self.tickets.get(marker.id)
        if ticket and ticket.owns(marker):
            return self.standings[ticket.id].stage is Stage.THROUGH
        is_stale = self.context.was_never_sent(marker) and not self.context.is_held(marker.id)
        return not marker.review_of and not is_stale

    def results(self, decision: Decision) -> list[TicketResult]:
        """Return each ticket's result, in the order of the files."""
        barred = self._bars(self._choices())
        return [self._result(name, decision.waits.get(name), barred.get(name)) for name in self.tickets]

    def _result(self, name: str, wait: Wait | None, bar: Bar | None) -> TicketResult:
        standing = self.standings[name]
        result = TicketResult(
            self.tickets[name].key,
            name,
            standing.outcome,
            standing.landed,
            standing.detail,
            standing.activity,
        )
        if standing.outcome is Outcome.NEEDS_YOU:
            return replace(result, exit_code=_NEEDS_YOU)
        if bar and (not wait or wait.reason is Reason.BARRED):
            return replace(result, detail=bar.detail, exit_code=bar.exit_code)
        return replace(result, detail=self.explain(wait)) if wait else result

    def explain(self, wait: Wait) -> str:
        if not wait.on:
            bounds = (self.options.cap, sum(self.roster.slots.values()))
            return f"it waits for one of the {min(filter(None, bounds))} slots"
        why = (
            f"it comes after {wait.on}"
            if wait.reason is Reason.AFTER
            else f"its footprint overlaps {wait.on}"
        )
        if self.standings[wait.on].outcome is Outcome.NEEDS_YOU:
            return f"{why}, which needs you"
        return why
