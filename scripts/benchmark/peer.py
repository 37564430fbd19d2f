"""tmux-cli, called as its manual says. A world's environment leads it to that world's server alone."""

from pathlib import Path

from rig.world import CHECKOUT

PIN = Path(__file__).with_name("peer.txt").read_text().strip()
NAME = "tmux-cli"
_PROGRAM = CHECKOUT / ".tools/peer/bin" / NAME


def send(brief, pane, *options):
    return _PROGRAM, "send", brief.read_text().strip(), f"--pane={pane}", *options


def wait(pane):
    return _PROGRAM, "wait_idle", f"--pane={pane}", "--timeout=60"
