"""Run inside a world: times `dispatcher.run`, after its imports, and prints the seconds."""

import sys
import time

from dispatcher import Outcome, run

file, slots, *flags = sys.argv[1:]
dry_run = "--dry-run" in flags
started = time.monotonic()
results = run(file, max=int(slots), dry_run=dry_run)
print(time.monotonic() - started)
assert {result.outcome for result in results} == {Outcome.QUEUED if dry_run else Outcome.LANDED}
