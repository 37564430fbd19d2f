"""The command line: arguments in, text or JSON out. Each verb is a module with a `command`."""

import sys


def main() -> None:
    """Run `dispatch-ticket`, and exit."""
    # No person runs `guest`, so it is no verb of `--help`, and starts quicker without typer.
    if sys.argv[1:2] == ["guest"]:
        from dispatcher.cli import guest

        guest.main()
    else:
        from dispatcher.cli import app

        app.main()
