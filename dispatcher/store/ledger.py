"""The ledger: a database of every dispatch's turns, events, snapshots and outputs. Closed ones stay in it."""

from dispatcher.store.closed import ClosedDispatches
from dispatcher.store.database import DamagedLedger, Database
from dispatcher.store.events import Events
from dispatcher.store.history import History
from dispatcher.store.landings import Landings
from dispatcher.store.outputs import Outputs
from dispatcher.store.passes import Passes
from dispatcher.store.snapshots import Snapshots
from dispatcher.store.turns import Turns
from dispatcher.system.git import Repo


class Ledger(Database):
    def __init__(self, repo: Repo) -> None:
        super().__init__(repo)
        self.turns = Turns(self)
        self.events = Events(self)
        self.snapshots = Snapshots(self)
        self.outputs = Outputs(self)
        self.passes = Passes(self)
        self.landings = Landings(self)
        self.history = History(self, self.turns)
        self.closed = ClosedDispatches(self)

    def serial(self) -> int:
        """Return the number that tells this ledger from one that replaced it."""
        (row,) = self.run("PRAGMA application_id")
        return int(row["application_id"])

    def check(self) -> None:
        """Raise if the file is damaged."""
        for row in self.read("SELECT quick_check FROM pragma_quick_check"):
            if row["quick_check"] != "ok":
                raise DamagedLedger(self.path)

    def set_aside_if_damaged(self) -> None:
        try:
            self.check()
        except DamagedLedger:
            self.close()
            for file in self.path.parent.glob(f"{self.path.name}*"):
                file.rename(file.with_name(f"damaged-{file.name}"))
