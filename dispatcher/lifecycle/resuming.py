"""Reopening a dispatch whose agent is gone, keeping its claim and its worktree."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from dispatcher.brief.settings import WantedAgent
from dispatcher.lifecycle import dependencies, launch, prepare, teardown
from dispatcher.lifecycle.choice import choose
from dispatcher.lifecycle.fence_config import confirm_fence, note_agent, write_fence_config
from dispatcher.lifecycle.follow_up import receipt
from dispatcher.lifecycle.looking import current_turn
from dispatcher.lifecycle.new_turns import record_intent, worklog_of
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import PaneNotReady, Refused
from dispatcher.model.states import Stage, State
from dispatcher.model.turn import Progress, Turn
from dispatcher.project import Project
from dispatcher.runtimes.protocol import Cursor
from dispatcher.store import audit, codec, markers
from dispatcher.store.markers import Marker
from dispatcher.system.git import git_text
from dispatcher.system.printable import escape_controls
from dispatcher.turns import composer
from dispatcher.turns.agent_pane import AgentPane
from dispatcher.turns.deliver import Delivery
from dispatcher.turns.recorder import TurnRecorder

_COMMITS_NAMED = 50


@dataclass
class _Reopened:
    agent: AgentPane
    cursor: Cursor
    warnings: list[str]
    has_new_worktree: bool


def resume_held(project: Project, recorder: TurnRecorder, fresh: bool, socket: str | None) -> Dispatch:
    """Give a gone dispatch, whose lock we hold, a new pane."""
    turn = current_turn(recorder)
    name = turn.dispatch_id
    if turn.state is not State.GONE:
        raise Refused(f"{name} is {turn.state}, not gone, so there is nothing to resume; see `status {name}`")
    never_began = turn.number == 1 and not turn.progress.received
    session = None if fresh or never_began else _stored_session(recorder, turn)
    # A pane that a killed `resume` opened holds the conversation too.
    teardown.end_pane(recorder.repo, recorder.marker)
    if session and recorder.agent.runtime.record.is_open_elsewhere(recorder.cursor(turn)):
        raise Refused(f"the conversation of {name} is open in another process; quit that, or add --fresh")
    audit.record(recorder.repo, "resume", name, fresh=fresh)

    reopened = _reopen(project, recorder.marker, session, socket)
    turn = _carry_over(recorder, turn, reopened)
    if fresh and not never_began:
        turn = record_intent(recorder, _brief_with_work_so_far(recorder, turn), reopened.cursor)
    has_text_to_type = turn.stage is Stage.INTENT
    if has_text_to_type:
        _type(recorder, turn)
    result = receipt(recorder, current_turn(recorder))
    result.warnings = tuple(reopened.warnings)
    if has_text_to_type:
        confirm_fence(recorder.repo, recorder.marker, result)
    return result


def _stored_session(recorder: TurnRecorder, turn: Turn) -> str | None:
    """Return the conversation to continue, or None if the agent has kept nothing of it."""
    if turn.number == 1 and turn.progress.dropped:
        return None
    session = recorder.cursor(turn).session
    if not session:
        name = turn.dispatch_id
        raise Refused(
            f"{name} has no stored conversation; start anew with `dispatch-ticket resume --fresh {name}`"
        )
    return session


def _reopen(project: Project, marker: Marker, session: str | None, socket: str | None) -> _Reopened:
    assert marker.pane
    in_main_checkout = marker.worktree_path == project.repo.main
    wanted = WantedAgent(marker.runtime, marker.model, marker.effort)
    choice = choose(project.roles.get(marker.role or ""), marker.runtime, in_main_checkout, wanted)
    socket = socket or marker.pane.socket
    # After a reboot the socket's folder is gone, and tmux makes it only for a socket that is not named.
    Path(socket).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    restored = prepare.restore_worktree(project, marker)
    launch.list_new_pane(marker, socket)
    markers.save(project.repo, marker)
    try:
        agent = launch.start_agent(project.repo, marker, choice, socket, session)
        cursor = launch.await_composer(agent, lambda: _mark_when_ready(agent), when_ready=0)
    except BaseException as error:
        teardown.end_pane(project.repo, marker)
        if session and isinstance(error, PaneNotReady):
            raise PaneNotReady(f"{error}. If its conversation is lost, add --fresh") from None
        raise
    warnings = list(choice.warnings)
    if restored:
        warnings += restored.warnings
        warnings += dependencies.warnings(project, marker.worktree_path)
    if not cursor:
        warnings.append(f"the agent needs a person before it takes input: {agent.attach}")
        cursor = agent.mark()
    cursor.session = cursor.session or session
    return _Reopened(agent, cursor, warnings, has_new_worktree=restored is not None)


def _mark_when_ready(agent: AgentPane) -> Cursor:
    cursor = agent.mark()
    composer.inspect(agent, cursor)
    return cursor


def _carry_over(recorder: TurnRecorder, turn: Turn, reopened: _Reopened) -> Turn:
    """Tie the turn and the marker to the new agent."""

    def change(stored: Turn) -> None:
        reopened.cursor.meter = recorder.cursor(stored).meter
        stored.cursor = codec.encode(reopened.cursor)
        if stored.progress.awaits_receipt:  # It never arrived, and is still to be typed.
            stored.stage = Stage.INTENT
            stored.progress = Progress(usage=stored.progress.usage)
        elif _was_cut_short(stored.progress):
            go_on = f"`dispatch-ticket say {turn.dispatch_id} 'Carry on.'` continues it"
            stored.progress.cut_short(f"cut short when the agent died; {go_on}")
        else:
            stored.progress.sealed = True

    if reopened.has_new_worktree:
        worklog_of(recorder).note_setup(turn)
    # The turn first: until the marker names the new agent, every look still finds the dispatch gone.
    turn = recorder.amend(turn.number, change)
    note_agent(recorder.marker, reopened.agent)
    markers.save(recorder.repo, recorder.marker)
    write_fence_config(recorder.repo, recorder.marker, turn)
    return turn


def _was_cut_short(progress: Progress) -> bool:
    if progress.returned and not progress.dropped:
        return True  # The stored conversation holds even a text that an interrupt had given back.
    if progress.verdict:
        return False
    end = progress.end
    return not end or end.background or bool(end.wake_at)


def _type(recorder: TurnRecorder, turn: Turn) -> None:
    delivery = Delivery(recorder, turn)
    with contextlib.suppress(PaneNotReady):  # The turn stays stalled, and says why.
        delivery.redo()
    delivery.await_receipt()


def _brief_with_work_so_far(recorder: TurnRecorder, turn: Turn) -> str:
    first = recorder.ledger.turns.get(turn.token, 1)
    assert first
    lines = [recorder.text(first), "", "An earlier conversation on this brief was lost; go on from its work."]
    work = worklog_of(recorder).now(turn)
    if work and work.commits:
        named = [commit.id for commit in work.commits[:_COMMITS_NAMED]]
        options = ("--no-walk=unsorted", "--format=- %h %<(100,trunc)%s")
        log = git_text(recorder.marker.worktree_path, "log", *options, *named, "--")
        lines.append("Its commits so far, newest first:")
        lines += [line.rstrip() for line in escape_controls(log).split("\n")]
    else:
        lines.append("It made no commit.")
    if work and work.uncommitted:
        lines.append("There are uncommitted changes: see `git status`.")
    return "\n".join(lines)
