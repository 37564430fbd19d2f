"""Each reaction reads the table of events from its own position."""

import contextlib
import subprocess

import pytest

from dispatcher.lifecycle.reactions import Reaction, run_pending
from dispatcher.model.events import Event, EventKind
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store.folders import state_dir
from dispatcher.store.ledger import Ledger
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo
from dispatcher.turns.recorder import TurnRecorder


@pytest.fixture
def recorder(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    repo = Repo.discover(tmp_path)
    with contextlib.closing(Ledger(repo)) as ledger:
        for state in (State.WORKING, State.DONE):
            ledger.events.append(Event(EventKind.CHANGED, "token", 1, 0, state))
        ledger.events.append(Event(EventKind.CAME_TO_REST, "token", 1, 0, State.DONE))
        ledger.events.append(Event(EventKind.CHANGED, "another's", 1, 0, State.GONE))
        yield TurnRecorder(repo, ledger, Marker("builder-t-1", "token", str(tmp_path)))


def table(**runs):
    return [Reaction(name, EventKind.CHANGED, run) for name, run in runs.items()]


def test_a_reaction_gets_each_of_its_events_once_and_in_order(recorder):
    seen = []
    reactions = table(note=lambda _, event: seen.append(event.state))
    run_pending(recorder, reactions)
    run_pending(recorder, reactions)
    assert seen == [State.WORKING, State.DONE]


def test_only_the_reaction_that_was_killed_runs_again(recorder):
    seen = []

    def note(_, event):
        seen.append(event.state)

    def die(*_):
        raise KeyboardInterrupt

    reactions = table(first=note, second=die)
    with pytest.raises(KeyboardInterrupt):
        run_pending(recorder, reactions)
    reactions = table(first=note, second=note)
    run_pending(recorder, reactions)
    assert seen == [State.WORKING, State.WORKING, State.DONE, State.DONE]


def test_a_fault_in_one_reaction_is_logged_and_stops_no_other(recorder):
    seen = []
    reactions = table(broken=lambda *_: 1 / 0, note=lambda _, event: seen.append(event.state))
    run_pending(recorder, reactions)
    assert seen == [State.WORKING, State.DONE]
    assert "ZeroDivisionError" in (state_dir(recorder.repo) / "errors.log").read_text()


def test_a_reaction_runs_while_another_process_may_write(recorder):
    def write_from_elsewhere(*_):
        with contextlib.closing(Ledger(recorder.repo)) as other, other.transaction():
            other.events.advance("elsewhere", "token", 1)

    reactions = table(write=write_from_elsewhere)
    run_pending(recorder, reactions)
    assert recorder.ledger.events.position("elsewhere", "token") == 1


def test_a_copy_of_a_turn_is_stale_once_anyone_has_changed_it(recorder):
    turn = Turn("token", 1, "builder-t-1", "{}")
    recorder.ledger.turns.add(turn, "text")
    assert recorder.ledger.turns.is_current(turn)
    recorder.amend(1, lambda stored: stored.progress.cut_short("stopped"))
    assert not recorder.ledger.turns.is_current(turn)
