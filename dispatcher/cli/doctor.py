from dataclasses import asdict

import typer

from dispatcher.cli.options import Socket
from dispatcher.cli.output import Json, print_json, say_out, table
from dispatcher.commands.doctor import examine
from dispatcher.lifecycle.health import Check, Health
from dispatcher.model.errors import Refused


def command(socket: Socket = None, as_json: Json = False) -> None:
    """Check tmux, git, each agent CLI, the config and its hosts, with a fix for each fault."""
    checks = examine(socket)
    healthy = all(check.health is not Health.FAULT for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": [asdict(check) for check in checks]})
    else:
        say_out(table([_row(check) for check in checks]))
    if not healthy:
        raise typer.Exit(Refused.exit_code)


def _row(check: Check) -> list[str]:
    detail = check.detail
    if check.fix:
        detail += f"; fix: {check.fix}"
    return [check.health, check.name, detail]
