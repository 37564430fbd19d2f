"""The command line: arguments in, text or JSON out. Each verb is a module with a `command`."""

import gc
import sys

# Imports make many objects and no garbage. By default, Python would search them after every 700.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_INTERRUPTED = 130


def main() -> None:
    """Run `dispatch-ticket`, and exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # No person runs `guest`, so it is no verb of `--help`, and starts quicker without typer.
    if sys.argv[1:2] == ["guest"]:
        from dispatcher.cli import guest

        guest.main()
    else:
        try:
            from dispatcher.cli import app
        except KeyboardInterrupt:  # From here on, `app` deals with that.
            sys.exit(_INTERRUPTED)

        app.main()
