import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dispatcher.footprint import clean, covers, overlap


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("src", "src/a/b.py", "src2/b.py"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("src/**", "src/a/b.py", "lib/src/a.py"),
        ("**/test_?.py", "test_a.py", "x/test_ab.py"),
        ("src/**.py", "src/a/b.py", "src/a/b.js"),
        ("v[0-9].[!c]", "v3.h", "v3.c"),
        ("{src,lib/{a,b}}", "lib/b/x.py", "lib/c/x.py"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/[slug]/page.tsx"),
        ("app/[id]", "app/[id]/page.tsx", "app/id/page.tsx"),
        ("{{name}}/a{1,2}", "{{name}}/a{1,2}", "name/a1"),
        ("a.py", "a.py", "*.py"),
    ],
)
def test_covers(pattern, inside, outside):
    assert covers([pattern], inside)
    assert not covers([pattern], outside)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("src", "src/new/file.py", True),
        ("src/a*.py", "src/*b.py", True),
        ("src", "**/*.md", True),
        ("conf.d", "conf.d/*.conf", True),
        ("[a-m]*", "[k-z]*", True),
        ("src/{a,b}.py", "src/b.*", True),
        ("src", "src2", False),
        ("src/*.py", "src/*.js", False),
        ("src/app.py", "**/*.md", False),
        ("Makefile", "**/*.py", False),
        ("docs/**", "*", False),
        ("[a-m]*", "[!a-z]*", False),
        ("app/[id]/page.tsx", "app/[slug]/page.tsx", False),
        ("*a" * 100 + "b", "*a" * 100 + "c", False),
        ("**/" * 100 + "b*", "**/" * 100 + "c*", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_overlap(a, b, expected):
    assert overlap(a, b) is overlap(b, a) is expected


def test_clean_normalises():
    assert [clean(text) for text in ("./src//a/", "src/*/", " . ")] == ["src/a", "src/*/**", "**"]


@pytest.mark.parametrize(
    "pattern", ["/etc", "~/x", "a/../../b", "{a,..}/b", "", "a\nb", "a\\b", "{a,b}" * 30]
)
def test_clean_gives_a_reason(pattern):
    with pytest.raises(ValueError, match=r"^(is|holds|has|goes) "):
        clean(pattern)


SEGMENTS = ["a", "b", "ab", "*", "a*", "*b", "?", "**", "[!a]", "{a,ab}"]
patterns = st.lists(st.sampled_from(SEGMENTS), min_size=1, max_size=2).map("/".join)
FILES = ["/".join(parts) for size in (1, 2, 3) for parts in itertools.product(["a", "b", "ab"], repeat=size)]


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(patterns, patterns)
def test_patterns_that_cover_one_file_overlap(a, b):
    if any(covers([a], file) and covers([b], file) for file in FILES):
        assert overlap(a, b)
    assert overlap(a, a)
