import textwrap
from collections.abc import Iterable
from dataclasses import asdict

from dispatcher.cli.output import Json, print_json, say_out
from dispatcher.commands.demo import Ran, play
from dispatcher.demo.playground import playground


def command(as_json: Json = False) -> None:
    """Try it all with no account, on a practice agent that has no model."""
    with playground() as place:
        if as_json:
            print_json({"ok": True, "steps": [asdict(ran) for ran in play(place)]})
            return
        say_out(
            "Real commands, in a throwaway repository and a private tmux server.\n"
            "The agent is a practice agent: it has no model, and its commits are written in advance."
        )
        _narrate(play(place))
    say_out(
        "\nEvery command did what it should, and the repository and the server are gone.\n"
        "In your own project, start with `dispatch-ticket new`."
    )


def _narrate(steps: Iterable[Ran]) -> None:
    scenes: list[str] = []
    for ran in steps:
        if ran.scene not in scenes:
            scenes.append(ran.scene)
            say_out(f"\n{len(scenes)}. {ran.scene}")
        lines = [f"$ {ran.command}"]
        if ran.output:
            lines.append(ran.output)
        if ran.exit_code:
            lines.append(f"[exit {ran.exit_code}]")
        say_out("\n" + textwrap.indent("\n".join(lines), "   "))
