"""Launching a guest. Its home has gated it, and has chosen where its work starts."""

import contextlib
import shutil

from dispatcher.brief.amend import with_values
from dispatcher.brief.compile import Compiled, compile_brief
from dispatcher.brief.load import Source
from dispatcher.commands.resubmit import resubmit
from dispatcher.guests import finding
from dispatcher.hosts.messages import Known, Send
from dispatcher.hosts.sending import STARTS, arriving_refs
from dispatcher.lifecycle import claims
from dispatcher.lifecycle.company import Company
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.execute import execute
from dispatcher.lifecycle.plan import Options, Plan, choose_and_check
from dispatcher.model.errors import PaneNotReady, Refused, TurnFailed
from dispatcher.model.hosts import Guest
from dispatcher.project import Project
from dispatcher.reading.yaml_tree import parse_yaml
from dispatcher.store.folders import guest_dir
from dispatcher.store.locks import locked
from dispatcher.system.git import Repo, git, git_text
from dispatcher.workspace.worktrees import branch_tip

_NAME = "the brief"


def send(context: Context, home: str, known: Known, call: Send) -> list[str]:
    """Launch the guest, unless an earlier request has. Returns warnings."""
    repo = context.repo
    claims.undo_every_stale(context)
    if finding.closed(context, known):
        return []
    if finding.live(repo, known):
        if call.submit:
            with contextlib.suppress(PaneNotReady):  # It stays stalled, and says why.
                resubmit(known.id, receipt_timeout=call.receipt_timeout, cwd=repo.main)
        return []
    try:
        finding.put_files(repo, known.token, call.inputs)
        sent = execute(context, _plan(repo, Guest(home, known.token), call), Company(call.others))
        if not sent.has_pane:
            raise TurnFailed(sent.detail)
        return list(sent.warnings)
    finally:
        if not finding.live(repo, known):
            shutil.rmtree(guest_dir(repo, known.token), ignore_errors=True)
        _delete_arriving_refs(repo, home, call)


def _delete_arriving_refs(repo: Repo, home: str, call: Send) -> None:
    """Delete this guest's, and those of any `send` that its home gave up between the push and the request.

    A `send` that began after this one may lose its refs too. git keeps commits that have none for two weeks.
    """
    awaited = {ref for claim in call.others if claim.id for ref in arriving_refs(home, claim.id)}
    with locked(repo, "arriving") as lock:
        refs = git_text(repo.main, "for-each-ref", "--format=%(refname)", f"{STARTS}{home}/").split()
        deletions = "".join(f"delete {ref}\n" for ref in refs if ref not in awaited)
        git(repo.main, "update-ref", "--stdin", stdin=deletions.encode(), lock=lock)


def _plan(repo: Repo, guest: Guest, call: Send) -> Plan:
    project = Project.of(repo._replace(stand_in=guest_dir(repo, guest.token)))
    tree = parse_yaml(call.brief, _NAME) if call.is_typed else None
    brief = _for_this_clone(
        compile_brief(Source(_NAME, call.brief, call.is_typed, tree), project), project, guest, call
    )
    options = Options(
        runtime=call.runtime,
        submit=call.submit,
        receipt_timeout=call.receipt_timeout,
        when_ready=call.when_ready,
        guest=guest,
    )
    planned = Plan(project, brief, options, [], [], call.base_commit, call.start_commit, target=call.target)
    choose_and_check(planned)
    return planned


def _for_this_clone(brief: Compiled, project: Project, guest: Guest, call: Send) -> Compiled:
    """Return the brief with this clone's names. It never takes over a worktree or a branch that is here."""
    assert brief.id
    worktree = project.config.worktree_root / brief.id
    if worktree.exists():
        raise Refused(f"{worktree} exists; `close` its dispatch there, or move it away, and send again")
    values = {"base": call.base, "worktree": str(worktree)}
    if brief.commit and brief.detached:
        values["commit"] = call.start_commit
    if brief.branch and branch_tip(project.repo, brief.branch):
        values["branch"] = f"{brief.branch}-{guest.token[:6]}"
    amended = compile_brief(with_values(brief, values), project)
    if amended.worktree != worktree.resolve() or amended.branch != values.get("branch", brief.branch):
        raise Refused(f"the brief cannot be given the worktree {worktree}; send it as a typed brief")
    return amended
