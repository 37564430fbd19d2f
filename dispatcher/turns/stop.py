"""Interrupting an agent's turn, and its subagents."""

from collections.abc import Callable, Sequence

from dispatcher.runtimes.protocol import Cursor
from dispatcher.system.polling import changes, poll
from dispatcher.turns.agent_pane import AgentPane

# A first Escape may only leave an editor's insert mode.
_ATTEMPTS = 3
_KEY_READ_S = 0.5
_WAKING_S = 0.5


def stop(
    agent: AgentPane, cursor: Cursor, before_stopping_subagents: Callable[[], None] = lambda: None
) -> bool:
    """Interrupt the agent, and return whether it has come to rest."""

    def is_at_rest() -> bool:
        return not agent.is_running(cursor)

    for _ in range(_ATTEMPTS):
        keys = agent.keys()
        if keys.stop_background:
            agent.check_listening()
            before_stopping_subagents()
            _stop_subagents(agent, keys.stop_background, is_at_rest)
        if _press_until_at_rest(agent, keys.interrupt, is_at_rest):
            return True
    return False


def _stop_subagents(agent: AgentPane, keys: Sequence[str], is_at_rest: Callable[[], bool]) -> None:
    for key in keys:
        _press(agent, key)
    poll(is_at_rest, agent.record_lag_s)
    # Told that they were stopped, the agent may begin another turn.
    poll(lambda: not is_at_rest(), _WAKING_S)


def _press_until_at_rest(agent: AgentPane, keys: Sequence[str], is_at_rest: Callable[[], bool]) -> bool:
    for pressed, key in enumerate(keys):
        if pressed:
            # A spinner changes the screen too, so that is no proof that the last key was read.
            poll(lambda: agent.keys().awaits_next_interrupt_key or is_at_rest(), _KEY_READ_S)
        if is_at_rest():
            return True
        agent.check_listening()
        _press(agent, key)
    return poll(is_at_rest, agent.record_lag_s)


def _press(agent: AgentPane, key: str) -> None:
    """Press a key, and give the screen a moment to answer."""
    before = agent.look().fingerprint
    agent.pane.write(key)
    changes(lambda: agent.look().fingerprint, before, _KEY_READ_S)
