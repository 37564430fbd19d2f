"""Ranges of ten ports, so that the servers of two dispatches never meet.

A repository's own ranges are in its markers. The user's repositories also share a folder with a file for
each range. The file is locked while a command holds the range, and names the marker that keeps it after that.
"""

import contextlib
import errno
import os
import random
import socket
from collections.abc import Iterator, Sequence
from pathlib import Path

from dispatcher.model.errors import BadInput, Refused
from dispatcher.store import marker_files
from dispatcher.store.markers import Marker
from dispatcher.system.files import try_lock

COUNT = 10
# Below the ports that Linux and macOS give to outgoing connections.
_FIRST_PORTS = range(20000, 25000, COUNT)
_LOOPBACKS = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}


@contextlib.contextmanager
def free_range(live: Sequence[Marker]) -> Iterator[int]:
    """Give the first of ten free ports that no live dispatch has. Nobody else gets them during the block."""
    taken = {marker.port for marker in live}
    candidates = [first for first in _FIRST_PORTS if first not in taken]
    # Other users of the machine choose too, and we cannot see what they have.
    random.shuffle(candidates)
    for first in candidates:
        with contextlib.ExitStack() as held:
            if _reserve(first, held) and all(map(_is_free, range(first, first + COUNT))):
                yield first
                return
    raise Refused(
        f"no {COUNT} ports in a row are free from {_FIRST_PORTS.start} to {_FIRST_PORTS.stop - 1}; "
        "`close` a dispatch, or stop what listens there"
    )


def keep(marker: Marker, marker_file: Path, first: int) -> None:
    """Give the marker a range for as long as it lives. The caller saves it before `free_range` ends."""
    marker.port = first
    with contextlib.suppress(OSError):
        _file_of(first).write_bytes(bytes(marker_file))


def _file_of(first: int) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return state / "dispatch-ticket" / "ports" / str(first)


def _reserve(first: int, held: contextlib.ExitStack) -> bool:
    """Lock a range until `held` ends. Returns False if a command or a dispatch of any repository has it."""
    file = _file_of(first)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if held.enter_context(try_lock(file)) is None:
            return False
        keeper = os.fsdecode(file.read_bytes())
    except OSError:
        return True  # A home that cannot be written is no reason to send nothing.
    return not keeper or not _has_range(Path(keeper), first)


def _has_range(marker_file: Path, first: int) -> bool:
    try:
        fields = marker_files.read_fields(marker_file)
    except (BadInput, OSError):
        return True
    return fields is not None and fields.get("port") == first


def _is_free(port: int) -> bool:
    for family, address in _LOOPBACKS.items():
        try:
            with socket.socket(family) as probe:
                probe.bind((address, port))
        except OSError as error:
            # Any other error is about the address, as on a machine with no IPv6.
            if error.errno == errno.EADDRINUSE:
                return False
    return True
