"""`observe`: read the agent's record and its screen. It changes nothing."""

import copy
import time
from collections.abc import Callable

from dispatcher.model.record_entries import Ended, Entry, Prompt
from dispatcher.model.states import Stage, State
from dispatcher.model.turn import Progress, Successor, Turn
from dispatcher.runtimes.protocol import Cursor
from dispatcher.store import codec
from dispatcher.turns import progress as folding
from dispatcher.turns.agent_pane import AgentPane, Gone
from dispatcher.turns.drafts import Holds, holds
from dispatcher.turns.observation import AgentFacts, Observation

# A screen drawn this long after a change of state shows it.
_REDRAWN_S = 0.3


def nothing_new(agent: AgentPane, turn: Turn) -> Observation:
    """Return an observation that holds only what the turn knows already."""
    facts = AgentFacts(str(agent), agent.attach, agent.drift_advice, agent.record_lag_s)
    return Observation(facts, time.time(), copy.deepcopy(turn.progress), turn.cursor, agent.is_alive())


def observe(agent: AgentPane, turn: Turn, text: Callable[[], str]) -> Observation:
    """Look at a turn. `text` gives what was sent, which is seldom needed and may be long."""
    # In this order: whatever the agent wrote before it died, or went idle, is read.
    seen = nothing_new(agent, turn)
    cursor = agent.load_cursor(turn.cursor)
    if turn.stage > Stage.INTENT and not seen.progress.successor:
        just_submitted = turn.stage is Stage.SUBMIT and seen.now - turn.typed_at < agent.record_lag_s
        read_on(agent, cursor, seen.progress, text, just_submitted)
        seen.cursor = codec.encode(cursor)
        seen.progress.usage = cursor.meter.total if cursor.meter else None
    if seen.is_alive and not seen.progress.successor and not seen.progress.is_settled:
        try:
            _look_at_pane(agent, turn, cursor, text, seen)
        except Gone:
            seen.is_alive = False
    if not seen.is_alive and agent.runtime.quirks.ends_are_guessed:
        _forget_unconfirmed_end(seen.progress)
    return seen


def _forget_unconfirmed_end(progress: Progress) -> None:
    """Take no last reply for the end of a turn whose agent died before it was seen at rest.

    Tool calls may have been about to follow, or the reply may answer a command that died with the pane.
    """
    if not progress.end or progress.end.local or progress.is_settled or progress.successor:
        return
    verification = progress.verification
    if not verification or verification.heard_at != progress.heard_at:
        progress.end = None


def read_on(
    agent: AgentPane,
    cursor: Cursor,
    progress: Progress,
    text: Callable[[], str],
    just_submitted: bool = False,
) -> None:
    """Move `cursor` and `progress` on through the record, up to the next turn if there is one."""
    ours = agent.encode(text()) if progress.awaits_receipt else None
    for entry in agent.runtime.record.read(agent.agent, cursor, ours):
        if folding.begins_another_turn(progress, entry):
            progress.successor = _successor(entry, cursor)
            return
        if ours and progress.awaits_receipt:
            awaited = folding.Awaited(ours, agent.runtime.input.arrived_whole, just_submitted)
            folding.take_before_receipt(progress, entry, awaited, time.time())
        else:
            folding.take_after_receipt(progress, entry, time.time())
    if ours and ours.command == "/clear" and not progress.received:
        _notice_blank_screen(agent, progress)


def _successor(entry: Entry, cursor: Cursor) -> Successor:
    progress = Progress(heard_at=time.time(), received=True)
    if isinstance(entry, Prompt):
        return Successor(entry.text, codec.encode(cursor), progress, entry.at)
    folding.take_after_receipt(progress, entry, time.time())
    return Successor("", codec.encode(cursor), progress)


def _notice_blank_screen(agent: AgentPane, progress: Progress) -> None:
    """Take a blank conversation as the receipt of `/clear`, from an agent that keeps no record of it."""
    screen = agent.pane.look()
    if screen and agent.runtime.view(screen).blank:
        progress.heard_at = time.time()
        progress.received = True
        progress.local = True
        progress.end = Ended(State.DONE, local=True)


def _look_at_pane(
    agent: AgentPane, turn: Turn, cursor: Cursor, text: Callable[[], str], seen: Observation
) -> None:
    seen.activity = agent.activity(cursor)
    seen.now = time.time()
    if not seen.progress.received and turn.stage is not Stage.SUBMIT and not seen.activity.dialog:
        seen.dialog_on_screen = agent.view().dialog
    if seen.rests_unanswered and seen.quiet_s > _REDRAWN_S:
        seen.text_is_back = holds(agent.view(), agent.encode(text())) is Holds.WHOLE
