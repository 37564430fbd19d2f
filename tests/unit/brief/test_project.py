import re

import pytest

from dispatcher import BadInput
from dispatcher.brief.fix import fixed
from dispatcher.project import LaunchSettings, Project
from dispatcher.system import bundle


def test_default_roles_choose_no_model_and_have_a_skill(shared):
    roles = shared.project.roles
    assert list(roles) == ["builder", "researcher", "reviewer", "shaper", "solo"]
    for role in roles.values():
        assert role.launch("claude") == LaunchSettings(None, None, ())
        name = role.command.removeprefix(f"/{bundle.PLUGIN}:")
        assert f"\nname: {name}\n" in (bundle.SKILLS / "skills" / name / "SKILL.md").read_text()


def test_skills_hold_nothing_that_a_runtime_would_expand():
    texts = [path.read_text() for path in bundle.SKILLS.glob("skills/*/SKILL.md")]
    assert len(texts) == 5
    assert not re.search(r"[$@]|![`{]|\{\{|Claude", "".join(texts))


def test_a_role_file_changes_only_its_keys_and_reaches_heirs(checkout):
    default = checkout.project.roles["solo"]
    checkout.write(".dispatch/roles/builder.md", "\ufeff\r\n---\r\ncommand: /mine:build\r\n---\r\n")
    assert checkout.project.roles["solo"] == default._replace(command="/mine:build")


def test_launch_settings_belong_to_one_runtime(checkout):
    settings = "model: big\nargs: [--flag, 1.10]\nruntimes: {gemini: {effort: low}}"
    checkout.write(".dispatch/roles/builder.md", f"---\n{settings}\n---")
    checkout.write(".dispatch/roles/porter.md", "---\nextends: builder\nruntime: codex\n---")
    porter = checkout.project.roles["porter"]
    assert porter.launch("codex") == LaunchSettings()
    assert porter.launch("claude") == LaunchSettings("big", None, ("--flag", "1.10"))
    assert porter.launch("gemini") == LaunchSettings(effort="low")


def test_a_bare_command_passes_only_if_the_role_names_it(checkout):
    text = checkout.text.replace("/flow:implement", "/build")
    assert checkout.rules(text) == ["command"]
    checkout.write(".dispatch/roles/builder.md", "---\ncommand: /build\n---")
    assert checkout.rules(text) == []


def test_one_edit_makes_a_snippet_known_to_render_lint_and_fix(checkout):
    checkout.write(".dispatch/config.yaml", "snippets:\n  gentle: {text: Never force-push., roles: all}")
    line = "[snippet: gentle] Never force-push."
    assert line in checkout.compile(checkout.typed()).text
    assert checkout.rules(checkout.text) == ["snippet"]
    assert fixed(checkout.compile(checkout.text), checkout.project) == f"{checkout.text}{line}\n"


def test_the_submodule_snippet_applies_only_with_submodules(checkout):
    checkout.write(".gitmodules", "")
    assert checkout.rules(checkout.text) == ["snippet"]
    words = "If a submodule that you need is empty, run `git submodule update --init PATH` for that one."
    line = f"[snippet: submodule-check] {words}"
    assert checkout.lint(checkout.text + line)[:2] == ((), ())


def test_a_projects_own_genre_and_field(checkout):
    checkout.write(".dispatch/config.yaml", "genres:\n  migration: {required: [Rollback plan, Cites]}")
    assert checkout.rules(checkout.typed(genre="migration", cites=["src/app.py:99"])) == ["required", "cites"]
    brief = checkout.typed(genre="migration", cites=["src/app.py:9"], rollback_plan="Restore it.")
    assert checkout.rules(brief) == []
    assert "\nRollback plan: Restore it.\n" in checkout.compile(brief).text


def test_an_agents_worktree_cannot_change_the_registry(checkout):
    tree = checkout.folder / "agent"
    checkout.git("worktree", "add", "-q", tree)
    checkout.write("../agent/.dispatch/config.yaml", "setup: theirs")
    checkout.write(".dispatch/config.yaml", "setup: ours\nworktree_root: ../trees\nshared_paths: ./a.lock")
    config = Project.load(tree / "src").config
    assert (config.setup, config.shared_paths) == ("ours", ("a.lock",))
    assert config.worktree_root == checkout.folder / "trees"


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.yaml", "\nshared_path: [a]", "config.yaml:2: unknown key 'shared_path'; did you mean"),
        ("config.yaml", "setup: a\nsetup: b", "config.yaml:2: duplicate key"),
        ("config.yaml", "setup: [a]", "one piece of text"),
        ("config.yaml", "- a", "expected `key: value`"),
        ("config.yaml", "shared_paths: [/etc]", "is absolute"),
        ("config.yaml", "snippets: {a: {roles: all}}", "has no words"),
        ("config.yaml", "snippets: {a: words}", "takes keys of its own"),
        ("config.yaml", "snippets: {a: {text: b}}", "no role gets"),
        ("config.yaml", "snippets: {a: {text: b, roles: [bilder]}}", "did you mean 'builder'"),
        ("config.yml", "", "rename it"),
        ("roles/builder.md", "---\nmodle: x\n---", "builder.md:2: unknown key 'modle'; did you mean 'model'"),
        ("roles/builder.md", "---\nmodel: x\n", "never end"),
        ("roles/builder.md", "model: x\n", "between two `---`"),
        ("roles/builder.md", "---\nextends: solo\n---", "extend itself"),
        ("roles/builder.md", "---\nsnippets: [none]\n---", "no snippet 'none'"),
        ("roles/builder.md", "---\ngenre: feture\n---", "did you mean 'feature'"),
        ("roles/tester.md", "Test things.", "needs a `command`"),
    ],
)
def test_a_fault_in_the_registry_is_named(checkout, file, content, message):
    checkout.write(f".dispatch/{file}", content)
    with pytest.raises(BadInput, match=re.escape(message)):
        Project.load()
