"""`send --host`: gate and claim at home, and launch on the host. A repeat finishes it, with one turn."""

import json

from dispatcher.brief.compile import compile_brief
from dispatcher.brief.load import Source
from dispatcher.hosts import asking, outbound
from dispatcher.hosts.exchange import NotSetUp
from dispatcher.hosts.messages import Send
from dispatcher.lifecycle import claims, restart, teardown
from dispatcher.lifecycle.admit import admit
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.execute import marker_for, warnings_of
from dispatcher.lifecycle.plan import Options, Plan, plan
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import ConnectionLost, DispatchError, Unreachable
from dispatcher.project import Project
from dispatcher.store import audit, codec, marker_files, markers, mirrors
from dispatcher.store.folders import ensure_state_dir
from dispatcher.store.markers import Marker
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo, git, git_text
from dispatcher.workspace import worktrees
from dispatcher.workspace.branches import short_name

# On the host, until its worktree holds them: the commits of each dispatch that is being sent.
STARTS = "refs/dispatch-ticket/arriving/"


def send(context: Context, project: Project, source: Source, options: Options) -> Dispatch:
    context.check_writable()
    claims.undo_every_stale(context)
    brief = compile_brief(source, project)
    earlier = markers.find(context.repo, brief.id) if brief.id else None
    is_same = earlier and earlier.host == options.host and earlier.brief_sha256 == audit.digest(brief.text)
    if earlier and is_same and is_unconfirmed(context.repo, earlier):
        with context.hold(earlier.id) as recorder:
            if is_unconfirmed(context.repo, recorder.marker):
                return finish(context, recorder.marker)
    return _execute(context, plan(context, project, source, options))


def is_unconfirmed(repo: Repo, marker: Marker) -> bool:
    """Whether its host may have been asked to launch it, and its sender has had no answer."""
    return mirrors.load(repo, marker.token).was_asked and mirrors.send_path(repo, marker.token).exists()


def _execute(context: Context, planned: Plan) -> Dispatch:
    repo = context.repo
    with claims.logging_refusal(context, planned.brief):
        marker = marker_for(planned, overridden=admit(planned))
        assert marker.host
        with claims.claim(context, planned.project, planned.brief, marker) as claim:
            saved = restart.restart_branch(repo, marker, planned.given_up)
            _make_branch(repo, marker, planned.upstream)
            call = _call_for(repo, marker, planned)
            _push(repo, marker)
            audit.record(repo, "dispatch", marker.id, host=marker.host.name, sha256=marker.brief_sha256)
            ensure_state_dir(repo, "hosts")
            write_whole(mirrors.send_path(repo, marker.token), codec.encode(call).encode())
            claim.stands = True
            sent = finish(context, marker)
    sent.warnings = (*warnings_of(planned), *saved, *sent.warnings)
    return sent


def _make_branch(repo: Repo, marker: Marker, upstream: str | None) -> None:
    """Make the branch that the commits come home to. If it exists, the work starts from its tip."""
    if not marker.branch:
        return
    assert marker.start_commit
    tip = worktrees.branch_tip(repo, marker.branch)
    marker.created.branch = tip is None
    marker.start_commit = tip or marker.start_commit
    markers.save(repo, marker)
    if not tip:
        git(repo.main, "branch", "--no-track", "--", marker.branch, marker.start_commit)
    if upstream:
        worktrees.set_upstream(repo, marker.branch, upstream)
    with mirrors.changing(repo, marker.token, durable=False) as mirror:
        mirror.tip = marker.start_commit
        mirror.branch_at = marker.start_commit


def _call_for(repo: Repo, marker: Marker, planned: Plan) -> Send:
    assert marker.base_commit and marker.start_commit
    source, options = planned.brief.source, planned.options
    target = outbound.ref_on_host(marker, marker.target) if marker.target else None
    names_its_target = marker.target and marker.base in (marker.target, short_name(marker.target))
    return Send(
        brief=json.dumps(source.tree.plain()) if source.tree else source.raw,
        is_typed=source.typed,
        inputs=outbound.inputs(repo, marker.inputs),
        base=short_name(target) if target and names_its_target else marker.base_commit,
        base_commit=marker.base_commit,
        start_commit=marker.start_commit,
        target=target,
        others=[claim for claim in marker_files.live_claims(repo) if claim.id != marker.id],
        runtime=options.runtime,
        submit=options.submit,
        receipt_timeout=options.receipt_timeout,
        when_ready=options.when_ready,
    )


def _push(repo: Repo, marker: Marker) -> None:
    assert marker.base_commit and marker.start_commit
    start_ref, base_ref = arriving_refs(marker.home_name, marker.id)
    commits = {start_ref: marker.start_commit, base_ref: marker.base_commit}
    if not marker.target:
        outbound.push(repo, marker, commits)
        return
    tip = git_text(repo.main, "rev-parse", "--verify", marker.target)
    outbound.push(repo, marker, commits | {outbound.ref_on_host(marker, marker.target): tip})
    with mirrors.changing(repo, marker.token, durable=False) as mirror:
        mirror.target_pushed = tip


def arriving_refs(home: str, dispatch_id: str) -> tuple[str, str]:
    """Return the host's refs for the start and the Base. A repeat takes over those of a killed `send`."""
    name = audit.digest(dispatch_id)[:16]
    return f"{STARTS}{home}/{name}-start", f"{STARTS}{home}/{name}-base"


def finish(context: Context, marker: Marker) -> Dispatch:
    """Ask the host for the launch, for the first time or again. We hold the dispatch's lock."""
    repo = context.repo
    call = codec.decode(mirrors.send_path(repo, marker.token).read_bytes(), Send)
    with mirrors.changing(repo, marker.token) as mirror:
        is_first_time = not mirror.was_asked
        mirror.was_asked = True
    try:
        reply = asking.ask(context, marker, call)
    except DispatchError as error:
        if _has_launched_nothing(context, marker, error, is_first_time):
            teardown.roll_back(context, marker)
        raise
    with mirrors.changing(repo, marker.token) as mirror:
        mirror.is_confirmed = True
        marker.runtime = mirror.report.runtime if mirror.report else None
    markers.save(repo, marker)
    mirrors.send_path(repo, marker.token).unlink()
    return asking.report_after(context, marker, reply)


def _has_launched_nothing(
    context: Context, marker: Marker, error: DispatchError, is_first_time: bool
) -> bool:
    """Whether it is certain that no agent runs there, so that the claim can be freed."""
    if isinstance(error, ConnectionLost) or context.ledger.turns.latest(marker.token):
        return False
    if isinstance(error, Unreachable | NotSetUp):
        return is_first_time
    mirror = mirrors.load(context.repo, marker.token)
    has_told = mirror.clock_offset is not None  # Else it failed before it looked for the dispatch.
    return is_first_time or (has_told and not mirror.is_underway)
