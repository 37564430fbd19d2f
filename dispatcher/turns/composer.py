"""Making the composer ready. Each key follows a look, and is followed by evidence that it was read."""

import contextlib
import time
from collections.abc import Callable
from typing import TypeVar

from dispatcher.model.errors import PaneNotReady
from dispatcher.runtimes.protocol import Cursor
from dispatcher.runtimes.terminal import BACKSPACE, pasted
from dispatcher.runtimes.values import Encoded, View
from dispatcher.system.polling import changes
from dispatcher.turns.agent_pane import AgentPane, Composer, Gone, Starting
from dispatcher.turns.drafts import Holds, holds

T = TypeVar("T")

# How long a responsive agent may take to show a key.
ECHO_S = 3.0
_START_UP_GRACE_S = 10.0
_SHORTEST_PAUSE_S = 0.02
_LONGEST_PAUSE_S = 0.2
_MOST_BACKSPACES = 8


def when_ready(attempt: Callable[[], T], seconds: float = 0, start_up: float = _START_UP_GRACE_S) -> T:
    """Repeat `attempt` while the pane is not ready: for `seconds`, or for `start_up` while it is starting."""
    started = time.monotonic()
    while True:
        try:
            return attempt()
        except Gone:
            raise
        except PaneNotReady as error:
            elapsed = time.monotonic() - started
            patience = max(seconds, start_up) if isinstance(error, Starting) else seconds
            if elapsed >= patience:
                raise
            pause = max(elapsed / 10, _SHORTEST_PAUSE_S)
            time.sleep(min(pause, _LONGEST_PAUSE_S))


def prepare_composer(agent: AgentPane, text: str, leftover: str | None = None) -> Cursor:
    """Check that the pane can take `text`, and clear our `leftover` from it. Returns the record's end."""
    ours = agent.encode(leftover) if leftover else None
    coming = agent.encode(text)

    def attempt() -> tuple[Cursor, View]:
        cursor = agent.mark()
        return cursor, inspect(agent, cursor, ours, coming)

    cursor, view = when_ready(attempt, agent.runtime.quirks.false_busy_s, start_up=0)
    empty(agent, cursor, view, ours)
    return cursor


def inspect(
    agent: AgentPane, cursor: Cursor, ours: Encoded | None = None, coming: Encoded | None = None
) -> View:
    """Raise unless the pane can take a turn, such as `coming`. A draft of `ours` is no obstacle."""
    agent.check_listening()
    composer = agent.composer(cursor)
    is_ours = ours is not None and holds(composer.view, ours) is not Holds.OTHER
    if composer.draft.strip() and not is_ours:
        raise _someones_draft(agent)
    if coming:
        agent.check_told_apart()
        agent.runtime.input.check_can_receive(agent.agent, coming, composer.screen)
    return composer.view


def _someones_draft(agent: AgentPane) -> PaneNotReady:
    return PaneNotReady(
        f"{agent} has someone's draft in its composer, which was left as it is; "
        f"send or clear it after {agent.attach}, then try again"
    )


def echoes(agent: AgentPane, cursor: Cursor, patience: float = ECHO_S) -> bool:
    """Type a space, and return whether it shows. If so, the agent has read all that it was sent."""

    def place() -> tuple[int, str]:
        composer = agent.composer(cursor)
        return composer.screen.cursor_x, composer.draft

    before = place()
    agent.pane.write(pasted(" "))
    return changes(place, before, patience)


def empty(agent: AgentPane, cursor: Cursor, view: View, ours: Encoded | None) -> None:
    """Remove our own text, or bare spaces, from a composer that `inspect` has just passed."""
    if not view.draft:
        return
    deaf = PaneNotReady(f"{agent} is not reading its input; try again when it responds")
    # Clearing keys that pile up unread can quit an agent.
    if view.draft.strip() and not echoes(agent, cursor):
        raise deaf
    give_up_at = time.monotonic() + 2 * ECHO_S
    while (composer := agent.composer(cursor)).draft:
        if composer.draft.strip() and not ours:
            raise _someones_draft(agent)
        if keys := _clearing_keys(agent, composer):
            agent.pane.write(keys)
            if not changes(lambda: agent.composer(cursor).view, composer.view, ECHO_S):
                raise deaf
        elif time.monotonic() > give_up_at:
            raise deaf
        else:
            time.sleep(_SHORTEST_PAUSE_S)


def _clearing_keys(agent: AgentPane, composer: Composer) -> str:
    if composer.draft.strip():
        return agent.keys(composer.screen).clear
    return BACKSPACE * min(len(composer.draft), _MOST_BACKSPACES)


def withdraw(agent: AgentPane, cursor: Cursor, ours: Encoded) -> None:
    """Take our unsent text out of a pane that we are leaving, if that can be done safely."""
    with contextlib.suppress(PaneNotReady):
        empty(agent, cursor, inspect(agent, cursor, ours), ours)
