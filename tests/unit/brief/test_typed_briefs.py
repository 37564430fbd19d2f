import json
import subprocess
import sys
from dataclasses import fields
from importlib.resources import files

import jsonschema
import pytest

from dispatcher import BadInput, Brief, FleetBrief, Refused, render_brief, validate
from dispatcher.brief.compile import Place, Quota
from dispatcher.brief.load import Source, as_source, read_fleet, read_source
from dispatcher.brief.schema import json_schema
from dispatcher.model.claim import Claim

YAML = "role: builder\nticket: T-2\nbase: main\nowner_intent: why\nspec: what\nfootprint: [a.py]\n"


def yaml_source(text):
    return Source("brief.yaml", text, True)


def test_the_boilerplate_is_derived(shared):
    brief = shared.compile(shared.typed())
    worktree = str(shared.main.with_suffix(".worktrees") / "builder-t-2")
    assert brief.text.startswith("/flow:implement T-2\n")
    assert (brief.genre, brief.workspace, brief.isolated) == ("feature", "shop", True)
    assert brief.claim() == Claim("builder-t-2", "T-2", "t-2", worktree, ("src/app.py",))
    assert shared.lint(brief.text).findings == ()


def test_scalars_stay_as_typed(shared):
    brief = shared.compile(yaml_source("role: builder\nticket: 0123\nbase: 1.10\nbranch: no\nspec: null"))
    assert (brief.ticket, brief.base, brief.branch, brief.get("spec")) == ("0123", "1.10", "no", "null")


def test_tickets_in_other_scripts_get_different_ids(shared):
    briefs = [
        shared.typed(ticket=ticket) for ticket in ("задача-1", "ошибка-1", "#1", "a..b.lock", "../x", "#todo")
    ]
    assert len({shared.compile(brief).id for brief in briefs}) == len(briefs)
    assert [shared.rules(brief) for brief in briefs] == [[]] * len(briefs)


def test_a_pane_gives_worktree_and_branch(checkout):
    tree = checkout.folder / "pool"
    checkout.git("worktree", "add", "-q", "-b", "old", tree)
    brief = checkout.compile(checkout.typed(), Place(tree, "old"))
    assert (brief.worktree, brief.branch) == (tree, "old")
    assert checkout.compile(checkout.typed(), Place(tree, None)).branch == "t-2"
    assert checkout.rules(checkout.typed(), Place(tree, None, fresh=True)) == []


def test_a_pane_on_a_detached_head_passes_only_if_it_will_be_moved(checkout):
    tree = checkout.folder / "pool"
    checkout.git("worktree", "add", "-q", "--detach", tree)
    assert checkout.rules(checkout.typed(), Place(tree, None)) == ["worktree-branch"]
    assert checkout.rules(checkout.typed(), Place(tree, None, fresh=True)) == []


def test_the_main_checkout_is_for_solo(shared):
    (finding,) = shared.lint(shared.typed(), Place(shared.main, "main")).findings
    assert "`solo`" in finding.message
    solo = shared.compile(shared.typed(role="solo"))
    assert (solo.worktree, solo.branch, solo.isolated) == (shared.main, "main", False)
    assert shared.rules(solo.source) == []


def test_a_research_brief(shared):
    brief = shared.compile(shared.research())
    assert (brief.id, brief.role.name, brief.base, brief.branch) == ("queues-a", "researcher", "HEAD", None)
    assert brief.quota == Quota(40, 2, "With two calls left, write.")
    assert brief.get("angle") == "Agent A: guarantees"
    assert shared.rules(brief.source) == []


def test_everything_missing_is_listed_at_the_users_lines(shared):
    findings = shared.lint(yaml_source("# note\nrole: builder\nticket: T-2\nspec:\nfotprint: [a]\n")).findings
    said = {(finding.line, finding.message.split(";")[0]) for finding in findings}
    assert said == {
        (2, "`base` is missing"),
        (2, "`owner_intent` is missing"),
        (2, "`footprint` is missing"),
        (4, "`spec` is empty"),
        (5, "unknown key 'fotprint'"),
    }
    assert findings[-1].message.endswith("did you mean 'footprint'?")


@pytest.mark.parametrize(
    "extra", ["base: other", "Owner-Intent: again", "branch: [a]", "criteria: [{a: b}]", "command: 'Base: x'"]
)
def test_a_repeated_or_misshapen_key_is_one_finding(shared, extra):
    assert [(f.rule, f.line) for f in shared.lint(yaml_source(YAML + extra)).findings] == [("key", 7)]


def test_a_value_cut_by_a_comment_draws_a_warning(shared):
    report = shared.lint(yaml_source(YAML.replace("why", "é see #12").replace("what", "what  # a comment")))
    assert [(warning.rule, warning.line) for warning in report.warnings] == [("key", 4)]


