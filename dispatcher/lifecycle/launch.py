"""Launching an agent: its pane, its process, and the wait for its composer."""

import os
from collections.abc import Callable

from dispatcher.hooks import entry
from dispatcher.lifecycle import environment, placed
from dispatcher.lifecycle.choice import Choice
from dispatcher.lifecycle.fence_config import note_own_files
from dispatcher.lifecycle.launch_pipe import Program, open_handover
from dispatcher.model.errors import PaneNotReady
from dispatcher.runtimes.protocol import Cursor, Runtime
from dispatcher.runtimes.values import Launch
from dispatcher.store import markers
from dispatcher.store.folders import ensure_state_dir
from dispatcher.store.markers import Marker
from dispatcher.system import tmux
from dispatcher.system.git import Repo
from dispatcher.system.polling import at_most_every, poll
from dispatcher.system.processes import Process
from dispatcher.turns import composer
from dispatcher.turns.agent_pane import AgentPane, Gone, InDialog

# More agents starting at once only starve each other.
AT_ONCE = 16
_START_S = 60.0
_DIALOG_STAYS_S = 0.5
_START_UP_LOOK_S = 1.0


def list_new_pane(marker: Marker, socket: str | None) -> None:
    """Put in the marker the pane that `start_agent` will make. The caller saves it before that."""
    tmux.executable()  # Without it, not even a rollback could tell whether there is a pane.
    marker.created.pane = True
    marker.pane_dir_name = os.urandom(8).hex()
    marker.socket = tmux.socket_path(socket)


def start_agent(
    repo: Repo, marker: Marker, choice: Choice, socket: str | None, session: str | None = None
) -> AgentPane:
    """Open the marker's pane, and start the agent there: on a stored `session`, or on a new one."""
    assert marker.pane_dir_name
    folder = ensure_state_dir(repo, "panes", marker.pane_dir_name)
    worktree = marker.worktree_path
    hook = entry.command(str(folder))
    command = choice.runtime.launcher.command(
        Launch(
            worktree, folder, hook, choice.model, choice.effort, choice.args, session, choice.allow_commits
        )
    )
    placed.note(folder, worktree, command.placed)
    note_own_files(folder, command.own_files)
    variables = {**environment.for_agent(repo, marker), **command.env}
    with open_handover(folder) as handover:
        pane = tmux.open_window(socket, marker.workspace or "dispatch", marker.id, handover.command)
        pane.label({"remain-on-exit": "on"})  # If the agent dies, its last words stay for `peek`.
        handover.give(Program([choice.executable, *command.args], worktree, variables), pane.pid, _START_S)
    if marker.socket != pane.socket:
        marker.socket = pane.socket
        markers.save(repo, marker)
    poll(lambda: AgentPane.find(pane) or not Process.of(pane.pid), _START_S, shortest_pause=0.02)
    agent = AgentPane.find(pane, folder)
    if not agent:
        raise _did_not_start(choice.runtime, pane)
    return agent


def _did_not_start(runtime: Runtime, pane: tmux.Pane) -> PaneNotReady:
    screen = pane.look(history=50)
    said = " ".join(screen.tail(8).split()) if screen else "nothing"
    return PaneNotReady(f"{runtime.title} did not start; check the role's model and args", output=said)


def await_composer(agent: AgentPane, ready: Callable[[], Cursor], when_ready: float) -> Cursor | None:
    """Wait until `ready` passes. Returns None if the agent needs a person first, as at a trust dialog."""

    def attempt() -> Cursor | None:
        try:
            return ready()
        except Gone:
            raise
        except InDialog:
            # A conversation being redrawn can look like a dialog for a moment.
            return composer.when_ready(ready, max(when_ready, _DIALOG_STAYS_S))
        except PaneNotReady:
            return None

    agent.runtime.load()  # While the agent starts, and not once it is waiting for us.
    _await_first_sign(agent)
    try:
        return poll(attempt, _START_S, shortest_pause=0.02)
    except Gone:
        raise _did_not_start(agent.runtime, agent.pane) from None
    except PaneNotReady:
        return None


def _await_first_sign(agent: AgentPane) -> None:
    """Wait as cheaply as can be, while the agent needs the machine to start."""

    def has_drawn() -> bool:
        screen = agent.pane.look()
        return not screen or bool(screen.tail(1)) or not agent.is_alive()

    has_started = agent.runtime.launcher.start_probe(agent.agent)
    if not has_started:
        poll(has_drawn, _START_S, longest_pause=0.25, shortest_pause=0.05)
        return
    # A dialog that comes first, or a failure, shows only on screen.
    shows_anything = at_most_every(_START_UP_LOOK_S, has_drawn)
    poll(lambda: has_started() or shows_anything(), _START_S, longest_pause=0.005, shortest_pause=0.005)
