import json

import pytest

from dispatcher.model.errors import BadInput
from dispatcher.runtimes.opencode import plugin
from dispatcher.runtimes.opencode.launch import LAUNCHER
from dispatcher.runtimes.values import Agent, Launch

THEIRS = '{"plugin": ["theirs"], "command": {"flow:implement": {"template": "secret-4711"}}}'


@pytest.fixture
def launch(own_machine, monkeypatch):
    database = own_machine / "opencode.db"
    database.touch()  # So that opencode is not run to make one.
    monkeypatch.setenv("OPENCODE_DB", str(database))
    pane_dir = own_machine / "pane"
    pane_dir.mkdir()
    return Launch(own_machine, pane_dir, fence=["fence"])


def test_the_config_names_the_plugin_in_the_panes_folder(launch):
    config = json.loads(LAUNCHER.command(launch).env["OPENCODE_CONFIG_CONTENT"])
    assert config["plugin"] == [(launch.pane_dir / "plugin.js").as_uri()]
    assert "export const DispatchTicket" in (launch.pane_dir / "plugin.js").read_text()


def test_a_model_and_a_session_follow_the_roles_arguments(launch):
    command = LAUNCHER.command(launch._replace(args=["--agent=plan"], model="stub/two", resume="ses_1"))
    assert command.args == ["--agent=plan", "--model=stub/two", "--session=ses_1"]


def test_with_pure_there_is_no_plugin(launch):
    LAUNCHER.command(launch._replace(args=["--pure"]))
    assert not plugin.is_installed(Agent(0, launch.pane_dir))


def test_with_pure_an_effort_is_refused(launch):
    with pytest.raises(BadInput, match="take `effort` out"):
        LAUNCHER.command(launch._replace(args=["--pure"], effort="low"))


def test_a_users_config_text_is_left_alone_while_the_other_variable_is_free(launch, monkeypatch):
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", THEIRS)
    env = LAUNCHER.command(launch).env
    assert "OPENCODE_CONFIG_CONTENT" not in env
    assert env["OPENCODE_CONFIG"] == str(launch.pane_dir / "opencode.json")


def test_with_both_variables_set_the_users_config_wins_and_reaches_no_file(launch, monkeypatch):
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", THEIRS)
    monkeypatch.setenv("OPENCODE_CONFIG", "theirs.json")
    config = json.loads(LAUNCHER.command(launch).env["OPENCODE_CONFIG_CONTENT"])
    assert config["plugin"] == ["theirs", (launch.pane_dir / "plugin.js").as_uri()]
    assert config["command"]["flow:implement"] == {"template": "secret-4711"}
    assert [path for path in launch.pane_dir.iterdir() if "secret-4711" in path.read_text()] == []


@pytest.mark.parametrize("text", ["{/* A comment. */}", "[]", '{"plugin": "one"}'])
def test_a_config_text_that_cannot_be_merged_is_refused(launch, monkeypatch, text):
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", text)
    monkeypatch.setenv("OPENCODE_CONFIG", "theirs.json")
    with pytest.raises(BadInput, match="make it plain JSON"):
        LAUNCHER.command(launch)
