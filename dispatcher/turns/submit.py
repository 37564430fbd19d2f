"""When Enter may be pressed, and `/clear`, which is typed before a dispatch has a turn to record it in."""

import contextlib
import time
from functools import partial

from dispatcher.model.errors import PaneNotReady
from dispatcher.model.turn import Progress
from dispatcher.runtimes.protocol import Cursor
from dispatcher.runtimes.terminal import pasted
from dispatcher.runtimes.values import Encoded, View
from dispatcher.system.polling import poll
from dispatcher.turns.agent_pane import AgentPane, Gone, InDialog
from dispatcher.turns.composer import ECHO_S, prepare_composer
from dispatcher.turns.drafts import Holds, holds
from dispatcher.turns.observe import read_on

RECEIPT_TIMEOUT_S = 20.0
MOST_ENTERS = 3
_CLEAR = "/clear"


def shows_whole(agent: AgentPane, cursor: Cursor, ours: Encoded) -> bool:
    """Whether the composer holds all of our text, and nothing else."""
    return holds(agent.composer(cursor).view, ours) is Holds.WHOLE


def may_submit(agent: AgentPane, cursor: Cursor, ours: Encoded, patience: float) -> bool:
    """Wait until the composer shows our whole text. Anywhere else, Enter could approve a tool or quit."""
    drawn_by = time.monotonic() + ECHO_S

    def is_shown() -> bool:
        try:
            return shows_whole(agent, cursor, ours)
        except (Gone, InDialog):
            raise
        except PaneNotReady:
            # An agent may turn busy with no turn, as when it starts its tool servers. Our text waits.
            if time.monotonic() < drawn_by or holds(agent.view(), ours) is Holds.WHOLE:
                return False
            raise

    with contextlib.suppress(PaneNotReady):
        if poll(is_shown, max(patience, ECHO_S)):
            return _stays_whole(agent, cursor, ours)
    return False


def _stays_whole(agent: AgentPane, cursor: Cursor, ours: Encoded) -> bool:
    """Wait out the moment in which the agent would take Enter as part of the paste."""
    guard_s = agent.runtime.quirks.paste_guard_s
    if not guard_s:
        return True
    has_changed = poll(lambda: not shows_whole(agent, cursor, ours), guard_s)
    return not has_changed


def clear_conversation(agent: AgentPane) -> None:
    """Run `/clear`, and wait for its receipt. Repeating it does no harm."""
    cursor = prepare_composer(agent, _CLEAR, leftover=_CLEAR)
    ours = agent.encode(_CLEAR)
    progress = Progress()

    def is_cleared() -> bool:
        read_on(agent, cursor, progress, lambda: _CLEAR)
        return progress.received and not progress.fault and progress.end is not None

    def has_answered(before: View) -> bool:
        if is_cleared():
            return True
        view = agent.view()
        return view.enter_swallowed and view != before

    agent.pane.write(pasted(*ours.pieces))
    for _ in range(MOST_ENTERS):
        if not may_submit(agent, cursor, ours, RECEIPT_TIMEOUT_S):
            break
        shown = agent.view()
        agent.pane.write(ours.submit)
        if not poll(partial(has_answered, shown), RECEIPT_TIMEOUT_S):
            break
        if is_cleared():
            return
    raise PaneNotReady(f"{agent} did not clear its conversation; see why with {agent.attach}")
