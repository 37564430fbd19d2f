"""`resume`: reopen a dispatch whose agent is gone, keeping its claim and its worktree."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from dispatcher.commands.status import status, status_all
from dispatcher.lifecycle import attach, launch, prepare, teardown
from dispatcher.lifecycle.context import Folder, Ref, current_turn, id_of, open_desk, receipt
from dispatcher.lifecycle.reports import Dispatch
from dispatcher.model.errors import DispatchError, PaneNotReady, Refused
from dispatcher.project import Project
from dispatcher.runtimes.base import Cursor
from dispatcher.store import audit, markers
from dispatcher.store.ledger import Stage, State, Turn
from dispatcher.store.markers import UNREADY
from dispatcher.system.git import git_text
from dispatcher.system.printable import inert
from dispatcher.turns import composer
from dispatcher.turns.agent_pane import Seat
from dispatcher.turns.deliver import Delivery
from dispatcher.turns.progress import Progress
from dispatcher.turns.recorder import Tracker

_COMMITS_NAMED = 50


def resume(dispatch: Ref, *, fresh: bool = False, socket: str | None = None, cwd: Folder = None) -> Dispatch:
    """Continues the stored conversation, or with `fresh` starts a new one from the brief."""
    project = Project.load(Path(cwd) if cwd else None)
    with open_desk(project.repo) as desk, desk.hold(dispatch) as tracker:
        turn = current_turn(tracker)
        progress, name = tracker.seen.progress, turn.dispatch_id
        if turn.state is not State.GONE:
            raise Refused(
                f"{name} is {turn.state}, not gone, so there is nothing to resume; see `status {name}`"
            )
        never_began = turn.number == 1 and not progress.received
        starts_empty = fresh or never_began or (turn.number == 1 and progress.dropped)
        session = None if starts_empty else progress.cursor.get("session")
        if not (session or starts_empty):
            raise Refused(
                f"{name} has no stored conversation; start anew with `dispatch-ticket resume --fresh {name}`"
            )
        # A pane that a killed `resume` opened holds the conversation too.
        teardown.end_pane(desk.repo, tracker.marker)
        if session and tracker.seat.runtime.is_open_elsewhere(progress.cursor):
            raise Refused(f"the conversation of {name} is open in another process; quit that, or add --fresh")
        audit.record(desk.repo, "resume", name, fresh=fresh)
        is_made_again = UNREADY in tracker.marker.made or not Path(tracker.marker.worktree, ".git").exists()
        seat, cursor, warnings = _reopen(project, tracker, session, socket)
        with tracker.recording():
            if is_made_again:
                tracker.worklog.note_setup(turn)
            turn = _carry_over(tracker, turn, progress, cursor)
            tracker.use(markers.write(desk.repo, tracker.marker._replace(**attach.seated(seat))))
            tracker.post(turn)
        if fresh and not never_began:
            first = desk.ledger.turn(turn.token, 1) or turn
            turn = tracker.begin(tracker.text(first) + _so_far(tracker, turn), cursor)
        if turn.stage is Stage.INTENT:
            delivery = Delivery(tracker, turn)
            with contextlib.suppress(PaneNotReady):  # The turn stays stalled, and says why.
                delivery.redo()
            delivery.finish()
        return receipt(tracker, current_turn(tracker))._replace(warnings=warnings)


def resume_many(
    dispatches: Sequence[Ref] | None = None,
    *,
    fresh: bool = False,
    socket: str | None = None,
    cwd: Folder = None,
) -> list[Dispatch]:
    """Side by side; by default, all that are gone. One that cannot be resumed says why in its `detail`."""

    def one(before: Dispatch) -> Dispatch:
        try:
            return resume(before, fresh=fresh, socket=socket, cwd=cwd)
        except DispatchError as error:
            return before._replace(detail=f"not resumed: {error}")

    if dispatches is None:
        found = [dispatch for dispatch in status_all(cwd=cwd) if dispatch.state is State.GONE]
    else:
        found = [status(name, cwd=cwd) for name in dict.fromkeys(map(id_of, dispatches))]
    with ThreadPoolExecutor(launch.AT_ONCE) as pool:
        return [*pool.map(one, found)]


def _reopen(
    project: Project, tracker: Tracker, session: str | None, socket: str | None
) -> tuple[Seat, Cursor, tuple[str, ...]]:
    def amend(**changes: Any) -> markers.Marker:
        tracker.use(markers.write(project.repo, tracker.marker._replace(**changes)))
        return tracker.marker

    marker = tracker.marker
    assert marker.pane
    choice = launch.choose(project.roles.get(marker.role or ""), marker.runtime)
    socket = socket or marker.pane.socket
    # After a reboot the socket's folder is gone, and tmux makes it only for a socket that is not named.
    Path(socket).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    prepare.prepare_worktree(project, marker, amend)
    tracker.use(launch.with_pane(tracker.marker._replace(made=tracker.marker.made_ready()), socket))
    try:
        seat = launch.open_seat(project, tracker.marker, amend, choice, socket, session)

        def ready() -> Cursor:
            composer.inspect(seat, cursor := seat.runtime.mark(seat.agent))
            return cursor

        cursor = launch.await_composer(seat, ready, 0)
    except BaseException as error:
        teardown.end_pane(project.repo, tracker.marker)
        if session and isinstance(error, PaneNotReady):
            raise PaneNotReady(f"{error}. If its conversation is lost, add --fresh") from None
        raise
    asks = f"the agent needs a person before it takes input: `{seat.pane.attach_command()}`"
    warnings = choice.warnings if cursor else (*choice.warnings, asks)
    cursor = cursor or seat.runtime.mark(seat.agent)
    return seat, cursor | {"session": cursor.get("session") or session}, warnings


def _carry_over(tracker: Tracker, turn: Turn, progress: Progress, cursor: Cursor) -> Turn:
    """Tie the turn to the new agent's record. One that never arrived is still to be typed."""
    if not progress.received and not progress.rejected:
        return tracker.ledger.update(turn, stage=Stage.INTENT, progress=Progress(cursor)._asdict())
    end = progress.end
    # The stored conversation holds even a text that an interrupt had given back.
    restored = progress.returned and not progress.dropped
    if restored or (not progress.verdict and (not end or end.background or end.wake_at)):
        go_on = f"`dispatch-ticket say {turn.dispatch_id} 'Carry on.'` continues it"
        progress = progress.cut_short(f"cut short when the agent died; {go_on}")
    return tracker.ledger.update(turn, progress=progress._replace(cursor=cursor, sealed=True)._asdict())


def _so_far(tracker: Tracker, turn: Turn) -> str:
    lines = ["", "", "An earlier conversation on this brief was lost; go on from its work."]
    work = tracker.worklog.now(turn)
    if work and work.commits:
        listing = ("log", "--no-walk=unsorted", "--format=- %h %<(100,trunc)%s")
        named = [commit.id for commit in work.commits[:_COMMITS_NAMED]]
        log = git_text(Path(tracker.marker.worktree), *listing, *named, "--")
        lines += ["Its commits so far, newest first:", *map(str.rstrip, inert(log).split("\n"))]
    else:
        lines.append("It made no commit.")
    if work and work.uncommitted:
        lines.append("There are uncommitted changes: see `git status`.")
    return "\n".join(lines)
