"""Runs the docs' examples that need no agent, and holds their links, paths and messages to the code."""

import ast
import os
import pkgutil
import re
import subprocess
import sys
import textwrap
from importlib import import_module
from pathlib import Path

import pytest

from dispatcher import gate
from dispatcher.brief.load import Source
from dispatcher.gate.rules import RULES
from dispatcher.model.claim import Claim
from dispatcher.model.footprint import covers
from dispatcher.model.hosts import Host
from dispatcher.project import Project
from dispatcher.system import bundle

ROOT = Path(__file__).parents[3]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md")])
CONTRIBUTING = (ROOT / "CONTRIBUTING.md").read_text()
BRIEFS, RULES_PAGE, CONFIG = ((DOCS / f"{name}.md").read_text() for name in ("briefs", "rules", "config"))
RULE_EXAMPLES = re.findall(r"^### `(\S+)`\n.*?^- Passes: (.*?)\n- Fails: (.*?)\n", RULES_PAGE, re.S | re.M)

DOCUMENTED_IDS = [rule for rule, _, _ in RULE_EXAMPLES]
RULE_IDS = [rule.id for rule in RULES] + [gate.claims.CLAIM, gate.claims.OVERLAP, gate.ALREADY_PASSES]
# It takes a worktree to find, so tests/agents/test_docs.py runs its examples.
LINTED_EXAMPLES = [row for row in RULE_EXAMPLES if row[0] != gate.ALREADY_PASSES]
RULE_MODULES = [module.name for module in pkgutil.iter_modules(gate.rules.__path__)]


def blocks(page, *languages):
    found = re.findall(r"^ *```(\w+)\n(.*?)^ *```$", page, re.S | re.M)
    return [textwrap.dedent(text) for language, text in found if language in languages]


def brief_with_example(checkout, rule, example):
    """Return the sample brief of docs/briefs.md, with the lines of a `Passes` or `Fails` example put in.

    Each line replaces the sample's line that has the same label, or else is added at the end.
    """
    lines = re.findall(r"`([^`]+)`", example.replace("␛", "\x1b"))
    if times := re.match(r"([\d,]+) times", example):
        lines = [lines[0] * int(times[1].replace(",", ""))]
    if rule == "key":
        return Source("brief.yaml", blocks(BRIEFS, "yaml")[0] + lines[0], True)
    command, *sample = blocks(BRIEFS, "markdown")[0].splitlines()
    if lines[0].startswith("/"):
        command = lines.pop()
    labels = tuple(label[0] for line in lines if (label := re.match(r"\[.*?\]|[\w -]+:", line)))
    text = "\n".join([command, *(line for line in sample if not line.startswith(labels)), *lines])
    return text.replace("/srv", str(checkout.folder))


@pytest.mark.parametrize("name", RULE_MODULES)
def test_a_rules_file_is_in_the_registry(name):
    rule = getattr(import_module(f"dispatcher.gate.rules.{name}"), "RULE", None)
    assert rule, f"end dispatcher/gate/rules/{name}.py with `RULE = Rule(ID, check)`"
    assert rule in RULES, f"add `{name}.RULE` to RULES in dispatcher/gate/rules/__init__.py"


@pytest.mark.parametrize("rule", RULE_IDS)
def test_a_rule_is_documented_once(rule):
    assert DOCUMENTED_IDS.count(rule) == 1, (
        f"give docs/rules.md one section headed ### `{rule}`, with a `- Passes:` and a `- Fails:` line"
    )


def test_no_two_rules_share_an_id():
    assert len(set(RULE_IDS)) == len(RULE_IDS), "give each rule in dispatcher/gate/rules/ an ID of its own"


def test_every_documented_rule_exists():
    assert set(DOCUMENTED_IDS) <= set(RULE_IDS), "add the rule to RULES, or take it out of docs/rules.md"


@pytest.mark.parametrize(
    ("rule", "passes", "fails"), LINTED_EXAMPLES, ids=[row[0] for row in LINTED_EXAMPLES]
)
def test_a_rules_examples(checkout, rule, passes, fails):
    checkout.git("worktree", "add", "-q", checkout.folder / "pool")
    checkout.write(".dispatch/config.yaml", 'checks:\n  tests: pytest -q "$@"\n')
    live = [Claim("other", ticket="T-9", footprint=("docs/**",))]
    assert checkout.rules(brief_with_example(checkout, rule, passes), live=live) == []
    (finding,) = checkout.lint(brief_with_example(checkout, rule, fails), live=live).findings
    assert finding.rule == rule
    section = RULES_PAGE.partition(f"### `{rule}`")[2].partition("- Passes")[0]
    assert gate.waivable(finding) == ("Never waived" not in section and rule in [known.id for known in RULES])


