import pytest

from dispatcher.reading.durations import seconds_of


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("0.5s", 0.5), ("30m", 1800), (" 30 Minutes ", 1800), ("1.5h", 5400), ("1h 30m 5s", 5405)],
)
def test_a_length_of_time_is_read_as_people_write_it(text, seconds):
    assert seconds_of(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "0", "-5s", "m", "1h30", "1h30 ", "1 30m", "30m1h", "5ms", "2d", "1e3", "inf", "9" * 5000]
)
def test_what_is_unclear_or_not_above_zero_is_none(text):
    assert seconds_of(text) is None
