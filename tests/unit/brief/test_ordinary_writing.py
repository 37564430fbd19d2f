import pytest

from dispatcher.brief.fields import Kind
from dispatcher.brief.paths import read_footprint
from dispatcher.brief.values import read_value


@pytest.mark.parametrize(
    ("written", "patterns"),
    [
        ("- `src/app.py` — do not touch `src/db.py`", ["src/app.py"]),
        ("- src/app.py — retries, backoff\n- docs", ["src/app.py", "docs"]),
        ("- src/app.py: add retries, keep the signature", ["src/app.py"]),
        ("src/a.py - the main part, src/b.py - its helper", ["src/a.py", "src/b.py"]),
        ("- Tests: `tests/a.py`, `tests/b.py`", ["tests/a.py", "tests/b.py"]),
        ("src/a.py (new: the parser), src/b.py", ["src/a.py", "src/b.py"]),
        ("src/app.py Makefile", ["src/app.py", "Makefile"]),
    ],
)
def test_an_explanation_in_a_footprint_claims_nothing(written, patterns):
    assert read_footprint(written) == (patterns, [])


@pytest.mark.parametrize("written", ["main.", "`main`.", "**main**."])
def test_a_full_stop_is_no_part_of_a_ref(written):
    assert read_value(written, Kind.WORD) == "main"
