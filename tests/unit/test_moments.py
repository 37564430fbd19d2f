from datetime import UTC, datetime

import pytest

from dispatcher.reading.moments import moment_of

NOW = datetime(2027, 1, 4, 12)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("90m", datetime(2027, 1, 4, 10, 30)),
        ("2 days ago", datetime(2027, 1, 2, 12)),
        ("1w", datetime(2026, 12, 28, 12)),
        ("Yesterday", datetime(2027, 1, 3)),
        ("2027-01-02", datetime(2027, 1, 2)),
        ("2027-01-02 09:30", datetime(2027, 1, 2, 9, 30)),
        ("2027-01-02T09:30:00Z", datetime(2027, 1, 2, 9, 30, tzinfo=UTC)),
    ],
)
def test_a_moment_is_read(text, moment):
    assert moment_of(text, NOW) == moment.timestamp()


@pytest.mark.parametrize("text", ["", "7", "soon", "2027-13-01", "-2h"])
def test_what_is_no_moment_is_not_guessed_at(text):
    assert moment_of(text, NOW) is None
