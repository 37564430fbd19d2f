"""The keys of the config and of a role that decide how work is checked and landed."""

import pytest

from dispatcher import BadInput
from dispatcher.model.checks import Delivers
from dispatcher.project import Project
from dispatcher.project.checks import Check, Combining, When


def test_by_default_nothing_is_checked(shared):
    config = shared.project.config
    assert config.checks == {}
    assert (config.check_timeout, config.retries, config.land) == (1800, 2, Combining.REBASE)
    assert config.max_checks >= 1


def test_a_check_is_a_command_or_has_keys_and_keeps_its_place(checkout):
    checks = 'checks:\n  tests: pytest "$@"\n  e2e: {run: npm run e2e, at: land}\n  any: {run: true}'
    checkout.write(".dispatch/config.yaml", checks)
    assert list(checkout.project.config.checks.values()) == [
        Check("tests", 'pytest "$@"'),
        Check("e2e", "npm run e2e", When.LAND),
        Check("any", "true"),
    ]


def test_each_setting_is_read(checkout):
    checkout.write(".dispatch/config.yaml", "check_timeout: 5\nmax_checks: '64'\nretries: 0\nland: Squash")
    config = checkout.project.config
    assert (config.check_timeout, config.max_checks, config.retries) == (5, 64, 0)
    assert config.land is Combining.SQUASH


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("checks: pytest", "config.yaml:1: `checks` takes names"),
        ("checks:\n- pytest", "config.yaml:1: `checks` takes names"),
        ("checks:\n  tests:", ":2: the check 'tests' has no command"),
        ("checks:\n  tests: {at: land}", ":2: the check 'tests' has no command"),
        ("checks:\n  tests: [pytest, -q]", ":2: `tests` takes keys"),
        ('checks:\n  tests: "a\\0"', ":2: `run` takes one piece of text"),
        ("checks:\n  unit tests: a", ":2: 'unit tests' cannot be a name"),
        ("checks:\n  tests: a\n  tests: b", ":3: duplicate key"),
        ("checks:\n  tests: {run: a, at: lands}", "did you mean 'land'"),
        ("checks:\n  tests: {command: a}", "unknown key 'command'"),
        ("check_timeout: 30m", "at least 1"),
        ("check_timeout: 0", "at least 1"),
        ("max_checks: 0", "at least 1"),
        ("retries: -1", "at least 0"),
        ("land: merge", "`land` cannot be 'merge'"),
    ],
)
def test_a_bad_setting_is_named_at_its_line(checkout, text, message):
    checkout.write(".dispatch/config.yaml", text)
    with pytest.raises(BadInput, match=message):
        Project.load()


def test_the_roles_that_build_deliver_commits(shared):
    roles = shared.project.roles.values()
    assert [role.name for role in roles if role.delivers is Delivers.COMMITS] == ["builder", "shaper", "solo"]


@pytest.mark.parametrize(
    ("settings", "delivers", "retries"),
    [
        ("command: /mine:do", Delivers.REPLY, None),
        ("extends: builder", Delivers.COMMITS, 5),
        ("extends: builder\ndelivers: reply\nretries: 0", Delivers.REPLY, 0),
        ("extends: builder\nretries:", Delivers.COMMITS, None),
    ],
)
def test_a_role_inherits_what_it_delivers_and_its_retries(checkout, settings, delivers, retries):
    checkout.write(".dispatch/roles/builder.md", "---\nretries: 5\n---")
    checkout.write(".dispatch/roles/mine.md", f"---\n{settings}\n---")
    role = checkout.project.roles["mine"]
    assert (role.delivers, role.retries) == (delivers, retries)


@pytest.mark.parametrize(
    ("setting", "message"), [("delivers: commit", "did you mean 'commits'"), ("retries: no", "whole number")]
)
def test_a_bad_setting_of_a_role_is_named_at_its_line(checkout, setting, message):
    checkout.write(".dispatch/roles/builder.md", f"---\n{setting}\n---")
    with pytest.raises(BadInput, match=f"builder.md:2: .*{message}"):
        Project.load()
