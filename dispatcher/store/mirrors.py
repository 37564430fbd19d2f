"""What home knows of a dispatch on a host, besides its turns and events, which are copied into the ledger."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from dispatcher.model.dispatch import Dispatch
from dispatcher.store import codec
from dispatcher.store.folders import ensure_state_dir, state_dir
from dispatcher.store.locks import lock_path, locked
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo


@dataclass(frozen=True)
class PendingSay:
    """A `say` whose answer has not come. A repeat of it is the same request, and so makes no second turn."""

    sha256: str
    request: str


@dataclass
class Mirror:
    was_asked: bool = False  # From then on its agent may be running, whatever we hear.
    is_confirmed: bool = False  # Its sender has had the host's answer.
    is_being_closed: bool = False
    pending_say: PendingSay | None = None
    report: Dispatch | None = None  # The host's.
    is_underway: bool = False  # The host is launching it, or typing.
    out_of_reach: str = ""  # Why the host could not be asked, the last time.
    clock_offset: float | None = None  # What turns the host's times into ours.
    tip: str | None = None  # That of its branch on the host.
    tip_seen_at: float = 0  # By the host's clock.
    branch_at: str | None = None  # Where we last put its branch here.
    branch_problem: str = ""  # Why that does not have the host's commits.
    output_sha256: str | None = None  # That of the output which has come home.
    target_pushed: str | None = None

    @property
    def is_unanswered(self) -> bool:
        """Whether a `send` or a `say` has had no answer, so that the host may have begun a turn."""
        return self.pending_say is not None or not self.is_confirmed


def path_of(repo: Repo, token: str) -> Path:
    return state_dir(repo) / "hosts" / f"{token}.json"


def send_path(repo: Repo, token: str) -> Path:
    """Return the file that holds what its `send` asks of the host, until that is confirmed."""
    return path_of(repo, token).with_suffix(".send")


def load(repo: Repo, token: str) -> Mirror:
    try:
        return codec.decode(path_of(repo, token).read_bytes(), Mirror)
    except FileNotFoundError:
        return Mirror()
    except ValueError:
        return Mirror(was_asked=True)  # A power cut has emptied it. The host tells the rest again.


@contextlib.contextmanager
def changing(repo: Repo, token: str, durable: bool = True) -> Iterator[Mirror]:
    """Give a mirror, with its lock, and save it if it was changed."""
    with locked(repo, _lock_name(token)):
        mirror = load(repo, token)
        before = replace(mirror)
        yield mirror
        if mirror != before:
            ensure_state_dir(repo, "hosts")
            write_whole(path_of(repo, token), codec.encode(mirror).encode(), durable=durable)


def forget(repo: Repo, token: str) -> None:
    with locked(repo, _lock_name(token)):
        for path in (send_path(repo, token), path_of(repo, token), lock_path(repo, _lock_name(token))):
            path.unlink(missing_ok=True)


def _lock_name(token: str) -> str:
    return f"{token}.mirror"