@pytest.mark.parametrize("ascii_only", [True, False])
def test_json_with_emoji_controls_and_nulls(shared, ascii_only):
    spec = "🙂 \\ud83d \x1b[31mred\x9b \u202e\nas discussed earlier"
    values = json.loads(shared.typed(spec=spec).raw) | {"branch": None}
    source = yaml_source(json.dumps(values, indent="\t", ensure_ascii=ascii_only))
    brief, report = shared.compile(source), shared.lint(source)
    assert brief.get("spec") == "🙂 \\ud83d <U+001B>[31mred<U+009B> <U+202E>\nas discussed earlier"
    assert (brief.branch, report.findings, len(report.warnings)) == ("t-2", (), 1)


def test_an_escape_in_a_block_stays_text(shared):
    source = yaml_source(YAML.replace("what", '|\n  "\\ud83d\\ude00"'))
    assert shared.compile(source).get("spec") == '"\\ud83d\\ude00"'


def test_a_control_character_in_a_name_is_refused(shared):
    assert shared.rules(shared.typed(ticket="T\x1b[201~")) == ["bytes"]


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ALIAS_BOMB, "too large"),
        ("a: &a [*a]", "alias"),
        ("a: " + "[" * 20 + "]" * 20, "nested too deeply"),
        ("a: " + "[" * 100_000, "brief.yaml:1: "),
        ("a: !!python/name:os.system", "tags"),
        ("spec: a: b", "brief.yaml:1: not valid YAML"),
        ("```yaml\na: 1\n```", "remove the code fence"),
        ("a:\n\tb: 1", "not tabs"),
        ("a:\xa01\nb: 2", "no-break spaces"),
        ("a: 1\n---\nb: 2", "second YAML document"),
        ("briefs: [{role: builder}]", "dispatch-ticket fleet"),
        (b"a: 1\nspec: caf\xe9", "brief.yaml:2: this is not UTF-8"),
        ("#" * 4_000_001, "too large"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_unreadable_input_gets_one_line(tmp_path, content, cause):
    path = tmp_path / "brief.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(BadInput, match=cause) as raised:
        read_source(path)
    assert "\n" not in str(raised.value)


def test_a_folder_or_a_missing_file_is_bad_input(tmp_path):
    for path in (tmp_path, tmp_path / "none.md"):
        with pytest.raises(BadInput, match="cannot read"):
            read_source(path)


def test_without_a_suffix_the_content_decides(shared, tmp_path):
    kinds = {shared.text: False, "Role: builder": False, "# note\n" + YAML: True, shared.typed().raw: True}
    for text, typed in kinds.items():
        (tmp_path / "brief").write_text(text)
        assert read_source(tmp_path / "brief").typed is typed


FLEET = """\
defaults:
  thread_id: queues
  tool_quota: 40
  write_budget: 2
  pacing_instruction: Write.
briefs:
  - &first
    role: reviewer
    criteria: [Sourced.]
    output_path: research/a.md
  - <<: *first
    output_path: research/b.md
    write_budget: 50
  - {role: builder, ticket: T-3, base: main, spec: a, owner_intent: b, footprint: c.py}
"""


def test_a_fleet_fills_in_defaults_and_keeps_its_own_lines(checkout):
    sources = read_fleet(checkout.write("fleet.yaml", FLEET))
    briefs = [checkout.compile(source) for source in sources]
    assert [brief.id for brief in briefs] == ["queues-a", "queues-b", "builder-t-3"]
    assert briefs[2].quota is None
    assert [[(f.rule, f.line) for f in checkout.lint(s).findings] for s in sources] == [
        [],
        [("budget", 13)],
        [],
    ]
    assert checkout.compile(yaml_source(sources[1].raw)).text == briefs[1].text


def test_validate_names_every_missing_field(checkout):
    with pytest.raises(Refused) as raised:
        validate(FleetBrief(criteria=[" "]))
    for name in (
        "thread_id",
        "role",
        "criteria",
        "tool_quota",
        "write_budget",
        "pacing_instr",
        "output_path",
    ):
        assert f"`{name}" in str(raised.value)


def test_the_python_api_needs_no_commit(tmp_path, monkeypatch, shared):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    brief = FleetBrief(**json.loads(shared.research().raw))
    validate(brief)
    assert "\nTool quota: 40\n" in render_brief(brief)


def test_an_object_can_be_sent_again_from_its_raw_text(shared):
    source = as_source(Brief(**json.loads(shared.typed(spec="a\n\tb 🙂").raw)))
    assert shared.compile(yaml_source(source.raw)).text == shared.compile(source).text


def test_the_shipped_schema_is_current_and_fits_the_model(shared):
    schema = json.loads(files("dispatcher.brief").joinpath("brief.schema.json").read_text())
    assert schema == json_schema(shared.project), "write it again with `dispatch-ticket new --schema`"
    assert {field.name for field in fields(FleetBrief)} - {"extra"} < set(
        schema["definitions"]["brief"]["properties"]
    )
    jsonschema.validate(json.loads(shared.typed().raw), schema)
    jsonschema.validate({"briefs": [json.loads(shared.research().raw)]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"role": "builder", "tikcet": "T-1"}, schema)


def test_the_package_and_footprints_import_nothing_else():
    script = (
        "import sys; old = {*sys.modules}; import dispatcher.model.footprint; "
        "print(*sorted({*sys.modules} - old))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert loaded.split() == ["dispatcher", "dispatcher.model", "dispatcher.model.footprint"]
