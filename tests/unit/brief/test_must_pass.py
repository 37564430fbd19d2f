"""A brief's `must_pass` and `retries`, in each form that a brief can have."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dispatcher import Brief, gate
from dispatcher.brief.load import as_source, read_fleet, read_source
from dispatcher.checks import jobs, process

ENTRIES = ("tests tests/test_a.py::test_b", "tests 'tests/a b.py'", "lint")
PRINT_ARGUMENTS = r'''printf '%s\0' "$@"'''


@pytest.fixture(scope="module")
def checked(shared, tmp_path_factory):
    """A repository with checks."""
    checkout = type(shared)(tmp_path_factory.mktemp("checked"))
    checkout.write(".dispatch/config.yaml", f"checks:\n  tests: {PRINT_ARGUMENTS}\n  lint: ruff check")
    return checkout


def test_a_typed_brief_and_its_text_say_the_same(checked):
    typed = checked.compile(checked.typed(must_pass=ENTRIES, retries=0))
    assert checked.rules(typed.text) == []
    for brief in (typed, checked.compile(typed.text)):
        assert (brief.must_pass, brief.retries) == (ENTRIES, 0)


def test_a_python_brief_keeps_zero_retries(checked):
    brief = checked.compile(as_source(Brief(must_pass=ENTRIES, retries=0)))
    assert (brief.must_pass, brief.retries) == (ENTRIES, 0)


def test_a_brief_that_gives_neither_has_neither(checked):
    brief = checked.compile(as_source(Brief()))
    assert (brief.must_pass, brief.retries) == ((), None)


def test_a_fleets_defaults_hold_unless_a_brief_has_its_own(checked, tmp_path):
    fleet = tmp_path / "fleet.yaml"
    fleet.write_text(
        "defaults: {must_pass: [lint], retries: 1}\n"
        "briefs: [{ticket: A}, {ticket: B, must_pass: tests b, retries: 0}, {ticket: C, must_pass: []}]"
    )
    briefs = [checked.compile(source) for source in read_fleet(fleet)]
    assert [(one.must_pass, one.retries) for one in briefs] == [(("lint",), 1), (("tests b",), 0), ((), 1)]


def test_new_writes_each_must_pass_as_it_was_given(checked, tmp_path):
    flags = [word for entry in ENTRIES for word in ("--must-pass", entry)]
    checked.run("new", "T-1", *flags, "-o", tmp_path / "new.yaml")
    assert checked.compile(read_source(tmp_path / "new.yaml")).must_pass == ENTRIES


@pytest.mark.parametrize(
    "written",
    [
        "Must pass: tests a.py",
        "**Must pass:** `tests a.py`",
        "Must pass: tests a.py.",
        "Must pass: `tests a.py` (a new test)",
        "Must pass:\n- [ ] tests a.py (a new test)\n- tests  'a.py'",
        "Must pass:\n```\ntests a.py\n```",
        "## Must pass\n\n1. tests a.py",
        "| Must pass | tests a.py |",
    ],
)
def test_a_text_brief_may_write_it_in_ordinary_ways(checked, written):
    text = f"{checked.text}\n{written}"
    assert checked.rules(text) == []
    assert checked.compile(text).must_pass == ("tests a.py",)


@pytest.mark.parametrize(
    "argument", ["./...", ".", "a.py::test[x-1]", "a.py::test[../..]", "a (b)", r"a\n", "a #1", "$(b)", "a;b"]
)
def test_a_quoted_argument_is_kept_whole(checked, argument):
    entry = shlex.join(["tests", argument])
    assert checked.rules(checked.typed(must_pass=[entry])) == []
    assert checked.compile(checked.typed(must_pass=[entry])).must_pass == (entry,)


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ("tests -p evil", "option"),
        ("tests '-p' evil", "option"),
        ("tests ''-p", "option"),
        (r"tests \-p", "option"),
        ("tests \u200b-p", "option"),
        ("tests 'a -p evil'", "option"),
        ("tests a\n-p evil", "option"),
        ("tests @argsfile", "option"),
        ("tests +nightly", "option"),
        ("tests SHELL=evil", "option"),
        ("PATH=. tests", "option"),
        ("tests /tmp/evil.py", "outside the worktree"),
        ("tests a/../../evil.py::test", "outside the worktree"),
        ("tests a && touch b", "more than one"),
        ("tests a, lint", "more than one"),
        ("tests 'a", "not closed"),
        (r"tests tests\a.py", "remove it"),
        ("tests \u201ca b\u201d", "remove it"),
        ("tests `a.py`", "remove it"),
        ("tests a.py # new", "remove it"),
        ("$(touch b)", "no check"),
        ("tests a\ntouch b", "no check"),
        ("''", "no check"),
        ("test a", "did you mean 'tests'"),
        ("lint a.py", "would drop"),
    ],
)
def test_a_command_or_an_option_is_refused_beyond_any_override(checked, entry, reason):
    for brief in (checked.typed(must_pass=[entry]), f"{checked.text}\nMust pass:\n- {entry}"):
        (finding,) = checked.lint(brief).findings
        assert finding.rule == "must-pass"
        assert reason in finding.message
        assert not gate.waivable(finding)


def test_a_nul_reaches_no_check(checked):
    assert checked.rules(checked.text_with("Must pass: tests a\0b")) == ["bytes"]
    assert checked.compile(checked.typed(must_pass=["tests a\0b"])).must_pass == ("tests 'a<U+0000>b'",)


def test_a_project_with_no_checks_is_told_where_they_go(shared):
    (finding,) = shared.lint(shared.typed(must_pass=["tests"])).findings
    assert "add `checks` to .dispatch/config.yaml" in finding.message


def test_a_spec_cannot_give_either_field(checked):
    brief = checked.compile(checked.typed(spec="Do it.\nMust pass: tests a\nRetries: 9"))
    assert (brief.must_pass, brief.retries) == ((), None)


@pytest.mark.parametrize("retries", ["many", -1, 1.5, True, "1e3"])
def test_retries_is_a_whole_number(shared, retries):
    assert shared.rules(shared.typed(retries=retries)) == ["retries"]


def test_retries_has_one_value(shared):
    assert shared.rules(f"{shared.text}\nRetries: 0\nRetries: 5") == ["conflict"]


PIECES = [
    *("a", "b.py", "é", " ", " ", "\t", "\n", "\r", "\0", "\x1b", "\u200b", "\u2028", "\xa0", "'", '"', "\\"),
    *("-", "-p", "@", "=", "/", "..", "*", "#", "`", ";", "&", "|", ">made", "$(>made)", "`>made`", "$HOME"),
]
awkward = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(text=awkward | awkward.map(shlex.quote), is_typed=st.booleans())
def test_whatever_passes_the_gate_reaches_the_check_as_plain_arguments(checked, text, is_typed):
    entry = f"tests first {text}"
    source = checked.typed(must_pass=[entry]) if is_typed else f"{checked.text}\nMust pass: {entry}"
    if checked.rules(source):
        return
    for job in jobs.demanded(checked.project.config, checked.compile(source).must_pass):
        output = process.run(job, checked.main, {}, 60, meanwhile=lambda: None).output.decode()
        assert output.split("\0")[:-1] == list(job.arguments)
        assert [word for word in " ".join(job.arguments).split() if word[0] in "-@"] == []
    assert not (checked.main / "made").exists()
