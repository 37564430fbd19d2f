"""The failures of a model's API that go away by themselves."""

from enum import StrEnum


class ApiError(StrEnum):
    PASSING = "passing"  # Overloaded, a 5xx, a short rate limit, a dropped connection or a timeout.
    USAGE_LIMIT = "usage-limit"  # The account's usage or quota is spent, and comes back later.
