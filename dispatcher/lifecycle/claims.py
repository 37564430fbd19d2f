"""Claims: the marker of a `send`, from its writing until it stands or is undone."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from dispatcher.brief.compile import Compiled
from dispatcher.gate import claim_findings
from dispatcher.lifecycle import ports, relocate
from dispatcher.lifecycle.context import Context
from dispatcher.model.errors import DispatchError, Finding, refusal
from dispatcher.model.states import State
from dispatcher.project import Project
from dispatcher.store import audit, marker_files, markers
from dispatcher.store.locks import Lock, lock_path, locked
from dispatcher.store.markers import Marker
from dispatcher.system.files import try_lock
from dispatcher.system.git import GitError
from dispatcher.system.tmux import Pane

NOTHING_SENT = "Nothing was sent, and no marker was left."


@dataclass
class PendingClaim:
    stands: bool = False  # Its sender sets this once the first turn is recorded.


@contextlib.contextmanager
def claim(context: Context, project: Project, brief: Compiled, marker: Marker) -> Iterator[PendingClaim]:
    """Write the marker, and hold the dispatch's lock. Unless the claim then stands, it is rolled back."""
    repo = context.repo
    marker.ledger = context.ledger.serial()
    pending = PendingClaim()

    def roll_back_unless_it_stands() -> None:
        if not pending.stands:
            _roll_back(context, marker)

    with contextlib.ExitStack() as held:
        with locked(repo, "claims"):
            live = markers.live(repo)
            _check_still_free(live, project, brief, marker)
            held.enter_context(locked(repo, Lock.COMMAND.of(marker.id)))
            with contextlib.nullcontext() if marker.host else ports.free_range(live) as port:
                held.callback(roll_back_unless_it_stands)
                if port:
                    ports.keep(marker, marker_files.path_of(repo, marker.id), port)
                markers.save(repo, marker)
                relocate.note_home(repo)
        yield pending


def _roll_back(context: Context, marker: Marker) -> list[str]:
    from dispatcher.lifecycle import teardown  # A `send` that goes well starts quicker without it.

    return teardown.roll_back(context, marker)


def _check_still_free(live: list[Marker], project: Project, brief: Compiled, marker: Marker) -> None:
    """Refuse if another `send` has claimed something of ours since the gate looked."""
    others = [other.claim() for other in live]
    findings = claim_findings(marker.claim(), others, project.config.shared_paths, project.repo.main)
    if marker.pane:
        findings += pane_findings(marker.pane, live, brief)
    if findings:
        raise refusal(findings, (), NOTHING_SENT)


def pane_findings(pane: Pane, live: list[Marker], brief: Compiled) -> list[Finding]:
    findings = []
    for owner in live:
        if owner.pane and owner.pane.is_same_as(pane):
            close = "close --keep" if owner.created.pane else "close"
            message = (
                f"pane {pane.id} belongs to {owner.id}; free it with `dispatch-ticket {close} {owner.id}`"
            )
            findings.append(Finding("claim", message, file=brief.source.name))
    return findings


def unfinished_findings(context: Context, live: list[Marker], brief: Compiled) -> list[Finding]:
    """Tell a `send` that is repeated after a kill, and so meets its own claim, how to finish."""
    for marker in live:
        turn = context.ledger.turns.latest(marker.token) if marker.id == brief.id else None
        if turn and turn.state is State.STALLED:
            message = f"{brief.id} is stalled; `dispatch-ticket resubmit {brief.id}` finishes it"
            return [Finding("claim", message, file=brief.source.name)]
    return []


def standing(context: Context) -> list[Marker]:
    """Return the live dispatches, but for the stale ones, which the next `send` will undo."""
    return [
        marker
        for marker in markers.live(context.repo)
        if not context.was_never_sent(marker) or context.is_held(marker.id)
    ]


def undo_stale(context: Context, marker: Marker) -> None:
    """Undo the claim of a `send` that died before it recorded a turn. The caller holds its lock."""
    saved = _roll_back(context, marker)
    audit.record(context.repo, "stale-claim-undone", marker.id, saved=saved)


def undo_every_stale(context: Context) -> None:
    for marker in markers.live(context.repo):
        if context.was_never_sent(marker):
            _undo_if_stale(context, marker.id)


def _undo_if_stale(context: Context, dispatch_id: str) -> None:
    repo = context.repo
    # One at a time: else a `send` takes another's undoing of its old claim for a live sender.
    with locked(repo, "stale"), try_lock(lock_path(repo, Lock.COMMAND.of(dispatch_id))) as free:
        if free is None:
            return  # Its sender lives.
        marker = markers.find(repo, dispatch_id)
        if marker and context.was_never_sent(marker):
            # One that cannot be undone stays a claim, which hinders only a brief that wants the same.
            with contextlib.suppress(GitError):
                undo_stale(context, marker)


@contextlib.contextmanager
def logging_refusal(context: Context, brief: Compiled) -> Iterator[None]:
    """Put in the audit log why a brief was not sent."""
    try:
        yield
    except DispatchError as error:
        findings = [str(finding) for finding in error.findings]
        digest = audit.digest(brief.text)
        with contextlib.suppress(OSError):  # The refusal itself matters more than its record.
            audit.record(
                context.repo, "refusal", brief.id, error=error.summary, findings=findings, sha256=digest
            )
        raise
