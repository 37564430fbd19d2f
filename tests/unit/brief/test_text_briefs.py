import pytest

from dispatcher.brief.text import dispatch_ids, normalise, with_owned_elsewhere
from dispatcher.model.claim import Claim


@pytest.mark.parametrize(
    "spelling",
    [
        "base:main",
        "BASE : main",
        "**Base:** main",
        "**Base**: main",
        "**Base: main**",
        "__Base:__ `main`",
        "- Base: **main**",
        "1. *Base*: main  ",
        "* **Base:** `main` (at 1a2b3c4)",
        "Base: main (at 1a2b3c4 (local))",
        "Base:\xa0main",
        "Priority: high · **Base:** main · Owner: me",
        "Base:\n  main",
        "Base:\n```text\nmain\n```",
        "Base:\n\n> main",
        "| Field | Value |\n|---|---|\n| **Base** | `main` |",
        "| Base | main |\n|---|---|\n| Ticket | T-1 |",
        "## Base\n\n`main` (at 1a2b3c4)\n\nMore words.",
        "Base\n----\nmain",
    ],
)
def test_every_spelling_of_a_field_is_read(shared, spelling):
    text = shared.text_with(spelling, without=["Base:"])
    assert shared.compile(text).base == "main"
    assert shared.rules(text) == []


@pytest.mark.parametrize("label", ["Owner-Intent", "owner_intent", "OWNERINTENT"])
def test_names_ignore_case_and_separators(shared, label):
    text = shared.text_with(f"{label}: speed", without=["Owner intent"])
    assert shared.compile(text).get("Owner intent") == "speed"


@pytest.mark.parametrize(
    "hidden",
    [
        "```\nBase: main\n```",
        "~~~~\n~~~\nBase: main\n~~~~",
        "> Base: main",
        "    Base: main",
        "- item\n  ```\n  Base: main\n  ```",
        "<details>\n```\nBase: main\n```\n</details>",
        "é🙂漢字\n\n```\nBase: main",
        "Write `Base: main` at the top.",
        "| Base | Meaning |\n|---|---|\n| two | binary |",
    ],
)
def test_code_quotations_and_column_heads_give_no_field(shared, hidden):
    assert shared.rules(shared.text_with(hidden, without=["Base:"])) == ["base"]


def test_a_field_inside_a_quotation_is_pointed_out(shared):
    text = shared.text_with("> quoted\nBase: main", without=["Base:"])
    (finding,) = shared.lint(text).findings
    assert "inside code or a quotation" in finding.message
    assert text.splitlines()[finding.line - 1] == "Base: main"


def test_a_line_wins_over_a_table_or_a_heading(shared):
    text = shared.text + "\n| a | b |\n|---|---|\n| Base | other |\n\n## Role\nadmin\n"
    assert shared.rules(text) == []


def test_an_opaque_value_holds_no_fields(shared):
    text = shared.text_with("Spec:\n````\nBase: other\n```\n\tx\n````")
    assert shared.compile(text).get("spec") == "Base: other\n```\n\tx"
    assert shared.rules(text) == []


def test_an_empty_field_does_not_take_the_next_paragraph(shared):
    assert shared.rules(shared.text.replace("Spec: count the items in a basket.", "Spec:")) == ["required"]


@pytest.mark.parametrize(
    ("written", "patterns"),
    [
        ("src/__init__.py, **/a/**", ("src/__init__.py", "**/a/**")),
        ("`a.py`, `b c.py` (new, small) and `d/`", ("a.py", "b c.py", "d")),
        ("a.py b.py; ./c.py.", ("a.py", "b.py", "c.py")),
        ("src/*.{js,ts}, app/(shop)/[id]/page.tsx", ("src/*.{js,ts}", "app/(shop)/[id]/page.tsx")),
        ("\n- a.py — the loop\n\n- docs/user guide.md", ("a.py", "docs/user guide.md")),
        ("a.py,\n  b.py", ("a.py", "b.py")),
        (".", ("**",)),
    ],
)
def test_footprints_as_people_list_them(shared, written, patterns):
    text = shared.text_with(f"Footprint: {written}")
    assert shared.compile(text).footprint == patterns
    assert shared.rules(text) == []


def test_a_windows_file_is_the_same_brief_with_its_own_line_numbers(shared):
    clean = shared.text.replace("Base: main", "Base: mian")
    saved = "\ufeff\r\n \r\n" + clean.replace("\n", "\r\n").replace("Role", "Ro\u200ble") + "\r\n\r\n"
    assert shared.compile(saved).text == shared.compile(clean).text == clean.rstrip("\n")
    assert [(finding.rule, finding.line) for finding in shared.lint(saved).findings] == [("base", 10)]


def test_normalising_keeps_joiners_tabs_and_indentation():
    text = "  می\u200cخواهم\t👩\u200d💻"
    assert normalise(f"\n{text}\xad\n\n") == text


def test_dispatch_ids_skip_code_and_quotations():
    text = "**Dispatch-Id:** `a`\n\n> Dispatch-Id: b\n\n```\nDispatch-Id: c\n```\ndispatch_id: d"
    assert dispatch_ids(text) == {"a", "d"}


def test_owned_elsewhere_is_one_last_line_and_only_when_something_is_owned():
    others = [Claim("a", footprint=("src", "x.py")), Claim("b"), Claim("c", footprint=("docs/**",))]
    assert with_owned_elsewhere("Text", others) == "Text\n\nOwned elsewhere: src, x.py (a); docs/** (c)"
    assert with_owned_elsewhere("Text", [Claim("b")]) == "Text"
