"""The verbs that only pass a dispatch's id on to its host."""

from dataclasses import dataclass

from dispatcher.hosts import asking, exchange, inbound, messages, mirroring, sending, ssh
from dispatcher.lifecycle.context import Context
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import ConnectionLost
from dispatcher.model.history import Diff
from dispatcher.model.hosts import Host
from dispatcher.store.markers import Marker

_SSH_FAILED = 255


def answer(context: Context, marker: Marker, choice: str, as_text: bool) -> Dispatch:
    return asking.act(context, marker, messages.Answer(choice, as_text), logged_as="answer")


def interrupt(context: Context, marker: Marker) -> Dispatch:
    return asking.act(context, marker, messages.Interrupt(), logged_as="interrupt")


def resubmit(context: Context, marker: Marker, receipt_timeout: float | None) -> Dispatch:
    if sending.is_unconfirmed(context.repo, marker):
        return sending.finish(context, marker)
    return asking.act(context, marker, messages.Resubmit(receipt_timeout), logged_as="resubmit")


def resume(context: Context, marker: Marker, fresh: bool) -> Dispatch:
    return asking.act(context, marker, messages.Resume(fresh), logged_as="resume")


def check(context: Context, marker: Marker) -> Dispatch:
    return asking.act(context, marker, messages.Check())


def peek(context: Context, marker: Marker, lines: int) -> tuple[Dispatch, str]:
    reply = asking.ask(context, marker, messages.Peek(lines), with_settings=False)
    return asking.report_after(context, marker, reply), reply.screen


def diff(context: Context, marker: Marker, turn: int | None) -> Diff:
    """Return the diff of a live or a closed dispatch. Its two trees come home with the answer."""
    host = marker.host
    assert host
    about = [mirroring.known(context, marker)]
    reply = exchange.ask(context.repo, host, marker.home_name, messages.ShowDiff(turn), about)
    if reply.failure:
        raise exchange.error_of(host, reply.failure)
    try:
        if not reply.diff:
            raise ValueError("it holds no diff")
        for tree in (reply.diff.before, reply.diff.after):
            inbound.check_object(context.repo, tree, "tree")
    except ValueError as error:
        raise exchange.bad_answer(host, str(error)) from None
    return Diff(marker.id, turn, reply.diff.before, reply.diff.after, reply.diff.paths, reply.diff.not_stored)


@dataclass
class HostedPane:
    host: Host
    dispatch_id: str

    def attach(self) -> None:
        """Take the user there. The host's own `attach` says why, if it cannot."""
        exit_code = ssh.run_in_terminal(self.host, "attach", self.dispatch_id)
        if exit_code == _SSH_FAILED:
            raise ConnectionLost(f"the connection to {self.host.name} was lost; attach again")
        if exit_code:
            raise exchange.error_of(
                self.host, messages.Failure(exit_code, "`attach` failed, as it says above")
            )
