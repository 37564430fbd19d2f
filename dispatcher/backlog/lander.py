"""The jobs of `run` that use `land`'s worktree: landing a batch, and checking a target's tip."""

from collections.abc import Mapping, Sequence

from dispatcher.backlog import targets
from dispatcher.backlog.backlog import Backlog
from dispatcher.backlog.bars import Bar
from dispatcher.backlog.jobs import Jobs, Report
from dispatcher.backlog.steps import Step
from dispatcher.backlog.targets import Target, Tip
from dispatcher.landing import steps as landing
from dispatcher.lifecycle.context import Context
from dispatcher.model.checks import failures
from dispatcher.model.errors import Refused
from dispatcher.project import Project
from dispatcher.store import markers


class Lander:
    def __init__(self, backlog: Backlog, jobs: Jobs) -> None:
        self._backlog = backlog
        self._jobs = jobs
        owed = [ticket.target for ticket in backlog.tickets.values() if ticket.owes_commits]
        self._tips: dict[Target, Tip | None] = dict.fromkeys(filter(None, owed))
        self._passed: set[str] = set()  # Trees.
        self._failed: dict[str, str] = {}

    def take_in(self, report: Report) -> None:
        self._passed.update(report.passed_trees)
        self._failed |= report.failed_trees

    def read_tips(self) -> bool:
        """Bar the backlog while a tip is known to fail its checks. Returns whether any tip has moved."""
        tips = {target: targets.tip_of(self._backlog.context.repo, target) for target in self._tips}
        has_moved = tips != self._tips
        self._tips |= tips
        self._backlog.red_target = None
        for target, tip in tips.items():
            if failure := self._failed.get(tip.tree):
                detail = (
                    f"{target.name} fails its checks, so nothing starts: {failure}. Mend that, and run again"
                )
                self._backlog.red_target = Bar(detail, Refused.exit_code)
        return has_moved

    def may_start(self) -> bool:
        """Whether each tip that was last read is known to pass. If one is unknown, have it checked."""
        if not self._backlog.project.config.checks:
            return True
        unproven = {target: tip for target, tip in self._tips.items() if tip and tip.tree not in self._passed}
        for target, tip in unproven.items():
            if not self._jobs.is_landing and tip.tree not in self._failed:
                self._check(target, tip)
        return not unproven

    def _check(self, target: Target, tip: Tip) -> None:
        def work(context: Context, project: Project) -> Report:
            if failed := failures(landing.check_commit(context, project, tip.commit, self._options(None))):
                return Report(failed_trees={tip.tree: str(failed[0])})
            return Report(passed_trees=[tip.tree])

        self._backlog.note(f"checking {target.name} at {tip.commit[:12]}")
        self._jobs.begin({}, work, uses_land=True)

    def next_batch(self, ready: Mapping[str, Step]) -> dict[str, Step]:
        """Return those that are to land together now: all that are ready for one target."""
        if not ready or self._jobs.is_landing:
            return {}
        tickets, tries = self._backlog.tickets, self._backlog.tries
        untried = [name for name, step in ready.items() if not tries.count(step)]
        if not untried:
            name = next(iter(ready))
            return {name: ready[name]}  # Alone, since one of a batch may have been in the way of all.
        return {name: ready[name] for name in untried if tickets[name].target == tickets[untried[0]].target}

    def land(self, batch: Mapping[str, Step]) -> None:
        options = self._options(self._backlog.tickets[next(iter(batch))].target)
        self._jobs.begin(batch, lambda context, project: _land(context, project, list(batch), options), True)

    def _options(self, target: Target | None) -> landing.Options:
        options = self._backlog.options
        onto = target.branch if target else None
        return landing.Options(
            onto,
            options.unchecked,
            options.pr,
            needs_review=options.review,
            meanwhile=self._jobs.stop_if_called_off,
        )


def _land(context: Context, project: Project, ids: Sequence[str], options: landing.Options) -> Report:
    tokens = [marker.token for marker in markers.live(context.repo) if marker.id in ids]
    report = Report()
    for dispatch in landing.land(context, project, ids, options):
        report.warnings += dispatch.warnings
        if not dispatch.landed and not dispatch.pull_request:
            report.problems[dispatch.id] = dispatch.detail
    for token in tokens:
        found = context.ledger.landings.get(token)
        if found and found.tree:
            report.passed_trees.append(found.tree)
    return report
