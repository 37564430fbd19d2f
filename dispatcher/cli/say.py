from typing import Annotated

import typer

from dispatcher.cli import dispatches
from dispatcher.cli.options import Id, NoSubmit, ReceiptTimeout, RecordedSocket, Timeout, Wait, WhenReady
from dispatcher.cli.output import Json
from dispatcher.commands.say import say
from dispatcher.model.errors import BadInput
from dispatcher.reading import amounts
from dispatcher.reading.files import read_text


def command(
    dispatch_id: Id,
    text: Annotated[str | None, typer.Argument(help="Words, /plugin:name, /compact or /clear.")] = None,
    file: Annotated[
        str | None, typer.Option(metavar="F", help="Take the text from a file; - is stdin.")
    ] = None,
    turn: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=10**9, help="This turn's number: a repeat sends nothing twice."),
    ] = None,
    add_footprint: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Grant one more file or glob. Needs no text.")
    ] = None,
    token_budget: Annotated[
        str | None, typer.Option(metavar="N", help="The dispatch's new budget, in all. Needs no text.")
    ] = None,
    wait: Wait = False,
    timeout: Timeout = None,
    no_submit: NoSubmit = False,
    receipt_timeout: ReceiptTimeout = None,
    when_ready: WhenReady = 0,
    socket: RecordedSocket = None,
    as_json: Json = False,
) -> None:
    """Send a follow-up, as a new turn."""
    if text is not None and file is not None:
        raise BadInput("give TEXT or --file, not both")
    if file is not None:
        text = read_text(file)
    result = say(
        dispatch_id,
        text,
        turn=turn,
        add_footprint=add_footprint or (),
        token_budget=_tokens(token_budget),
        submit=not no_submit,
        receipt_timeout=receipt_timeout,
        when_ready=when_ready,
        wait=wait,
        timeout=timeout,
    )
    dispatches.finish(result, as_json, wait)


def _tokens(written: str | None) -> int | None:
    if written is None:
        return None
    if tokens := amounts.tokens_of(written):
        return tokens
    raise BadInput(f"--token-budget is {written!r}; give a number of tokens, as {amounts.EXAMPLES}")
