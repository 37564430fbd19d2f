"""What holds of the hosts that the schedule chooses, whatever their slots and whichever are down."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from dispatcher.backlog.bars import Bar
from dispatcher.backlog.options import Options
from dispatcher.backlog.placement import Placement
from dispatcher.backlog.schedule import Board, Stage, Task, decide
from dispatcher.hosts.messages import Fitness

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
HOSTS = ("box", "local", "pod")
WANTING = (Stage.QUEUED, Stage.WANTS_AGENT)


@st.composite
def boards(draw):
    """Tickets that are at work, or may go to some hosts. A host that is down is among nobody's."""
    host_slots = {host: draw(st.integers(1, 3)) for host in HOSTS}
    stages = dict(enumerate(draw(st.lists(st.sampled_from([Stage.AT_WORK, *WANTING]), max_size=12))))
    hosts = {}
    for name, stage in stages.items():
        fewest, most = (1, 1) if stage is Stage.AT_WORK else (0, 3)
        hosts[name] = draw(st.lists(st.sampled_from(HOSTS), min_size=fewest, max_size=most, unique=True))
    tasks = [Task(name) for name in stages]
    return Board(tasks, stages, draw(st.integers(1, 10)), host_slots=host_slots, hosts=hosts)


def load_after(board, decision):
    at_work = [board.hosts[name][0] for name, stage in board.stages.items() if stage is Stage.AT_WORK]
    return Counter([*at_work, *decision.go.values()])


@seeded
@given(boards())
def test_a_ticket_goes_only_to_a_host_of_its_own_that_has_a_slot(board):
    decision = decide(board)
    load = load_after(board, decision)
    for name, host in decision.go.items():
        assert host in board.hosts[name]
        assert load[host] <= board.host_slots[host]
        assert load.total() <= board.slots


@seeded
@given(boards())
def test_no_ticket_waits_while_one_of_its_hosts_has_a_slot(board):
    decision = decide(board)
    load = load_after(board, decision)
    waiting = [name for name, stage in board.stages.items() if stage in WANTING and name not in decision.go]
    free = {host for host in HOSTS if load[host] < board.host_slots[host] and load.total() < board.slots}
    assert [name for name in waiting if free.intersection(board.hosts[name])] == []


def test_a_reviewer_leaves_a_send_back_the_slot_on_its_host():
    hosts = {"review": ["box", "local"], "send-back": ["box"]}
    stages = dict.fromkeys(hosts, Stage.WANTS_AGENT)
    board = Board([Task(name) for name in hosts], stages, 2, host_slots={"box": 1, "local": 1}, hosts=hosts)
    assert decide(board).go == {"review": "local", "send-back": "box"}


def test_a_host_that_is_down_or_at_its_runtimes_limit_is_passed_over():
    class Roster:
        def fitness(self, name, post):
            return Fitness(problem="it is down") if name == "pod" else Fitness("claude")

    limits = {("box", "claude"): Bar("limited"), ("local", "codex"): Bar("limited")}
    assert Placement(Roster(), Options(hosts=HOSTS)).of_review(limits).hosts == ("local",)
