"""What Gemini CLI is doing, from the pane's title, the screen and the transcript."""

import re
import time
from collections.abc import Callable

from dispatcher.runtimes.common import whole_frame
from dispatcher.runtimes.gemini import dialogs, files
from dispatcher.runtimes.gemini.cursor import GeminiCursor, TurnSoFar
from dispatcher.runtimes.gemini.screen import composer_top, status_text, view
from dispatcher.runtimes.values import Activity, Doing
from dispatcher.system.json_files import size_of
from dispatcher.system.screen import Screen

# By the title's first character. A setting turns these off.
_TITLES = {"◇": Doing.IDLE, "✦": Doing.BUSY, "⏲": Doing.BUSY, "✋": Doing.WAITING}
_SPINNER = r"(?m)^ [\u2800-\u28ff] |^ [^ >].*\(esc to"
_BACKGROUND_COUNT = r"─\n(?s:.*)\d Background"
# A reply is recorded before its tool calls are, and before the title follows.
_SETTLED_S = 0.1
_FRAME_S = 0.05
# While Gemini CLI draws a large prompt, its title still says Ready.
_TITLE_LAG_S = 30


def current_activity(cursor: GeminiCursor, look: Callable[[], Screen]) -> Activity:
    turn = cursor.turn
    is_all_read = cursor.transcript is not None and size_of(cursor.transcript) == cursor.offset
    quiet_s = abs(time.time() - files.modified_at(cursor.transcript))
    if turn.prompt_id and quiet_s < _SETTLED_S:
        return Activity(Doing.BUSY)
    screen = whole_frame(view, look, _FRAME_S)
    # The title says Ready under the trust and sign-in dialogs.
    dialog = view(screen).dialog
    if dialog:
        return Activity(Doing.WAITING, dialog=dialogs.as_asked(dialog, turn.questions))
    title_says = _TITLES.get(screen.title[:1])
    if _looks_busy(screen, title_says, turn):
        return Activity(Doing.BUSY)
    if is_all_read and _record_says_busy(turn, title_says, quiet_s):
        return Activity(Doing.BUSY)
    # The composer is drawn before it works, and before the trust dialog; a transcript after both.
    if not cursor.sizes_at_mark and not cursor.transcript:
        return Activity(Doing.UNKNOWN)
    if re.search(_BACKGROUND_COUNT, status_text(screen)):
        return Activity(Doing.BACKGROUND)
    return Activity(Doing.IDLE)


def _looks_busy(screen: Screen, title_says: Doing | None, turn: TurnSoFar) -> bool:
    """Whether the title shows a turn, or the screen does if the title tells nothing."""
    if title_says:
        # With no dialog, "Action Required" is only a guess about a command that has long been silent.
        return title_says.in_turn
    if composer_top(screen) is None:
        return bool(turn.prompt_id)
    status = status_text(screen)
    # A hook's name takes the spinner's place, and at times stays there afterwards.
    if turn.pending_opening and "Executing Hook" in status:
        return True
    return bool(re.search(_SPINNER, status))


def _record_says_busy(turn: TurnSoFar, title_says: Doing | None, quiet_s: float) -> bool:
    if turn.is_compacting:
        return True
    if turn.awaits_reply and quiet_s < _TITLE_LAG_S:
        return True
    return turn.is_calling_tools and title_says is None
