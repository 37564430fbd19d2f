"""Markers: one file for each live dispatch, holding all that it claims and all that it made."""

from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.model.checks import Delivers
from dispatcher.model.claim import Claim, Quota
from dispatcher.model.errors import BadInput
from dispatcher.model.footprint import may_change
from dispatcher.model.hosts import Guest, Host
from dispatcher.model.limits import Limits
from dispatcher.model.listing import listed
from dispatcher.store import codec, version1
from dispatcher.store.folders import ensure_state_dir, guest_dir
from dispatcher.store.marker_files import FORMAT, Damaged, live_ids, path_of, read_fields
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo
from dispatcher.system.processes import Process
from dispatcher.system.tmux import Pane

_LONGEST_ID = 200


@dataclass
class Created:
    """What `send` made, and so what `close` may remove. Each is listed before it is made."""

    branch: bool = False
    worktree: bool = False
    pane: bool = False


@dataclass
class Published:
    """A pull request that `land --pr` has opened or updated."""

    url: str
    tip: str
    target: str


@dataclass
class Marker:
    """The fence reads its JSON too: `id`, `token`, `worktree`, and the four keys from `footprint` on."""

    id: str
    token: str  # Ids are used again after `close`; this ties the marker to its own turns.
    worktree: str
    ledger: int = 0  # The serial of the ledger that holds its turns.
    ticket: str | None = None  # None for a role that claims no ticket, such as a reviewer.
    branch: str | None = None
    footprint: tuple[str, ...] = ()
    output_path: str | None = None
    # What may be written besides footprint and output: these patterns, or anything if None.
    shared_paths: tuple[str, ...] | None = None
    quota: Quota | None = None
    inputs: tuple[str, ...] = ()  # Files of the main checkout that are copied into its worktree.
    port: int | None = None  # The first of its ten ports.
    role: str | None = None
    is_review: bool = False
    delivers: Delivers = Delivers.REPLY
    must_pass: tuple[str, ...] = ()  # Each is a check's name and its arguments, quoted as for a shell.
    retries: int | None = None  # The brief's or the role's. With None, the config's.
    limits: Limits = field(default_factory=Limits)
    # The brief's, for `resume`. With None, the role's.
    model: str | None = None
    effort: str | None = None
    brief_sha256: str | None = None
    # By these two, `run` knows the dispatch of a ticket.
    brief_file: str | None = None
    spec_sha256: str | None = None
    review_of: str | None = None  # For a reviewer that `run` sent: the token of the dispatch under review.
    closes: str | None = None  # The GitHub issue that its work resolves, such as `#12`.
    published: Published | None = None
    workspace: str | None = None
    base: str | None = None
    base_commit: str | None = None
    start_commit: str | None = None
    target: str | None = None  # The full ref of the branch that the work is meant for.
    overridden: bool = False
    runtime: str | None = None
    pane: Pane | None = None
    agent: Process | None = None
    pane_dir_name: str | None = None  # Its folder under `panes/`, if we launched its agent.
    socket: str | None = None  # Where a pane that is still being made will be.
    moved_from: str | None = None  # The branch or commit that `--fresh` took the worktree off.
    restarted_from: str | None = None  # The commit that `--restart` took the branch off.
    host: Host | None = None  # Where it runs, if not here. It then has no worktree, pane or agent here.
    guest: Guest | None = None  # Where it was sent from, if not from here.
    created: Created = field(default_factory=Created)
    setup_began: bool = False  # If so, a rollback runs `teardown`.
    worktree_is_ready: bool = True  # False while it may be half made.
    needs_adoption: bool = False  # An earlier release launched it: see `lifecycle/adoption.py`.
    format: int = FORMAT

    @property
    def worktree_path(self) -> Path:
        return Path(self.worktree)

    @property
    def home_name(self) -> str:
        """What a host calls this checkout, as if it were a remote."""
        return f"home-{self.ledger:06x}"

    def view_of(self, repo: Repo) -> Repo:
        """Return the repository as this dispatch is to see it."""
        return repo._replace(stand_in=guest_dir(repo, self.guest.token)) if self.guest else repo

    def claim(self) -> Claim:
        return Claim(self.id, self.ticket, self.branch, self.worktree, self.footprint, self.output_path)

    def may_change(self, path: str) -> bool:
        """Whether a path, from the top of the worktree, is this dispatch's to change."""
        return may_change(path, self.footprint, self.shared_paths, self.output_path)


def find(repo: Repo, dispatch_id: str) -> Marker | None:
    if "/" in dispatch_id or len(dispatch_id) > _LONGEST_ID:
        return None
    path = path_of(repo, dispatch_id)
    fields = read_fields(path)
    if fields is None:
        return None
    try:
        if fields["format"] == 1:
            fields = version1.upgrade_marker(fields)
        return codec.convert(fields, Marker)
    except (ValueError, KeyError, TypeError):
        raise Damaged(path) from None


def get(repo: Repo, dispatch_id: str) -> Marker:
    """Return a live dispatch's marker, or raise with the ids that there are."""
    if marker := find(repo, dispatch_id):
        return marker
    ids = live_ids(repo)
    known = f"the live ones: {listed(ids)}" if ids else "there are none"
    raise BadInput(f"no live dispatch is called {dispatch_id!r} ({known}); see `dispatch-ticket status`")


def live(repo: Repo) -> list[Marker]:
    found = [find(repo, dispatch_id) for dispatch_id in live_ids(repo)]
    return [marker for marker in found if marker]


def save(repo: Repo, marker: Marker) -> None:
    """Write the marker to disk. The caller holds the dispatch's lock."""
    ensure_state_dir(repo, "markers")
    write_whole(path_of(repo, marker.id), codec.encode(marker, indent=1).encode())
