"""Counting tokens in captured records, in which every reply cost the same."""

from pathlib import Path

import pytest

from dispatcher.model.usage import Usage
from dispatcher.runtimes.claude import spending as claude
from dispatcher.runtimes.codex import spending as codex
from dispatcher.runtimes.gemini import spending as gemini
from dispatcher.runtimes.meter import Meter, Spent
from dispatcher.system.json_files import read_lines

CAPTURES = Path(__file__).parent / "spending"
each_capture = pytest.mark.parametrize(
    ("name", "spending", "replies"), [("claude", claude, 4), ("codex", codex, 4), ("gemini", gemini, 3)]
)


def cost(replies):
    return Usage(11 * replies, 5 * replies, 200 * replies)


def spent_in(name, spending):
    found = [spending.spent_in(record) for record, _ in read_lines(CAPTURES / f"{name}.jsonl", 0)]
    return [spent for spent in found if spent]


@each_capture
def test_a_reply_counts_once_however_often_it_is_written(name, spending, replies):
    meter = Meter(since=0)
    for spent in spent_in(name, spending) * 2:
        meter.count(spent)
    assert meter.total == cost(replies)


@each_capture
def test_what_a_pane_spent_before_the_dispatch_is_left_out(name, spending, replies):
    spents = spent_in(name, spending)
    meter = Meter(since=spents[-1].at)
    for spent in spents:
        meter.count(spent)
    assert meter.total == cost(1)


def test_a_copy_of_a_long_conversation_adds_nothing():
    meter = Meter(since=0)
    for number in [*range(100), *range(100)]:
        meter.count(Spent(f"reply-{number}", number, cost(1)))
    assert meter.total == cost(100)


def test_a_reply_that_grows_counts_at_its_full_size():
    meter = Meter(since=0)
    meter.count(Spent("reply", 1, Usage(11, 1, 200)))
    meter.count(Spent("reply", 2, Usage(11, 5, 200)))
    assert meter.total == cost(1)


def test_a_provider_that_reports_zeros_leaves_the_total_unknown():
    meter = Meter(since=0)
    meter.count(Spent("reply", 1, Usage()))
    assert meter.total is None


def test_a_subagents_lines_are_read_once_and_after_its_conversation_is_left(tmp_path):
    first, *rest = (CAPTURES / "claude.jsonl").read_text().splitlines(keepends=True)
    file = tmp_path / "agent-1.jsonl"
    file.write_text(first)
    read = []

    def noting(record):
        read.append(record)
        return claude.spent_in(record)

    meter = Meter(since=0)
    meter.count_subagents([file], noting)
    file.write_text("".join([first, *rest]))
    meter.count_subagents([], noting)
    assert meter.total == cost(4)
    assert len(read) == 1 + len(rest)
