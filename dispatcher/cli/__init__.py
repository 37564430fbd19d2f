"""The command line: arguments in, text or JSON out. Each verb is a module with a `command`."""

from dispatcher.cli.app import VERBS, main

__all__ = ["VERBS", "main"]
