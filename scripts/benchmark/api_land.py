"""Run inside a world: times `dispatcher.land(all=True)`, after its imports, and prints the seconds."""

import time

from dispatcher import land

started = time.monotonic()
landed = land(all=True)
print(time.monotonic() - started)
assert all(dispatch.landed for dispatch in landed)
