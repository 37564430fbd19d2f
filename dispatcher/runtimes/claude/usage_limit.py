"""A subscription's usage limit: Claude Code either waits for it to lift and goes on, or gives up.

The transcript has the same error both ways. A notice just before or after it says that it will wait.
"""

import re
import time

from dispatcher.model.api_errors import ApiError
from dispatcher.model.record_entries import Ended, Paused
from dispatcher.model.states import State
from dispatcher.runtimes.claude.cursor import ClaudeCursor, UsageLimit
from dispatcher.runtimes.common import time_of
from dispatcher.system.json_files import JsonObject

_WILL_WAIT = r"Usage limit reached.* continue automatically"
_WAITS_NO_MORE = "Automatic continue "
_NOTICE_TRAILS_S = 1.5


def lifts_at(error: JsonObject) -> float | None:
    """Return when the limit lifts, if an API error is a usage limit."""
    if error.get("apiError") != "usage_limit_reached":
        return None
    resets_at: float | None = error.get("quotaLimits", {}).get("resetsAt")
    return resets_at


def take_error(error: JsonObject, message: str, lifts: float, cursor: ClaudeCursor) -> Paused | None:
    cursor.limit = UsageLimit(message, time_of(error), lifts)
    cursor.limit_is_told = False
    return _pause(cursor)


def take_notice(text: str, cursor: ClaudeCursor) -> Paused | Ended | None:
    """Return what a notice means for a turn that is at a limit, if anything."""
    if re.match(_WILL_WAIT, text):
        cursor.will_wait = True
        return _pause(cursor)
    if not text.startswith(_WAITS_NO_MORE) or not cursor.limit:
        return None
    detail = f"{cursor.limit.message}. {text}"
    cursor.will_wait = False
    cursor.limit_is_told = True
    if text.startswith(_WAITS_NO_MORE + "cancelled"):
        return Ended(State.INTERRUPTED, detail)
    return Ended(State.FAILED, detail, api_error=ApiError.USAGE_LIMIT)


def end_without_notice(cursor: ClaudeCursor) -> Ended | None:
    """Return the failure of a turn at a limit, once it is clear that Claude Code will not wait."""
    if not cursor.limit or cursor.limit_is_told:
        return None
    if time.time() < cursor.limit.hit_at + _NOTICE_TRAILS_S:
        return None
    cursor.limit_is_told = True
    return Ended(State.FAILED, cursor.limit.message, api_error=ApiError.USAGE_LIMIT)


def forget(cursor: ClaudeCursor) -> None:
    """Note that the agent is at work again."""
    cursor.limit = None
    cursor.will_wait = False


def _pause(cursor: ClaudeCursor) -> Paused | None:
    if not cursor.limit or not cursor.will_wait:
        return None
    cursor.limit_is_told = True
    return Paused(cursor.limit.lifts_at)
