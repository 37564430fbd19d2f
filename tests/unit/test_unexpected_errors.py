"""An error that we did not expect gives one line, a log and exit 70."""

import json
import os
import stat
import subprocess
import sys

import pytest

from dispatcher.cli import app
from dispatcher.system import error_log


@pytest.fixture(autouse=True)
def users_log(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".local/state/dispatch-ticket/errors.log"


@pytest.fixture(autouse=True)
def broken_status(monkeypatch):
    def status_all():
        raise ValueError("first\nsecond")

    monkeypatch.setattr("dispatcher.cli.status.status_all", status_all)


@pytest.fixture
def state(tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    return tmp_path.resolve() / ".git/dispatch-ticket"


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_it_gives_one_line_and_logs_the_traceback(state, capsys):
    assert app.run(["status"]) == 70
    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith(str(state / "errors.log"))
    assert "in status_all" in (state / "errors.log").read_text()


def test_with_json_it_gives_the_usual_error_object(state, capsys):
    assert app.run(["status", "--json"]) == 70
    printed = json.loads(capsys.readouterr().out)
    assert printed.pop("error").endswith(str(state / "errors.log"))
    assert printed == {"findings": [], "warnings": []}


def test_a_command_that_cannot_be_imported_is_reported_too(state, monkeypatch):
    monkeypatch.setitem(sys.modules, "dispatcher.cli.peek", None)
    assert app.run(["peek", "x"]) == 70


def test_outside_a_repository_it_goes_to_the_users_own_log(users_log, capsys):
    assert app.run(["status"]) == 70
    assert str(users_log) in capsys.readouterr().err
    assert mode_of(users_log) == 0o600
    assert mode_of(users_log.parent) == 0o700


def test_the_users_log_follows_xdg_state_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg"))
    app.run(["status"])
    assert (tmp_path / "xdg/dispatch-ticket/errors.log").exists()


def test_a_state_folder_that_cannot_be_written_is_passed_over(state, users_log, capsys):
    state.touch()  # Permissions would not stop root.
    assert app.run(["status"]) == 70
    assert str(users_log) in capsys.readouterr().err


def test_with_nowhere_to_write_it_names_no_log(tmp_path, capsys):
    (tmp_path / ".local").touch()
    assert app.run(["status"]) == 70
    assert "no log could be written" in capsys.readouterr().err


def test_only_its_owner_can_read_the_log(state):
    app.run(["status"])
    assert mode_of(state / "errors.log") == 0o600
    assert mode_of(state) == 0o700


def test_the_log_is_bounded_and_keeps_the_latest(state):
    for number in range(200):
        log = error_log.record(state, f"step {number}", ValueError("x" * 100_000))
    assert sum(path.stat().st_size for path in state.iterdir()) < 1_100_000
    assert "step 199" in log.read_text()


def test_a_closed_pipe_gives_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", "from dispatcher.cli import main; main()", "--version"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.stderr == ""
