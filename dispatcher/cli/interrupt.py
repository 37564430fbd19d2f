from dispatcher.cli import dispatches
from dispatcher.cli.options import Id, RecordedSocket
from dispatcher.cli.output import Json
from dispatcher.commands.interrupt import interrupt
from dispatcher.model.states import State


def command(dispatch_id: Id, socket: RecordedSocket = None, as_json: Json = False) -> None:
    """Stop the running turn, so that the next `say` works."""
    stopped = interrupt(dispatch_id)
    dispatches.show(stopped, as_json)
    if stopped.state is not State.INTERRUPTED:
        dispatches.exit_for(stopped, waited=False)
