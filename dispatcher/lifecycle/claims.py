"""Staking a claim: the marker of a `send`, from its writing to its undoing."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from dispatcher.brief.compile import Compiled
from dispatcher.gate import claim_findings
from dispatcher.lifecycle import teardown
from dispatcher.lifecycle.context import Desk
from dispatcher.model.claim import Claim
from dispatcher.model.errors import DispatchError, Finding
from dispatcher.project import Project
from dispatcher.store import audit, markers
from dispatcher.store.files import Lock, lock_path, locked, try_lock
from dispatcher.store.ledger import State
from dispatcher.store.markers import Marker
from dispatcher.system.git import GitError
from dispatcher.system.tmux import Pane


class Stake:
    """`marker` is None if the brief could claim nothing; the gate then says why."""

    def __init__(self, desk: Desk, others: list[Claim], findings: list[Finding]) -> None:
        self.desk, self.others, self.findings = desk, others, findings
        self.marker: Marker | None = None
        self.stands = False
        self._written: Marker | None = None

    def amend(self, **changes: Any) -> Marker:
        assert self.marker
        if (marker := self.marker._replace(**changes)) != self._written:
            self._written = markers.write(self.desk.repo, marker)
        self.marker = marker
        return self.marker


def never_sent(desk: Desk, marker: Marker) -> bool:
    return not desk.ledger.turn(marker.token) and not desk.lost_turns_of(marker)


def undo_stale(desk: Desk, marker: Marker) -> None:
    """Undo the claim of a `send` that died before recording its intent. The caller holds its lock."""
    # Someone may have worked there since.
    saved = teardown.roll_back(desk.repo, marker)
    audit.record(desk.repo, "stale-claim-undone", marker.id, saved=saved)


def _undo_every_stale(desk: Desk) -> None:
    for name in [marker.id for marker in markers.live(desk.repo) if never_sent(desk, marker)]:
        # One at a time: else a `send` takes another's undoing of its old claim for a live sender.
        with locked(desk.repo, "stale"), try_lock(lock_path(desk.repo, Lock.COMMAND.of(name))) as free:
            if free is not None and (marker := markers.find(desk.repo, name)) and never_sent(desk, marker):
                # One that cannot be undone stays a claim, which hinders only a brief that wants the same.
                with contextlib.suppress(GitError):
                    undo_stale(desk, marker)


def standing(desk: Desk) -> list[Marker]:
    """The live dispatches, but for those that the next `send` will undo."""
    return [
        marker
        for marker in markers.live(desk.repo)
        if not never_sent(desk, marker) or desk.is_held(marker.id)
    ]


def pane_findings(pane: Pane | None, live: list[Marker], file: str) -> list[Finding]:
    return [
        Finding("claim", f"pane {pane.id} belongs to {owner.id}; free it with `{_free(owner)}`", file=file)
        for owner in live
        if pane and owner.pane and owner.pane[1:4] == pane[1:4]
    ]


def _unfinished(desk: Desk, live: list[Marker], brief: Compiled) -> list[Finding]:
    """A `send` that is repeated after being killed meets its own claim."""
    turn = next((desk.ledger.turn(marker.token) for marker in live if marker.id == brief.id), None)
    fix = f"{brief.id} is stalled; `dispatch-ticket resubmit {brief.id}` finishes it"
    return [Finding("claim", fix, file=brief.source.name)] if turn and turn.state is State.STALLED else []


def _free(owner: Marker) -> str:
    return f"dispatch-ticket close {'--keep ' * ('pane' in owner.made)}{owner.id}"


def _marker(brief: Compiled, project: Project, pane: Pane | None) -> Marker:
    claim = brief.claim()
    shared_paths = tuple(project.config.shared_paths) if claim.footprint else None
    return Marker(
        **claim._asdict(),
        token=os.urandom(8).hex(),
        shared_paths=() if brief.detached else shared_paths,
        quota=brief.quota and (brief.quota.tool_quota, brief.quota.write_budget, brief.quota.pacing),
        role=brief.role and brief.role.name,
        workspace=brief.workspace or project.repo.main.name,
        base=brief.base,
        pane=pane,
    )


@contextlib.contextmanager
def stake(desk: Desk, project: Project, brief: Compiled, pane: Pane | None) -> Iterator[Stake]:
    """Write the marker and hold the dispatch's lock. Unless it then `stands`, all that it lists is undone."""
    repo, ledger = desk.repo, desk.ledger.serial()
    _undo_every_stale(desk)
    with contextlib.ExitStack() as held:
        staked = None
        try:
            with locked(repo, "claims"):
                live = markers.live(repo)
                others = [marker.claim() for marker in live]
                staked = Stake(desk, others, pane_findings(pane, live, brief.source.name))
                staked.findings += _unfinished(desk, live, brief)
                taken = staked.findings or claim_findings(
                    brief.claim(), others, project.config.shared_paths, project.repo.main
                )
                if brief.id and brief.worktree and not taken:
                    held.enter_context(locked(repo, Lock.COMMAND.of(brief.id)))
                    staked.marker = _marker(brief, project, pane)._replace(ledger=ledger)
                    staked.amend()
            yield staked
        except BaseException as error:
            if staked and staked.marker and not staked.stands:
                teardown.roll_back(repo, staked.marker)
            if isinstance(error, DispatchError):
                _log_refusal(desk, brief, error)
            raise


def _log_refusal(desk: Desk, brief: Compiled, error: DispatchError) -> None:
    # The refusal itself matters more than its record.
    with contextlib.suppress(OSError):
        findings = [*map(str, error.findings)]
        audit.record(
            desk.repo,
            "refusal",
            brief.id,
            error=error.summary,
            findings=findings,
            sha256=audit.digest(brief.text),
        )
