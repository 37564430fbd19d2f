"""Reading what scripts/capture has saved."""

import json

from dispatcher.system.screen import Screen


def load_screen(path):
    saved = json.loads(path.read_text())
    return Screen("\n".join(saved["rows"]), saved["cursor_x"], saved["cursor_y"], saved["title"])
