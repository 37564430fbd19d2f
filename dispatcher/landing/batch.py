"""Landing several dispatches on one target: checked together, and split only if that fails."""

from dataclasses import dataclass, field

from dispatcher.landing import combine, move
from dispatcher.landing.candidates import Candidate
from dispatcher.landing.worktree import LandingWorktree
from dispatcher.lifecycle.context import Context
from dispatcher.model.checks import CheckResult, failures
from dispatcher.model.errors import BadInput, Refused
from dispatcher.model.listing import listed
from dispatcher.store.landings import Landing
from dispatcher.system.git import git_text, is_ancestor
from dispatcher.workspace.worktrees import branch_tip

_MOST_ATTEMPTS = 5  # While the target keeps moving during the checks.


@dataclass
class _Combination:
    """Some candidates, one on top of the other on a commit of the target."""

    base: str
    head: str
    added: list[Candidate] = field(default_factory=list)
    commits: dict[str, str] = field(default_factory=dict)  # The last commit of each, by its token.
    conflicts: dict[str, list[str]] = field(default_factory=dict)  # The files, by token.


class Batch:
    def __init__(self, context: Context, worktree: LandingWorktree, target: str, lock: int) -> None:
        self._repo = context.repo
        self._ledger = context.ledger
        self._worktree = worktree
        self._target = target
        self._lock = lock
        self._must_pass: list[str] = []  # Of those that have landed. What follows them may not break that.
        self._green: set[str] = set()  # The target's commits that this `land` has seen pass.

    def land(self, candidates: list[Candidate]) -> None:
        """Give each candidate its landing, or its fault. Raises if something else keeps them from landing."""
        waiting = [candidate for candidate in candidates if not self._is_there_already(candidate)]
        if waiting:
            move.check_can_move(self._repo, self._ledger, self._target)
            self._land_together(waiting)

    def _tip(self) -> str:
        tip = branch_tip(self._repo, self._target)
        if not tip:
            raise Refused(f"the branch {self._target} has been deleted; make it again, or add --onto")
        return tip

    def _is_there_already(self, candidate: Candidate) -> bool:
        """Whether an earlier `land`, perhaps a killed one, or a person has put the work on the target."""
        earlier = self._ledger.landings.get(candidate.marker.token)
        if earlier and self._holds(earlier.commit):
            candidate.landed_up_to = earlier.tip
        if candidate.landed_up_to == candidate.tip:
            candidate.landing = earlier
        elif self._holds(candidate.tip):
            candidate.landing = Landing(candidate.tip, self._target, candidate.tip)
        return candidate.landing is not None

    def _holds(self, commit: str) -> bool:
        return is_ancestor(self._repo.main, commit, self._tip())

    def _land_together(self, candidates: list[Candidate]) -> None:
        for _ in range(_MOST_ATTEMPTS):
            combination = self._combine(candidates)
            results = self._check(combination)
            if failures(results):
                self._find_the_fault(candidates, combination, results)
                return
            if self._move(combination, results):
                self._note_conflicts(candidates, combination)
                return
        raise Refused(
            f"{self._target} moved during the checks, {_MOST_ATTEMPTS} times; land again when it is quiet"
        )

    def _combine(self, candidates: list[Candidate]) -> _Combination:
        base = self._tip()
        combination = _Combination(base, head=base)
        self._worktree.start_at(base)
        for candidate in candidates:
            token = candidate.marker.token
            try:
                combination.head = combine.add(
                    self._worktree.path, combination.head, candidate, self._worktree.config.land
                )
            except combine.Conflict as conflict:
                combination.conflicts[token] = conflict.files
            else:
                combination.added.append(candidate)
                combination.commits[token] = combination.head
        return combination

    def _check(self, combination: _Combination) -> list[CheckResult]:
        if combination.head == combination.base:
            return []  # Nothing would change.
        must_pass = [entry for candidate in combination.added for entry in candidate.marker.must_pass]
        results = self._worktree.check(combination.head, self._must_pass + must_pass)
        for result in results:
            if result.is_set_up_fault:
                raise BadInput(f"nothing more was landed: {result}")
        return results

    def _find_the_fault(
        self, candidates: list[Candidate], combination: _Combination, results: list[CheckResult]
    ) -> None:
        """Blame the one candidate of a failed combination, or else land each half of it by itself."""
        if len(combination.added) == 1:
            # Before the next run writes over them.
            results = self._worktree.keep_logs(results, combination.added[0].marker.token)
        self._refuse_if_target_is_red(combination.base)
        if len(combination.added) > 1:
            middle = len(candidates) // 2
            self._land_together(candidates[:middle])
            self._land_together(candidates[middle:])
            return
        (culprit,) = combination.added
        culprit.checks = results
        _blame(culprit, failures(results)[0])
        # They may have conflicted only with the culprit.
        if others := [candidate for candidate in candidates if candidate is not culprit]:
            self._land_together(others)

    def _refuse_if_target_is_red(self, base: str) -> None:
        if base in self._green:
            return
        # Afresh: what has just failed may be the machine, which has changed since the target last passed.
        if failed := failures(self._worktree.check(base, must_pass=[], afresh=True)):
            raise Refused(
                f"{self._target} itself is red, so nobody is blamed: {failed[0]}. Mend it, and land again"
            )
        self._green.add(base)

    def _move(self, combination: _Combination, results: list[CheckResult]) -> bool:
        """Move the target to the combination. Returns False if it has moved elsewhere meanwhile."""
        tree = git_text(self._repo.main, "rev-parse", f"{combination.head}^{{tree}}") if results else None
        landings = {}
        for candidate in combination.added:
            token = candidate.marker.token
            landings[token] = Landing(candidate.tip, self._target, combination.commits[token], tree)
            landings[token].is_unchecked = combination.head != combination.base and not results
            self._ledger.landings.put(token, landings[token])
        if combination.head != combination.base:
            move.check_can_move(self._repo, self._ledger, self._target)
            if not move.move(self._repo, self._target, combination.base, combination.head, self._lock):
                return False
            self._green.add(combination.head)
        for candidate in combination.added:
            if results:
                self._must_pass += candidate.marker.must_pass
            candidate.landing = landings[candidate.marker.token]
            candidate.checks = results
        return True

    def _note_conflicts(self, candidates: list[Candidate], combination: _Combination) -> None:
        for candidate in candidates:
            if files := combination.conflicts.get(candidate.marker.token):
                target = candidate.target_for_agent
                words = f"Your branch conflicts with {target}. Bring that in, resolve it, and commit."
                candidate.turn_away(f"it conflicts with {self._target} in {listed(files)}", words)


def _blame(candidate: Candidate, failed: CheckResult) -> None:
    target = candidate.target_for_agent
    where = "" if candidate.marker.host else f": see {failed.log}"  # From a host, it cannot be read.
    words = (
        f"Together with {target}, your work fails the check {failed.name}{where}. "
        f"Bring {target} into your branch, mend that, and commit."
    )
    candidate.turn_away(f"on {candidate.target}, {failed}", words)
