"""Reading Codex's screen: the composer, the notes above it, and dialogs."""

import re

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.runtimes.values import View
from dispatcher.system.screen import Screen

RULE = "───"
# The columns that the composer's sign, and the space after it, take.
_MARGIN = 2
# The composer's sign has a style of its own. A past prompt and a dialog's choice have the same sign,
# in one style with what follows it.
_STYLED_SIGN = r"(\x1b\[[\d;:]*m)*[›»!]\x1b"
_NOTE = r" to interrupt\)|^  \d+ background terminal|^  \? \d+ question"
# Dim words that are indented further than a note are a tool's output.
_TOOL_OUTPUT = r"   |  [└│↳]"
_CHOICE = r"\s*(?P<pointer>[›>] )?\s*(?P<number>\d+)\. (?P<label>.*)"
_KEY_HINT = r"(?i)\b(enter|esc)\b"
# A dialog's text reaches up to a wide gap, or to the conversation, which starts at the margin.
_ABOVE_DIALOG = r"\n\n\n|(?m:^\S.*$)"
_LOCKED = "This conversation is open in another app"
_WORDS_OF_KIND = {
    DialogKind.PERMISSION: r"Would you like to (run|make|grant|send)|Do you want to approve",
    DialogKind.TRUST: r"Trust this folder\?|Hooks need review",
    DialogKind.LOGIN: r"Choose how you want to use Codex",
}


def view(screen: Screen) -> View:
    box = composer_rows(screen)
    if not box:
        return View(dialog=dialog_on(screen))
    first, *rest = screen.rows[box.start : box.stop]
    # In shell mode, a "!" stands in place of the prompt's sign.
    in_shell_mode = first.startswith("!")
    first_line = first if in_shell_mode else first[_MARGIN:]

    cursor_is_at_start = screen.cursor_x == _MARGIN and screen.cursor_y == box.start
    if cursor_is_at_start and not in_shell_mode:
        if not first_line and not any(rest):
            return View()  # No placeholder: there is a draft below what can be told from the footer.
        if first_line and not screen.bright_rows[box.start][_MARGIN:].strip():
            return View("")  # Only the dim placeholder.

    later_lines = [row[_MARGIN:] for row in rest]
    draft = "\n".join([first_line, *later_lines])
    if not draft.strip():
        return View(draft + " " * (screen.cursor_x - _MARGIN))
    return View(draft, scrolled=first.endswith(" ↑") or draft.endswith(" ↓"))


def composer_rows(screen: Screen) -> range | None:
    """Return the numbers of the composer's rows, if it shows.

    Rules frame it only on some terminals, so it is known by its sign and the cursor in it.
    """
    if screen.cursor_y >= len(screen.rows) - 1:
        return None
    top = screen.cursor_y
    while top > 0 and not screen.rows[top][:1].strip():
        top -= 1
    if not re.match(_STYLED_SIGN, screen.styled.split("\n")[top]):
        return None
    return range(top, _row_below_composer(screen))


def _row_below_composer(screen: Screen) -> int:
    below_cursor = range(screen.cursor_y + 1, len(screen.rows))
    for number in below_cursor:
        if screen.rows[number].startswith(RULE):
            return number
    for number in below_cursor:
        if not screen.rows[number]:
            return number
    return below_cursor.start


def status_notes(screen: Screen) -> str:
    """Return the notes above the composer. They are dim, which the same words in a reply are not."""
    box = composer_rows(screen)
    if not box:
        return ""
    notes = []
    for row, bright in zip(screen.rows[: box.start - 1], screen.bright_rows, strict=False):
        note = re.search(_NOTE, row)
        if note and note[0] not in bright and not re.match(_TOOL_OUTPUT, row):
            notes.append(row)
    return "\n".join(notes)


def has_bare_footer(screen: Screen) -> bool:
    """Whether this is the composer that is drawn before the trust dialog, or the thread, is there."""
    box = composer_rows(screen)
    if not box:
        return False
    return "".join(screen.rows[box.stop + 1 :]).strip() == "? for shortcuts"


def has_lost_daemon(screen: Screen) -> bool:
    """Whether all that the footer offers is to quit."""
    return bool(composer_rows(screen)) and screen.rows[-1].split() == ["^c", "quit"]


def title_spins(screen: Screen) -> bool:
    """Whether the pane's title starts with the spinner, which is made of braille signs."""
    return "\u2800" <= screen.title[:1] <= "\u28ff"


def dialog_on(screen: Screen) -> Dialog | None:
    """Return the dialog on a screen that has no composer."""
    choices = _last_numbered_list(screen)
    has_pointer = any(choice["pointer"] for choice in choices.values())
    footer = screen.tail(3)
    if has_pointer and re.search(_KEY_HINT, footer):
        text = _text_above(screen, min(choices))
        labels = [choice["label"] for choice in choices.values()]
        return Dialog(_kind_of(f"{text} {screen.tail(2)}"), text, labels)
    if _LOCKED in footer:
        return Dialog(DialogKind.OTHER, _LOCKED)
    return None


def _last_numbered_list(screen: Screen) -> dict[int, re.Match[str]]:
    """Return the choices from the last "1." on, by their rows."""
    choices: dict[int, re.Match[str]] = {}
    for number, row in enumerate(screen.rows):
        choice = re.fullmatch(_CHOICE, row)
        if not choice:
            continue
        if choice["number"] == "1":
            choices = {number: choice}
        elif choices:
            choices[number] = choice
    return choices


def _text_above(screen: Screen, first_choice: int) -> str:
    above = "\n".join(screen.rows[:first_choice]).rstrip()
    text = re.split(_ABOVE_DIALOG, above)[-1]
    return "\n".join(row.strip() for row in text.split("\n") if row.strip())


def _kind_of(text: str) -> DialogKind:
    unwrapped = " ".join(text.split())
    for kind, words in _WORDS_OF_KIND.items():
        if re.search(words, unwrapped):
            return kind
    return DialogKind.OTHER
