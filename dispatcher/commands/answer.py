"""`answer`: reply to the agent's own question. Permission and trust dialogs are a person's alone."""

from collections.abc import Sequence

from dispatcher import gate
from dispatcher.brief.text import normalise
from dispatcher.lifecycle.context import Folder, Ref, current_turn, open_desk
from dispatcher.lifecycle.reports import Dispatch, report
from dispatcher.model.errors import BadInput, PaneNotReady, Refused, refusal
from dispatcher.runtimes.base import Dialog, DialogKind
from dispatcher.store import audit
from dispatcher.system.polling import changes, poll
from dispatcher.turns import composer
from dispatcher.turns.agent_pane import summary
from dispatcher.turns.recorder import Tracker

_OPENING_S = 0.4
_REDRAW_S = 0.15


def answer(dispatch: Ref, choice: str, *, as_text: bool = False, cwd: Folder = None) -> Dispatch:
    """`choice` is an option's number or label (several, with commas, where allowed), or else free text."""
    if not (choice := normalise(choice).strip()):
        raise BadInput("the answer is empty; give an option's number or label, or your own words")
    if findings := gate.text_findings(choice):
        raise refusal(findings, (), "Nothing was typed.")
    with open_desk(cwd) as desk, desk.hold(dispatch) as tracker:
        turn, seat = current_turn(tracker), tracker.seat
        attach = f"`{seat.pane.attach_command()}`"
        if not (dialog := tracker.seen.dialog):
            raise Refused(
                f"{turn.dispatch_id} is {turn.state} and asks nothing; use `dispatch-ticket say` instead"
            )
        picks = [] if as_text or dialog.kind is not DialogKind.QUESTION else _picks(dialog, choice)
        keys = seat.runtime.answer_keys(dialog, picks, "" if picks else choice)
        if dialog.kind is not DialogKind.QUESTION or not keys:
            audit.record(desk.repo, "refusal", turn.dispatch_id, error=f"answer at a {dialog.kind} dialog")
            raise Refused(
                f"only a person may answer this {summary(dialog)}. Nothing was typed; attach with {attach}"
            )
        if dialog.touched:
            raise PaneNotReady(
                f"someone has begun to answer; finish it after {attach}, or `interrupt` the turn"
            )
        said = ", ".join(dialog.options[pick] for pick in picks) or choice
        audit.record(
            desk.repo, "answer", turn.dispatch_id, turn=turn.number, question=dialog.text, answer=said
        )
        if (following := _reply(tracker, dialog, keys)) and following.confirm:
            _reply(tracker, following, [following.confirm])
        return report(tracker, tracker.refresh())


def _picks(dialog: Dialog, choice: str) -> list[int]:
    """The options that `choice` names; none if it is free text."""
    labels = [option.casefold() for option in dialog.options]
    whole = choice.casefold() in labels or not dialog.several
    picks: list[int] = []
    for word in [choice] if whole else map(str.strip, choice.split(",")):
        digits = word.removeprefix("#")
        by_number = int(digits) - 1 if digits.isascii() and digits.isdigit() and len(digits) < 10 else None
        by_label = labels.index(word.casefold()) if word.casefold() in labels else None
        counted = by_number if by_number is not None and 0 <= by_number < len(labels) else None
        if None not in (by_label, counted) and by_label != counted:
            raise BadInput(f"{word} is one option's label and another's number; give a number as '#{word}'")
        if (pick := counted if by_label is None else by_label) is not None:
            picks.append(pick)
        elif by_number is not None:
            raise BadInput(
                f"the options run from 1 to {len(labels)}; add --text to answer {word} in so many words"
            )
        else:
            return []
    return [*dict.fromkeys(picks)]


def _type(tracker: Tracker, dialog: Dialog, keys: Sequence[str]) -> None:
    """Only while that very question is on screen: at the next dialog the same key may approve a tool."""
    seat = tracker.seat

    def sight() -> tuple[object, ...]:
        """What a key must change: the dialog itself if the runtime tells how it is drawn, else the screen."""
        tracker.refresh()
        screen = seat.whole_frame()
        now = seat.activity(tracker.seen.progress.cursor, screen)
        if not now.dialog or (now.dialog.kind, now.dialog.text) != (dialog.kind, dialog.text):
            return ()
        return now.since, now.dialog.drawn or screen.fingerprint

    # A dialog drops keys just after it opens, and an Enter after a dropped paste picks the first option.
    poll(lambda: not sight(), _OPENING_S)
    for key in keys:
        seat.check_listening()
        if not (before := sight()):
            raise PaneNotReady(
                f"the question is no longer on screen; see `dispatch-ticket status {tracker.marker.id}`"
            )
        seat.pane.write(key)
        if not changes(sight, before, composer.ECHO_S):
            raise PaneNotReady(
                f"{seat} did not take the answer; see `dispatch-ticket peek {tracker.marker.id}`"
            )


def _reply(tracker: Tracker, dialog: Dialog, keys: Sequence[str]) -> Dialog | None:
    """Returns the dialog that follows this one, once this one has gone."""
    asked = tracker.seen.since, dialog.text

    def is_open() -> bool:
        tracker.refresh()
        return bool(tracker.seen.dialog and (tracker.seen.since, tracker.seen.dialog.text) == asked)

    _type(tracker, dialog, keys)
    # For a moment the screen may show neither this question nor the next.
    if not poll(lambda: not poll(is_open, _REDRAW_S), composer.ECHO_S):
        raise PaneNotReady(f"the question is still open; see `dispatch-ticket peek {tracker.marker.id}`")
    return tracker.seen.dialog
