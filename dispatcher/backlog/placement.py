"""The hosts to which a ticket's next agent may go. The schedule chooses among them."""

from collections.abc import Mapping
from dataclasses import dataclass

from dispatcher.backlog.bars import Bar
from dispatcher.backlog.options import Options
from dispatcher.backlog.roster import Roster
from dispatcher.backlog.tickets import Ticket
from dispatcher.backlog.vetting import REVIEWER
from dispatcher.hosts.messages import Fitness, Post
from dispatcher.model.errors import Unreachable
from dispatcher.model.hosts import LOCAL_HOST

Limits = Mapping[tuple[str, str], Bar]  # By host and runtime.
_NEEDS_THIS_CHECKOUT = Fitness(problem="its role has no worktree, so it runs only on `local`")


@dataclass(frozen=True)
class Choices:
    hosts: tuple[str, ...]
    bar: Bar | None = None  # Why there is none.


class Placement:
    def __init__(self, roster: Roster, options: Options) -> None:
        self._roster = roster
        self._options = options
        self.runtimes: Mapping[str, str] = {}  # Without `--hosts`: each ticket's, by its id.

    def posts_for(self, ticket: Ticket) -> list[Post]:
        """Return the agents that a ticket needs: its own, and then its reviewer if it gets one."""
        is_reviewed = self._options.review and ticket.owes_commits
        return [self._builder(ticket), self._reviewer()] if is_reviewed else [self._builder(ticket)]

    def of_start(self, ticket: Ticket, limits: Limits) -> Choices:
        if not self._options.hosts:
            return _choices({LOCAL_HOST: Fitness(self.runtimes.get(ticket.id, ""))}, limits)
        found = self._fitness(self._builder(ticket))
        if not ticket.brief.isolated:
            found |= {name: _NEEDS_THIS_CHECKOUT for name in found if name != LOCAL_HOST}
        return _choices(found, limits)

    def of_review(self, limits: Limits) -> Choices:
        """A reviewer goes to a host that is at its usage limit only if there is no other."""
        if not self._options.hosts:
            return Choices((LOCAL_HOST,))
        found = self._fitness(self._reviewer())
        preferred = _choices(found, limits)
        return preferred if preferred.hosts else _choices(found, {})

    def _fitness(self, post: Post) -> dict[str, Fitness]:
        return {name: self._roster.fitness(name, post) for name in self._options.hosts}

    def _builder(self, ticket: Ticket) -> Post:
        role = ticket.brief.role.name if ticket.brief.role else ""
        return Post(role, self._options.runtime or ticket.brief.wanted_agent.runtime, ticket.owes_commits)

    def _reviewer(self) -> Post:
        return Post(REVIEWER, self._options.runtime, owes_commits=False)


def _choices(found: Mapping[str, Fitness], limits: Limits) -> Choices:
    fit = {name: fitness.runtime for name, fitness in found.items() if not fitness.problem}
    if not fit:
        reasons = "; ".join(f"{name}: {fitness.problem}" for name, fitness in found.items())
        return Choices((), Bar(f"no host can take it. {reasons}", Unreachable.exit_code))
    free = tuple(name for name, runtime in fit.items() if (name, runtime) not in limits)
    return Choices(free) if free else Choices((), limits[next(iter(fit.items()))])
