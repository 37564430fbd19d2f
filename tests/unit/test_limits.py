import pytest

from dispatcher.model.limits import Limits
from dispatcher.model.states import State
from dispatcher.model.turn import Clock, Progress, Turn
from dispatcher.model.usage import Usage
from dispatcher.reading.amounts import tokens_of


def turn_in(state, **progress):
    return Turn("token", 1, "builder-a", "", Progress(**progress), state=state)


def test_the_clock_stands_still_between_two_stretches_of_work():
    clock = Clock()
    for is_running, now in [(True, 10), (True, 12), (False, 15), (False, 500), (True, 1000)]:
        clock.set_running(is_running, now)
    assert clock.seconds(1002) == 7


@pytest.mark.parametrize(
    ("turn", "counts"),
    [
        (turn_in(State.WORKING), True),
        (turn_in(State.PARKED), True),
        (turn_in(State.PARKED, resumes_at=9), False),
        (turn_in(State.BLOCKED), False),
        (turn_in(State.CHECKING), False),
        (turn_in(State.STALLED), False),
    ],
)
def test_only_the_agents_own_time_counts(turn, counts):
    assert turn.is_on_the_clock == counts


def test_cached_tokens_use_no_budget():
    turn = turn_in(State.WORKING, usage=Usage(60, 40, 9000))
    assert not Limits(token_budget=100).passed_by(turn, 0)
    assert "--token-budget 199" in Limits(token_budget=99).passed_by(turn, 0)


@pytest.mark.parametrize("text", ["200000", "200,000", "200_000", "200K", "0.2m", "200k tokens"])
def test_a_budget_is_read_as_people_write_it(text):
    assert tokens_of(text) == 200_000


@pytest.mark.parametrize("text", ["", "0", "-5", "1,5", "200.000", "many"])
def test_anything_else_is_no_budget(text):
    assert tokens_of(text) is None
