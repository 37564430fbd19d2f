import pytest

from dispatcher.claim import Claim
from dispatcher.gate import claim_findings

LIVE = Claim("one", "T-1", "t-1", "/trees/one", ("src/**", "CHANGELOG.md"), "out.md")


@pytest.mark.parametrize(
    "claim",
    [
        Claim("one"),
        Claim("two", ticket="t-1"),
        Claim("two", branch="t-1"),
        Claim("two", worktree="/trees/one"),
        Claim("two", footprint=("src/new.py",)),
        Claim("two", output_path="out.md"),
    ],
)
def test_each_claim_has_one_owner_who_is_named(claim):
    (finding,) = claim_findings(claim, [Claim("idle"), LIVE], ())
    assert "`dispatch-ticket close one`" in finding.message


def test_shared_paths_belong_to_everyone():
    claim = Claim("two", footprint=("*.md",))
    assert len(claim_findings(claim, [LIVE], ())) == 1
    assert claim_findings(claim, [LIVE], ("CHANGELOG.md",)) == []


def test_a_shared_path_does_not_excuse_a_wider_pattern():
    assert len(claim_findings(Claim("two", footprint=("src/**",)), [LIVE], ("src/*",))) == 1


def test_a_clash_is_reported_at_its_line(shared):
    (finding,) = shared.lint(shared.text, live=[Claim("other", ticket="T-1")]).findings
    assert (finding.rule, finding.line) == ("claim", 5)


def test_a_shaper_and_two_reviewers_work_beside_the_builder(shared):
    live = [shared.compile(shared.typed()).claim()]
    reviews = [
        shared.typed(role="reviewer", commit="main", dispatch_id=n, output_path=f"{n}.md") for n in "ab"
    ]
    for brief in [*reviews, shared.typed(role="shaper", footprint=None)]:
        assert shared.rules(brief, live=live) == []
        live.append(shared.compile(brief).claim())


def test_long_footprints_are_compared_above_and_below():
    mine, theirs = ([f"{side}/{number}.py" for number in range(10_000)] for side in "ab")
    claim = Claim("two", footprint=(*mine, "c", "d/e/f.py", "g/h.md"))
    live = Claim("one", footprint=(*theirs, "c/x/y.py", "d", "*/*.md"))
    met = [finding.message.split("'")[1] for finding in claim_findings(claim, [live], ())]
    assert met == ["c", "d/e/f.py", "g/h.md"]
