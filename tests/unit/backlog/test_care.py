"""What `run` does about a turn, and when it gives up."""

import pytest

from dispatcher.backlog.care import Need, Sighting, after_a_bad_review, diagnose
from dispatcher.model.api_errors import ApiError
from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.model.record_entries import Ended
from dispatcher.model.states import State
from dispatcher.model.turn import Attempt, Progress, Remedy, Turn, Verdict, Verification

LATER = 100_000
STALL_AFTER = 1800


def turn_in(state, progress=None, **fields):
    return Turn("token", 1, "builder-a", "", progress or Progress(), state=state, **fields)


def ended(state, error=None, faults=None):
    verification = Verification(Verdict(State.DONE), 0, faults=faults)
    end = Ended(state, api_error=error)
    return turn_in(state, Progress(end=end, verdict=Verdict(state), verification=verification))


def gone(turn):
    turn.state = State.GONE
    return turn


def seen(turn, now=LATER, **more):
    return Sighting(turn, now, retries=2, stall_after=STALL_AFTER, **more)


def need(turn, now=LATER, **more):
    return diagnose(seen(turn, now, **more)).need


def note(turn, remedy, at=0):
    turn.remedies += (Attempt(remedy, turn.number, at),)


@pytest.mark.parametrize(
    ("turn", "remedy", "pauses"),
    [
        (turn_in(State.STALLED), Remedy.RESUBMIT, (0, 2, 10)),
        (turn_in(State.GONE), Remedy.RESUME, (0, 2, 10)),
        (ended(State.FAILED, ApiError.PASSING), Remedy.RETRY, (2, 30, 300)),
        (ended(State.FAILED, ApiError.USAGE_LIMIT), Remedy.RETRY, (900, 3600, 14400)),
    ],
)
def test_a_remedy_is_tried_three_times_each_after_a_longer_pause(turn, remedy, pauses):
    now = 0
    for pause in pauses:
        now += pause
        assert need(turn, now - 0.5) is Need.TIME
        assert need(turn, now) is Need[remedy.name]
        note(turn, remedy, now)
    assert need(turn) is Need.A_PERSON


def test_the_tries_of_one_remedy_do_not_count_against_another():
    turn = turn_in(State.GONE)
    for _ in range(3):
        note(turn, Remedy.RETRY)
    assert need(turn) is Need.RESUME


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        (ended(State.DONE), Need.NOTHING),
        (ended(State.INCOMPLETE, faults=["it left changes uncommitted"]), Need.RESUME),
        (ended(State.FAILED, ApiError.PASSING), Need.RESUME),
        (ended(State.FAILED), Need.A_PERSON),
        (ended(State.INTERRUPTED), Need.A_PERSON),
        (turn_in(State.WORKING), Need.RESUME),
    ],
)
def test_a_gone_agent_is_resumed_only_if_there_is_something_to_tell_it(turn, expected):
    assert need(gone(turn)) is expected


def test_a_gone_builder_is_resumed_for_its_reviews_findings():
    assert after_a_bad_review(seen(ended(State.DONE)), has_answered=False).need is Need.SEND_BACK
    assert after_a_bad_review(seen(gone(ended(State.DONE))), has_answered=False).need is Need.RESUME


@pytest.mark.parametrize(
    ("turn", "dialog", "is_limited"),
    [
        (turn_in(State.PARKED, Progress(resumes_at=LATER * 2)), None, True),
        (turn_in(State.BLOCKED), Dialog(DialogKind.OTHER, "Spent.", is_usage_limit=True), True),
        (turn_in(State.BLOCKED), Dialog(DialogKind.PERMISSION, "May I?"), False),
        (turn_in(State.STALLED), Dialog(DialogKind.TRUST, "Do you trust?"), False),
    ],
)
def test_a_limit_or_a_dialog_is_waited_for_however_long_it_takes(turn, dialog, is_limited):
    found = diagnose(seen(turn, dialog=dialog, quiet_s=LATER))
    assert (found.need, found.is_at_usage_limit) == (Need.TIME, is_limited)


def test_a_turn_that_failed_at_a_usage_limit_bars_its_runtime_until_it_is_given_up():
    turn = ended(State.FAILED, ApiError.USAGE_LIMIT)
    assert diagnose(seen(turn, now=1)).is_at_usage_limit
    for _ in range(3):
        note(turn, Remedy.RETRY)
    assert not diagnose(seen(turn)).is_at_usage_limit


def test_silence_counts_from_the_last_sign_of_life_or_change_of_state():
    assert need(turn_in(State.WORKING), quiet_s=STALL_AFTER - 1) is Need.TIME
    assert need(turn_in(State.WORKING, changed_at=LATER - 1), quiet_s=LATER) is Need.TIME
    assert need(turn_in(State.WORKING), quiet_s=STALL_AFTER + 1) is Need.WAKE


def test_only_a_turn_that_we_interrupted_is_told_to_go_on_and_only_once():
    turn = ended(State.INTERRUPTED)
    assert need(turn) is Need.A_PERSON
    note(turn, Remedy.WAKE)
    assert need(turn) is Need.GO_ON
    turn.number += 1
    note(turn, Remedy.WAKE)
    assert need(turn) is Need.A_PERSON


@pytest.mark.parametrize(
    ("retries_used", "gated", "has_changed", "expected"),
    [
        (1, True, True, Need.SEND_BACK),
        (2, True, True, Need.A_PERSON),
        (1, True, False, Need.A_PERSON),
        (0, False, True, Need.A_PERSON),
    ],
)
def test_a_fault_goes_back_while_that_can_help(retries_used, gated, has_changed, expected):
    turn = ended(State.INCOMPLETE, faults=["it left changes uncommitted"])
    turn.retries_used = retries_used
    turn.gated = gated
    assert need(turn, has_changed_anything=lambda: has_changed) is expected


@pytest.mark.parametrize(
    "turn",
    [
        ended(State.FAILED, ApiError.PASSING),
        ended(State.INCOMPLETE, faults=["uncommitted"]),
        turn_in(State.GONE),
    ],
)
def test_a_dispatch_over_its_budget_is_sent_nothing(turn):
    found = diagnose(seen(turn, spent_budget="raise it"))
    assert found.need is Need.A_PERSON
    assert found.detail.endswith("raise it")
