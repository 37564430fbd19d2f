"""After a landing: the audit log, the close and the branch. After a failure: the dispatch's state."""

import time

from dispatcher.hosts.closing import close_held
from dispatcher.landing.candidates import Candidate
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.looking import look
from dispatcher.lifecycle.reactions import notify
from dispatcher.lifecycle.reports import look_and_report, report_closed
from dispatcher.model.checks import ReviewVerdict, failures
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import Refused, Unreachable
from dispatcher.model.events import Event, EventKind
from dispatcher.model.states import State
from dispatcher.model.turn import Turn, Verdict, Verification
from dispatcher.store import audit, markers
from dispatcher.store.landings import Landing
from dispatcher.system.git import is_ancestor
from dispatcher.workspace.branches import LOCAL
from dispatcher.workspace.worktrees import branch_tip, delete_branch_at


def conclude(context: Context, candidate: Candidate) -> Dispatch:
    """Record what became of a candidate, and return its report. Every step can be repeated after a kill."""
    if candidate.landing:
        dispatch = _after_landing(context, candidate, candidate.landing)
    elif candidate.fault:
        dispatch = _after_fault(context, candidate)
    else:
        dispatch = _report(context, candidate)
        dispatch.detail = candidate.hindrance
        dispatch.pull_request = candidate.pull_request  # Not that of an earlier `land`.
    if candidate.checks:
        dispatch.checks = tuple(candidate.checks)
    return dispatch


def _report(context: Context, candidate: Candidate) -> Dispatch:
    if candidate.recorder:
        return look_and_report(context, candidate.recorder)
    return report_closed(context, candidate.marker, candidate.turn)


def _after_fault(context: Context, candidate: Candidate) -> Dispatch:
    audit.record(context.repo, "refusal", candidate.marker.id, error=f"land: {candidate.fault}")

    def turn_away(turn: Turn) -> None:
        progress = turn.progress
        verification = progress.verification or Verification(
            Verdict(State.DONE), progress.heard_at, faults=[]
        )
        verification.obstacle = candidate.fault
        verification.was_turned_away = True
        verification.advice = candidate.advice
        verification.failed_at_land = failures(candidate.checks)
        progress.verification = verification
        progress.verdict = Verdict(State.INCOMPLETE, candidate.fault)

    if recorder := candidate.recorder:
        recorder.amend(candidate.turn.number, turn_away)
        look(recorder)
    dispatch = _report(context, candidate)
    dispatch.state = State.INCOMPLETE
    dispatch.detail = candidate.fault
    return dispatch


def _after_landing(context: Context, candidate: Candidate, landing: Landing) -> Dispatch:
    review = review_verdict(context, candidate.tip)
    event_id = 0 if landing.is_logged else _log(context, candidate, landing, review)
    notify.give_what_is_pending(context.repo, context.ledger, up_to=event_id)
    dispatch = _close(context, candidate)
    if not dispatch.has_pane:
        _delete_branch(context, candidate, landing)
    dispatch.state = State.DONE
    dispatch.detail = ""
    dispatch.landed = landing.commit
    if review is ReviewVerdict.CHANGES:
        dispatch.warnings += (f"{dispatch.id} has landed, although its last review asked for changes",)
    return dispatch


def _log(context: Context, candidate: Candidate, landing: Landing, review: ReviewVerdict | None) -> int:
    """Put the landing in the audit log and among the events. Returns the event's id."""
    audit.record(
        context.repo,
        "land",
        candidate.marker.id,
        sha256=candidate.marker.brief_sha256,
        tip=landing.tip,
        tree=landing.tree,
        unchecked=landing.is_unchecked,
        verdict=review,
        target=landing.target,
        commit=landing.commit,
    )
    landing.is_logged = True
    token = candidate.marker.token
    event = Event(
        EventKind.LANDED, token, candidate.turn.number, time.time(), State.DONE, landed=landing.commit
    )
    with context.ledger.transaction():
        context.ledger.landings.put(token, landing)
        return context.ledger.events.append(event)


def review_verdict(context: Context, commit: str) -> ReviewVerdict | None:
    """Return the verdict of the latest review of this very commit, if it has had one."""
    turn = last_review(context, commit)
    return turn.progress.verification.review if turn and turn.progress.verification else None


def last_review(context: Context, commit: str) -> Turn | None:
    """Return the latest turn in which a reviewer gave a verdict on this very commit."""
    live = [marker for marker in markers.live(context.repo) if marker.start_commit == commit]
    reviews = [marker for marker in context.ledger.closed.started_at(commit) + live if marker.is_review]
    turns = [turn for marker in reviews if (turn := context.ledger.turns.latest(marker.token))]
    for turn in sorted(turns, key=lambda turn: turn.typed_at, reverse=True):
        if turn.progress.verification and turn.progress.verification.review:
            return turn
    return None


def _close(context: Context, candidate: Candidate) -> Dispatch:
    """Close the dispatch, unless its worktree has come to hold something that has not landed."""
    if not candidate.recorder:
        return _report(context, candidate)
    tip = branch_tip(context.repo, candidate.branch)
    if tip and tip != candidate.tip and not is_ancestor(context.repo.main, tip, f"{LOCAL}{candidate.target}"):
        return _left_open(context, candidate, f"{candidate.branch} has changed since; land it again")
    try:
        (closing,) = close_held(context, [candidate.recorder], keep=False, force=False)
    except Refused as refusal:
        reasons = "; ".join(f"{finding.rule}: {finding.message}" for finding in refusal.findings)
        return _left_open(context, candidate, f"{reasons}; `close --force` saves that")
    except Unreachable as error:
        return _left_open(context, candidate, error.summary)
    assert closing.dispatch
    closing.dispatch.attach = None
    closing.dispatch.warnings += tuple(f"{closing.id}: {line}" for line in closing.rescue.lines())
    return closing.dispatch


def _left_open(context: Context, candidate: Candidate, why: str) -> Dispatch:
    dispatch = _report(context, candidate)
    dispatch.warnings += (f"{dispatch.id} has landed, and is not closed: {why}",)
    return dispatch


def _delete_branch(context: Context, candidate: Candidate, landing: Landing) -> None:
    """Delete a branch that `send` made, if it is checked out nowhere and has gained nothing since."""
    is_ours = candidate.marker.created.branch and not landing.has_deleted_branch
    if not is_ours or candidate.branch == candidate.target:
        return
    delete_branch_at(context.repo, candidate.branch, candidate.tip)
    if not branch_tip(context.repo, candidate.branch):
        landing.has_deleted_branch = True
        context.ledger.landings.put(candidate.marker.token, landing)
