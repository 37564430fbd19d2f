import contextlib

import pytest
from rig.shell_turns import GIT_CONFIG, ShellTurns


@pytest.fixture
def job(tmp_path, monkeypatch):
    (tmp_path / ".gitconfig").write_text(GIT_CONFIG)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    turns = ShellTurns(tmp_path.resolve())
    with contextlib.closing(turns.ledger):
        yield turns
