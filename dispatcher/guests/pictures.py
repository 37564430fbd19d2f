"""Picturing guests for their home, with the git objects that it lacks."""

import time
from collections.abc import Iterable, Sequence

from dispatcher.checks.worklog import End, Start
from dispatcher.guests import finding
from dispatcher.hosts.messages import Known, Picture, PicturedTurn
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.looking import current_turn, look
from dispatcher.lifecycle.reports import report, report_closed, statuses
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.events import EventKind
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store import audit
from dispatcher.store.folders import guest_dir, state_dir
from dispatcher.store.locks import is_locked
from dispatcher.store.markers import Marker
from dispatcher.store.snapshots import Moment
from dispatcher.system.git import Repo, git
from dispatcher.turns.recorder import Closed, TurnRecorder
from dispatcher.workspace.branches import REMOTE
from dispatcher.workspace.status import Status
from dispatcher.workspace.worktrees import branch_tip


def of_all(context: Context, about: Sequence[Known], ask_git: bool) -> list[Picture]:
    """With `ask_git`, commits and uncommitted changes are counted afresh, as `status` counts them."""
    live = {known.token: marker for known in about if (marker := finding.live(context.repo, known))}
    found = dict(zip(live, statuses(list(live.values())), strict=True)) if ask_git else {}
    pictures = []
    for known in about:
        recorder = context.recorder_for(live[known.token]) if known.token in live else None
        pictures.append(of_one(context, known, recorder, found.get(known.token)))
    return pictures


def of_one(
    context: Context, known: Known, recorder: TurnRecorder | None, status: Status | None = None
) -> Picture:
    # First: a request that ends during the look must not seem to have done nothing.
    is_underway = is_being_served(context.repo, known.token)
    picture = Picture(known.token, time.time(), is_underway)
    if recorder and recorder.latest():
        try:
            turn = _look(context, recorder, picture)
            _fill_in(context, known, recorder.marker, turn, report(recorder, turn, status), picture)
            return picture
        except Closed:
            pass
    marker = finding.closed(context, known) or (recorder.marker if recorder else None)
    if marker and (last := context.ledger.turns.latest(marker.token)):
        picture.is_closed = True
        _fill_in(context, known, marker, last, report_closed(context, marker, last), picture)
    return picture


def is_being_served(repo: Repo, token: str) -> bool:
    name = finding.lock_name(token)
    return (state_dir(repo) / "locks" / name).exists() and is_locked(repo, name)


def _look(context: Context, recorder: TurnRecorder, picture: Picture) -> Turn:
    turn = current_turn(recorder)
    if turn.state is State.STALLED:
        picture.is_underway |= recorder.outcome.underway or context.is_held(turn.dispatch_id)
        if not picture.is_underway:
            return look(recorder, announce_stall=True)
    return turn


def _fill_in(
    context: Context, known: Known, marker: Marker, last: Turn, told: Dispatch, picture: Picture
) -> None:
    ledger = context.ledger
    picture.report = told
    earlier = [ledger.turns.get(marker.token, number) for number in range(max(known.turn, 1), last.number)]
    for turn in filter(None, (*earlier, last)):
        text = ledger.turns.text(turn) if turn.number > known.turn else ""
        start = ledger.snapshots.get(turn, Moment.START, Start)
        picture.turns.append(PicturedTurn(turn, text, start, ledger.snapshots.get(turn, Moment.END, End)))
    for event in ledger.events.after(known.event, marker.token):
        if (event.turn, event.at) > (last.number, last.changed_at) and event.kind is EventKind.CHANGED:
            break  # It has come since the look, and belongs to the next picture.
        if event.kind is EventKind.CHANGED:
            picture.events.append(event)
    picture.tip = branch_tip(context.repo, marker.branch) if marker.branch else None
    output = guest_dir(context.repo, known.token) / (marker.output_path or "")
    if output.is_file():
        content = output.read_bytes()
        picture.output_sha256 = audit.digest(content)
        picture.output = None if picture.output_sha256 == known.output_sha256 else content


def known_after(known: Known, picture: Picture) -> Known:
    """Return how much home has, once it has this picture."""
    turn = picture.turns[-1].turn.number if picture.turns else known.turn
    event = picture.events[-1].id if picture.events else known.event
    return Known(known.token, known.id, turn, event, picture.tip or known.tip, picture.output_sha256)


def pack(
    repo: Repo, home: str, about: Sequence[Known], pictures: Sequence[Picture], more: Iterable[str] = ()
) -> bytes:
    """Return a git pack with the pictures' commits and `more`, less all that home is known to have."""
    had = {known.tip for known in about if known.tip}
    wanted = [*(picture.tip for picture in pictures if picture.tip and picture.tip not in had), *more]
    if not wanted:
        return b""
    revisions = "".join(f"{line}\n" for line in (*wanted, *(f"^{commit}" for commit in had)))
    arguments = ("--objects", "--ignore-missing", "--stdin", "--not", f"--glob={REMOTE}{home}/*")
    objects = git(repo.main, "rev-list", *arguments, stdin=revisions.encode())
    return git(repo.main, "pack-objects", "-q", "--stdout", stdin=objects) if objects else b""
