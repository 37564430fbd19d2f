"""Types a morning's commands into a real terminal, and saves what it shows."""

import io
import re

from rich.console import Console
from rich.text import Text
from rig.shop import open_shop
from rig.world import CHECKOUT, World, until

WIDTH, PROMPT = 120, "$ "


def run(world, terminal, command):
    before = world.screen(terminal).count(f"\n{PROMPT.strip()}")
    world.press(terminal, command, "Enter")
    until(lambda: world.screen(terminal).count(f"\n{PROMPT.strip()}") > before)


def capture(world, pane):
    return Text.from_ansi(world.tmux("capture-pane", "-p", "-e", "-t", pane).rstrip())


with World(repo_name="shop") as world:
    events = open_shop(world)
    world.write(world.home / ".tmux.conf", f"set -g default-size {WIDTH}x40\n")
    world.run(
        "new", "tickets/T-1.md", "--intent", "Uploads fail.", "--footprint", "src/upload.py", "-o", "t-1.yaml"
    )
    world.run(
        "new",
        "T-6",
        "--spec",
        "Rename the cart.",
        "--base",
        "mian",
        "--footprint",
        "src/c*.py",
        "-o",
        "t-6.yaml",
    )
    world.run("send", "t-1.yaml")
    terminal = world.window(["env", f"PS1={PROMPT}", "bash", "--norc"], world.repo)
    world.see(terminal, PROMPT.strip())
    run(world, terminal, "dispatch-ticket fleet today.yaml")
    run(world, terminal, "dispatch-ticket send t-6.yaml")
    events["T-1 ends"]()
    events["T-2 asks"]()
    world.run("wait", "builder-t-1", "builder-t-2", code=6)
    world.press(terminal, "dispatch-ticket status --watch")
    world.see(terminal, "--watch")
    shell = capture(world, terminal)
    world.press(terminal, "Enter")
    world.see(terminal, "QUIET")
    console = Console(record=True, width=WIDTH, file=io.StringIO())
    console.print(shell, capture(world, terminal), sep="\n")

# Without its web fonts, the picture fetches nothing.
svg = re.sub(r"(?s)\s*@font-face \{.*?\}", "", console.export_svg(title="dispatch-ticket", unique_id="shop"))
(CHECKOUT / "docs/picture.svg").write_text(svg.replace("<svg ", '<svg xml:space="preserve" ', 1))
