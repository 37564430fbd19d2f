"""Other machines. The checkout that sends to one is home, and the dispatch is a guest on the host."""

import zlib
from typing import NamedTuple

# Among the hosts of `run --hosts`, this machine.
LOCAL_HOST = "local"
DEFAULT_SLOTS = 4


class Host(NamedTuple):
    name: str
    ssh: str  # What `ssh` is given, such as `me@buildbox`.
    path: str  # That of its clone of the repository.
    slots: int = DEFAULT_SLOTS
    command: str | None = None  # How its shell runs this tool, if not as `dispatch-ticket`.

    @property
    def key(self) -> str:
        """A name for its files here, which changes with the way to it."""
        way = ascii((self.ssh, self.path, self.command))
        return f"{self.name}-{zlib.crc32(way.encode()):08x}"


class Guest(NamedTuple):
    """On a host: whose dispatch this is."""

    home: str  # Home's branches are remote-tracking ones here, below this name.
    token: str  # That of its marker at home.
