"""The program by which the guard, which is too light to import the store, adds to the audit log."""

import json
import sys
from pathlib import Path

from dispatcher.store import audit
from dispatcher.system.git import Repo

if __name__ == "__main__":
    main_checkout, dispatch_id, facts = sys.argv[1:]
    audit.record(Repo.discover(Path(main_checkout)), "guard-denied", dispatch_id or None, **json.loads(facts))
