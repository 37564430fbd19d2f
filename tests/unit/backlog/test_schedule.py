"""What holds of the schedule, whatever the backlog and whichever ticket moves on first."""

import itertools
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from dispatcher.backlog.rounds import play_through
from dispatcher.backlog.schedule import Board, Reason, Stage, Task, decide, longest_chain_first

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
BEGUN = (Stage.AT_WORK, Stage.WANTS_AGENT, Stage.AT_REST)
NEXT_STAGES = {
    Stage.AT_WORK: [Stage.THROUGH, Stage.AT_REST],
    Stage.AT_REST: [Stage.THROUGH, Stage.WANTS_AGENT],
}
MOST_SETBACKS = 20


@st.composite
def backlogs(draw):
    """Tasks with no cycle, in any order. A pattern overlaps only itself."""
    tasks = []
    for number in range(draw(st.integers(1, 9))):
        after = draw(st.sets(st.sampled_from([task.id for task in tasks]), max_size=2)) if tasks else ()
        patterns = draw(st.frozensets(st.sampled_from("abcdefgh"), max_size=2))
        tasks.append(Task(str(number), tuple(sorted(after)), patterns, patterns))
    return draw(st.permutations(tasks))


def chain_from(task, tasks):
    return 1 + max((chain_from(later, tasks) for later in tasks if task.id in later.after), default=0)


def is_free_to_start(task, tasks, stages):
    if any(stages[earlier] is not Stage.THROUGH for earlier in task.after):
        return False
    return not any(task.patterns & other.patterns for other in tasks if stages[other.id] in BEGUN)


def check_decision(board, decision):
    tasks = board.tasks
    stages = board.stages | dict.fromkeys(decision.go, Stage.AT_WORK)
    at_work = list(stages.values()).count(Stage.AT_WORK)
    holders = [task for task in tasks if stages[task.id] in BEGUN]
    queued = [task for task in tasks if stages[task.id] is Stage.QUEUED]
    left_waiting = [task for task in queued if is_free_to_start(task, tasks, stages)]
    started = [task for task in holders if board.stages[task.id] is Stage.QUEUED]

    assert at_work <= board.slots
    assert not any(one.patterns & other.patterns for one, other in itertools.combinations(holders, 2))
    assert all(stages[earlier] is Stage.THROUGH for task in holders for earlier in task.after)
    assert decision.waits.keys() == {task.id for task in queued}
    if left_waiting or Stage.WANTS_AGENT in stages.values():
        assert at_work == board.slots
    if Stage.WANTS_AGENT in stages.values():
        assert started == []
    for waiting, chosen in itertools.product(left_waiting, started):
        assert chain_from(chosen, tasks) >= chain_from(waiting, tasks)


@seeded
@given(backlogs(), st.integers(1, 4), st.data())
def test_every_decision_is_safe_wastes_no_slot_and_all_get_through(tasks, slots, data):
    tasks = longest_chain_first(tasks)
    stages = {task.id: Stage.QUEUED for task in tasks}
    for moves in itertools.count():
        board = Board(tasks, dict(stages), slots)
        decision = decide(board)
        check_decision(board, decision)
        stages |= dict.fromkeys(decision.go, Stage.AT_WORK)
        movable = [name for name, stage in stages.items() if stage in NEXT_STAGES]
        if not movable:
            break
        name = data.draw(st.sampled_from(movable))
        choices = NEXT_STAGES[stages[name]] if moves < MOST_SETBACKS else [Stage.THROUGH]
        stages[name] = data.draw(st.sampled_from(choices))
    assert set(stages.values()) == {Stage.THROUGH}


@seeded
@given(backlogs())
def test_the_longest_chain_is_first_and_equals_keep_their_order(tasks):
    assert longest_chain_first(tasks) == sorted(tasks, key=lambda task: -chain_from(task, tasks))


@seeded
@given(backlogs(), st.integers(1, 4), st.data())
def test_a_barred_ticket_holds_up_only_those_that_come_after_it(tasks, slots, data):
    barred = data.draw(st.sampled_from(tasks)).id
    behind = {barred}
    for task in sorted(tasks, key=lambda task: task.id):
        if behind.intersection(task.after):
            behind.add(task.id)
    names = [task.id for task in tasks]
    board = Board(longest_chain_first(tasks), dict.fromkeys(names, Stage.QUEUED), slots, frozenset([barred]))

    rounds = list(play_through(board, dict.fromkeys(names, Stage.THROUGH)))

    assert sorted(name for one in rounds for name in one.go) == sorted(set(names) - behind)
    assert rounds[-1].waits[barred].reason is Reason.BARRED


@seeded
@given(backlogs(), st.integers(1, 4), st.data())
def test_playing_through_agrees_with_deciding_over_the_whole_board(tasks, slots, data):
    def for_each(values):
        return {task.id: data.draw(st.sampled_from(values)) for task in tasks}

    stages = for_each([Stage.QUEUED] * 6 + list(Stage))
    ends_at = for_each([Stage.THROUGH, Stage.THROUGH, Stage.AT_REST])
    hosts = for_each([("a",), ("b",), ("a", "b")])
    barred = frozenset(data.draw(st.sets(st.sampled_from(sorted(stages)), max_size=1)))
    board = Board(longest_chain_first(tasks), stages, slots, barred, {"a": 1, "b": 2}, hosts)

    rounds = list(play_through(board, ends_at))

    begun = [name for name, stage in stages.items() if stage in BEGUN]
    for played, following in itertools.pairwise(rounds):
        whole = decide(replace(board, stages=stages))
        assert list(played.go.items()) == list(whole.go.items())
        assert played.waits == {name: whole.waits[name] for name in following.go}
        stages = stages | {name: ends_at[name] for name in (*begun, *whole.go)}
    assert rounds[-1] == decide(replace(board, stages=stages))
    assert rounds[-1].go == {}
