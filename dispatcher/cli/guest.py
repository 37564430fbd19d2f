"""`guest`, which another machine runs over `ssh`, once for each request."""

import gc
import signal
import sys

from dispatcher.model.errors import explaining_os_errors


def main() -> None:
    # So that a terminated request undoes its work, as an interrupted one does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with explaining_os_errors():
            _serve()
    except (Exception, KeyboardInterrupt) as error:
        from dispatcher.cli import failures

        sys.exit(failures.report(error, None, as_json=False))


def _serve() -> None:
    if sys.argv[2:] == ["examine"]:
        from dispatcher.guests import examining

        examining.serve()
        return
    # Imports make no garbage, and searching them for it is a good part of a short request.
    gc.disable()
    from dispatcher.guests import serving

    gc.freeze()
    gc.enable()
    serving.serve()
