"""Hand tickets to coding agents in tmux: checked, delivered once, watched."""

__version__ = "0.1.0"

# Hooks and watchers import this package too, so it loads nothing until a name is used; not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dispatcher.brief.model import Brief as Brief
    from dispatcher.brief.model import FleetBrief as FleetBrief
    from dispatcher.commands.answer import answer as answer
    from dispatcher.commands.check import check as check
    from dispatcher.commands.close import close as close
    from dispatcher.commands.diff import diff as diff
    from dispatcher.commands.fleet import Fleet as Fleet
    from dispatcher.commands.interrupt import interrupt as interrupt
    from dispatcher.commands.land import land as land
    from dispatcher.commands.lint import validate as validate
    from dispatcher.commands.log import log as log
    from dispatcher.commands.peek import peek as peek
    from dispatcher.commands.prune import prune as prune
    from dispatcher.commands.render import render_brief as render_brief
    from dispatcher.commands.resubmit import resubmit as resubmit
    from dispatcher.commands.resume import resume as resume
    from dispatcher.commands.run import run as run
    from dispatcher.commands.say import say as say
    from dispatcher.commands.send import send as send
    from dispatcher.commands.status import status as status
    from dispatcher.commands.status import status_all as status_all
    from dispatcher.commands.wait import wait as wait
    from dispatcher.model.backlog import Outcome as Outcome
    from dispatcher.model.backlog import TicketResult as TicketResult
    from dispatcher.model.dispatch import Dispatch as Dispatch
    from dispatcher.model.errors import BadInput as BadInput
    from dispatcher.model.errors import DispatchError as DispatchError
    from dispatcher.model.errors import Finding as Finding
    from dispatcher.model.errors import PaneNotReady as PaneNotReady
    from dispatcher.model.errors import Refused as Refused
    from dispatcher.model.errors import Stalled as Stalled
    from dispatcher.model.errors import TurnFailed as TurnFailed
    from dispatcher.model.errors import Unreachable as Unreachable
    from dispatcher.model.states import State as State
else:
    # The module that defines each of the names above.
    _HOMES = {
        "Brief": "brief.model",
        "FleetBrief": "brief.model",
        "answer": "commands.answer",
        "check": "commands.check",
        "land": "commands.land",
        "close": "commands.close",
        "Fleet": "commands.fleet",
        "interrupt": "commands.interrupt",
        "validate": "commands.lint",
        "log": "commands.log",
        "diff": "commands.diff",
        "peek": "commands.peek",
        "prune": "commands.prune",
        "render_brief": "commands.render",
        "resubmit": "commands.resubmit",
        "resume": "commands.resume",
        "run": "commands.run",
        "Outcome": "model.backlog",
        "TicketResult": "model.backlog",
        "say": "commands.say",
        "send": "commands.send",
        "status": "commands.status",
        "status_all": "commands.status",
        "wait": "commands.wait",
        "Dispatch": "model.dispatch",
        "BadInput": "model.errors",
        "DispatchError": "model.errors",
        "Finding": "model.errors",
        "PaneNotReady": "model.errors",
        "Refused": "model.errors",
        "Stalled": "model.errors",
        "TurnFailed": "model.errors",
        "Unreachable": "model.errors",
        "State": "model.states",
    }
    __all__ = list(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return sorted({*globals(), *_HOMES})
