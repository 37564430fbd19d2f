"""Processes and files as macOS shows them, imitated."""

import fcntl
import os

import psutil
import pytest

from dispatcher.store import codec
from dispatcher.system import files, processes
from dispatcher.system.processes import Process

STARTED = 1_700_000_000.25


def imitate_macos(monkeypatch, corrected_by):
    """psutil then shifts `create_time` too, and not always the way that the boot time went."""

    class Shifted(psutil.Process):
        def _get_ident(self):
            return self.pid, STARTED

        def create_time(self):
            return STARTED + abs(corrected_by)

    monkeypatch.setattr(psutil, "MACOS", True)
    monkeypatch.setattr(psutil, "Process", Shifted)
    monkeypatch.setattr(psutil, "boot_time", lambda: STARTED - 500 + corrected_by)


@pytest.mark.parametrize("seconds", [-30, 30])
def test_a_process_is_the_same_after_the_clock_is_corrected(monkeypatch, seconds):
    imitate_macos(monkeypatch, corrected_by=0)
    process = Process.of(os.getpid())
    imitate_macos(monkeypatch, corrected_by=seconds)
    assert process.is_alive()


def test_a_process_as_version_1_stored_it_still_matches():
    started = psutil.Process().create_time()
    stored = {"pid": os.getpid(), "started": started, "uptime": started - psutil.boot_time()}
    assert codec.convert(stored, Process).is_alive()


@pytest.mark.parametrize("error", [SystemError, OSError])
def test_a_process_that_is_exiting_gives_empty_answers(monkeypatch, error):
    def fail(*_, **__):
        raise error

    for question in ("cmdline", "environ", "cwd", "open_files", "children"):
        monkeypatch.setattr(psutil.Process, question, fail)
    pid = os.getpid()
    assert processes.argv(pid) == []
    assert processes.environment(pid) == {}
    assert processes.folder(pid) is None
    assert processes.open_files(pid) == []
    assert list(processes.family(pid)) == [pid]


def test_a_durable_write_asks_for_a_full_sync_where_there_is_one(monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, request: asked.append(request))
    files.write_whole(tmp_path / "marker", b"{}")
    assert asked == [51]
