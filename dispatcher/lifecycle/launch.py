"""From a claim to an agent at its composer: branch, worktree, window, agent."""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from dispatcher import runtimes
from dispatcher.hooks import fence
from dispatcher.lifecycle import environment, placed
from dispatcher.lifecycle.attach import FENCED, seated
from dispatcher.lifecycle.launch_pipe import Program, open_handover
from dispatcher.model.errors import BadInput, PaneNotReady
from dispatcher.project import Project, Role
from dispatcher.runtimes.base import Agent, Cursor, Launch, Runtime
from dispatcher.store.files import state_folder
from dispatcher.store.markers import Marker
from dispatcher.system import tmux
from dispatcher.system.polling import at_most_every, poll
from dispatcher.system.processes import Process
from dispatcher.turns import composer
from dispatcher.turns.agent_pane import Gone, InDialog, Seat, find_agent

# More agents starting at once only starve each other.
AT_ONCE = 16
_START_S = 60.0
_DIALOG_STAYS_S = 0.5
_START_UP_LOOK_S = 1.0
Amend = Callable[..., Marker]


class Choice(NamedTuple):
    runtime: Runtime
    executable: str
    model: str | None
    effort: str | None
    args: Sequence[str]
    warnings: tuple[str, ...]


def choose(role: Role | None, asked: str | None) -> Choice:
    """The runtime that was asked for, else the role's, else its fallback; with the role's settings for it."""
    wanted = [asked] if asked else [role.runtime, role.fallback_runtime] if role else ["claude"]
    first = runtimes.named(wanted[0] or "")
    for runtime in map(runtimes.named, filter(None, wanted)):
        if executable := shutil.which(runtime.executable):
            settings = role.launch(runtime.name) if role else None
            model, effort, args = (
                (settings.model, settings.effort, settings.args) if settings else (None, None, ())
            )
            fallen_back = f"{first.title} is not installed, so the role's fallback runs: {runtime.title}"
            warnings = (*([] if runtime is first else [fallen_back]), *runtime.cautions(args))
            return Choice(runtime, os.path.abspath(executable), model, effort, args, warnings)
    raise BadInput(
        f"{first.title} is not installed; run `{first.install_command}`, or choose another with --runtime"
    )


def with_pane(marker: Marker, socket: str | None) -> Marker:
    """Listing the pane that `open_seat` will make."""
    tmux.executable()  # Without it, not even a rollback could tell whether there is one.
    made = tuple({*marker.made, "pane"})
    return marker._replace(launch=os.urandom(8).hex(), socket=tmux.socket_path(socket), made=made)


def open_seat(
    project: Project,
    marker: Marker,
    amend: Amend,
    choice: Choice,
    socket: str | None,
    resume: str | None = None,
) -> Seat:
    """`marker` is one `with_pane`, and `amend` writes it if it is not on disk yet."""
    assert marker.launch
    amend()
    folder, worktree = state_folder(project.repo, "panes", marker.launch), Path(marker.worktree)
    command = choice.runtime.launch(
        Launch(worktree, folder, fence.command(str(folder)), choice.model, choice.effort, choice.args, resume)
    )
    placed.note(folder, worktree, command.placed)
    if command.fenced:
        (folder / FENCED).touch()
    variables = {**environment.for_agent(worktree), **command.env}
    program = Program([choice.executable, *command.args], worktree, variables)
    with open_handover(folder) as handover:
        pane = tmux.open_window(socket, marker.workspace or "dispatch", marker.id, handover.command)
        pane.label({"remain-on-exit": "on"})  # If the agent dies, its last words stay for `peek`.
        handover.give(program, pane.pid, _START_S)
    amend(socket=pane.socket)
    poll(lambda: find_agent(pane) or not Process.of(pane.pid), _START_S, shortest_pause=0.02)
    if not (found := find_agent(pane)):
        raise _died(choice.runtime, pane)
    return Seat(choice.runtime, pane, found[1], Agent(found[1].pid, folder))


def check_fence(seat: Seat) -> tuple[str, ...]:
    """Returns warnings."""
    if not seat.runtime.edit_tools or seated(seat)["fenced"]:
        return ()
    return (
        f"{seat.runtime.title} runs no hook of ours here, so it has no fence and no quota; "
        'see "no fence if" in docs/runtimes.md',
    )


def _died(runtime: Runtime, pane: tmux.Pane) -> PaneNotReady:
    screen = pane.look(history=50)
    said = " ".join(screen.tail(8).split()) if screen else "nothing"
    return PaneNotReady(f"{runtime.title} did not start; check the role's model and args", output=said)


def await_composer(seat: Seat, ready: Callable[[], Cursor], when_ready: float) -> Cursor | None:
    """None if the new agent needs a person first, as at a trust or login dialog."""

    def has_drawn() -> bool:
        screen = seat.pane.look()
        return not screen or bool(screen.tail(1)) or not seat.is_alive()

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

    # Far cheaper than `ready`, while the agent needs the machine to start.
    if has_started := seat.runtime.start_probe(seat.agent):
        # A dialog that comes first, or a failure, shows only on screen.
        shows_anything = at_most_every(_START_UP_LOOK_S, has_drawn)
        poll(lambda: has_started() or shows_anything(), _START_S, longest_pause=0.03, shortest_pause=0.005)
    else:
        poll(has_drawn, _START_S, longest_pause=0.25, shortest_pause=0.05)
    try:
        return poll(attempt, _START_S, shortest_pause=0.02)
    except Gone:
        raise _died(seat.runtime, seat.pane) from None
    except PaneNotReady:
        return None
