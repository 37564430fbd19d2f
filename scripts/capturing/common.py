"""Saving what an agent in a test world shows and records, without this machine's paths."""

import json
import shutil

from rig.world import CHECKOUT

ROOT_PLACEHOLDER = "/ROOT"
CHECKOUT_PLACEHOLDER = "/CHECKOUT"


class Captures:
    """The folder tests/unit/runtimes/NAME/captures. It is emptied first, so that nothing stale stays."""

    def __init__(self, runtime):
        self.folder = CHECKOUT / "tests/unit/runtimes" / runtime / "captures"
        shutil.rmtree(self.folder, ignore_errors=True)

    def save_text(self, world, file_name, text):
        # Some agents name a folder after a path, with `-` for each `/`.
        for path, placeholder in ((world.root, ROOT_PLACEHOLDER), (CHECKOUT, CHECKOUT_PLACEHOLDER)):
            text = text.replace(str(path), placeholder)
            text = text.replace(str(path).replace("/", "-"), placeholder.replace("/", "-"))
        world.write(self.folder / file_name, text)

    def save_json(self, world, name, value):
        self.save_text(world, f"{name}.json", json.dumps(value, indent=1, ensure_ascii=False) + "\n")

    def save_lines(self, world, name, records):
        lines = [json.dumps(record, ensure_ascii=False) + "\n" for record in records]
        self.save_text(world, f"{name}.jsonl", "".join(lines))

    def save_screen(self, world, name, pane):
        """Save a pane's styled rows and its cursor. `rig.captures.load_screen` reads them."""
        header = "#{cursor_x} #{cursor_y} #{pane_title}"
        shown = world.tmux("display", "-p", "-t", pane, header, ";", "capture-pane", "-p", "-e", "-t", pane)
        first, *rows = shown.split("\n")
        cursor_x, cursor_y, title = first.split(" ", 2)
        # A pane's title is the machine's name until the agent sets one.
        title = title.replace(world.tmux("display", "-p", "#{host}"), "host")
        screen = {"cursor_x": int(cursor_x), "cursor_y": int(cursor_y), "title": title, "rows": rows}
        self.save_json(world, name, screen)
