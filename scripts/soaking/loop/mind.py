"""What the stub model answers, and its record of what it was asked."""

import itertools
import json
import re
import shlex
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from rig.model import Say, Shell

WORK = Path(__file__).with_name("work.sh")
_DISPATCH = re.compile(r"Dispatch-Id: (builder|reviewer)-(t-\d+)")
_SENT_BACK = re.compile(r"The check `|conflict|A reviewer asks|Your work is not complete")


@dataclass
class Heard:
    """What the model has had from one ticket's builder."""

    openings: int = 0  # Requests in which the brief is the last thing said.
    most_copies: int = 0  # Of the spec, in one request.
    folders: set[str] = field(default_factory=set)


class Mind:
    """It goes by the conversation alone, so an agent that was killed and resumed carries on."""

    def __init__(self, tickets, journal):
        self.heard = defaultdict(Heard)
        self.reviews = Counter()
        self._tickets = {ticket.name: ticket for ticket in tickets}
        self._journal = str(journal)
        self._serial = itertools.count(1)

    def answer(self, request):
        body, request.body = request.body, {}  # Thousands of them would fill the memory.
        named = _DISPATCH.search(request.text)
        if not named:
            return Say("I have had no brief.")
        ticket = self._tickets[named[2].upper()]
        prompt = _new_prompt(body)
        if named[1] == "reviewer":
            return self._review(ticket, prompt)
        heard = self.heard[ticket.name]
        heard.openings += ticket.spec in prompt
        heard.most_copies = max(heard.most_copies, request.text.count(ticket.spec))
        heard.folders.update(re.findall(r"[Ww]orking directory: ([^\\\"]+)", json.dumps(body)))
        return self._build(ticket, request) if prompt else Say("Built.")

    def _mark(self, ticket):
        return f"mark-{ticket.name}-{next(self._serial)}"

    def _build(self, ticket, request):
        follow_ups = [prompt for prompt in request.prompts if ticket.spec not in prompt]
        habits = ticket.habits
        if any(_SENT_BACK.search(text) for text in follow_ups if not text.startswith("<system-reminder")):
            habits = ["bug"] if ticket.is_hopeless else ["mend"]
        arguments = [self._journal, self._mark(ticket), ticket.route, ",".join(habits), *ticket.files]
        return Shell(shlex.join(["sh", str(WORK), *arguments]))

    def _review(self, ticket, prompt):
        if prompt and ticket.draws_findings:
            mark = f"{self._mark(ticket)}-review."
            journal = shlex.quote(self._journal)
            return Shell(f"echo {mark} >> remarks.scratch && echo {mark} remarks.scratch >> {journal}")
        self.reviews[ticket.name] += 1
        if ticket.draws_findings and self.reviews[ticket.name] == 1:
            return Say("Verdict: needs changes\n\nAdd a line.")
        return Say("Verdict: ready")


def _new_prompt(body):
    """Return what was typed since the agent's last step, which is nothing after a tool's result."""
    said = []
    for message in body["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if message["role"] == "assistant" or block["type"] == "tool_result":
                said = []
            elif message["role"] == "user" and not block.get("text", "").startswith("<system-reminder"):
                said.append(block.get("text", ""))
    return said[-1] if said else ""
