"""What a usage limit in Claude Code's transcript means."""

from datetime import UTC, datetime, timedelta
from unittest.mock import ANY

import pytest

from dispatcher.model.api_errors import ApiError
from dispatcher.model.record_entries import Ended, Paused, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.values import Doing

LIFTS_AT = 1798913849
MESSAGE = "You've hit your 5-hour limit"
LONG_AGO = "2020-01-01T00:00:00.000Z"


def error(timestamp=LONG_AGO):
    return {
        "type": "assistant",
        "timestamp": timestamp,
        "message": {"model": "<synthetic>", "content": [{"type": "text", "text": MESSAGE}]},
        "isApiErrorMessage": True,
        "apiError": "usage_limit_reached",
        "quotaLimits": {"status": "rejected", "resetsAt": LIFTS_AT},
    }


def notice(text):
    return {"type": "system", "subtype": "informational", "timestamp": LONG_AGO, "content": text}


WAITS = notice("Usage limit reached · set to continue automatically at 6:17pm")
WAITS_AGAIN = notice("Usage limit reached again · set to continue automatically at 6:17pm")


@pytest.mark.parametrize("records", [[error(), WAITS], [WAITS_AGAIN, error()]])
def test_a_limit_that_the_agent_waits_for_is_a_pause(files, records):
    files.append(records)
    assert files.read() == [Paused(LIFTS_AT)]


def test_a_limit_that_the_agent_does_not_wait_for_fails_the_turn_once(files):
    files.append([error()])
    assert files.read() == [Ended(State.FAILED, MESSAGE, api_error=ApiError.USAGE_LIMIT)]
    assert files.read() == []


def test_a_look_between_the_error_and_its_notice_decides_nothing(files):
    files.append([error((datetime.now(UTC) + timedelta(hours=1)).isoformat())])
    assert files.read() == []
    assert files.activity(screen=None).doing is Doing.BUSY
    files.append([WAITS])
    assert files.read() == [Paused(LIFTS_AT)]


@pytest.mark.parametrize(
    ("text", "state", "api_error"),
    [
        ("Automatic continue cancelled · /rate-limit-options to wait again", State.INTERRUPTED, None),
        ("Automatic continue stopped after repeated usage limit hits", State.FAILED, ApiError.USAGE_LIMIT),
    ],
)
def test_a_wait_that_is_given_up_ends_the_turn(files, text, state, api_error):
    files.append([error(), WAITS, notice(text)])
    assert files.read() == [Paused(LIFTS_AT), Ended(state, ANY, api_error=api_error)]


def test_going_on_after_a_limit_is_work_of_the_same_turn(files):
    going_on = {"type": "user", "timestamp": LONG_AGO, "origin": {"kind": "auto-continuation"}}
    files.append([error(), WAITS, going_on])
    assert files.read() == [Paused(LIFTS_AT), Reply()]
