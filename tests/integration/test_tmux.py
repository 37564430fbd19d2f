"""Our use of tmux, on a private server with no agent."""

import subprocess
import tempfile
from dataclasses import replace

import pytest

from dispatcher.system import tmux


@pytest.fixture
def pane(monkeypatch):
    """A pane of a server whose socket has a comma in its path."""
    with tempfile.TemporaryDirectory(prefix="dt-a,b-") as folder:
        monkeypatch.delenv("TMUX", raising=False)
        monkeypatch.setenv("HOME", folder)
        monkeypatch.setenv("XDG_CONFIG_HOME", folder)
        monkeypatch.setenv("TMUX_TMPDIR", folder)
        pane = tmux.open_window(f"{folder}/socket", "test", "first", ["cat", "-"])
        yield pane
        subprocess.run(["tmux", "-S", pane.socket, "kill-server"], check=True)


def test_the_server_around_us_is_found_even_with_a_comma_in_its_path(pane, monkeypatch):
    monkeypatch.setenv("TMUX", f"{pane.socket},{pane.server_pid},0")
    assert tmux.socket_path(None) == pane.socket
    assert [listed.pane for listed in tmux.list_panes(None)] == [pane]
    assert pane.attach_command() == f"tmux switch-client -t {pane.id}"


def test_kill_spares_another_pane_with_the_same_id(pane):
    replace(pane, pid=pane.pid + 1).kill()
    assert pane.look() is not None


def test_panes_are_listed_and_killed_in_the_c_locale_and_any_folder(pane, monkeypatch, tmp_path):
    monkeypatch.setenv("LC_ALL", "C")
    (folder := tmp_path / "two\nlines").mkdir()
    monkeypatch.chdir(folder)
    second = tmux.open_window(pane.socket, "test", "second", ["cat", "-"])
    assert len(tmux.list_panes(pane.socket)) == 2
    second.kill()
    assert [listed.pane for listed in tmux.list_panes(pane.socket)] == [pane]
