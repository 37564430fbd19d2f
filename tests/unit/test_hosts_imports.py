"""Each `status` starts Python on every host, so neither side loads what a look does not need."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "modules",
    [
        "dispatcher.cli.guest, dispatcher.guests.serving",
        "dispatcher.commands.status, dispatcher.hosts.asking",
    ],
)
def test_a_look_loads_neither_the_command_line_nor_the_config(modules):
    program = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert {"typer", "yaml", "dispatcher.project"} & set(loaded.split()) == set()
