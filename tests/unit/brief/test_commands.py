import json

import pytest

from dispatcher.brief.load import Source
from dispatcher.commands.new import new_brief
from dispatcher.store import markers

FILLED = ("--intent", "to save time", "--footprint", "src/**")
TICKET = "  indented\n\n# Title: one\n\n```yaml\nBase: x\t \n```\n---\nas discussed earlier 🙂"


def test_lint_prints_file_line_rule_and_message(checkout):
    checkout.write("a.md", checkout.text.replace("Base: main", "Base: mian"))
    result = checkout.run("lint", "a.md")
    assert result.returncode == 1
    assert result.stdout == "a.md:8: base: 'mian' is not a commit here; did you mean 'main'?\n"
    report = json.loads(checkout.run("lint", "a.md", "--json").stdout)
    assert (report["findings"][0]["line"], report["warnings"]) == (8, [])
    assert report["error"]


def test_lint_writes_nothing_and_does_not_compare_separate_files(checkout):
    checkout.write("a.md", checkout.text)
    before = set(checkout.folder.rglob("*"))
    result = checkout.run("lint", "a.md", "-", "--json", stdin=checkout.text)
    assert (result.returncode, json.loads(result.stdout)["findings"]) == (0, [])
    assert set(checkout.folder.rglob("*")) == before


def test_lint_compares_the_briefs_of_a_fleet(checkout):
    briefs = [json.loads(checkout.typed(ticket=ticket).raw) for ticket in ("T-1", "T-2")]
    result = checkout.run("lint", "-", stdin=json.dumps({"briefs": briefs}))
    assert "footprint-overlap" in result.stdout
    assert "builder-t-1, earlier in this fleet" in result.stdout


def test_fix_adds_and_refreshes_and_changes_nothing_else(checkout):
    text = checkout.text_with(without=["Genre", "Isolation", "[snippet: path"]).replace("Commit each", "Old")
    path = checkout.write("a.md", "\ufeff\r\n" + text.replace("\n", "\r\n"))
    path.chmod(0o640)
    assert checkout.run("lint", "--fix", "a.md").returncode == 0
    after = path.read_bytes().decode()
    assert after.startswith("\ufeff\r\n/flow:implement T-1\r\n")
    assert sorted(filter(None, after[1:].split("\r\n"))) == sorted(filter(None, checkout.text.split("\n")))
    assert path.stat().st_mode & 0o777 == 0o640


def test_fix_puts_nothing_into_an_unclosed_fence(checkout):
    checkout.write("a.md", checkout.text_with("```\ncode", without=["[snippet", "/flow", "Worktree"]))
    assert checkout.run("lint", "--fix", "a.md").returncode == 0


def test_render_prints_the_text_or_refuses(checkout):
    brief = checkout.typed()
    assert checkout.run("render", "-", stdin=brief.raw).stdout == checkout.compile(brief).text + "\n"
    refused = checkout.run("render", "-", stdin=checkout.typed(spce="x").raw)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "did you mean 'spec'" in refused.stderr


@pytest.mark.parametrize("role", ["builder", "solo", "shaper", "reviewer", "researcher"])
def test_a_new_brief_is_refused_until_its_placeholders_are_filled(checkout, role):
    draft = new_brief(role, None, {})
    findings = checkout.lint(Source("new.yaml", draft.text, True)).findings
    assert all(any(f"`{key}`" in finding.message for finding in findings) for key in draft.unfilled)
    assert checkout.rules(Source("new.yaml", draft.text.replace("<set-me>", "main"), True)) == []


def test_new_from_a_markdown_file_keeps_every_line(checkout):
    checkout.write("T-7.md", "\ufeff" + TICKET.replace("\n", "\r\n"))
    source = Source("new.yaml", checkout.run("new", "T-7.md", *FILLED).stdout, True)
    brief = checkout.compile(source)
    assert (brief.ticket, brief.base, brief.get("spec"), checkout.rules(source)) == (
        "T-7",
        "main",
        TICKET,
        [],
    )


def test_new_from_a_github_issue_never_overwrites(checkout):
    issue = json.dumps({"number": 12, "title": "Count", "body": TICKET})
    assert checkout.run("new", "-", *FILLED, "-o", "b/12.yaml", stdin=issue).returncode == 0
    assert checkout.run("new", "T-1", "-o", "b/12.yaml").returncode == 2
    brief = checkout.compile(Source("12.yaml", (checkout.main / "b/12.yaml").read_text(), True))
    assert (brief.id, brief.get("spec")) == ("builder-12", f"# Count\n\n{TICKET}")


@pytest.mark.parametrize(
    ("args", "stdin"), [(["no.md"], ""), (["-"], "{"), (["-"], "{}"), (["--role", "x"], "")]
)
def test_new_refuses_bad_input_in_one_line(shared, args, stdin):
    result = shared.run("new", *args, stdin=stdin)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)


def test_init_copies_the_defaults_and_keeps_what_is_there(checkout):
    before = checkout.project
    assert len(json.loads(checkout.run("init", "--json").stdout)["created"]) == 6
    assert before.load() == before
    config = checkout.write(".dispatch/config.yaml", "setup: mine")
    assert json.loads(checkout.run("init", "--json").stdout)["created"] == []
    assert config.read_text() == "setup: mine"


def test_lint_loads_nothing_that_only_other_commands_need(checkout, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    result = checkout.run("lint", "-", stdin=checkout.text)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "pyromark" in loaded
    assert not loaded & {"rich", "psutil", "sqlite3", "libtmux", "pydantic", "markdown_it"}


def test_lint_reports_live_claims_but_not_the_briefs_own(checkout):
    marker = markers.Marker("builder-t-1", "token", str(checkout.folder / "t-1"), ticket="T-1")
    markers.save(checkout.project.repo, marker)
    assert checkout.run("lint", "-", stdin=checkout.text).returncode == 0
    rival = checkout.run("lint", "-", stdin=checkout.typed(ticket="T-1", dispatch_id="rival").raw)
    assert "the ticket 'T-1' belongs to the live dispatch builder-t-1" in rival.stdout
