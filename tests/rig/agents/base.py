import json
import shutil
from abc import ABC, abstractmethod
from pathlib import Path

from dispatcher.system.bundle import SKILLS

AGENT_BIN = Path(__file__).parents[3] / ".tools/agents/node_modules/.bin"


class AgentRig(ABC):
    """How to run one agent CLI offline, and the wire format of its model."""

    name: str
    # Arguments that the role passes at launch so that tools run unasked, `Shell(ask=True)` apart.
    role_args: tuple[str, ...] = ()
    # Whether the role needs `allow_commits`.
    is_sandboxed = False
    # Whether a launched agent has the fence.
    fenced = True

    def install(self, world):
        """Put the CLI, and the Node that it may need, on the world's PATH."""
        program = AGENT_BIN / self.name
        assert program.exists(), f"{self.name} is not installed; scripts/test installs it"
        (world.bin / self.name).symlink_to(program)
        if not (world.bin / "node").exists():
            (world.bin / "node").symlink_to(shutil.which("node"))

    @abstractmethod
    def configure(self, world):
        """Write the CLI's config under `world.home`, trusting `world.repo`; add to `world.env`."""

    @abstractmethod
    def by_hand(self, world):
        """The argv of a person who has the `flow` skills installed, installing them if need be."""

    @abstractmethod
    def is_ready(self, screen):
        """Whether the screen shows a composer that takes input."""

    @abstractmethod
    def serves(self, path):
        """Whether a POST to `path` is this CLI's."""

    @abstractmethod
    def parse(self, body):
        """The `Request`, or None for a side request such as a title."""

    @abstractmethod
    def respond(self, steps, body):
        """(content type, text) of a reply that holds these steps."""

    def ran_skill(self, request, name):
        """Whether the model was given the text of the `flow` skill `name`."""
        first_line = (
            (SKILLS / "skills" / name / "SKILL.md").read_text().split("---", 2)[2].strip().split("\n")[0]
        )
        return json.dumps(first_line)[1:-1] in json.dumps(request.body)

    def escaped(self, text):
        """A plain prompt as the model is to get it, on a CLI where it takes an escape to stay text."""
        return text

    def error(self, fail):
        return {"type": "error", "error": {"type": "invalid_request_error", "message": fail.message}}


def event_stream(events, named=True):
    def frame(event):
        name = f"event: {event['type']}\n" if named else ""
        return f"{name}data: {json.dumps(event)}\n\n"

    return "text/event-stream", "".join(map(frame, events))
