"""`say`: a follow-up, as a new turn with its own receipt and watcher."""

import re
from collections.abc import Sequence
from pathlib import Path

from dispatcher import gate
from dispatcher.brief.text import dispatch_ids, normalise
from dispatcher.lifecycle import grant
from dispatcher.lifecycle.context import Desk, Folder, Ref, current_turn, id_of, open_desk, receipt
from dispatcher.lifecycle.reports import Dispatch, report
from dispatcher.model.errors import BadInput, Finding, PaneNotReady, Refused, Stalled, TurnFailed, refusal
from dispatcher.runtimes.base import LOCAL_COMMANDS, split_command
from dispatcher.store import audit
from dispatcher.store.ledger import State, Turn
from dispatcher.turns import composer
from dispatcher.turns.agent_pane import Starting
from dispatcher.turns.deliver import Delivery, make_way
from dispatcher.turns.recorder import Tracker


def say(
    dispatch: Ref,
    text: str | None = None,
    *,
    turn: int | None = None,
    add_footprint: Sequence[str] = (),
    submit: bool = True,
    receipt_timeout: float | None = None,
    when_ready: float = 0,
    wait: bool = False,
    cwd: Folder = None,
) -> Dispatch:
    """With `turn`, the number that this turn is to have, repeating the call sends nothing twice."""
    from dispatcher.commands.wait import wait_after

    given, text = text is not None, normalise(text or "")
    if not text and (given or not add_footprint):
        raise BadInput("there is nothing to say; give TEXT or --file")
    with open_desk(cwd) as desk:
        desk.track(dispatch)
        words = text and _checked(desk, id_of(dispatch), text)

        # The lock is taken for each attempt, so that `answer` or `interrupt` can make the pane ready.
        def attempt() -> Dispatch:
            with desk.hold(dispatch) as tracker:
                last = current_turn(tracker)
                if not words:
                    grant.grant(tracker, add_footprint)
                    return report(tracker, tracker.refresh())
                if turn is not None and turn != last.number + 1:
                    return _repeat(tracker, last, turn, words, receipt_timeout)
                delivery = Delivery(tracker, _begin(tracker, last, words, add_footprint), receipt_timeout)
                return receipt(tracker, delivery.run(hold_back=not submit))

        result = composer.when_ready(attempt, when_ready)
        return wait_after(desk, result) if wait else result


def _checked(desk: Desk, dispatch_id: str, text: str) -> str:
    findings = gate.text_findings(text)
    if not findings and (others := dispatch_ids(text) - {dispatch_id}):
        findings.append(
            Finding("dispatch-id", f"this is the brief of {min(others)}; give it to `send` instead")
        )
    command, _ = split_command(text.lstrip())
    if command and (command in LOCAL_COMMANDS or re.fullmatch(r"/[\w.-]+(:[\w.-]+)+", command)):
        text = text.lstrip()
    elif command and re.fullmatch(r"/[\w-]*", command):
        allowed = ", ".join(("/plugin:name", *LOCAL_COMMANDS))
        findings.append(
            Finding("command", f"only {allowed} may lead a follow-up; put {command} in backticks", 1)
        )
    elif command:
        text = f" {text.lstrip()}"  # A path; the space keeps it from being taken for a command.
    if findings:
        audit.record(
            desk.repo, "refusal", dispatch_id, findings=[*map(str, findings)], sha256=audit.digest(text)
        )
        raise refusal(findings, (), "Nothing was typed.")
    return text


def _begin(tracker: Tracker, last: Turn, text: str, add_footprint: Sequence[str]) -> Turn:
    if last.state is State.STALLED:
        raise Stalled(f"turn {last.number} is stalled, so nothing was typed: {last.detail}")
    if last.state is State.GONE:
        raise TurnFailed(last.detail)
    if not Path(tracker.marker.worktree, ".git").exists():
        raise PaneNotReady(
            f"{tracker.marker.worktree} has been deleted; `close` {last.dispatch_id}, and send it again"
        )
    grant.check(tracker, add_footprint)
    if not last.state.is_over and last.state is not State.PARKED:
        tracker.seat.composer(tracker.seen.progress.cursor)  # Names the dialog, or the running turn.
        raise Starting(f"turn {last.number} has not ended; `wait` for it, or add --when-ready SECONDS")
    progress = tracker.seen.progress
    leftover = tracker.text(last) if progress.returned or progress.rejected else None
    command, _ = split_command(text)
    if progress.returned and command not in (None, "/clear"):
        raise Refused(
            f"the agent gave turn {last.number} back; `dispatch-ticket resubmit {last.dispatch_id}` first"
        )
    if progress.returned and not command:
        text = f"{leftover}\n\n{text}"
    cursor = make_way(tracker.seat, text, leftover)
    grant.grant(tracker, add_footprint)
    audit.record(tracker.repo, "say", last.dispatch_id, turn=last.number + 1, sha256=audit.digest(text))
    return tracker.begin(text, cursor)


def _repeat(tracker: Tracker, last: Turn, number: int, text: str, receipt_timeout: float | None) -> Dispatch:
    from dispatcher.commands.resubmit import finish_turn

    earlier = tracker.ledger.turn(last.token, number)
    if not earlier or not (tracker.text(earlier) == text or tracker.text(earlier).endswith(f"\n\n{text}")):
        fault = f"turn {number} had other words" if earlier else f"there is no turn {number}"
        raise Refused(
            f"{fault}, and the next is {last.number + 1}; nothing was typed. Use --turn {last.number + 1}"
        )
    if earlier.number == last.number and last.state is State.STALLED:
        return finish_turn(tracker, last, receipt_timeout)
    return receipt(tracker, last)
