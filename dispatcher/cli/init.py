from dispatcher.cli.output import Json, print_json, say_out
from dispatcher.commands.init import init


def command(as_json: Json = False) -> None:
    """Copy the default config and roles into .dispatch/, for you to change. No other command needs this."""
    outcome = {what: [str(path) for path in paths] for what, paths in init()._asdict().items()}
    if as_json:
        print_json(outcome)
    else:
        say_out("\n".join(f"{what} {path}" for what, paths in outcome.items() for path in paths))
