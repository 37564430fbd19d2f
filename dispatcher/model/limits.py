"""How long a turn may take, and how many tokens a dispatch may spend."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dispatcher.model.states import State

if TYPE_CHECKING:  # The config has limits, and `lint` has no time to load a turn's types.
    from dispatcher.model.turn import Turn


@dataclass(frozen=True)
class Limits:
    time_limit: float | None = None  # Seconds, for each turn.
    token_budget: int | None = None

    def over(self, below: "Limits") -> "Limits":
        """Return these limits, with those of `below` where these say nothing."""
        return Limits(self.time_limit or below.time_limit, self.token_budget or below.token_budget)

    def passed_by(self, turn: "Turn", now: float) -> str:
        """Return which limit a turn that is still at work has passed, with the way on, or "" if none."""
        if not turn.is_on_the_clock:
            return ""
        if spent := self.spent_budget(turn):
            return spent
        if not self.time_limit or turn.progress.clock.seconds(now) <= self.time_limit:
            return ""
        what = "its background work" if turn.state is State.PARKED else "it"
        go_on = f"`dispatch-ticket say {turn.dispatch_id} 'Carry on.'` gives it as long again"
        return f"{what} ran past the time_limit of {self.time_limit:g} s; {go_on}"

    def spent_budget(self, turn: "Turn") -> str:
        """Return the words for a dispatch that is over its budget, with the way on, or "" if it is not."""
        usage = turn.progress.usage
        if not self.token_budget or not usage or usage.budgeted_tokens <= self.token_budget:
            return ""
        spent = usage.budgeted_tokens
        go_on = (
            f"dispatch-ticket say {turn.dispatch_id} --token-budget {spent + self.token_budget} 'Carry on.'"
        )
        problem = f"it has spent {spent:,} tokens, past its token_budget of {self.token_budget:,}"
        return f"{problem}; `{go_on}` raises that"
