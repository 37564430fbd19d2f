from dispatcher.cli.output import Json, print_json, say_out
from dispatcher.commands.init import init
from dispatcher.project.checks_proposal import config_lines
from dispatcher.project.setup_proposal import config_line


def command(as_json: Json = False) -> None:
    """Copy the default config and roles into .dispatch/, for you to change. No other command needs this."""
    outcome = init()
    created = [str(path) for path in outcome.created]
    kept = [str(path) for path in outcome.kept]
    if as_json:
        print_json({"created": created, "kept": kept, "setup": outcome.setup, "checks": outcome.checks})
        return
    for path in created:
        say_out(f"created {path}")
    for path in kept:
        say_out(f"kept {path}")
    if outcome.setup and outcome.config_is_new:
        say_out(f"each new worktree will be set up by this line of the config: {config_line(outcome.setup)}")
    elif outcome.setup:
        say_out(f"to set up each new worktree, add this line to the config: {config_line(outcome.setup)}")
    if outcome.checks:
        say_out("no checks are on, since they would run an agent's code outside its sandbox")
        step = "uncomment these lines in" if outcome.config_is_new else "add these lines to"
        say_out(f"to have each agent's commits checked, {step} the config:")
        say_out("\n".join(config_lines(outcome.checks)))
