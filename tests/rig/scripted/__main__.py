"""The scripted agent: a stand-in for Claude Code that needs no Node and starts at once.

It shows the screen, and writes the files, that the dispatcher reads from Claude Code, and does what the
stub model says. tests/agents/contract runs on both, which keeps the two alike. It has none of Claude
Code's quirks: a test of those belongs in tests/agents/claude.

It imports little, since it is started hundreds of times.
"""

import os
import signal
import sys

from agent import Agent

OPTIONS = ("--permission-mode", "--plugin-dir", "--settings", "--model", "--effort", "--resume")


def parse_options(words):
    options = dict(zip(words[::2], [*words[1::2], ""], strict=False))
    for option in options:
        if option not in OPTIONS:
            sys.exit(f"error: unknown option '{option}'")
    return options


def main():
    if sys.argv[1:] == ["--version"]:
        print("0.0.0 (scripted)")
        return
    agent = Agent(parse_options(sys.argv[1:]))
    for ending in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(ending, lambda *_: sys.exit())
    try:
        agent.run()
    finally:
        os.unlink(agent.session.status_path)


main()
