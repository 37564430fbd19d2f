"""The loop of `run`: look, decide, and begin the steps that are due, until nothing is left to do."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from dispatcher.backlog import schedule, steps
from dispatcher.backlog.actions import Actions
from dispatcher.backlog.backlog import Backlog
from dispatcher.backlog.jobs import Job, Jobs, Report
from dispatcher.backlog.lander import Lander
from dispatcher.backlog.schedule import Decision, Stage
from dispatcher.backlog.steps import Action, Step
from dispatcher.lifecycle.context import Context
from dispatcher.model.backlog import Outcome, TicketResult, timed_out
from dispatcher.model.hosts import LOCAL_HOST
from dispatcher.project import Project

_GLANCE_S = 0.03
# However quiet it is, the tips are read and the schedule is asked this often.
_DECIDE_EVERY_S = 0.5


class Loop:
    def __init__(self, backlog: Backlog, tell: Callable[[TicketResult], None]) -> None:
        self._backlog = backlog
        self._tell = tell
        self._jobs = Jobs(backlog.context.repo, len(backlog.options.hosts) or 1)
        self._lander = Lander(backlog, self._jobs)
        self._told: dict[str, TicketResult] = {}

    def run(self, deadline: float = math.inf) -> list[TicketResult]:
        """Return how each ticket stands when nothing more can be done, or at the deadline."""
        try:
            has_ended = self._run_until(deadline)
        finally:
            self._jobs.call_off()
        self._backlog.refresh(stale=self._jobs.busy_tickets)
        results = self._tell_changes(schedule.decide(self._backlog.board()))
        return results if has_ended else timed_out(results)

    def _run_until(self, deadline: float) -> bool:
        decide_at = 0.0
        while True:
            has_changed = self._look()
            if has_changed or time.monotonic() >= decide_at:
                decide_at = time.monotonic() + _DECIDE_EVERY_S
                if not self._advance():
                    return True
            if time.monotonic() >= deadline:
                return False
            self._jobs.has_news.wait(_GLANCE_S)

    def _look(self) -> bool:
        """Take in the jobs that have ended, and the news of the agents. Returns whether there was any."""
        finished = list(self._jobs.finished())
        for job in finished:
            report = job.future.result()
            self._lander.take_in(report)
            self._backlog.warn(report.warnings)
            self._note_tries(job, report)
        stale = [name for job in finished for name in job.steps]
        return self._backlog.refresh(stale, self._jobs.busy_tickets) or bool(finished)

    def _note_tries(self, job: Job, report: Report) -> None:
        """Count the job's steps, unless a host's trouble has kept them from being taken."""
        backlog = self._backlog
        for name, step in job.steps.items():
            problem = report.problems.get(name, "")
            if job.launches_on and not report.is_hopeless:
                backlog.roster.note_launch(job.launches_on, problem)
            if report.is_a_hosts_fault or backlog.is_out_of_reach(step.dispatch_id):
                backlog.tries.postpone(step)
            else:
                backlog.tries.note(step, problem, report.is_hopeless)

    def _advance(self) -> bool:
        """Begin the steps that are due. Returns whether there is anything left to wait for."""
        backlog = self._backlog
        backlog.keep_up_with_hosts()
        if self._lander.read_tips():
            backlog.tries.forget_failed_landings()
            given_up = [ticket.id for ticket in backlog.with_outcome(Outcome.NEEDS_YOU)]
            backlog.refresh(given_up, self._jobs.busy_tickets)
        board = backlog.board()
        decision = schedule.decide(board)
        pending = {name: one.step for name, one in backlog.standings.items() if one.step}
        wanted = {name: step for name, step in pending.items() if self._may_go(name, decision)}
        self._begin({name: step for name, step in wanted.items() if backlog.tries.is_due(step)}, decision)
        self._tell_changes(decision)
        is_at_work = any(standing.stage is Stage.AT_WORK for standing in backlog.standings.values())
        # One that is barred awaits a review that no host can give.
        going_on = [one for one in backlog.with_outcome(Outcome.RUNNING) if one.id not in board.barred]
        return bool(wanted or is_at_work or self._jobs.running or going_on or backlog.roster.has_doubts)

    def _may_go(self, name: str, decision: Decision) -> bool:
        needs_a_slot = self._backlog.standings[name].stage in (Stage.QUEUED, Stage.WANTS_AGENT)
        return name in decision.go or not needs_a_slot

    def _begin(self, due: Mapping[str, Step], decision: Decision) -> None:
        ready = {name: step for name, step in due.items() if step.action is Action.LAND}
        if batch := self._lander.next_batch(ready):
            self._lander.land(batch)
            self._show_as_begun(batch)
        for name, step in due.items():
            if name not in ready and (step.action is not Action.START or self._lander.may_start()):
                host = decision.go.get(name, LOCAL_HOST)
                self._begin_one(name, step, host)
                self._show_as_begun({name: step}, host)

    def _begin_one(self, name: str, step: Step, host: str) -> None:
        ticket = self._backlog.tickets[name]
        outputs = [self._backlog.tickets[earlier].brief.output_path for earlier in ticket.after]

        def work(context: Context, project: Project) -> Report:
            actions = Actions(context, project, self._backlog.options, self._jobs.is_called_off, host)
            if step.action is Action.START:
                # One that was committed is not in the main checkout, unless that is on the target.
                inputs = [path for path in outputs if path and (context.repo.main / path).exists()]
                return Report(list(actions.start(ticket, step, inputs)))
            return Report(list(actions.review(step) if step.action is Action.REVIEW else actions.tend(step)))

        worktree = ticket.brief.worktree if step.action is Action.START and host == LOCAL_HOST else None
        launches_on = host if step.action in (Action.START, Action.REVIEW) else None
        self._jobs.begin({name: step}, work, worktree=worktree, launches_on=launches_on)

    def _show_as_begun(self, begun: Mapping[str, Step], host: str = LOCAL_HOST) -> None:
        """Give the tickets the standing that they keep until their job has ended."""
        for name, step in begun.items():
            standing = replace(self._backlog.standings[name], step=None)
            if step.action is Action.LAND and standing.stage is not Stage.THROUGH:
                standing = steps.running(Stage.AT_REST, step.action)
            elif standing.stage in (Stage.QUEUED, Stage.WANTS_AGENT):
                standing = replace(steps.running(Stage.AT_WORK, step.action, standing.detail), host=host)
            self._backlog.put(name, standing)

    def _tell_changes(self, decision: Decision) -> list[TicketResult]:
        results = self._backlog.results(decision)
        for result in results:
            if result != self._told.get(result.id):
                self._told[result.id] = result
                self._tell(result)
        return results
