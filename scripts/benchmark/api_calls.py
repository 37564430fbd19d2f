"""Run inside a world: times calls of the Python API, after their imports, and prints them as JSON."""

import json
import sys
import time
from pathlib import Path

import yaml

from dispatcher import Brief, close, render_brief, say, send, validate, wait

took = {}


def call(function, *args, **options):
    started = time.monotonic()
    result = function(*args, **options)
    took[f"`dispatcher.{function.__name__}()`"] = time.monotonic() - started
    return result


file, *pane = sys.argv[1:]
brief = Brief(**yaml.safe_load(Path(file).read_text()))
if pane:
    sent = call(send, brief, pane=pane[0])
    assert wait(sent).state == say(sent, "/clear", wait=True).state == "done"
    call(say, sent, brief.spec)
    assert wait(sent).state == call(wait, sent).state == "done"
    call(close, sent)
else:
    call(validate, brief)
    call(render_brief, brief)
print(json.dumps(took))
