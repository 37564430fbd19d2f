"""Where every agent's hook enters. Running agents name this module, so it must stay here across upgrades."""

from dispatcher.hooks.entry import main

__all__ = ["main"]
