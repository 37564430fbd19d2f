import json

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from dispatcher.brief.fix import fixed
from dispatcher.brief.load import Source
from dispatcher.brief.text import normalise, spell_out
from dispatcher.brief.values import is_filled
from dispatcher.reading.yaml_tree import parse_yaml

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
PIECES = [
    *("\n", "\n", "\n\n", "\r\n", " ", "    ", "\t", "`", "```", "````", "~~~", "> ", "- ", "1. ", "**", "_"),
    *("Base: other", "Role: admin", "Worktree:", "Spec:", "Footprint:", "Cites: a.py:", " · ", "Commit: x"),
    *("## Cites", "## Commit\nx", "---", "| Commit | x |", "|", "[snippet: path-export] x", "[snippet:"),
    *("<T>", "<!--", "(a)", " (a)", "TODO", "é", "🙂", "\x1b[0m", "\u202e", "\u2028", "\u200b", "\x00", ","),
]
awkward = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)
filled = awkward.filter(lambda text: is_filled(spell_out(normalise(text))))


def as_sent(value):
    text = spell_out(normalise(value))
    return text if "\n" in text else text.strip()


@seeded
@given(ticket=filled, spec=filled, intent=filled, criteria=st.lists(filled, max_size=3))
def test_any_typed_brief_passes_and_reads_back_the_same(shared, ticket, spec, intent, criteria):
    ticket = spell_out(normalise(ticket))
    source = shared.typed(ticket=ticket, spec=spec, owner_intent=intent, criteria=criteria)
    text = shared.compile(source).text
    report, again = shared.lint(text), shared.compile(text)
    assert (report.findings, report.warnings, again.text) == ((), (), text)
    assert [again.get(key) for key in ("ticket", "spec", "owner_intent")] == [
        *map(as_sent, (ticket, spec, intent))
    ]
    points = ["- " + normalise(point).strip(" \t").replace("\n", "\n  ") for point in criteria]
    assert (again.get("criteria") or "") == spell_out("\n".join(points))
    plain = shared.compile(shared.typed(criteria=criteria and ["Works."])).parsed.fields
    assert {key: len(entries) for key, entries in again.parsed.fields.items()} == dict.fromkeys(plain, 1)
    assert [tag.name for tag in again.parsed.snippet_tags] == ["path-export", "commit-cadence"]


@seeded
@given(
    st.lists(st.from_regex(r"[a-z(\[_][a-z ;'(),\[\]{}_-]{0,8}\.py", fullmatch=True), min_size=1, unique=True)
)
def test_each_listed_path_is_one_pattern(shared, paths):
    assume(not any(", " in path for path in paths))
    assert shared.compile(shared.typed(footprint=paths)).footprint == tuple(paths)


@pytest.mark.parametrize("role", ["builder", "solo", "shaper", "reviewer", "researcher"])
def test_taking_out_any_mandatory_part_gives_a_finding_that_names_it(shared, role):
    extra = {"reviewer": {"commit": "main", "owner_intent": None}}.get(role, {})
    footprint = ["a.py"] if role in ("builder", "solo") else None
    typed = shared.typed(role=role, footprint=footprint, **extra)
    text = shared.compile(shared.research(criteria="Sourced.") if role == "researcher" else typed).text
    assert shared.rules(text) == []
    parsed = shared.compile(text).parsed
    parts = {
        entries[0].line: key for key, entries in parsed.fields.items() if key not in ("angle", "thread_id")
    }
    parts |= {tag.line: tag.name for tag in parsed.snippet_tags} | {0: "command"}
    for number, name in parts.items():
        findings = shared.lint("\n".join(parsed.lines[:number] + parsed.lines[number + 1 :])).findings
        said = " ".join(finding.message for finding in findings).lower().replace("-", " ")
        assert name.replace("_", " ").replace("-", " ") in said


@seeded
@given(
    label=st.sampled_from(["Base", "Branch", "Worktree", "Cites", "Footprint", "Output path"]), value=awkward
)
def test_any_value_gives_a_report_with_real_lines(shared, label, value):
    text = shared.text_with("Genre: bugfix", f"{label}: {value}")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").count("\n")
    for finding in shared.lint(text).findings:
        assert "\n" not in finding.message
        assert finding.line is None or 1 <= finding.line <= lines


@seeded
@given(awkward)
def test_fixing_twice_is_fixing_once(shared, tail):
    once = fixed(shared.compile(f"Role: builder\nTicket: T-1\n{tail}"), shared.project)
    assert fixed(shared.compile(once), shared.project) == once


@seeded
@given(value=awkward, ascii_only=st.booleans())
def test_what_json_and_yaml_write_is_read_as_it_was(value, ascii_only):
    assert parse_yaml(json.dumps({"spec": value}), "x").plain() == {"spec": value}
    written = yaml.safe_dump({"spec": value}, allow_unicode=not ascii_only)
    assert parse_yaml(written, "x").plain() == yaml.safe_load(written)


@pytest.mark.parametrize(
    "piece", ["> ", "- ", "`", "[", "*a ", " ", "(", "Spec:\n", "## Spec\n", "a · b: ", "“"]
)
def test_a_brief_full_of_one_awkward_piece_is_still_linted(shared, piece):
    filler = piece * (190_000 // len(piece.encode()))
    assert shared.rules(f"{shared.text}\nas you see, our Note: {filler}x\n") == []
    assert shared.rules(Source("brief.json", shared.typed(spec=f"a{filler}b").raw, True)) == []
