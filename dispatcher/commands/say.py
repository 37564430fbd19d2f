"""`say`: a follow-up, as a new turn with its own receipt and watcher."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dispatcher.brief.pasting import text_findings
from dispatcher.brief.text import dispatch_ids, normalise
from dispatcher.lifecycle import grant, limiting
from dispatcher.lifecycle.callers import refuse_own_agent
from dispatcher.lifecycle.context import Context, Folder, open_context
from dispatcher.lifecycle.follow_up import deliver, finish_turn, make_ready, receipt
from dispatcher.lifecycle.looking import current_turn
from dispatcher.lifecycle.new_turns import record_intent
from dispatcher.lifecycle.reports import report
from dispatcher.lifecycle.wait_option import check_timeout, wait_after
from dispatcher.model.dispatch import Dispatch, Ref
from dispatcher.model.errors import BadInput, Finding, PaneNotReady, Refused, Stalled, TurnFailed, refusal
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.runtimes.terminal import LOCAL_COMMANDS, command_of
from dispatcher.store import audit
from dispatcher.store.markers import Marker
from dispatcher.turns import composer
from dispatcher.turns.agent_pane import Starting
from dispatcher.turns.recorder import TurnRecorder

_PLUGIN_COMMAND = re.compile(r"/[\w.-]+(:[\w.-]+)+")
_BARE_COMMAND = re.compile(r"/[\w-]*")


@dataclass
class _FollowUp:
    text: str
    number: int | None
    add_footprint: Sequence[str]
    submit: bool
    receipt_timeout: float | None
    token_budget: int | None


def say(
    dispatch: Ref,
    text: str | None = None,
    *,
    turn: int | None = None,
    add_footprint: Sequence[str] = (),
    token_budget: int | None = None,
    submit: bool = True,
    receipt_timeout: float | None = None,
    when_ready: float = 0,
    wait: bool = False,
    timeout: float | None = None,
    cwd: Folder = None,
) -> Dispatch:
    """Send a follow-up. With `turn`, the number that it is to have, a repeat sends nothing twice."""
    check_timeout(wait, timeout)
    words = normalise(text or "")
    only_grants = text is None and (add_footprint or token_budget)
    if not words and not only_grants:
        raise BadInput("there is nothing to say; give TEXT or --file")
    if token_budget is not None and token_budget < 1:
        raise BadInput("a token budget is a number above zero; give the new total")
    with open_context(cwd) as context:
        marker = context.recorder_of(dispatch).marker
        if add_footprint:
            refuse_own_agent(context.repo, marker, "grant files to")
        if token_budget:
            refuse_own_agent(context.repo, marker, "change the budget of")
        if words:
            words = _checked(context, marker, words)
        follow_up = _FollowUp(words, turn, add_footprint, submit, receipt_timeout, token_budget)
        result = composer.when_ready(lambda: _attempt(context, dispatch, follow_up), when_ready)
        return wait_after(context, result, timeout) if wait else result


def _checked(context: Context, marker: Marker, text: str) -> str:
    """Return the text as it is to be typed. Raises if a follow-up may not say that."""
    findings = text_findings(text)
    other_ids = dispatch_ids(text) - {marker.id}
    if other_ids and not findings:
        findings.append(
            Finding("dispatch-id", f"this is the brief of {min(other_ids)}; give it to `send` instead")
        )
    if command := command_of(text.lstrip()):
        if command in LOCAL_COMMANDS or _PLUGIN_COMMAND.fullmatch(command):
            text = text.lstrip()
        elif not _BARE_COMMAND.fullmatch(command):
            text = f" {text.lstrip()}"  # A path; the space keeps it from being taken for a command.
        elif command in (listed := _commands_of_role(context, marker)):
            text = text.lstrip()
        else:
            allowed = ", ".join(("/plugin:name", *LOCAL_COMMANDS, *listed))
            fix = f"put {command} in backticks, or list it in the role's `commands`"
            message = f"only {allowed} may lead a follow-up; {fix}"
            findings.append(Finding("command", message, line=1))
    if findings:
        named = [str(finding) for finding in findings]
        audit.record(context.repo, "refusal", marker.id, findings=named, sha256=audit.digest(text))
        raise refusal(findings, (), "Nothing was typed.")
    return text


def _commands_of_role(context: Context, marker: Marker) -> tuple[str, ...]:
    """Return the bare commands that the dispatch's role lists now."""
    from dispatcher.project import Project  # Slow to import, and few follow-ups name a bare command.

    role = Project.of(marker.view_of(context.repo)).roles.get(marker.role or "")
    return role.commands if role else ()


