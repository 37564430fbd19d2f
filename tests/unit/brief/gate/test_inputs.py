"""A brief's `inputs`, and the warning for a file that the agent will not find."""

import pytest


def warnings(checkout, **fields):
    return [warning.message for warning in checkout.lint(checkout.typed(**fields)).warnings]


def test_files_and_folders_are_inputs(checkout):
    checkout.write("app/[id]/plan.md", "Plan.")
    brief = checkout.typed(inputs=["./app/[id]/plan.md", "docs/user guide.md", "src/"])
    assert checkout.rules(brief) == []
    assert checkout.compile(brief).inputs == ("app/[id]/plan.md", "docs/user guide.md", "src")


@pytest.mark.parametrize("path", ["plan.md", "plans", "../shop/src/app.py", "/etc/hosts", ".git/config", "."])
def test_an_input_that_is_missing_or_outside_is_a_finding(checkout, path):
    assert checkout.rules(checkout.typed(inputs=[path])) == ["inputs"]


@pytest.mark.parametrize("line", ["Inputs: name, age", "Inputs: a list of numbers."])
def test_ordinary_writing_about_inputs_passes(checkout, line):
    assert checkout.rules(checkout.text_with(line)) == []


@pytest.mark.parametrize(
    "spec", ["Follow specs/plan.md.", "See [it](./specs/plan.md),\nand `specs/plan.md:3`"]
)
def test_an_uncommitted_file_in_the_spec_draws_a_warning(checkout, spec):
    checkout.write("specs/plan.md", "Plan.")
    (warning,) = warnings(checkout, spec=spec)
    assert warning.startswith("'specs/plan.md' is in the main checkout")
    assert "`inputs`" in warning
    assert warnings(checkout, spec=spec, inputs=["specs"]) == []


@pytest.mark.parametrize("path", ["src/app.py", "CLAUDE.md", ".env", "node_modules/.bin/jest"])
def test_a_file_that_comes_along_or_is_installed_draws_none(checkout, path):
    checkout.write(".gitignore", ".env")
    checkout.write(".worktreeinclude", ".env")
    checkout.write(path, "text")
    assert warnings(checkout, spec=f"Read {path}, and write src/new.py.") == []


def test_new_takes_inputs(checkout):
    assert (
        "inputs:\n- a.md\n- b.md\n" in checkout.run("new", "T-1", "--input", "a.md", "--input", "b.md").stdout
    )
