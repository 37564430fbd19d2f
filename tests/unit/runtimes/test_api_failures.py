"""Which failures will pass, on what each real CLI recorded of them."""

import json
from pathlib import Path

import pytest

from dispatcher.model.api_errors import ApiError
from dispatcher.runtimes.api_failures import classify
from dispatcher.runtimes.claude import errors as claude
from dispatcher.runtimes.codex import errors as codex
from dispatcher.runtimes.gemini import errors as gemini
from dispatcher.runtimes.opencode import entries as opencode
from dispatcher.runtimes.opencode.messages import Error
from dispatcher.store import codec

READERS = {
    "claude": lambda record: claude.api_error_of(record, record["message"]["content"][0]["text"]),
    "codex": codex.api_error_of,
    "gemini": gemini.api_error_of,
    "opencode": lambda record: opencode.api_error_of(codec.convert(record, Error)),
}
EXPECTED = {
    "500": ApiError.PASSING,
    "529": ApiError.PASSING,
    "429": ApiError.PASSING,
    "dropped": ApiError.PASSING,
    "usage limit": ApiError.USAGE_LIMIT,
    "401": None,
    "unpaid": None,
}


def captured():
    for runtime in READERS:
        for line in (Path(__file__).parent / runtime / "captures/failures.jsonl").read_bytes().splitlines():
            case = json.loads(line)
            yield pytest.param(runtime, case["cause"], case["record"], id=f"{runtime}-{case['cause']}")


@pytest.mark.parametrize(("runtime", "cause", "record"), list(captured()))
def test_a_recorded_failure_is_known_by_its_cause(runtime, cause, record):
    assert READERS[runtime](record) is EXPECTED[cause]


def test_a_status_outweighs_the_words():
    assert classify(400, "overloaded: usage limit") is None


def test_a_hook_that_stops_gemini_is_no_api_error():
    assert gemini.api_error_of("Agent execution stopped: the linter timed out") is None
