from dispatcher.cli import dispatches
from dispatcher.cli.options import Id, RecordedSocket
from dispatcher.cli.output import Json
from dispatcher.ops.interrupt import interrupt


def command(dispatch_id: Id, socket: RecordedSocket = None, as_json: Json = False) -> None:
    """Stop the running turn, so that the next `say` works."""
    dispatches.finish(interrupt(dispatch_id), as_json, waited=False)
