"""A host's reply is read whole, or not at all."""

import io

import pytest

from dispatcher.hosts import frames
from dispatcher.hosts.messages import Picture, Reply


def written(reply):
    stream = io.BytesIO()
    frames.write(stream, reply, b"PACK")
    return stream.getvalue()


def test_a_greeting_is_passed_over_and_a_reply_that_is_cut_anywhere_is_none():
    reply = Reply([Picture("token", 1.5)])
    whole = b"Welcome!\nNo mail." + written(reply)
    assert frames.read(io.BytesIO(whole)) == (reply, b"PACK")
    assert not any(frames.read(io.BytesIO(whole[:size])) for size in range(len(whole)))


@pytest.mark.parametrize("number", [float("nan"), float("inf"), -1e300, 10**18, 10**400])
def test_a_time_that_no_clock_shows_is_refused(number):
    with pytest.raises(ValueError, match="out of range"):
        frames.read(io.BytesIO(written(Reply([Picture("token", number)]))))


def test_a_reply_that_is_too_large_is_refused_unread():
    with pytest.raises(ValueError, match="may have"):
        frames.read(io.BytesIO(b"dispatch-ticket 999999999999 0\n"))
