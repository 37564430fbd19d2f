"""Finding a guest by the token that it has at home, and the folder that stands in for its home."""

from pathlib import Path

from dispatcher.hosts.messages import Files, Known
from dispatcher.landing.candidates import sent_turn
from dispatcher.lifecycle.context import Context
from dispatcher.model.errors import BadInput
from dispatcher.store import markers
from dispatcher.store.folders import ensure_state_dir
from dispatcher.store.markers import Marker
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo


def live(repo: Repo, known: Known) -> Marker | None:
    marker = markers.find(repo, known.id)
    return marker if marker and _is(marker, known) else None


def closed(context: Context, known: Known) -> Marker | None:
    """One whose `send` was rolled back does not count."""
    found = context.ledger.closed.all_called(known.id)
    return next((one for one in found if _is(one, known) and sent_turn(context.ledger, one)), None)


def _is(marker: Marker, known: Known) -> bool:
    return marker.guest is not None and marker.guest.token == known.token


def live_or_raise(repo: Repo, known: Known) -> Marker:
    if marker := live(repo, known):
        return marker
    raise BadInput(f"{known.id} is not live here; `dispatch-ticket status {known.id}` says what is left")


def lock_name(token: str) -> str:
    """Return the lock of a request that launches, types or closes. It outlives a lost connection."""
    return f"{token}.guest"


def notes(repo: Repo, token: str) -> Path:
    """Return the folder in which a request leaves what its repeat has to know. No input has such a path."""
    return ensure_state_dir(repo, "guests", token, ".git")


def put_files(repo: Repo, token: str, files: Files) -> None:
    folder = ensure_state_dir(repo, "guests", token)
    for path, file in files.items():
        target = folder / path
        if not target.resolve().is_relative_to(folder):
            raise BadInput(f"{path!r} is no path inside a checkout")
        if not target.is_file() or target.read_bytes() != file.content:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_whole(target, file.content, 0o777 if file.is_executable else 0o666)


def put_settings(repo: Repo, token: str, settings: Files) -> None:
    """Make the guest's `.dispatch/` what home's is now."""
    from dispatcher.project import FOLDER  # It brings YAML with it, which a `Look` does not need.

    put_files(repo, token, settings)
    folder = ensure_state_dir(repo, "guests", token)
    for file in [*folder.glob(f"{FOLDER}/config.*"), *folder.glob(f"{FOLDER}/roles/*.md")]:
        if str(file.relative_to(folder)) not in settings:
            file.unlink(missing_ok=True)
