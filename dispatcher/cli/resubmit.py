from dispatcher.cli import dispatches
from dispatcher.cli.options import Id, ReceiptTimeout, RecordedSocket, Timeout, Wait, WhenReady
from dispatcher.cli.output import Json
from dispatcher.commands.resubmit import resubmit


def command(
    dispatch_id: Id,
    wait: Wait = False,
    timeout: Timeout = None,
    receipt_timeout: ReceiptTimeout = None,
    when_ready: WhenReady = 0,
    socket: RecordedSocket = None,
    as_json: Json = False,
) -> None:
    """Finish a stalled submit. Safe to repeat."""
    result = resubmit(
        dispatch_id, receipt_timeout=receipt_timeout, when_ready=when_ready, wait=wait, timeout=timeout
    )
    dispatches.finish(result, as_json, wait)
