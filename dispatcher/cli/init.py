from dispatcher.cli.output import Json, print_json, say_out
from dispatcher.commands.init import init


def command(as_json: Json = False) -> None:
    """Copy the default config and roles into .dispatch/, for you to change. No other command needs this."""
    outcome = init()
    created = [str(path) for path in outcome.created]
    kept = [str(path) for path in outcome.kept]
    if as_json:
        print_json({"created": created, "kept": kept})
        return
    for path in created:
        say_out(f"created {path}")
    for path in kept:
        say_out(f"kept {path}")