def test_the_sample_briefs_pass_with_no_warning(checkout):
    skill = (bundle.SKILLS / "skills/dispatch-ticket/SKILL.md").read_text()
    samples = blocks(BRIEFS, "yaml", "markdown") + blocks(skill, "yaml")
    names = [checkout.write(f"sample-{number}", text) for number, text in enumerate(samples)]
    assert checkout.run("lint", *names).stdout == "ok: 7 briefs pass\n"


@pytest.mark.parametrize("script", blocks(BRIEFS + CONFIG, "sh"), ids=["briefs", "config"])
def test_the_commands_run(checkout, script):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.run(["sh", "-ec", script], env=env, capture_output=True).returncode == 0


def test_the_example_of_hosts_is_read(checkout):
    (example,) = blocks((DOCS / "hosts.md").read_text(), "yaml")
    Path(".dispatch").mkdir(exist_ok=True)
    Path(".dispatch/config.yaml").write_text(example)
    assert Project.load().config.hosts == {"box": Host("box", "me@buildbox", "~/shop", slots=8)}


def test_the_python_example_runs(checkout, capsys):
    exec(blocks((DOCS / "python.md").read_text(), "python")[1], {})
    printed = capsys.readouterr().out
    assert "Dispatch-Id: queues-a\n" in printed
    assert "required `owner_intent` is missing" in printed


def test_the_table_of_patterns():
    rows = re.findall(r"^\| `(\S+)` \| `(\S+)` \| `(\S+)` \|$", BRIEFS.partition("## Footprints")[2], re.M)
    assert [(covers([pattern], inside), covers([pattern], outside)) for pattern, inside, outside in rows] == [
        (True, False)
    ] * 6


def test_each_config_example_takes_effect(checkout):
    examples = re.findall(r"`(\.dispatch/[^`]+\.\w+)`[^`]*(?:`[^`\n]+`[^`]*)*?```\w+\n(.*?)```", CONFIG, re.S)
    assert [text for _, text in examples] == blocks(CONFIG, "yaml", "markdown")
    for name, text in examples:
        before = checkout.project
        checkout.write(name, text)
        assert checkout.project != before
        assert checkout.rules(checkout.typed()) == []


def test_the_sample_rule_refuses_only_what_it_names(checkout):
    rule = {}
    exec(blocks(CONTRIBUTING, "python")[0], rule)

    def broken_by(branch):
        brief = checkout.compile(checkout.typed(branch=branch))
        return [finding.rule for finding in rule["RULE"].check(brief, None)]

    assert broken_by("wip-retry") == ["no-wip"]
    assert broken_by("retry") == []


def test_the_command_for_one_test_runs_one():
    _, *arguments = blocks(CONTRIBUTING, "sh")[1].split()
    printed = subprocess.check_output([sys.executable, "-m", "pytest", *arguments], cwd=ROOT, text=True)
    assert " 1 passed" in printed


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_no_example_goes_unrun(path):
    """tests/agents/test_docs.py runs `console` blocks on any page. CI runs the install and the scripts."""
    run = {
        "README.md": {"sh", "yaml"},
        "CONTRIBUTING.md": {"sh", "python"},
        "briefs.md": {"sh", "yaml", "markdown"},
        "checks.md": {"yaml"},
        "config.md": {"sh", "yaml", "markdown"},
        "guide.md": {"yaml"},
        "hosts.md": {"yaml"},
        "landing.md": {"yaml"},
        "pull-requests.md": {"sh"},
        "python.md": {"python"},
        "run.md": {"yaml"},
        "runtimes.md": {"markdown"},
        "tickets.md": {"sh", "yaml"},
    }
    languages = set(re.findall(r"^ *```(\w+)", path.read_text(), re.M))
    assert languages - {"console"} == run.get(path.name, set())


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", heading).strip().lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    for name, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", path.read_text()):
        target = path.parent / name if name else path
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_files_that_contributors_are_sent_to_exist():
    architecture = (DOCS / "architecture.md").read_text()
    paths = re.findall(r"`((?:dispatcher|docs|scripts|tests|\.github)/[\w./-]*)", CONTRIBUTING + architecture)
    paths += [
        f"dispatcher/{name}" for name in re.findall(r"`((?:lifecycle|store|turns)/[\w./]*)", architecture)
    ]
    assert [path for path in paths if not (ROOT / path).exists()] == []


def texts_in_the_source():
    for path in (ROOT / "dispatcher").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def test_troubleshooting_quotes_real_messages():
    symptoms = (DOCS / "troubleshooting.md").read_text().partition("\n## ")[2]
    messages = re.findall(r"^\| `([^`]+)` \|", symptoms, re.M)
    parts = [part.strip() for message in messages for part in message.split("…")]
    source = "\n".join(texts_in_the_source())
    assert parts
    assert [part for part in parts if part not in source] == []
