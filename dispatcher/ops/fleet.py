"""`fleet`: many briefs; all pass the gate or none launches."""

import os
import time
from collections.abc import Callable
from concurrent import futures
from pathlib import Path

from dispatcher import gate
from dispatcher.brief.compile import Compiled, compile_brief
from dispatcher.brief.load import read_fleet
from dispatcher.errors import DispatchError, refusal
from dispatcher.ops import claims, launch, send
from dispatcher.ops.desk import Desk, Folder, open_desk
from dispatcher.ops.status import describe
from dispatcher.ops.wait import wait_for
from dispatcher.project import Project
from dispatcher.store import audit, markers
from dispatcher.store.ledger import State
from dispatcher.store.markers import Marker
from dispatcher.turns.report import Dispatch, report_claim

_WATCHERS_HELD_S = 2.0  # At most, after the first launch has ended.


class Fleet:
    def __init__(self, file: str | Path, cwd: Folder = None) -> None:
        sources = read_fleet(file)
        self.project = Project.load(Path(cwd) if cwd else None)
        self.briefs = [compile_brief(source, self.project) for source in sources]

    def live_ids(self) -> list[str]:
        live = markers.live_ids(self.project.repo)
        return [brief.id for brief in self.briefs if brief.id and brief.id in live]

    def launch(
        self,
        runtime: str | None = None,
        socket: str | None = None,
        tell: Callable[[Dispatch], None] = lambda _: None,
    ) -> list[Dispatch]:
        """Send those that are not live yet. The result has every brief, in the file's order."""
        with open_desk(self.project.repo) as desk:
            sent = {index: brief for index, brief in enumerate(self.briefs) if self._was_sent(desk, brief)}
            missing = {index: brief for index, brief in enumerate(self.briefs) if index not in sent}
            self._check(desk, [*missing.values()], runtime)
            results = {index: describe(desk, desk.track(brief.claim().id)) for index, brief in sent.items()}
        for result in results.values():
            tell(result)
        sent_now = self._send_all([*missing.values()], send.Options(runtime=runtime, socket=socket), tell)
        results |= zip(missing, sent_now, strict=True)
        return [results[index] for index in range(len(self.briefs))]

    def wait(
        self,
        launched: list[Dispatch],
        timeout: float | None = None,
        tell: Callable[[Dispatch], None] = lambda _: None,
    ) -> list[Dispatch]:
        """`launched`, once each has ended or needs someone."""
        results = {dispatch.id: dispatch for dispatch in launched}
        pending = [dispatch.id for dispatch in launched if dispatch.is_seated]
        deadline = None if timeout is None else time.monotonic() + timeout
        with open_desk(self.project.repo) as desk:
            while pending:
                for found in wait_for(
                    desk, pending, first=True, timeout=deadline and deadline - time.monotonic()
                ):
                    tell(found)
                    results[found.id] = found._replace(warnings=results[found.id].warnings)
                    pending.remove(found.id)
        return [*results.values()]

    @staticmethod
    def _was_sent(desk: Desk, brief: Compiled) -> bool:
        """A live dispatch with this id and another text is a conflict, which the gate reports."""
        marker = markers.find(desk.repo, brief.id) if brief.id else None
        first = marker and desk.ledger.turn(marker.token, 1)
        return bool(first and desk.ledger.text(first).startswith(brief.text))

    def _check(self, desk: Desk, briefs: list[Compiled], runtime: str | None) -> None:
        others = [marker.claim() for marker in claims.standing(desk)]
        reports = gate.lint_many(briefs, self.project, others, together=True)
        if findings := [finding for report in reports for finding in report.findings]:
            audit.record(desk.repo, "refusal", None, error="fleet", findings=[*map(str, findings)])
            warnings = [warning for report in reports for warning in report.warnings]
            raise refusal(findings, warnings, "Nothing was launched.")
        for brief in briefs:
            launch.choose(brief.role, runtime)

    def _send_all(
        self, briefs: list[Compiled], options: send.Options, tell: Callable[[Dispatch], None]
    ) -> list[Dispatch]:
        def launch_one(brief: Compiled) -> Dispatch:
            tell(result := self._send(brief, options))
            return result

        # A watcher's start-up would take the processor from the agents that are still starting.
        held, release = os.pipe()
        options = options._replace(peers=[brief.claim() for brief in briefs], watch_after=held)
        pool = futures.ThreadPoolExecutor(launch.AT_ONCE)
        try:
            with open(release, "wb"):
                launches = [pool.submit(launch_one, brief) for brief in briefs]
                futures.wait(launches, return_when=futures.FIRST_COMPLETED)
                futures.wait(launches, timeout=_WATCHERS_HELD_S)
            return [future.result() for future in launches]
        finally:
            pool.shutdown(cancel_futures=True)
            os.close(held)

    def _send(self, brief: Compiled, options: send.Options) -> Dispatch:
        try:
            with open_desk(self.project.repo) as desk:
                return send.dispatch(desk, self.project, brief, options)
        except (DispatchError, OSError) as error:
            claim = brief.claim()
            unsent = Marker(
                claim.id, "", str(brief.worktree), branch=claim.branch, output_path=claim.output_path
            )
            return report_claim(self.project.repo, unsent, State.FAILED, f"not launched: {error}")
