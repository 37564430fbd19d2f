"""Which dispatches may land, and on which branch."""

import shlex
from dataclasses import dataclass, field

from dispatcher.lifecycle.callers import refuse_own_agent
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.looking import current_turn
from dispatcher.model.checks import CheckResult, Delivers
from dispatcher.model.errors import BadInput, Refused
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store import markers, mirrors
from dispatcher.store.landings import Landing
from dispatcher.store.ledger import Ledger
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo, git_maybe
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.workspace.branches import LOCAL
from dispatcher.workspace.worktrees import branch_tip


@dataclass
class Candidate:
    """A dispatch that is to land, and what becomes of it."""

    marker: Marker
    turn: Turn
    recorder: TurnRecorder | None  # None if it is closed.
    branch: str
    tip: str
    target: str  # A local branch.
    landed_up_to: str | None = None  # The tip that an earlier `land` took to the target.
    landing: Landing | None = None  # Once its work is on the target.
    checks: list[CheckResult] = field(default_factory=list)
    fault: str = ""  # Why it does not land, if that is its own doing.
    advice: str = ""  # What its agent is to do about that.
    hindrance: str = ""  # Why it does not land, if that is not.
    pull_request: str | None = None

    @property
    def target_for_agent(self) -> str:
        """What the target is called where the agent works."""
        return f"{self.marker.home_name}/{self.target}" if self.marker.host else self.target

    def turn_away(self, problem: str, advice: str) -> None:
        """Note why it does not land, and the words that send it back."""
        self.advice = advice
        if self.recorder:
            next_step = (
                f"send it back with `{shlex.join(['dispatch-ticket', 'say', self.marker.id, advice])}`"
            )
        else:
            next_step = (
                f"mend that on its branch {self.branch}, or send a brief that continues it, and land again"
            )
        self.fault = f"{problem}; {next_step}"


def is_finished(turn: Turn) -> bool:
    """Whether the turn was done, even if its agent has gone since, or an earlier `land` turned it away."""
    verdict, verification = turn.progress.verdict, turn.progress.verification
    if not verdict:
        return False
    if verdict.state is State.DONE:
        return True
    return verdict.state is State.INCOMPLETE and verification is not None and verification.was_turned_away


def is_ready(recorder: TurnRecorder) -> bool:
    """Whether `--all` takes this live dispatch: it is done, and has commits to land."""
    marker = recorder.marker
    if not marker.branch or not recorder.latest():
        return False
    verdict = current_turn(recorder).progress.verdict
    if not verdict or verdict.state is not State.DONE:
        return False
    return has_work_to_land(recorder.repo, marker)


def has_work_to_land(repo: Repo, marker: Marker) -> bool:
    """Whether a dispatch that is done owed commits, or has made some all the same."""
    if not marker.branch:
        return False
    if marker.delivers is Delivers.COMMITS:
        return True
    return branch_tip(repo, marker.branch) not in (None, marker.start_commit)


def of_live(recorder: TurnRecorder, onto: str | None) -> Candidate:
    """Return the candidate of a dispatch whose lock we hold. Raises if it may not land."""
    marker = recorder.marker
    refuse_own_agent(recorder.repo, marker, "land")
    if marker.host:
        mirror = mirrors.load(recorder.repo, marker.token)
        if problem := mirror.out_of_reach or mirror.branch_problem:
            raise Refused(f"{marker.id} may have more than has come home, so nothing was landed: {problem}")
    turn = current_turn(recorder)
    if not is_finished(turn):
        next_step = turn.detail if turn.state.is_over else "`wait` for it"
        raise Refused(f"{marker.id} is {turn.state}, not done, so nothing was landed; {next_step}")
    tip = _tip(recorder.repo, marker)
    return Candidate(marker, turn, recorder, str(marker.branch), tip, _target(recorder.repo, marker, onto))


