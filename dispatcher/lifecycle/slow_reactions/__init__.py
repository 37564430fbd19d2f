"""The reactions that take long, or type. Only the turn's watcher runs them, so `status` never does."""

from dispatcher.lifecycle.reactions import Reaction
from dispatcher.lifecycle.slow_reactions import checks, send_back
from dispatcher.model.events import EventKind

SLOW_REACTIONS = (
    Reaction("checks", EventKind.CHECKS_DUE, checks.react),
    Reaction("send-back", EventKind.CHANGED, send_back.react),
)
