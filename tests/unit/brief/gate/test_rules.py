import pytest

from dispatcher import gate
from dispatcher.brief.pasting import text_findings
from dispatcher.model.errors import Finding


def test_all_findings_come_at_once(shared):
    text = shared.text_with(
        "Base: mian", "Genre: epic", "Spec: TBD", without=["[snippet: commit", "Isolation"]
    )
    assert shared.rules(text) == ["base", "genre", "required", "isolation", "snippet"]


@pytest.mark.parametrize(
    "prose",
    [
        '{"Base": "x"} <T> ${VAR} TODO.md localhost:8080 12:30 #ff00aa deadbeef src/none.py:999',
        "As discussed in docs/x.md, and as we agreed in #12, and as discussed earlier in `NOTES`.",
        "As discussed in the design (see below).\nAs discussed below. As discussed in ADR-7.",
        'Never write "as discussed earlier" or `per our conversation`.\n\n> as discussed earlier',
        "The key is used as agreed by both peers, in our chat window.",
        "Commit: often\nCites: nothing\nFootprint:\nTool quota: lots",
        "\tTabs, 👩\u200d💻, עברית\u200f and 漢字.",
    ],
)
def test_ordinary_prose_draws_nothing(shared, prose):
    assert shared.lint(f"{shared.text}\n{prose}")[:2] == ((), ())


@pytest.mark.parametrize(
    "prose",
    [
        "As discussed earlier, edit src/app.py.",
        "Do it as\ndiscussed.",
        "Like we talked about, don't log it; it's noise.",
        "Per our conversation.",
        "As discussed in our call.",
        "The fix we discussed yesterday.",
    ],
)
def test_leaning_on_a_conversation_is_refused(shared, prose):
    (finding,) = shared.lint(f"{shared.text}\n{prose}").findings
    assert (finding.rule, finding.line) == ("self-contained", 20)


@pytest.mark.parametrize("value", ["TBD", "tbd.", "…", "...", "<set-me>", "`TODO`", "???", "\n```\n\n```"])
def test_a_placeholder_does_not_fill_a_field(shared, value):
    assert shared.rules(shared.text_with(f"Spec: {value}")) == ["required"]


@pytest.mark.parametrize(
    "marker",
    ["[snippet: commit-cadence]", "> [snippet: commit-cadence] Go.", "See `[snippet: commit-cadence]` x"],
)
def test_a_snippet_without_words_or_only_mentioned_is_missing(shared, marker):
    assert shared.rules(shared.text.replace("[snippet: commit-cadence] Commit", f"{marker}\n\n")) == [
        "snippet"
    ]


def test_other_words_in_a_snippet_only_warn(shared):
    report = shared.lint(shared.text.replace("Commit each step", "Commit"))
    assert (report.findings, [(warning.rule, warning.line) for warning in report.warnings]) == (
        (),
        [("snippet", 18)],
    )


@pytest.mark.parametrize(
    "base", ["--all", "main:src", "main^{tree}", ":/Start", "main@{upstream}", "a b", "a..b"]
)
def test_a_base_that_is_no_commit_spoils_no_other_brief(shared, base):
    briefs = [shared.compile(shared.text_with(f"Base: {name}")) for name in (base, "main", "main@{0}")]
    bad, *good = gate.lint_many(briefs, shared.project)
    assert [finding.rule for finding in bad.findings] == ["base"]
    assert {report.base_commit for report in good} == {shared.git("rev-parse", "main")}


@pytest.mark.parametrize("branch", ["-f", "a b", "a..b", "a.lock", "HEAD", "a/", "a/.b", "@{-1}", "a~1"])
def test_a_branch_name_that_git_refuses_is_never_acted_on(shared, branch):
    text = shared.text_with(f"Branch: {branch}")
    assert (shared.rules(text), shared.compile(text).branch) == (["branch"], None)


def test_an_existing_worktree_is_on_the_branch(checkout):
    checkout.git("worktree", "add", "-q", "-b", "t-1", checkout.folder / "t-1")
    assert checkout.rules(checkout.text) == []
    assert checkout.rules(checkout.text_with("Branch: t-2")) == ["worktree-branch"]
    assert checkout.rules(checkout.text_with(f"Worktree: {checkout.folder}/t-1/src")) == ["worktree"]


