import fnmatch
import functools
import itertools
import random
from pathlib import Path

import pytest

from dispatcher.gate import claim_findings
from dispatcher.model.claim import Claim
from dispatcher.model.footprint import clean, covers


def overlap(a, b):
    """As the gate judges it, in a checkout that has neither."""
    return bool(
        claim_findings(Claim("a", footprint=(a,)), [Claim("b", footprint=(b,))], (), Path(__file__).parent)
    )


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
        ("src/profile", "src/**/*.py", True),
        ("src/API", "src/**/*.py", True),
        ("docs/v1.2", "**/*.md", True),
        ("conf.d", "**/*.conf", True),
        (".github", "**/*.yml", True),
        ("src/Acme.Web", "**/*.cs", True),
        ("chart.js", "chart.js/index.ts", True),
        (".eslintrc.json", "**/*.py", False),
        ("**/api/**", "**/web/**", True),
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


def test_a_glob_past_the_limit_is_refused_and_a_stored_one_is_still_judged():
    stored = "{a,b}" * 6 + "*a" * 170 + ".py"
    with pytest.raises(ValueError, match="longer than 2000 characters with its braces written out"):
        clean(stored)
    assert covers([stored], "a" * 176 + ".py")
    assert overlap(stored, "*.py")
    assert not overlap(stored, stored.replace(".py", ".js"))


# Any two of these globs that share a file share one of FILES.
NAMES = ["a", "b", "ab", "*", "a*", "*b", "?", "?b", "*a*", "[!b]", "[a-b]*", "**"]
GLOBS = ["/".join(names) for size in (1, 2, 3) for names in itertools.product(NAMES, repeat=size)]
FILES = [names for size in range(1, 6) for names in itertools.product(["a", "b", "ab", "bb"], repeat=size)]


def spells(glob, file):
    if not glob or not file:
        return not glob and not file
    if glob == ["**"]:
        return True
    if glob[0] == "**":
        return spells(glob[1:], file) or spells(glob, file[1:])
    return fnmatch.fnmatchcase(file[0], glob[0]) and spells(glob[1:], file[1:])


@functools.cache
def files_of(glob):
    """By brute force, with none of the product's code."""
    readings = [glob] if "*" in glob or "?" in glob else [glob, f"{glob}/**"]
    return {file for file in FILES for reading in readings if spells(reading.split("/"), file)}


def test_covers_agrees_with_brute_force():
    for glob in random.Random(1).sample(GLOBS, 30):
        assert {file for file in FILES if covers([glob], "/".join(file))} == files_of(glob), glob


def test_overlap_agrees_with_brute_force():
    globs = NAMES + random.Random(2).sample(GLOBS, 70)
    for a, b in itertools.combinations(globs, 2):
        assert overlap(a, b) == bool(files_of(a) & files_of(b)), (a, b)
