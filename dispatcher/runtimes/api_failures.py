"""Telling which failed requests to a model are worth making again. The providers are common to all CLIs."""

import re
from http import HTTPStatus

from dispatcher.model.api_errors import ApiError

# Providers answer 429 to a burst of requests, to a spent allowance and to an unpaid bill alike.
_UNPAID = r"(?i)insufficient.(quota|balance|credit)|credit balance"
_SPENT = r"(?i)usage.?limit|daily quota|PerDay|exhausted your"
_NO_ANSWER = (
    r"(?i)fetch failed|stream disconnected|(cannot|unable to) connect|socket hang up|timed out|overloaded"
    r"|connection (was )?(closed|dropped|error|refused|reset)|ECONNRE|ETIMEDOUT"
)


def classify(status: int | None, words: str = "") -> ApiError | None:
    """Return how a failure will pass, or None if it will not. `status` is None if no HTTP status came."""
    if status is None:
        return ApiError.PASSING if re.search(_NO_ANSWER, words) else None
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        if re.search(_UNPAID, words):
            return None
        return ApiError.USAGE_LIMIT if re.search(_SPENT, words) else ApiError.PASSING
    if status == HTTPStatus.REQUEST_TIMEOUT or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return ApiError.PASSING
    return None
