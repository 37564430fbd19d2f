"""`answer`: reply to the agent's own question. Permission and trust dialogs are a person's alone."""

import re

from dispatcher.brief.pasting import text_findings
from dispatcher.brief.text import normalise
from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.lifecycle.looking import current_turn, look
from dispatcher.lifecycle.reports import report
from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.model.dispatch import Dispatch, Ref
from dispatcher.model.errors import BadInput, PaneNotReady, Refused, refusal
from dispatcher.store import audit
from dispatcher.turns.questions import reply_to
from dispatcher.turns.recorder import TurnRecorder

_NUMBER = re.compile(r"#?([0-9]{1,9})")


def answer(dispatch: Ref, choice: str, *, as_text: bool = False, cwd: Folder = None) -> Dispatch:
    """Answer with an option's number or label (several, with commas, where allowed), or with free text."""
    choice = normalise(choice).strip()
    if not choice:
        raise BadInput("the answer is empty; give an option's number or label, or your own words")
    if findings := text_findings(choice):
        raise refusal(findings, (), "Nothing was typed.")
    with open_context(cwd) as context, context.hold(dispatch) as recorder:
        if recorder.marker.host:
            from dispatcher.hosts import steering  # Only a dispatch on a host needs it.

            return steering.answer(context, recorder.marker, choice, as_text)
        turn = current_turn(recorder)
        dialog = recorder.outcome.dialog
        if not dialog:
            raise Refused(
                f"{turn.dispatch_id} is {turn.state} and asks nothing; use `dispatch-ticket say` instead"
            )
        if dialog.kind is not DialogKind.QUESTION:
            raise _only_a_person(recorder, dialog)
        picks = [] if as_text else _picks(dialog, choice)
        keys = _keys(recorder, dialog, picks, choice)
        said = ", ".join(dialog.options[pick] for pick in picks) or choice
        audit.record(
            context.repo, "answer", turn.dispatch_id, turn=turn.number, question=dialog.text, answer=said
        )
        reply_to(recorder, dialog, keys)
        return report(recorder, look(recorder))


def _keys(recorder: TurnRecorder, dialog: Dialog, picks: list[int], choice: str) -> list[str]:
    """Return the keys that give the answer. Raises if it cannot be given safely."""
    agent = recorder.agent
    keys = agent.runtime.input.answer_keys(dialog, picks, "" if picks else choice)
    if not keys:
        raise _only_a_person(recorder, dialog)
    if dialog.touched:
        raise PaneNotReady(
            f"someone has begun to answer; finish it after {agent.attach}, or `interrupt` the turn"
        )
    return list(keys)


def _only_a_person(recorder: TurnRecorder, dialog: Dialog) -> Refused:
    audit.record(recorder.repo, "refusal", recorder.marker.id, error=f"answer at a {dialog.name}")
    attach = recorder.agent.attach
    return Refused(f"only a person may answer this {dialog}. Nothing was typed; attach with {attach}")


def _picks(dialog: Dialog, choice: str) -> list[int]:
    """Return the options that `choice` names, counted from 0. There are none if it is free text."""
    labels = [option.casefold() for option in dialog.options]
    words = [choice]
    if dialog.several and choice.casefold() not in labels:
        words = [word.strip() for word in choice.split(",")]
    picks = []
    for word in words:
        pick = _pick(labels, word)
        if pick is None:
            return []
        if pick not in picks:
            picks.append(pick)
    return picks


def _pick(labels: list[str], word: str) -> int | None:
    by_label = labels.index(word.casefold()) if word.casefold() in labels else None
    number = _NUMBER.fullmatch(word)
    if not number:
        return by_label
    by_number = int(number[1]) - 1
    if by_number not in range(len(labels)):
        if by_label is None:
            raise BadInput(
                f"the options run from 1 to {len(labels)}; add --text to answer {word} in so many words"
            )
        return by_label
    if by_label not in (None, by_number):
        raise BadInput(f"{word} is one option's label and another's number; give a number as '#{word}'")
    return by_number