def _attempt(context: Context, dispatch: Ref, follow_up: _FollowUp) -> Dispatch:
    # The lock is taken for each attempt, so that `answer` or `interrupt` can make the pane ready.
    with context.hold(dispatch) as recorder:
        if recorder.marker.host:
            return _say_on_host(context, recorder, follow_up)
        last = current_turn(recorder)
        if not follow_up.text:
            _grant(recorder, last, follow_up)
            return report(recorder, current_turn(recorder))
        if follow_up.number is not None and follow_up.number != last.number + 1:
            return _repeat(context, recorder, last, follow_up.number, follow_up)
        last = recorder.await_last_reply(last)
        _check_can_follow(recorder, last, follow_up)
        text, cursor = make_ready(recorder, last, follow_up.text)
        _grant(recorder, last, follow_up)
        audit.record(recorder.repo, "say", last.dispatch_id, turn=last.number + 1, sha256=audit.digest(text))
        turn = record_intent(recorder, text, cursor, is_callers=True)
        return deliver(recorder, turn, follow_up.receipt_timeout, follow_up.submit)


def _say_on_host(context: Context, recorder: TurnRecorder, follow_up: _FollowUp) -> Dispatch:
    from dispatcher.hosts import messages, saying  # Only a dispatch on a host needs them.

    call = messages.Say(
        text=follow_up.text or None,
        request="",
        turn=follow_up.number,
        add_footprint=list(follow_up.add_footprint),
        token_budget=follow_up.token_budget,
        submit=follow_up.submit,
        receipt_timeout=follow_up.receipt_timeout,
    )
    return saying.say(context, recorder, call)


def _grant(recorder: TurnRecorder, last: Turn, follow_up: _FollowUp) -> None:
    grant.grant(recorder, last, follow_up.add_footprint)
    if follow_up.token_budget:
        limiting.set_budget(recorder, follow_up.token_budget)


def _check_can_follow(recorder: TurnRecorder, last: Turn, follow_up: _FollowUp) -> None:
    if last.state is State.STALLED:
        raise Stalled(f"turn {last.number} is stalled, so nothing was typed: {last.detail}")
    if last.state is State.GONE:
        raise TurnFailed(last.detail)
    worktree = recorder.marker.worktree_path
    if not (worktree / ".git").exists():
        raise PaneNotReady(f"{worktree} has been deleted; `close` {last.dispatch_id}, and send it again")
    grant.check(recorder, follow_up.add_footprint)
    limiting.check_budget(recorder, last, follow_up.token_budget)
    if last.state is State.CHECKING:
        raise PaneNotReady(f"turn {last.number} is being checked; `wait` for it, or add --when-ready SECONDS")
    if last.state.is_running:
        recorder.agent.composer(recorder.cursor(last))  # Raises, naming the dialog or the running turn.
        raise Starting(f"turn {last.number} has not ended; `wait` for it, or add --when-ready SECONDS")


def _repeat(
    context: Context, recorder: TurnRecorder, last: Turn, number: int, follow_up: _FollowUp
) -> Dispatch:
    """Answer a `say --turn` whose turn exists already: finish that if it is stalled, and send nothing new."""
    next_step = f"and the next is {last.number + 1}; nothing was typed. Use --turn {last.number + 1}"
    earlier = context.ledger.turns.get(last.token, number)
    if not earlier:
        raise Refused(f"there is no turn {number}, {next_step}")
    sent = recorder.text(earlier)
    if sent != follow_up.text and not sent.endswith(f"\n\n{follow_up.text}"):
        raise Refused(f"turn {number} had other words, {next_step}")
    if number == last.number and last.state is State.STALLED:
        return finish_turn(context, recorder, last, follow_up.receipt_timeout)
    return receipt(recorder, last)
