"""Briefs as `run` takes them: with another Base, with more Inputs, and against each other's footprints."""

import itertools
import json

import pytest

from dispatcher.backlog.order import tasks_of
from dispatcher.backlog.tickets import Ticket
from dispatcher.brief.amend import amended
from dispatcher.brief.load import source_of_values
from dispatcher.gate.claims import OVERLAP, Owners
from dispatcher.gate.overlap import Reader

PATTERNS = ["**", "src", "src/app.py", "src/*.py", "src/{a,b}.py", "src/b.*", "**/*.md", "docs/**", "uv.lock"]


@pytest.mark.parametrize(
    "line",
    [
        "Base: main",
        "base:   `main`",
        "**Base:** main",
        "__Base__: main",
        "- Base: main (the main line)",
        "Cites: base/main.py · Base: main",
        "| Base | main |",
        "## Base\n\nmain\n",
    ],
)
def test_base_is_changed_however_it_is_written_and_nothing_else_is(shared, line):
    text = shared.text_with(without=("Base",)) + f"\n{line}\n\nThe code base: keep main green.\n"
    before = shared.compile(text)
    after = shared.compile(amended(before, "night"))
    assert (before.base, after.base) == ("main", "night")
    assert after.text.replace("night", "main") == before.text
    assert "keep main green" in after.text


@pytest.mark.parametrize("given", [None, [], "src/app.py", ["src/app.py"]])
def test_inputs_are_added_to_those_of_a_typed_brief(shared, given):
    before = shared.compile(source_of_values("a ticket", json.loads(shared.typed(inputs=given).raw)))
    after = shared.compile(amended(before, "night", ["docs/user guide.md"]))
    assert (after.base, list(after.inputs)) == ("night", [*before.inputs, "docs/user guide.md"])


@pytest.mark.parametrize("lines", [[], ["Inputs: src/app.py"], ["Inputs:", "- src/app.py"]])
def test_inputs_are_added_to_those_of_a_text_brief(shared, lines):
    before = shared.compile(shared.text_with(*lines))
    source = amended(before, None, ["docs/user guide.md"])
    assert list(shared.compile(source).inputs) == [*before.inputs, "docs/user guide.md"]
    assert shared.rules(source) == []


def test_a_finding_keeps_its_line(shared):
    text = "\n\n" + shared.text.replace("Genre: feature", "Genre: nonsense")
    findings = shared.lint(text).findings
    assert findings
    assert shared.lint(amended(shared.compile(text), "main", ["src/app.py"])).findings == findings


def test_the_schedule_keeps_apart_just_those_that_the_gate_would(checkout):
    checkout.write(".dispatch/config.yaml", "shared_paths: [uv.lock]\n")
    project = checkout.project
    briefs = [
        checkout.compile(checkout.typed(ticket=f"T-{number}", footprint=[pattern]))
        for number, pattern in enumerate(PATTERNS * 2)
    ]
    claims = {brief.id: brief.claim() for brief in briefs}
    reader = Reader(project.repo.main, list(claims.values()), project.config.shared_paths)
    answers = set()
    for task, holder in itertools.permutations(tasks_of(project, [Ticket(one, None) for one in briefs]), 2):
        clashes = Owners(reader, [claims[holder.id]], are_live=True).clashes(claims[task.id])
        overlaps = any(clash.rule == OVERLAP for clash in clashes)
        assert bool(task.meets & holder.patterns) == overlaps, (task.patterns, holder.patterns)
        answers.add(overlaps)
    assert answers == {True, False}
