"""Keys, pastes and slash commands, as every agent CLI takes them."""

ENTER = "\r"
ESCAPE = "\x1b"
BACKSPACE = "\x7f"
# Commands of the CLI's own, with no model turn.
LOCAL_COMMANDS = ("/compact", "/clear")


def pasted(*pieces: str) -> str:
    """Return each piece as a bracketed paste of its own."""
    return "".join(f"\x1b[200~{piece}\x1b[201~" for piece in pieces)


def command_of(text: str) -> str | None:
    """Return the slash command that a text begins with. A leading space keeps a slash as text."""
    if not text.startswith("/"):
        return None
    return text.split(maxsplit=1)[0]


def arguments_of(text: str) -> str:
    """Return what follows a text's slash command, or all of it if it has none."""
    command = command_of(text)
    return text.removeprefix(command).lstrip() if command else text
