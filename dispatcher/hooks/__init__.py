"""What runs inside an agent, before each of its tool calls. Start at `entry`, or for an orchestrator
at `guard`.

The hook must stay within three times the start-up of a bare Python. So this package uses plain classes
and `os.path` in place of dataclasses, typing and pathlib, and imports what is slow only where it is needed.
"""
