"""`fleet`: many briefs; all pass the gate or none launches."""

import os
import threading
import time
from collections.abc import Callable
from concurrent import futures
from pathlib import Path

from dispatcher import gate
from dispatcher.brief.compile import Compiled, compile_brief
from dispatcher.brief.load import read_fleet
from dispatcher.commands import send
from dispatcher.commands.status import describe
from dispatcher.commands.wait import as_closed, wait_for
from dispatcher.lifecycle import claims, launch
from dispatcher.lifecycle.context import Desk, Folder, open_desk
from dispatcher.lifecycle.reports import Dispatch, report_claim
from dispatcher.model.errors import DispatchError, refusal
from dispatcher.project import Project
from dispatcher.store import audit, markers
from dispatcher.store.ledger import State
from dispatcher.store.markers import Marker
from dispatcher.workspace import worktrees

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
            found = {index: self._as_sent(desk, brief) for index, brief in enumerate(self.briefs)}
            results = {index: result for index, result in found.items() if result}
            missing = {index: brief for index, brief in enumerate(self.briefs) if index not in results}
            facts = self._check(desk, [*missing.values()], runtime)
        for result in results.values():
            tell(result)
        sent_now = self._send_all(
            [*missing.values()], send.Options(runtime=runtime, socket=socket, facts=facts), tell
        )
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
                live = markers.live_ids(desk.repo)
                closed = [
                    as_closed(results[name], desk.ledger.last_of(name))
                    for name in pending
                    if name not in live
                ]
                left_s = deadline and deadline - time.monotonic()
                for found in closed or wait_for(desk, pending, first=True, timeout=left_s):
                    tell(found)
                    results[found.id] = found._replace(warnings=results[found.id].warnings)
                    pending.remove(found.id)
        return [*results.values()]

    def _as_sent(self, desk: Desk, brief: Compiled) -> Dispatch | None:
        """How it stands, unless it is missing. Another text with its id or output is left to the gate."""

        def is_this_brief(token: str) -> bool:
            first = desk.ledger.turn(token, 1)
            return bool(first and desk.ledger.text(first).startswith(brief.text))

        if marker := brief.id and markers.find(desk.repo, brief.id):
            return describe(desk, desk.track(marker.id)) if is_this_brief(marker.token) else None
        path = brief.output_path
        copied = path and (desk.repo.main / path).is_file() and desk.ledger.output(path)
        last = desk.ledger.turn(copied[0]) if copied and is_this_brief(copied[0]) else None
        if last and (last.progress["verdict"] or [None])[0] == State.DONE:
            return self._unseated(brief, State.DONE, "closed earlier; to run it again, move its output away")
        return None

    def _unseated(self, brief: Compiled, state: State, detail: str) -> Dispatch:
        marker = Marker(
            brief.id or "", "", str(brief.worktree), branch=brief.branch, output_path=brief.output_path
        )
        return report_claim(self.project.repo, marker, state, detail)

    def _check(self, desk: Desk, briefs: list[Compiled], runtime: str | None) -> gate.Facts:
        others = [marker.claim() for marker in claims.standing(desk)]
        facts = gate.Facts(self.project, briefs)
        reports = gate.lint_many(briefs, self.project, others, together=True, facts=facts)
        if findings := [finding for report in reports for finding in report.findings]:
            audit.record(desk.repo, "refusal", None, error="fleet", findings=[*map(str, findings)])
            warnings = [warning for report in reports for warning in report.warnings]
            raise refusal(findings, warnings, "Nothing was launched.")
        for brief in briefs:
            launch.choose(brief.role, runtime)
        return facts

    def _send_all(
        self, briefs: list[Compiled], options: send.Options, tell: Callable[[Dispatch], None]
    ) -> list[Dispatch]:
        def launch_one(brief: Compiled) -> Dispatch:
            tell(result := self._send(brief, options))
            return result

        # A watcher's start-up would take the processor from the agents that are still starting.
        held, release = os.pipe()
        peers, left = [brief.claim() for brief in briefs], threading.Event()
        options = options._replace(peers=peers, watch_after=held, is_called_off=left.is_set)
        pool, launches = futures.ThreadPoolExecutor(launch.AT_ONCE), []
        try:
            with open(release, "wb"):
                launches = [pool.submit(launch_one, brief) for brief in briefs]
                futures.wait(launches, return_when=futures.FIRST_COMPLETED)
                futures.wait(launches, timeout=_WATCHERS_HELD_S)
            return [future.result() for future in launches]
        finally:
            left.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for brief, future in zip(briefs, launches, strict=False):
                if future.running() and brief.worktree:
                    worktrees.end_preparation(brief.worktree)
            pool.shutdown()
            os.close(held)

    def _send(self, brief: Compiled, options: send.Options) -> Dispatch:
        try:
            with open_desk(self.project.repo) as desk:
                return send.dispatch(desk, self.project, brief, options)
        except (DispatchError, OSError) as error:
            return self._unseated(brief, State.FAILED, f"not launched: {error}")
