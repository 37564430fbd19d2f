"""The programs that the hook runs in rare cases. None of them can hold a tool call up for long."""

import os
import sys

_PATIENCE_S = 10


def run_module(module: str, arguments: list[str]) -> None:
    """Run a module of ours that needs more than the hook can import."""
    _output_of([sys.executable, "-P", "-m", module, *arguments])


def pane_variable(name: str) -> str:
    """Return a tmux variable of the pane that we run in, or nothing."""
    pane = os.environ.get("TMUX_PANE")
    if not pane:
        return ""
    return _output_of(["tmux", "-u", "display-message", "-p", "-t", pane, f"#{{{name}}}"])


def ask_tmux(arguments: list[str], variables: dict[str, str]) -> str:
    """Return what tmux prints when it is run with these variables, or nothing."""
    return _output_of(["tmux", *arguments], variables)


def _output_of(command: list[str], variables: dict[str, str] | None = None) -> str:
    import subprocess

    try:
        # From the root, since the agent's own folder may be gone.
        done = subprocess.run(command, capture_output=True, cwd="/", env=variables, timeout=_PATIENCE_S)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout).removesuffix("\n")
