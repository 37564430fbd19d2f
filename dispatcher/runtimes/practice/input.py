"""Typing into the practice agent."""

from dispatcher.runtimes.practice.screen import drawn
from dispatcher.runtimes.protocol import Input
from dispatcher.runtimes.terminal import command_of
from dispatcher.runtimes.values import Agent, Encoded, Keys
from dispatcher.system.screen import Screen

CLEAR = "\x15"


class PracticeInput(Input):
    def encode(self, text: str, agent: Agent | None) -> Encoded:
        return Encoded(pieces=[text], expected=text, collapsed=[drawn(text)], command=command_of(text))

    def keys(self, screen: Screen) -> Keys:
        return Keys(clear=CLEAR, interrupt=())


INPUT = PracticeInput()
