"""`fleet`: many briefs; all pass the gate or none launches."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dispatcher.brief.compile import Compiled, compile_brief
from dispatcher.brief.load import read_fleet
from dispatcher.lifecycle import claims, launch
from dispatcher.lifecycle.company import Company
from dispatcher.lifecycle.context import Context, Folder, open_context
from dispatcher.lifecycle.execute import execute
from dispatcher.lifecycle.plan import Options, Plan, plan_together
from dispatcher.lifecycle.reports import look_and_report, report_marker
from dispatcher.lifecycle.waiting import Until, wait_for
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import DispatchError, refusal
from dispatcher.model.states import State
from dispatcher.project import Project
from dispatcher.store import audit, marker_files, markers
from dispatcher.store.markers import Marker
from dispatcher.turns.recorder import Closed, TurnRecorder
from dispatcher.workspace import preparation

# Is called with each dispatch as soon as there is news of it, from any thread.
Tell = Callable[[Dispatch], None]


class Fleet:
    def __init__(self, file: str | Path, cwd: Folder = None) -> None:
        sources = read_fleet(file)
        self.project = Project.load(Path(cwd or "."))
        self.briefs = [compile_brief(source, self.project) for source in sources]

    def live_ids(self) -> list[str]:
        live = marker_files.live_ids(self.project.repo)
        return [brief.id for brief in self.briefs if brief.id and brief.id in live]

    def launch(
        self,
        runtime: str | None = None,
        socket: str | None = None,
        tell: Tell = lambda _: None,
        restart: bool = False,
    ) -> list[Dispatch]:
        """Send the briefs that are not live yet. The result has every brief, in the file's order."""
        with open_context(self.project.repo) as context:
            context.check_writable()
            claims.undo_every_stale(context)
            earlier = [self._as_sent(context, brief) for brief in self.briefs]
            missing = [brief for brief, sent in zip(self.briefs, earlier, strict=True) if not sent]
            plans = self._plan(context, missing, Options(runtime=runtime, socket=socket, restart=restart))
        for sent in earlier:
            if sent:
                tell(sent)
        launched = iter(self._execute_all(plans, tell))
        return [sent or next(launched) for sent in earlier]

    def wait(
        self, launched: list[Dispatch], timeout: float | None = None, tell: Tell = lambda _: None
    ) -> list[Dispatch]:
        """Return the `launched`, once each has ended or needs someone."""
        results = {dispatch.id: dispatch for dispatch in launched}
        started = time.monotonic()
        with open_context(self.project.repo) as context:
            pending = {one.id: _recorder_of(context, one.id) for one in launched if one.has_pane}
            while pending:
                left_s = None if timeout is None else timeout - (time.monotonic() - started)
                for ended in wait_for(context, list(pending.values()), Until(first=True, timeout=left_s)):
                    ended.warnings = results[ended.id].warnings
                    results[ended.id] = ended
                    del pending[ended.id]
                    tell(ended)
        return list(results.values())

    def _as_sent(self, context: Context, brief: Compiled) -> Dispatch | None:
        """Return how a brief stands, or None if it is missing. The gate refuses another text with its id."""
        marker = markers.find(context.repo, brief.id) if brief.id else None
        if marker:
            return (
                look_and_report(context, context.recorder_for(marker))
                if _is_of(context, marker.token, brief)
                else None
            )
        if _was_done_earlier(context, brief):
            return self._without_pane(
                brief, State.DONE, "closed earlier; to run it again, move its output away"
            )
        return None

    def _without_pane(self, brief: Compiled, state: State, detail: str) -> Dispatch:
        marker = Marker(
            brief.id or "", "", str(brief.worktree), branch=brief.branch, output_path=brief.output_path
        )
        return report_marker(self.project.repo, marker, state, detail)

    def _plan(self, context: Context, briefs: list[Compiled], options: Options) -> list[Plan]:
        plans = plan_together(context, self.project, briefs, options)
        findings = [finding for planned in plans for finding in planned.findings]
        for brief in briefs:
            if brief.typed and brief.after:
                message = "a fleet starts all at once; `dispatch-ticket run` keeps to `after`"
                findings.append(brief.finding("after", message, "after"))
        if findings:
            audit.record(context.repo, "refusal", None, error="fleet", findings=[str(f) for f in findings])
            warnings = [warning for planned in plans for warning in planned.warnings]
            raise refusal(findings, warnings, "Nothing was launched.")
        return plans

    def _execute_all(self, plans: list[Plan], tell: Tell) -> list[Dispatch]:
        called_off = threading.Event()
        company = Company([planned.brief.claim() for planned in plans], called_off.is_set)

        def launch_one(planned: Plan) -> Dispatch:
            result = self._execute(planned, company)
            tell(result)
            return result

        launches = []
        with ThreadPoolExecutor(launch.AT_ONCE) as pool:
            try:
                launches = [pool.submit(launch_one, planned) for planned in plans]
                return [future.result() for future in launches]
            finally:
                # After a Ctrl-C, those that have typed nothing yet roll themselves back.
                called_off.set()
                pool.shutdown(wait=False, cancel_futures=True)
                for planned, future in zip(plans, launches, strict=False):
                    if future.running():
                        preparation.end(planned.worktree)

    def _execute(self, planned: Plan, company: Company) -> Dispatch:
        try:
            with open_context(self.project.repo) as context:
                return execute(context, planned, company)
        except (DispatchError, OSError) as error:
            return self._without_pane(planned.brief, State.FAILED, f"not launched: {error}")


def _recorder_of(context: Context, dispatch_id: str) -> TurnRecorder:
    """Return the recorder of a dispatch that may have been closed since its launch."""
    marker = markers.find(context.repo, dispatch_id) or context.ledger.closed.last_called(dispatch_id)
    if not marker:
        raise Closed(dispatch_id)
    return context.recorder_for(marker)


def _is_of(context: Context, token: str, brief: Compiled) -> bool:
    """Whether the dispatch with this token was sent this very brief."""
    closed = context.ledger.closed.by_token(token)
    if closed and closed.brief_sha256 == audit.digest(brief.text):  # This outlasts `prune`.
        return True
    first = context.ledger.turns.get(token, 1)
    return first is not None and context.ledger.turns.text(first).startswith(brief.text)


def _was_done_earlier(context: Context, brief: Compiled) -> bool:
    """Whether a closed dispatch of this brief was done, and its output is in the main checkout."""
    path = brief.output_path
    if not path or not (context.repo.main / path).is_file():
        return False
    delivered = context.ledger.outputs.at(path)
    if not delivered or not _is_of(context, delivered.token, brief):
        return False
    last = context.ledger.turns.latest(delivered.token)
    verdict = last.progress.verdict if last else None
    return verdict is not None and verdict.state is State.DONE
