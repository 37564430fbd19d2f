import typer

from dispatcher.cli.dispatches import table
from dispatcher.cli.options import Socket
from dispatcher.cli.output import Json, print_json, say_out
from dispatcher.commands.doctor import Health, examine
from dispatcher.model.errors import Refused


def command(socket: Socket = None, as_json: Json = False) -> None:
    """Check tmux, git, each agent CLI and the config, with a fix for each fault."""
    checks = examine(socket)
    healthy = all(check.health is not Health.FAULT for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": [check._asdict() for check in checks]})
    else:
        say_out(
            table(
                [(one.health, one.name, one.detail + f"; fix: {one.fix}" * bool(one.fix)) for one in checks]
            )
        )
    raise typer.Exit(0 if healthy else Refused.exit_code)
