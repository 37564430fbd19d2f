"""What Codex is doing now. Its rollout tells whether a turn is open, and only its screen tells of a wait."""

import copy
from collections.abc import Callable

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.runtimes.codex import entries
from dispatcher.runtimes.codex.cursor import CodexCursor, RecordedTurn
from dispatcher.runtimes.codex.questions import question_on
from dispatcher.runtimes.codex.rollout import lines_of
from dispatcher.runtimes.codex.screen import (
    composer_rows,
    dialog_on,
    has_bare_footer,
    has_lost_daemon,
    status_notes,
    title_spins,
)
from dispatcher.runtimes.codex.threads import has_busy_subagent, own_runner
from dispatcher.runtimes.values import Activity, Agent, Doing
from dispatcher.system.processes import Process
from dispatcher.system.screen import Screen


def activity_of(agent: Agent, cursor: CodexCursor, look: Callable[[], Screen]) -> Activity:
    cursor = _at_end_of_rollout(cursor)
    since = cursor.turn.changed_at if cursor.turn else 0
    running = _running_turn(cursor)
    # Only a tool call can wait on a person, so until there is one the look is spared.
    if running and not running.open_calls and not running.asides:
        return Activity(Doing.BUSY, since)

    screen = look()
    if dialog := _holding_dialog(screen, running):
        return Activity(Doing.WAITING, since, dialog)
    if running or _looks_busy(screen, cursor):
        return Activity(Doing.BUSY, since)
    if _is_starting(agent, cursor, screen):
        return Activity(Doing.UNKNOWN)
    if "background terminal" in status_notes(screen) or has_busy_subagent(agent, cursor):
        return Activity(Doing.BACKGROUND, since)
    return Activity(Doing.IDLE, since)


def _at_end_of_rollout(cursor: CodexCursor) -> CodexCursor:
    """Return a copy of the cursor that has read all there is."""
    ahead = copy.deepcopy(cursor)
    for line in lines_of(cursor.rollout, cursor.offset):
        entries.take(line, ahead)
    return ahead


def _running_turn(cursor: CodexCursor) -> RecordedTurn | None:
    # A daemon that dies leaves the turn open in the record.
    if cursor.open_turn and Process.of(cursor.runner_pid):
        return cursor.open_turn
    return None


def _holding_dialog(screen: Screen, running: RecordedTurn | None) -> Dialog | None:
    """Return the dialog that holds the agent up."""
    if not running and has_lost_daemon(screen):
        return Dialog(DialogKind.OTHER, "Codex has lost its shared daemon")
    if running and (question := question_on(screen, running)):
        return question
    if composer_rows(screen):
        return None
    dialog = dialog_on(screen)
    # Once there is a turn, a menu that a person has opened holds nothing up.
    if dialog and dialog.kind is DialogKind.OTHER and "Action Required" not in screen.title:
        return None
    return dialog


def _looks_busy(screen: Screen, cursor: CodexCursor) -> bool:
    if " to interrupt)" in status_notes(screen):
        return True
    # The title trails the end of a turn, so it does not count against a recorded end.
    has_ended = cursor.turn is not None and not cursor.turn.is_open
    return title_spins(screen) and not has_ended


def _is_starting(agent: Agent, cursor: CodexCursor, screen: Screen) -> bool:
    """Whether Codex has yet to open a thread."""
    if cursor.rollout:
        return False
    if has_bare_footer(screen):
        return True
    return cursor.in_process and not own_runner(agent)
