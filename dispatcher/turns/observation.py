"""What one look at an agent found. `observe` makes it, and `step` decides from it."""

from dataclasses import dataclass, field

from dispatcher.model.dialogs import Dialog
from dispatcher.model.turn import Progress
from dispatcher.runtimes.values import Activity, Doing


@dataclass
class AgentFacts:
    """What a message says of the agent, and how slow its record is."""

    name: str
    attach: str
    drift_advice: str
    record_lag_s: float


@dataclass
class Observation:
    agent: AgentFacts
    now: float
    progress: Progress  # The turn's, with all that the record has gained.
    cursor: str
    is_alive: bool = True
    unreadable: str = ""  # Why the record could not be read.
    # These cost a look at the pane, so each is found out only if the turn's state can depend on it.
    activity: Activity = field(default_factory=lambda: Activity(Doing.UNKNOWN))
    dialog_on_screen: Dialog | None = None
    text_is_back: bool = False  # The agent has put our whole text back in its composer.

    @property
    def quiet_s(self) -> float:
        """How long the agent has shown no change."""
        return self.now - max(self.activity.since, self.progress.heard_at)

    @property
    def rests_unanswered(self) -> bool:
        """Whether the agent took the text, and is at rest again without a word from the model."""
        progress = self.progress
        if not progress.received or progress.replied or progress.local or progress.end:
            return False
        return self.activity.doing in (Doing.IDLE, Doing.BACKGROUND)
