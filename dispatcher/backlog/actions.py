"""Carrying out one step of one ticket. Each runs in a thread, with a context of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dispatcher.backlog import hosted
from dispatcher.backlog.options import Options
from dispatcher.backlog.remedies import Remedies, turn_of
from dispatcher.backlog.standing import foreign_branch
from dispatcher.backlog.steps import Action, Step
from dispatcher.backlog.tickets import Ticket
from dispatcher.backlog.vetting import REVIEWER
from dispatcher.brief.amend import amended
from dispatcher.brief.load import Source, source_of_values
from dispatcher.hosts import sending
from dispatcher.hosts.closing import close_held
from dispatcher.lifecycle import claims, review_brief
from dispatcher.lifecycle import plan as planning
from dispatcher.lifecycle.company import Company
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.execute import execute
from dispatcher.model.errors import Refused, TurnFailed
from dispatcher.project import Project
from dispatcher.store import markers
from dispatcher.workspace.branches import list_branches


@dataclass
class Actions:
    """Each public method returns warnings, and raises a `DispatchError` if its step fails."""

    context: Context
    project: Project
    options: Options
    is_called_off: Callable[[], bool]
    host: str | None  # Where the schedule has put the agent that is to be launched.

    def start(self, ticket: Ticket, step: Step, inputs: Sequence[str]) -> Sequence[str]:
        claims.undo_every_stale(self.context)
        closed = ticket.closed_dispatches(self.context.ledger)
        if markers.find(self.context.repo, ticket.id) or step.token != (closed[0].token if closed else None):
            return ()  # Another `run` has been quicker.
        if problem := foreign_branch(self.context, ticket, list_branches(self.context.repo.main)):
            raise Refused(problem)
        return self._send(amended(ticket.brief, ticket.target.name if ticket.target else None, inputs))

    def review(self, step: Step) -> Sequence[str]:
        claims.undo_every_stale(self.context)
        repo, ledger = self.context.repo, self.context.ledger
        assert step.token
        live = markers.live(repo)
        marker = next((one for one in live if one.token == step.token), None) or ledger.closed.by_token(
            step.token
        )
        turn = ledger.turns.latest(step.token)
        if not marker or not turn or any(one.review_of == step.token for one in live):
            return ()
        values = review_brief.fields_for(self.context, self.project, marker, turn)
        del values["output_path"]  # Its reply is its report, so that a backlog leaves no files behind.
        return self._send(
            source_of_values(f"the review of {marker.id}", {"role": REVIEWER, **values}), step.token
        )

    def _send(self, source: Source, review_of: str | None = None) -> Sequence[str]:
        host = self.project.host_called(self.host)
        options = planning.Options(runtime=self.options.runtime, host=host, review_of=review_of)
        if host:
            return sending.send(self.context, self.project, source, options).warnings
        options.socket = self.options.socket
        planned = planning.plan(self.context, self.project, source, options)
        sent = execute(self.context, planned, Company(is_called_off=self.is_called_off))
        if not sent.has_pane:
            raise TurnFailed(sent.detail)
        return sent.warnings

    def tend(self, step: Step) -> Sequence[str]:
        """Take a step on a live dispatch, unless its turn has moved on."""
        if step.action is Action.CLOSE:
            return self._close(step)
        if step.action is Action.CONFIRM:
            return hosted.confirm(self.context, step)
        if self.context.recorder_of(step.dispatch_id).marker.host:
            return hosted.remedy(self.context, step)
        return Remedies(self.context, self.project, self.options.socket).take(step)

    def _close(self, step: Step) -> Sequence[str]:
        with self.context.hold(step.dispatch_id) as recorder:
            if recorder.marker.host:
                hosted.check_in_reach(self.context, recorder.marker)
            if not turn_of(recorder, step):
                return ()
            # A reviewer owns no work, and whatever it has left is saved.
            is_our_reviewer = recorder.marker.review_of is not None
            (closing,) = close_held(self.context, [recorder], keep=False, force=is_our_reviewer)
            return [f"{closing.id}: {line}" for line in closing.rescue.lines()]