def of_closed(context: Context, dispatch_id: str, onto: str | None) -> Candidate:
    """Return the candidate of a closed dispatch. Raises if there is none, or it may not land."""
    closed = _last_sent(context, dispatch_id)
    marker, turn = closed.marker, closed.turn
    verification = turn.progress.verification
    # Its checks are run again anyway. What they cannot tell is whether it kept to its footprint.
    is_verified = (
        verification is not None
        and verification.needs_checks
        and verification.heard_at == turn.progress.heard_at
    )
    if not is_finished(turn) and not is_verified:
        raise Refused(
            f"{dispatch_id} was closed when it was {turn.state}, not done, so nothing was landed; "
            f"send its brief again, which continues its branch"
        )
    earlier = context.ledger.landings.get(marker.token)
    if earlier and marker.branch:
        is_branch_gone = earlier.has_deleted_branch or not branch_tip(context.repo, marker.branch)
        if is_branch_gone:
            target = earlier.target if onto is None else _target(context.repo, marker, onto)
            return Candidate(marker, turn, None, marker.branch, earlier.tip, target)
    tip = _tip(context.repo, marker)
    _refuse_if_branch_was_taken_over(marker, markers.live(context.repo) + closed.closed_later)
    return Candidate(marker, turn, None, str(marker.branch), tip, _target(context.repo, marker, onto))


@dataclass
class _Closed:
    marker: Marker
    turn: Turn
    closed_later: list[Marker]  # Newest first.


def sent_turn(ledger: Ledger, marker: Marker) -> Turn | None:
    """Return a closed dispatch's last turn, or None if its `send` was rolled back."""
    turn = ledger.turns.latest(marker.token)
    if not turn or (turn.number == 1 and turn.progress.unknown_command):
        return None
    return turn


def _last_sent(context: Context, dispatch_id: str) -> _Closed:
    """Return the last closed dispatch with this id. A `send` that was rolled back does not count."""
    later: list[Marker] = []
    for marker in context.ledger.closed.newest_first():
        turn = sent_turn(context.ledger, marker)
        if not turn:
            continue
        if marker.id == dispatch_id:
            return _Closed(marker, turn, later)
        later.append(marker)
    markers.get(context.repo, dispatch_id)  # Raises, naming the live ones.
    raise Refused(f"{dispatch_id} has just been sent; `wait` for it")


def _refuse_if_branch_was_taken_over(closed: Marker, others: list[Marker]) -> None:
    for other in others:
        if other.branch == closed.branch and other.target != f"{LOCAL}{other.branch}":
            raise Refused(f"the branch {closed.branch} is now that of {other.id}; land that instead")


def _tip(repo: Repo, marker: Marker) -> str:
    if not marker.branch:
        raise Refused(f"{marker.id} has no branch, so there is nothing to land; `close` ends it")
    tip = branch_tip(repo, marker.branch)
    if not tip:
        raise Refused(f"the branch {marker.branch} of {marker.id} is no more, so there is nothing to land")
    if marker.delivers is Delivers.COMMITS and tip == marker.base_commit:
        raise Refused(
            f"the branch {marker.branch} of {marker.id} is back at its Base, so there is nothing to land; "
            f"`git reflog {marker.branch}` shows its commits"
        )
    return tip


def _shares_its_branch(repo: Repo, marker: Marker) -> bool:
    """Whether it works in the main checkout, on its target, as `solo` does."""
    return marker.worktree_path == repo.main and marker.target == f"{LOCAL}{marker.branch}"


def _is_local_branch(repo: Repo, name: str) -> bool:
    """Whether this is exactly a branch's name, which `main~1` is not."""
    return git_maybe(repo.main, "show-ref", "--verify", f"{LOCAL}{name}") is not None


def _target(repo: Repo, marker: Marker, onto: str | None) -> str:
    if onto is not None:
        if not _is_local_branch(repo, onto):
            raise BadInput(f"--onto {onto!r} is no local branch; make it first, or name another")
        if _shares_its_branch(repo, marker) and onto != marker.branch:
            raise Refused(
                f"{marker.id} worked on {marker.branch} itself, among other people's commits; "
                f"cherry-pick its own onto {onto}, or leave out --onto"
            )
        return onto
    base = (marker.base or "").removeprefix(LOCAL)
    if not _is_local_branch(repo, base):
        raise BadInput(f"the Base of {marker.id}, {marker.base!r}, names no local branch; add --onto BRANCH")
    return base
