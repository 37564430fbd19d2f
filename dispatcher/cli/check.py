from dispatcher.cli import dispatches
from dispatcher.cli.options import Id, RecordedSocket
from dispatcher.cli.output import Json
from dispatcher.commands.check import check


def command(dispatch_id: Id, socket: RecordedSocket = None, as_json: Json = False) -> None:
    """Run the project's checks on a dispatch's work afresh."""
    dispatches.finish(check(dispatch_id), as_json)