def test_a_link_to_the_main_checkout_is_the_main_checkout(checkout):
    (checkout.folder / "t-1").symlink_to(checkout.main)
    assert checkout.rules(checkout.text) == ["main-checkout"]


@pytest.mark.parametrize(
    ("cites", "faults"),
    [
        ("src/app.py:1, 5-20; `./src/app.py:3:14`, src/app.py#L2-L4", 0),
        ("\n- `docs/user guide.md:2` fails on localhost:8080 at 12:30\n- src/app.py:7 (and x.py:1)", 0),
        ("src/app.py:21", 1),
        ("src/app.py:3,21, 9-4, 0", 3),
        ("src:1, ../shop/src/app.py:1, src/none.py:1", 3),
        ("src/app.py:1, src/app.py", 1),
        ("the upload loop", 1),
    ],
)
def test_cites(shared, cites, faults):
    assert shared.rules(shared.text_with("Genre: bugfix", f"Cites: {cites}")) == ["cites"] * faults


def test_cites_are_read_at_base_not_on_disk(checkout):
    checkout.write("src/app.py", "pass\n" * 50)
    checkout.git("commit", "-qam", "Grow")
    cites = ["src/app.py:50", "docs/user guide.md:1-2"]
    assert checkout.rules(checkout.typed(genre="bugfix", cites=cites)) == []
    assert checkout.rules(checkout.typed(genre="bugfix", cites=cites, base="main~1")) == ["cites"]


def test_a_review_starts_at_a_reachable_commit(checkout):
    loose = checkout.git("commit-tree", "-p", "main", "-m", "Loose", "main^{tree}")
    review = checkout.typed(role="reviewer", commit=loose[:10])
    assert checkout.rules(review) == ["commit"]
    checkout.git("update-ref", "refs/remotes/origin/topic", loose)
    assert checkout.lint(review) == ((), (), checkout.git("rev-parse", "main"), loose)


@pytest.mark.parametrize("footprint", ["the upload code", "/etc/passwd", "a.py, ../b.py", "none"])
def test_a_footprint_is_checked_only_where_the_genre_demands_it(shared, footprint):
    assert shared.rules(shared.text_with(f"Footprint: {footprint}")) == ["footprint"]
    assert shared.rules(shared.text_with(f"Footprint: {footprint}", "Genre: chore")) == []


@pytest.mark.parametrize(("quota", "budget"), [(5, 5), (5, 0), (0, 1), ("many", 1), (5, -1), (5, 1.5)])
def test_an_unusable_budget(shared, quota, budget):
    assert shared.rules(shared.research(tool_quota=quota, write_budget=budget)) == ["budget"]


@pytest.mark.parametrize(
    "path", ["/tmp/a.md", "../a.md", ".git/hooks/a", "a/", "src/app.py/a.md", "out/a.md"]
)
def test_an_output_path_stays_inside_the_checkout(checkout, path):
    (checkout.main / "out").symlink_to(checkout.folder)
    assert checkout.rules(checkout.research(output_path=path)) == ["output-path"]


def test_size_counts_bytes():
    assert text_findings("é" * 100_000) == []
    assert [finding.rule for finding in text_findings("é" * 100_000 + "x")] == ["size"]


@pytest.mark.parametrize(
    "char", ["\x00", "\x03", "\x1b", "\x7f", "\x9b", "\u202e", "\u2066", "\udcff"], ids=ascii
)
def test_unsafe_characters_in_a_follow_up(char):
    assert [(finding.rule, finding.line) for finding in text_findings(f"a\nb{char}")] == [("bytes", 2)]


def test_what_a_human_may_waive():
    never = ["claim", "footprint-overlap", "bytes", "size", "command", "dispatch-id", "worktree", "branch"]
    assert not any(gate.waivable(Finding(rule, "")) for rule in [*never, "output-path", "pane"])
    assert all(gate.waivable(Finding(rule, "")) for rule in ("snippet", "required", "self-contained"))


def test_git_is_asked_as_often_for_many_briefs_as_for_one(shared, tmp_path, monkeypatch):
    def calls(count):
        briefs = [shared.typed(ticket=n, genre="bugfix", cites=[f"src/app.py:{n + 1}"]) for n in range(count)]
        compiled = [shared.compile(brief) for brief in briefs]
        monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / str(count)))
        gate.lint_many(compiled, shared.project)
        return trace.read_text().count("built-in")

    assert calls(1) == calls(20) == 2
