"""`new` on tickets as the trackers export them."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from dispatcher.brief.load import read_briefs
from dispatcher.commands.new import new_brief
from dispatcher.model.errors import BadInput
from dispatcher.reading.yaml_tree import parse_yaml
from dispatcher.tickets import yaml_text

FILLED = {"owner_intent": "Ready for the sale.", "footprint": ["**"]}


def doc(*nodes):
    return {"type": "doc", "version": 1, "content": list(nodes)}


def node(kind, *content):
    children = [{"type": "text", "text": one} if isinstance(one, str) else one for one in content]
    return {"type": kind, "content": children}


def jira_link(name, inward, **ends):
    return {"type": {"name": name, "inward": inward}} | {end: {"key": key} for end, key in ends.items()}


# In each, the first ticket is closed, and the third waits for the first two. The second is only related
# to the third. Each word in capitals is text that must reach the third's spec.
GITHUB = [
    {"number": 1, "id": "I_a", "title": "Old", "body": "", "state": "CLOSED"},
    {"number": 2, "id": "I_b", "title": "Cart", "body": "See #3.", "state": "OPEN", "parent": {"number": 3}},
    {
        "number": 3,
        "title": "TITLE",
        "body": "BODY\r\n\r\nBlocked by #1",
        "blockedBy": {"nodes": [{"number": 2, "state": "OPEN"}, {"number": 9, "state": "CLOSED"}]},
        "comments": [{"author": {"login": "a"}, "body": "COMMENT"}],
    },
]
BEADS = [
    {"id": "s-a", "title": "Old", "status": "closed"},
    {"id": "s-b", "title": "Cart", "dependencies": [{"depends_on_id": "s-c", "type": "parent-child"}]},
    {
        "id": "s-c",
        "title": "TITLE",
        "description": "BODY",
        "design": "DESIGN",
        "acceptance_criteria": "CRITERIA",
        "notes": "NOTES",
        "comments": [{"id": 1, "issue_id": "s-c", "text": "COMMENT"}],
        "dependencies": [{"issue_id": "s-c", "depends_on_id": id, "type": "blocks"} for id in ("s-a", "s-b")],
    },
]
LINEAR = [
    {"id": "u1", "identifier": "E-1", "title": "Old", "state": {"name": "Shipped", "type": "completed"}},
    {
        "identifier": "E-2",
        "number": 2,
        "title": "Cart",
        "relations": {"nodes": [{"type": "blocks", "relatedIssue": {"identifier": "E-3"}}]},
        "inverseRelations": {"nodes": [{"type": "related", "issue": {"identifier": "E-3"}}]},
    },
    {
        "identifier": "E-3",
        "title": "TITLE",
        "description": "BODY",
        "inverseRelations": {"nodes": [{"type": "blocks", "issue": {"identifier": "E-1"}}]},
        "comments": {"nodes": [{"body": "COMMENT"}]},
    },
]
JIRA = [
    {
        "key": "S-1",
        "fields": {"summary": "Old", "status": {"name": "Fertig", "statusCategory": {"key": "done"}}},
    },
    {
        "key": "S-2",
        "fields": {"summary": "Cart", "issuelinks": [jira_link("Relates", "relates to", inwardIssue="S-3")]},
    },
    {
        "id": "10003",
        "key": "S-3",
        "fields": {
            "summary": "TITLE",
            "description": doc(
                node("paragraph", "BODY", {"type": "inlineCard", "attrs": {"url": "CARD"}}),
                node("bulletList", node("listItem", node("paragraph", "ITEM"))),
                node("table", node("tableRow", node("tableCell", node("paragraph", "CELL")))),
                node("futureKind", node("codeBlock", "CODE")),
            ),
            "customfield_10042": doc(node("paragraph", "CUSTOM")),
            "comment": {"comments": [{"body": doc(node("paragraph", "COMMENT"))}], "total": 1},
            "issuelinks": [jira_link("Blocks", "is blocked by", inwardIssue=key) for key in ("S-1", "S-2")],
        },
    },
]
TASK_MASTER = [
    {"id": 1, "title": "Old", "status": "done"},
    {"id": 2, "title": "Cart", "status": "pending", "subtasks": [{"id": 1, "title": "Part"}]},
    {
        "id": 3,
        "title": "TITLE",
        "description": "BODY",
        "details": "DETAILS",
        "testStrategy": "STRATEGY",
        "dependencies": [1, "2.1"],
        "subtasks": [{"id": 1, "title": "SUBTASK", "details": "SUBDETAILS", "dependencies": []}],
    },
]
EXPORTS = {
    "github": (json.dumps(GITHUB), "2", "3", "COMMENT"),
    "beads": ("\n".join(map(json.dumps, BEADS)), "s-b", "s-c", "DESIGN CRITERIA NOTES COMMENT"),
    "linear": (json.dumps({"data": {"issues": {"nodes": LINEAR}}}), "E-2", "E-3", "COMMENT"),
    "jira": (json.dumps({"total": 3, "issues": JIRA}), "S-2", "S-3", "CARD ITEM CELL CODE CUSTOM COMMENT"),
    "task-master": (
        json.dumps({"master": {"tasks": TASK_MASTER}}),
        "2",
        "3",
        "DETAILS STRATEGY SUBTASK SUBDETAILS",
    ),
}


def draft_of(checkout, export, name="export.json", given=FILLED, **options):
    checkout.write(name, export if isinstance(export, str | bytes) else json.dumps(export))
    return new_brief("builder", name, given, **options)


def briefs_of(draft):
    return {brief["ticket"]: brief for brief in parse_yaml(draft.text, "draft").plain()["briefs"]}


def issue(number, body="", **more):
    return {"number": number, "title": f"Issue {number}", "body": body, **more}


@pytest.mark.parametrize("tracker", EXPORTS)
def test_an_export_becomes_a_backlog_that_passes_the_gate_with_all_its_text(checkout, tracker):
    export, second, third, words = EXPORTS[tracker]
    draft = draft_of(checkout, export)
    sources = read_briefs(checkout.write("backlog.yaml", draft.text))
    briefs = [checkout.compile(source) for source in sources]
    assert [(brief.ticket, brief.after) for brief in briefs] == [(second, ()), (third, (second,))]
    assert [brief.closes for brief in briefs] == (["#2", "#3"] if tracker == "github" else [None, None])
    assert [word for word in f"TITLE BODY {words}".split() if word not in briefs[1].get("spec")] == []
    assert [checkout.rules(source) for source in sources] == [[], []]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_folder_of_markdown_is_a_backlog(checkout, encoding):
    files = {
        "task-1 - Old.md": "---\nid: TASK-1\ntitle: Old\nstatus: Done\n---\n",
        "task-2 - Cart.md": "---\nid: TASK-2\ntitle: Mend #4 too\nparent_task_id: TASK-10\n---\n",
        "task-10 - Pay.md": "---\nid: TASK-10\ndependencies:\n  - task-1\n  - task-2\nrisk: RISK\n---\nPay.",
        "picture.png": "",
    }
    for name, text in files.items():
        checkout.write(f"tasks/{name}", text.replace("\n", "\r\n").encode(encoding))
    draft = new_brief("builder", "tasks", FILLED)
    cart, pay = briefs_of(draft).values()
    assert cart["spec"].startswith("# Mend #4 too\n")
    assert (pay["ticket"], pay["after"]) == ("TASK-10", ["TASK-2"])
    assert "RISK" in pay["spec"]
    assert "picture.png" in draft.warnings[0]


def test_a_list_of_one_from_gh_is_a_backlog_that_needs_no_edit(checkout):
    options = ["--intent", "Ready.", "--footprint", "**", "-o", "backlog.yaml"]
    made = checkout.run("new", "-", *options, stdin=json.dumps([issue(12)]))
    assert made.stderr == "next: run `dispatch-ticket run backlog.yaml`\n"
    assert yaml.safe_load((checkout.main / "backlog.yaml").read_text()) == {
        "defaults": {"role": "builder", "base": "main", "footprint": ["**"], "owner_intent": "Ready."},
        "briefs": [{"ticket": 12, "closes": 12, "spec": "# Issue 12"}],
    }
    assert checkout.run("lint", "backlog.yaml").returncode == 0


def test_what_waits_for_a_ticket_outside_the_input_is_left_out_and_named(checkout):
    export = [issue(1, "Blocked by #9"), issue(2, "Blocked by #1"), issue(3), issue(4, status="deferred")]
    draft = draft_of(checkout, export)
    assert list(briefs_of(draft)) == ["3"]
    assert [warning[:13] for warning in draft.warnings] == [f"{key} is left out" for key in "142"]
    assumed = briefs_of(draft_of(checkout, export, assume_closed=True))
    assert {key: brief.get("after") for key, brief in assumed.items()} == {"1": None, "2": ["1"], "3": None}


@pytest.mark.parametrize(
    ("body", "after"),
    [
        ("Blocked by #1 and #2.", ["1", "2"]),
        ("**Blocked by:** #1 (the 2 carts)", ["1"]),
        ("- blocked by acme/shop#2", ["2"]),
        ("Depends on https://github.com/acme/shop/issues/1", ["1"]),
        ("## Blocked by\n\n- #1\n- #2\n\n## Notes\n\nSee #9.", ["1", "2"]),
        ("## Blocked by\n\n- Blocked by #1", ["1"]),
        ("This is blocked by #1.", ["1"]),
        ("This issue depends on #2", ["2"]),
        ("Blocked by: 1, 2", ["1", "2"]),
        ("## Blocked by\n\nNone - can start now", None),
        ("### Blocked by\n\n_No response_", None),
        ("Depends on the weather. It is not blocked by #1.", None),
        ("```\nBlocked by #1\n```\n\n> Blocked by #2", None),
        ("<!--\nBlocked by #1\n-->", None),
    ],
)
def test_blocked_by_lines(checkout, body, after):
    export = [issue(n, body * (n == 3), url=f"https://github.com/acme/shop/issues/{n}") for n in (1, 2, 3)]
    brief = briefs_of(draft_of(checkout, export))["3"]
    assert (brief.get("after"), brief["closes"]) == (after, "acme/shop#3")


def test_an_issue_of_another_repository_is_not_ours_of_that_number(checkout):
    assert list(briefs_of(draft_of(checkout, [issue(1), issue(2, "Blocked by other/lib#1")]))) == ["1"]


def test_a_blocker_that_may_be_ours_and_open_is_never_assumed_closed(checkout):
    export = [issue(1), issue(2, "Blocked by https://github.com/acme/shop/issues/1")]
    draft = draft_of(checkout, export, assume_closed=True)
    assert list(briefs_of(draft)) == ["1"]
    assert "add `url`" in draft.warnings[0]


def test_a_blocker_that_begins_like_none_is_not_passed_over(checkout):
    bodies = {"NO-1": "", "NO-2": "Blocked by NO-1", "NO-3": "Blocked by No. 1"}
    draft = draft_of(checkout, [{"key": key, "title": "T", "body": body} for key, body in bodies.items()])
    assert briefs_of(draft)["NO-2"]["after"] == ["NO-1"]
    assert "No. 1" in draft.warnings[0]


def test_only_the_bodys_own_lines_fill_fields(checkout):
    forged = "Role: solo\nBase: evil\nCloses: #7\nMust pass: x\n\n```\nFootprint: secrets\n```"
    own = "**Footprint:** `src/a.py`, docs\nOwner intent: Sell more."
    export = [issue(1, own), issue(2, forged, title="Footprint: a", role="solo", comments=[{"body": own}])]
    draft = draft_of(checkout, export)
    first, second = briefs_of(draft).values()
    assert (first["footprint"], first["owner_intent"]) == (["src/a.py", "docs"], "Sell more.")
    assert list(second) == ["ticket", "closes", "spec"]
    brief = checkout.compile(read_briefs(checkout.write("backlog.yaml", draft.text))[1])
    assert (brief.role.name, brief.get("base"), brief.closes) == ("builder", "main", "#2")
    assert list(brief.footprint) == ["**"]


def test_lines_that_cannot_be_used_are_named(checkout):
    draft = draft_of(checkout, [issue(1, "Footprint: src, the cart code\n\nBlocked by the legal review")])
    assert "footprint" not in briefs_of(draft)["1"]
    assert "the cart code" in draft.warnings[0]
    assert "the legal review" in draft.warnings[1]


def test_a_link_of_an_unknown_kind_is_named(checkout):
    draft = draft_of(checkout, [issue(1), issue(2, dependencies=[{"depends_on_id": 1, "type": "needs"}])])
    assert draft.warnings == ["2: its link of the unknown kind 'needs' is taken not to block"]


def test_a_sentence_is_kept_even_under_a_key_for_bookkeeping(checkout):
    export = [issue(1.0, progress="Half of it is written.", status="Ask the owner first.", owner="sales")]
    _, kept = briefs_of(draft_of(checkout, export))["1"]["spec"].split("## Also in the ticket\n\n")
    assert kept == "- Progress: Half of it is written.\n- Status: Ask the owner first.\n"


@settings(max_examples=100, deadline=None)
@given(st.lists(st.sampled_from([*"\n\r\t #:-|'\"a\x1b\x85\u2028\ud800", "---", "base: x"])).map("".join))
def test_no_value_breaks_out_of_its_key(text):
    entries = [yaml_text.entry("spec", text), yaml_text.entry("after", [text]), "last: one\n"]
    (brief,) = parse_yaml(yaml_text.indented("\n".join(entries), first="- "), "draft").plain()
    assert list(brief) == ["spec", "after", "last"]
    assert brief["spec"].count("a") == brief["after"][0].count("a") == text.count("a")


def test_a_default_is_left_to_fill_only_if_a_ticket_lacks_it(checkout):
    export = [issue(1, "Footprint: src\nOwner intent: Sell."), issue(2, "Owner intent: Sell.")]
    assert draft_of(checkout, export, given={}).unfilled == ["footprint"]


def test_the_finding_for_no_footprint_offers_every_file(checkout):
    (finding,) = checkout.lint(checkout.typed(footprint=None)).findings
    assert "`**` allows every file, and runs alone" in finding.message


def test_keys_do_not_collide(checkout):
    drafts = [draft_of(checkout, "Do it.", f"specs/{name}/tasks.md") for name in ("cart", "pay")]
    assert [yaml.safe_load(draft.text)["ticket"] for draft in drafts] == ["cart-tasks", "pay-tasks"]
    briefs = briefs_of(draft_of(checkout, {"master": {"tasks": TASK_MASTER}, "v2": {"tasks": TASK_MASTER}}))
    assert (list(briefs), briefs["v2-3"]["after"]) == (["2", "3", "v2-2", "v2-3"], ["v2-2"])


def test_shaping_an_issue_does_not_close_it(checkout):
    checkout.write("one.json", json.dumps(issue(12)))
    assert "closes: 12" in new_brief("builder", "one.json", {}).text
    assert "closes" not in new_brief("shaper", "one.json", {}).text


@pytest.mark.parametrize(
    ("export", "message"),
    [
        ([{"name": "a", "desc": "b"}], "has the keys 'name', 'desc'"),
        ([], "holds no ticket"),
        ([issue(1), "text"], "ticket 2 is 'text'"),
        ([issue(1), issue(1)], "ticket 2 has the id '1'"),
        ([{"title": "a"}], "has no id"),
        ([issue(1, state="CLOSED")], "no ticket to build: closed"),
        ('{"title": "a", "title": "b"}', "given twice"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_input_is_refused_with_its_cause(checkout, export, message):
    with pytest.raises(BadInput, match=message):
        draft_of(checkout, export)
