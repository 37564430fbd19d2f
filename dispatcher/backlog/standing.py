"""Where each ticket stands. That follows from the markers, the ledger and git, so no kill can lose it."""

from dataclasses import replace

from dispatcher.backlog import care, steps
from dispatcher.backlog.care import Need, Sighting
from dispatcher.backlog.options import Options
from dispatcher.backlog.schedule import Stage
from dispatcher.backlog.sighting import Live, host_of, standing_of
from dispatcher.backlog.steps import Action, Standing, Step
from dispatcher.backlog.tickets import Ticket
from dispatcher.checks.worklog import WorkLog
from dispatcher.hosts.sending import is_unconfirmed
from dispatcher.landing.candidates import has_work_to_land
from dispatcher.landing.record import last_review
from dispatcher.lifecycle.context import Context
from dispatcher.model.backlog import Outcome
from dispatcher.model.checks import ReviewVerdict
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store import mirrors
from dispatcher.store.landings import Landing
from dispatcher.store.markers import Marker
from dispatcher.workspace import branches
from dispatcher.workspace.branches import LOCAL, Branch, short_name
from dispatcher.workspace.worktrees import branch_tip

_ANOTHER_ID = "give the ticket another `dispatch_id` to have it built anew"


class Standings:
    def __init__(self, context: Context, options: Options, live: Live) -> None:
        self._context = context
        self._repo = context.repo
        self._ledger = context.ledger
        self._options = options
        self._live = live
        self._seen_live: set[str] = set()  # Tokens.
        self.branches: dict[str, Branch] = {}  # As the caller last listed them.
        self.trouble_at_github: dict[str, str] = {}  # By token.

    def of(self, ticket: Ticket) -> Standing:
        marker = self._live.markers.get(ticket.id)
        if marker and ticket.owns(marker):
            return self._of_live(ticket, marker)
        closed = ticket.closed_dispatches(self._ledger)
        if closed and (standing := self._of_closed(ticket, closed[0])):
            return self._without_its_reviewer(closed[0], standing)
        if not marker and (problem := foreign_branch(self._context, ticket, self.branches)):
            return steps.needs_you(problem, is_live=False)
        return self._queued(ticket)

    def _without_its_reviewer(self, closed: Marker, standing: Standing) -> Standing:
        """Close the reviewer of work that has landed meanwhile, however far its own send has come."""
        reviewer = self._live.reviewer_of(closed.token)
        if standing.stage is not Stage.THROUGH or not reviewer:
            return standing
        if reviewer.host and (out_of_reach := mirrors.load(self._repo, reviewer.token).out_of_reach):
            standing = replace(standing, detail=f"{reviewer.id} is still open: {out_of_reach}")
        if reviewer.host and is_unconfirmed(self._repo, reviewer):
            step = Step(Action.CONFIRM, reviewer.id, reviewer.token)
        elif self._ledger.turns.latest(reviewer.token):
            step = _step(Action.CLOSE, reviewer, self._live.look(reviewer).turn)
        else:
            return standing  # Its `send` died early. Each `run`, and each start, undoes such a claim.
        return replace(standing, step=step)

    def _queued(self, ticket: Ticket) -> Standing:
        closed = ticket.closed_dispatches(self._ledger)
        step = Step(Action.START, ticket.id, closed[0].token if closed else None)
        return Standing(Stage.QUEUED, Outcome.QUEUED, Outcome.QUEUED, step=step)

    def _awaiting_its_host(self, marker: Marker) -> Standing | None:
        """Return how a dispatch stands of which nothing may be decided until its host has answered."""
        if not marker.host:
            return None
        if out_of_reach := mirrors.load(self._repo, marker.token).out_of_reach:
            turn = self._live.look(marker).turn if self._ledger.turns.latest(marker.token) else None
            stage = Stage.AT_REST if turn and turn.state.is_over else Stage.AT_WORK
            standing = steps.running(stage, "unreachable", out_of_reach)
        elif is_unconfirmed(self._repo, marker):
            step = None if self._context.is_held(marker.id) else Step(Action.CONFIRM, marker.id, marker.token)
            standing = steps.running(Stage.AT_WORK, Action.START, step=step)
        else:
            return None
        return replace(standing, host=host_of(marker))

    def _of_live(self, ticket: Ticket, marker: Marker) -> Standing:
        if standing := self._awaiting_its_host(marker):
            self._seen_live.add(marker.token)
            reviewer = self._live.reviewer_of(marker.token)  # It keeps its slot meanwhile.
            return replace(standing, stage=Stage.AT_WORK, host=host_of(reviewer)) if reviewer else standing
        if not self._ledger.turns.latest(marker.token):
            return self._without_a_turn(marker) or self._queued(ticket)
        self._seen_live.add(marker.token)
        seen = self._live.look(marker)
        marker = self._live.markers[marker.id]
        found = care.diagnose(seen)
        if marker.spec_sha256 != ticket.spec_sha256:
            problem = f"its spec has changed since it was sent; undo that, or `close` {marker.id} first"
            stage = Stage.AT_WORK if seen.turn.state.is_running else Stage.AT_REST
            return replace(steps.needs_you(problem), stage=stage, host=host_of(marker))
        if found.need is not Need.NOTHING:
            return standing_of(marker, seen, found)
        landing = self._ledger.landings.get(marker.token)
        if landing and landing.is_logged and landing.tip == branch_tip(self._repo, marker.branch or ""):
            detail = f"{marker.id} is still open; `dispatch-ticket close {marker.id}` says why"
            return replace(_landed(landing.commit), detail=detail, step=_step(Action.LAND, marker, seen.turn))
        if not has_work_to_land(self._repo, marker):
            return replace(_delivered(marker), step=_step(Action.CLOSE, marker, seen.turn))
        return self._when_done(marker, seen.turn, seen)

    def _without_a_turn(self, marker: Marker) -> Standing | None:
        """Return None for the claim of a `send` that died, which the next start undoes."""
        if self._context.has_lost_turns(marker):
            return steps.needs_you(f"{marker.id}: {self._context.why_no_turn(marker)}")
        if not self._context.is_held(marker.id):
            return None
        return replace(steps.running(Stage.AT_WORK, Action.START), host=host_of(marker))

    def _of_closed(self, ticket: Ticket, marker: Marker) -> Standing | None:
        """Return None if the ticket is to be sent again."""
        turn = self._ledger.turns.latest(marker.token)
        assert turn
        landing = self._ledger.landings.get(marker.token)
        if landing and landing.is_logged:
            return self._of_landed(ticket, marker, turn, landing)
        verdict = turn.progress.verdict
        was_done = verdict is not None and verdict.state is State.DONE
        is_as_asked = was_done and marker.spec_sha256 == ticket.spec_sha256
        if is_as_asked and (standing := self._of_closed_when_done(ticket, marker, turn)):
            return standing
        if marker.token in self._seen_live:
            return steps.needs_you(f"{marker.id} was closed meanwhile; the next `run` sends it again", False)
        return None

    def _of_landed(self, ticket: Ticket, marker: Marker, turn: Turn, landing: Landing) -> Standing | None:
        target = ticket.target
        was = f"it landed on {landing.target} as {landing.commit[:12]}"
        if target and not target.holds(self._repo, landing.commit):
            if landing.target != target.branch:
                return None
            problem = f"{was}, which {target.name} lacks; bring that in, or {_ANOTHER_ID}"
            return steps.needs_you(problem, is_live=False)
        if marker.spec_sha256 != ticket.spec_sha256:
            problem = f"{was}, with another spec; take it out of the backlog, or {_ANOTHER_ID}"
            return steps.needs_you(problem, is_live=False)
        standing = _landed(landing.commit)
        branch = self.branches.get(f"{LOCAL}{marker.branch}")
        if marker.created.branch and not landing.has_deleted_branch and branch and branch.tip == landing.tip:
            return replace(standing, step=_step(Action.LAND, marker, turn))  # A kill has left its branch.
        return standing

    def _of_closed_when_done(self, ticket: Ticket, marker: Marker, turn: Turn) -> Standing | None:
        if not has_work_to_land(self._repo, marker):
            is_output_lost = marker.output_path and not (self._repo.main / marker.output_path).exists()
            return None if is_output_lost else _delivered(marker)
        if branch_tip(self._repo, marker.branch or ""):
            return self._when_done(marker, turn, seen=None)
        head = WorkLog(self._repo, self._ledger, marker).last_head(turn)
        was_merged_by_hand = head and ticket.target and ticket.target.holds(self._repo, head)
        return _landed(head) if was_merged_by_hand else None

    def _when_done(self, marker: Marker, turn: Turn, seen: Sighting | None) -> Standing:
        """Return how work stands that is yet to land. With no sighting, its dispatch is closed."""
        tip = branch_tip(self._repo, marker.branch or "")
        if self._options.review and tip and (standing := self._of_review(marker, turn, tip, seen)):
            return standing
        if not self._options.land:
            return Standing(
                Stage.AT_REST, Outcome.DONE, Outcome.DONE, f"`dispatch-ticket land {marker.id}` lands it"
            )
        if problem := self.trouble_at_github.get(marker.token):
            return steps.needs_you(problem)
        if self._options.pr and marker.published and marker.published.tip == tip:
            return Standing(Stage.AT_REST, Outcome.DONE, Outcome.DONE, marker.published.url)
        return steps.running(Stage.AT_REST, "ready", step=_step(Action.LAND, marker, turn))

    def _of_review(self, marker: Marker, turn: Turn, tip: str, seen: Sighting | None) -> Standing | None:
        """Return None once a reviewer has called this very commit ready."""
        reviewer = self._live.reviewer_of(marker.token)
        if reviewer and (standing := self._of_reviewer(reviewer, tip)):
            return standing
        review = last_review(self._context, tip)
        verdict = review.progress.verification.review if review and review.progress.verification else None
        if verdict is ReviewVerdict.READY:
            return None
        has_answered = review is not None and review.typed_at < turn.typed_at
        # If a person has had a word with the builder since, the reviewer is to hear of that.
        if not review or (has_answered and not turn.retries_used):
            return steps.running(Stage.WANTS_AGENT, "awaits review", step=_step(Action.REVIEW, marker, turn))
        if not seen:
            return steps.needs_you(
                f"its reviewer asks for changes, and {marker.id} is closed; mend its branch"
            )
        return standing_of(
            marker, seen, care.after_a_bad_review(seen, has_answered), review.progress.reply or ""
        )

    def _of_reviewer(self, reviewer: Marker, tip: str) -> Standing | None:
        if standing := self._awaiting_its_host(reviewer):
            return standing
        if not self._ledger.turns.latest(reviewer.token):
            return self._without_a_turn(reviewer)
        seen = self._live.look(reviewer)
        verification = seen.turn.progress.verification
        found = care.diagnose(seen)
        has_judged = found.need is Need.NOTHING and verification and verification.review
        if has_judged or reviewer.start_commit != tip:
            return steps.running(Stage.AT_REST, Action.REVIEW, step=_step(Action.CLOSE, reviewer, seen.turn))
        if found.need is Need.NOTHING:
            ask = f"dispatch-ticket say {reviewer.id} 'Give your verdict.'"
            return steps.needs_you(f"its reviewer gave no verdict; read its reply, and ask with `{ask}`")
        standing = standing_of(reviewer, seen, found)
        if standing.activity == State.WORKING:
            return replace(standing, activity=Action.REVIEW)
        return replace(standing, detail=f"{reviewer.id}: {standing.detail}")


def foreign_branch(context: Context, ticket: Ticket, known: dict[str, Branch]) -> str | None:
    """Return the problem, if the ticket's branch exists, and no dispatch of the ticket has worked on it."""
    branch = ticket.brief.branch
    if not branch or not ticket.brief.isolated:
        return None
    refs = (
        [LOCAL + branch] if LOCAL + branch in known else branches.on_remotes(context.repo.main, branch, known)
    )
    if not refs or any(marker.branch == branch for marker in ticket.closed_dispatches(context.ledger)):
        return None
    return (
        f"the branch {short_name(refs[0])} exists, and this backlog did not make it; "
        "give the ticket another `branch`, or remove that one, or continue it with `send`"
    )


def _step(action: Action, marker: Marker, turn: Turn) -> Step:
    return Step(action, marker.id, marker.token, turn.number, turn.state)


def _landed(commit: str | None) -> Standing:
    return Standing(Stage.THROUGH, Outcome.LANDED, Outcome.LANDED, landed=commit)


def _delivered(marker: Marker) -> Standing:
    detail = f"output: {marker.output_path}" if marker.output_path else ""
    return Standing(Stage.THROUGH, Outcome.DONE, Outcome.DONE, detail)
