"""`step` decides a turn's state from an observation alone, so these tests need no agent."""

import copy
import random

import pytest

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.model.events import EventKind
from dispatcher.model.record_entries import Dropped, Ended, Paused, Reply
from dispatcher.model.states import Stage, State
from dispatcher.model.turn import Progress, Successor, Turn
from dispatcher.runtimes.values import Activity, Doing
from dispatcher.turns.observation import AgentFacts, Observation
from dispatcher.turns.progress import take_after_receipt
from dispatcher.turns.step import step

AGENT = AgentFacts("an agent", "`attach`", "Run doctor", record_lag_s=1)
NOW = 1000
QUESTION = Dialog(DialogKind.QUESTION, "Which cache?")


def submitted(**progress):
    return Turn("token", 1, "builder-t-1", "{}", Progress(**progress), stage=Stage.SUBMIT, typed_at=NOW - 10)


def ended(**end):
    return submitted(received=True, replied=True, heard_at=NOW, end=Ended(State.DONE, **end))


def look(turn, doing=Doing.IDLE, now=NOW, dialog=None, since=0, announce_stall=False, **found):
    seen = Observation(AGENT, now, turn.progress, "{}", activity=Activity(doing, since, dialog), **found)
    return step(turn, seen, announce_stall)


def verified(turn, faults, **found):
    turn = look(turn, **found).turn
    turn.progress.verification.faults = faults
    return look(turn, **found)


def kinds(outcome):
    return [event.kind for event in outcome.events]


def test_the_agents_word_only_asks_for_a_verification():
    outcome = look(ended())
    assert outcome.turn.state is State.WORKING
    assert kinds(outcome) == [EventKind.CAME_TO_REST]


def test_a_verification_is_asked_for_once():
    assert look(look(ended()).turn).events == []


def test_a_turn_is_done_once_its_work_has_no_faults():
    outcome = verified(ended(), [])
    assert outcome.turn.state is State.DONE
    assert kinds(outcome) == [EventKind.CHANGED]


def test_faults_make_a_turn_incomplete():
    turn = verified(ended(), ["one", "two"]).turn
    assert (turn.state, turn.detail) == (State.INCOMPLETE, "one; two")


def test_news_after_a_verification_needs_another():
    turn = verified(ended(), []).turn
    for entry in (Reply("more"), Ended(State.DONE)):
        take_after_receipt(turn.progress, entry, NOW + 1)
    assert kinds(look(turn, now=NOW + 1)) == [EventKind.CAME_TO_REST]


def test_background_work_parks_a_turn_with_its_faults():
    turn = verified(ended(), ["a stray"], doing=Doing.BACKGROUND).turn
    assert turn.state is State.PARKED
    assert turn.detail.endswith("; a stray")


def test_a_parked_turn_stays_parked_while_its_agent_may_be_waking():
    turn = verified(ended(), [], doing=Doing.BACKGROUND).turn
    assert look(turn, now=NOW + 5, since=NOW + 4.9).turn == turn


def test_a_pending_wake_up_parks_a_turn():
    assert verified(ended(wake_at=NOW + 60), []).turn.state is State.PARKED


def test_a_stall_is_no_change_until_its_sender_gives_up():
    assert look(submitted()).events == []
    assert kinds(look(submitted(), announce_stall=True)) == [EventKind.CHANGED]


@pytest.mark.parametrize(("doing", "underway"), [(Doing.BUSY, True), (Doing.IDLE, False)])
def test_a_receipt_may_be_underway_while_the_agent_is_busy(doing, underway):
    assert look(submitted(), doing).underway is underway


def test_a_second_question_is_a_change_even_in_the_same_words():
    first = look(submitted(received=True), Doing.WAITING, dialog=QUESTION, since=1)
    assert first.turn.state is State.BLOCKED
    assert look(first.turn, Doing.WAITING, dialog=QUESTION, since=1).events == []
    assert kinds(look(first.turn, Doing.WAITING, dialog=QUESTION, since=2)) == [EventKind.CHANGED]


def test_a_text_that_is_back_in_the_composer_was_interrupted():
    turn = look(submitted(received=True, heard_at=NOW - 1), text_is_back=True).turn
    assert turn.state is State.INTERRUPTED
    assert turn.progress.returned


def test_an_agent_at_rest_with_no_end_in_its_record_fails_in_time():
    turn = submitted(received=True, replied=True, heard_at=NOW)
    assert look(turn, now=NOW + 1).turn.state is State.WORKING
    assert look(turn, now=NOW + 5).turn.state is State.FAILED


def test_a_dead_agent_is_gone_whatever_its_record_says():
    assert look(ended(), is_alive=False).turn.state is State.GONE


def test_a_typed_turn_interrupts_one_that_has_not_ended():
    typed = Successor("thanks", "{}", Progress(received=True))
    assert look(submitted(received=True, successor=typed)).turn.state is State.INTERRUPTED


def test_an_unreadable_record_fails_the_turn_until_it_can_be_read():
    turn = look(ended(), unreadable="cannot be read").turn
    assert turn.state is State.FAILED
    assert verified(turn, []).turn.state is State.DONE


@pytest.mark.parametrize("seed", range(50))
def test_in_any_story_done_follows_a_clean_verification_of_the_latest_news(seed):
    chance = random.Random(seed)
    entries = [Reply("text"), Ended(State.DONE), Ended(State.DONE, background=True), Dropped()]
    turn = submitted(received=True)
    for now in range(NOW, NOW + 40):
        if chance.random() < 0.4:
            take_after_receipt(turn.progress, chance.choice(entries), now)
        verification = turn.progress.verification
        if verification and verification.faults is None and chance.random() < 0.7:
            verification.faults = chance.choice([[], ["a stray"]])
        before = copy.deepcopy(turn)
        outcome = look(turn, chance.choice([Doing.IDLE, Doing.IDLE, Doing.BUSY, Doing.BACKGROUND]), now)
        assert turn == before, "step changed its input"
        turn = outcome.turn
        if turn.state is State.DONE:
            assert turn.progress.verification.faults == []
            assert turn.progress.verification.heard_at == turn.progress.heard_at


def at_usage_limit():
    turn = submitted(received=True)
    take_after_receipt(turn.progress, Paused(NOW + 3600), NOW)
    return verified(turn, []).turn


def test_a_turn_is_parked_until_its_usage_limit_lifts():
    turn = look(at_usage_limit(), now=NOW + 3700).turn
    assert turn.state is State.PARKED
    assert turn.progress.resumes_at == NOW + 3600


def test_a_turn_that_goes_on_after_a_usage_limit_is_parked_no_more():
    turn = at_usage_limit()
    take_after_receipt(turn.progress, Reply(), NOW + 3700)
    assert look(turn, now=NOW + 3700).turn.state is State.WORKING


def test_an_agent_that_never_goes_on_after_a_usage_limit_has_failed():
    assert look(at_usage_limit(), now=NOW + 7200).turn.state is State.FAILED
