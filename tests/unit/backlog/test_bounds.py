"""What keeps `run` from spending without bound: the tries of a step, and the brake."""

from dataclasses import replace

import pytest

from dispatcher.backlog import steps
from dispatcher.backlog.bars import Brake
from dispatcher.backlog.schedule import Stage
from dispatcher.backlog.steps import Action, Standing, Step
from dispatcher.backlog.tries import Tries
from dispatcher.model.backlog import Outcome

LAND = Step(Action.LAND, "builder-a")
START = Step(Action.START, "builder-a")


def about_to(step):
    return steps.running(Stage.AT_REST, step.action, step=step)


def given_up(*tried):
    tries = Tries()
    for step in tried:
        tries.note(step, "it went wrong", is_hopeless=True)
    return tries


@pytest.mark.parametrize(("problem", "said"), [("it went wrong", "it went wrong"), ("", "had no effect")])
def test_a_step_is_taken_three_times_at_most(problem, said):
    tries = Tries()
    for _ in range(3):
        assert tries.applied_to(about_to(LAND)).step == LAND
        tries.note(LAND, problem)
    left = tries.applied_to(about_to(LAND))
    assert (left.outcome, left.step) == (Outcome.NEEDS_YOU, None)
    assert said in left.detail


def test_each_further_try_follows_a_longer_pause(monkeypatch):
    now = 0
    monkeypatch.setattr("dispatcher.backlog.tries.time.monotonic", lambda: now)
    tries = Tries()
    assert tries.is_due(LAND)
    for pause in (0.5, 2):
        tries.note(LAND, "it went wrong")
        now += pause - 0.25
        assert not tries.is_due(LAND)
        now += 0.25
        assert tries.is_due(LAND)


def test_the_same_step_on_a_later_turn_has_tries_of_its_own():
    later = replace(LAND, turn=2)
    assert given_up(LAND).applied_to(about_to(later)).step == later


def test_a_ticket_keeps_its_footprint_unless_it_never_started():
    tries = given_up(LAND, START)
    assert tries.applied_to(about_to(LAND)).stage is Stage.AT_REST
    assert tries.applied_to(about_to(START)).stage is Stage.SET_ASIDE


def test_a_landed_ticket_that_cannot_be_tidied_up_stays_landed():
    landed = Standing(Stage.THROUGH, Outcome.LANDED, Outcome.LANDED, step=LAND)
    assert given_up(LAND).applied_to(landed) == replace(landed, step=None)


def test_only_landings_get_a_new_chance_when_the_target_moves():
    tries = given_up(LAND, START)
    tries.forget_failed_landings()
    assert (tries.count(LAND), tries.count(START)) == (0, 3)


@pytest.mark.parametrize(
    ("changes", "stops"),
    [
        ("a:needs-you b:needs-you", False),
        ("a:needs-you b:needs-you x:running c:needs-you", True),
        ("a:needs-you b:needs-you x:landed c:needs-you", False),
        ("a:needs-you b:needs-you c:needs-you x:landed", True),
        ("a:needs-you b:needs-you c:needs-you b:running", False),
        ("a:needs-you a:running a:needs-you a:running a:needs-you", False),
    ],
)
def test_the_brake_holds_after_three_in_a_row_until_one_is_mended(changes, stops):
    brake = Brake()
    for change in changes.split():
        name, outcome = change.split(":")
        brake.note_change(name, Outcome(outcome))
    assert (brake.bar is not None) == stops
