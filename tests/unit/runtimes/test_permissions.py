"""Whether an agent will commit unasked, from its role's arguments and its own settings files."""

import json
import os

import pytest

from dispatcher.lifecycle.choice import Choice
from dispatcher.runtimes import registry

CLAUDE = ".claude/settings.json"
OPENCODE = ".config/opencode/opencode.json"
GEMINI = ".gemini/settings.json"
POLICY = ".gemini/policies/mine.toml"
MANUAL = "--permission-mode manual"
ALLOW_ALL = '[[rule]]\ntoolName = ["write_file", "replace", "run_shell_command"]\ndecision = "allow"\n'
DENY_GIT = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "git"\ndecision = "deny"\n'


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "repo/.git").mkdir(parents=True)
    (tmp_path / "repo/src").mkdir()
    monkeypatch.chdir(tmp_path / "repo/src")
    for name in list(os.environ):
        if name.startswith(("CLAUDE_", "CODEX_", "GEMINI_", "OPENCODE_", "XDG_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def rules(**permissions):
    return {"permissions": permissions}


def outcome(choice):
    if choice.cannot_commit:
        return "cannot"
    if warning := choice.stops_at_permissions:
        return "asks to edit" if "first edit" in warning else "asks to commit"
    return "alone"


@pytest.mark.parametrize(
    ("runtime", "args", "files", "expected"),
    [
        ("practice", "", {}, "alone"),
        ("claude", "", {}, "alone"),
        ("claude", MANUAL, {}, "asks to edit"),
        ("claude", "--permission-mode=acceptEdits", {}, "asks to commit"),
        ("claude", "--permission-mode plan", {}, "cannot"),
        ("claude", "--permission-mode dontAsk", {}, "cannot"),
        ("claude", f"--allowedTools Edit Write Bash(git:*) {MANUAL}", {}, "alone"),
        ("claude", MANUAL, {CLAUDE: rules(allow=["Edit(**)", "Bash(git *)"])}, "alone"),
        ("claude", MANUAL, {CLAUDE: rules(allow=["Edit", "Bash"])}, "asks to edit"),
        ("claude", "", {CLAUDE: rules(deny=["Edit", "Write"])}, "cannot"),
        ("claude", MANUAL, {CLAUDE: rules(allow=["Edit", "Write", "Bash(npm *)"])}, "asks to commit"),
        ("claude", "", {f"repo/{CLAUDE}": rules(defaultMode="default")}, "asks to edit"),
        ("claude", "", {CLAUDE: {"disableAutoMode": "disable"}}, "asks to edit"),
        ("claude", "--dangerously-skip-permissions", {CLAUDE: rules(defaultMode="plan")}, "alone"),
        ("claude", "", {CLAUDE: rules(ask=["Bash(git commit *)"])}, "asks to commit"),
        ("claude", "", {CLAUDE: rules(ask=["Edit"], deny=["Bash(git commit:*)"])}, "cannot"),
        ("claude", "", {CLAUDE: rules(deny=["Bash(git push *)", "Edit(.env)"])}, "alone"),
        ("claude", "", {CLAUDE: rules(allow=7)}, "alone"),
        ("codex", "", {}, "alone"),
        ("codex", "-s read-only", {}, "cannot"),
        ("opencode", "", {}, "alone"),
        ("opencode", "--agent plan", {}, "cannot"),
        ("opencode", "", {OPENCODE: {"permission": "ask"}}, "asks to edit"),
        ("opencode", "--auto", {OPENCODE: {"permission": "ask"}}, "alone"),
        (
            "opencode",
            "",
            {"repo/opencode.jsonc": '{"permission": {"bash": "ask"},} // mine'},
            "asks to commit",
        ),
        ("opencode", "", {OPENCODE: {"permission": {"bash": {"*": "ask", "git *": "allow"}}}}, "alone"),
        ("opencode", "--auto", {OPENCODE: {"agent": {"build": {"permission": {"edit": "deny"}}}}}, "cannot"),
        ("opencode", "", {OPENCODE: {"permission": [1], "agent": 2}}, "alone"),
        ("gemini", "", {}, "asks to edit"),
        ("gemini", "--yolo", {}, "alone"),
        ("gemini", "--approval-mode=plan", {}, "cannot"),
        (
            "gemini",
            "",
            {GEMINI: '// mine\n{"general": {"defaultApprovalMode": "auto_edit"}}'},
            "asks to commit",
        ),
        (
            "gemini",
            "--approval-mode auto_edit",
            {GEMINI: {"tools": {"allowed": ["run_shell_command(git)"]}}},
            "alone",
        ),
        ("gemini", "", {POLICY: ALLOW_ALL}, "alone"),
        ("gemini", "--yolo", {POLICY: DENY_GIT}, "cannot"),
        ("gemini", "", {POLICY: "no toml", GEMINI: "no json"}, "asks to edit"),
    ],
)
def test_what_becomes_of_the_first_edit_and_commit(home, runtime, args, files, expected):
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content))
    choice = Choice(registry.named(runtime), runtime, args=args.split(), allow_commits=True)
    assert outcome(choice) == expected


def test_a_sandbox_that_is_not_opened_names_the_setting():
    assert "allow_commits: true" in Choice(registry.named("codex"), "codex").cannot_commit


def test_a_warning_names_the_setting():
    warning = Choice(registry.named("gemini"), "gemini").stops_at_permissions
    assert "runtimes: {gemini: {args: [--approval-mode, yolo]}}" in warning
