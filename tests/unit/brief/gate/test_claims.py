from pathlib import Path

import pytest

from dispatcher import gate
from dispatcher.model.claim import Claim

LIVE = Claim("one", "T-1", "t-1", "/trees/one", ("src/**", "CHANGELOG.md"), "out.md")


def claim_findings(claim, live, shared_paths):
    return gate.claim_findings(claim, live, shared_paths, Path(__file__).parent)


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


@pytest.mark.parametrize(("name", "rules"), [("Makefile", []), ("Newfile", ["footprint-overlap"])])
def test_a_path_that_exists_as_a_file_is_no_folder(checkout, name, rules):
    checkout.write("Makefile", "all:\n")
    live = [Claim("other", footprint=("**/*.py",))]
    assert checkout.rules(checkout.typed(footprint=[name]), live=live) == rules


def test_a_fleet_that_overlaps_everywhere_has_one_finding_for_each_pattern(shared):
    sources = [shared.typed(ticket=f"T-{n}", footprint=[f"**/name-{n}/**"]) for n in range(20)]
    reports = gate.lint_many([shared.compile(source) for source in sources], shared.project, together=True)
    assert [len(report.findings) for report in reports] == [0] + [1] * 19


def test_only_the_first_few_live_owners_are_named():
    live = [Claim(f"d{n}", footprint=(f"src/{n}.py", f"src/{n}.js")) for n in range(9)]
    findings = claim_findings(Claim("new", footprint=("src",)), live, ())
    assert [finding.message.split("close ")[1][:2] for finding in findings] == ["d0", "d1", "d2"]
