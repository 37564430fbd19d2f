"""The backlog that a seed stands for."""

import random
from dataclasses import dataclass, field

_TICKETS_TO_A_SHARED_FILE = 25


@dataclass
class Ticket:
    name: str
    files: list[str]
    route: str  # Two tickets with one route each pass the check alone, and fail it together.
    after: list[str] = field(default_factory=list)
    habits: list[str] = field(default_factory=list)  # What its agent does besides: see `work.sh`.
    is_hopeless: bool = False  # Its agent never mends its bug.
    draws_findings: bool = False  # Its first review asks for changes.

    @property
    def id(self):
        return f"builder-{self.name.lower()}"

    @property
    def spec(self):
        return f"Build <{self.name}>."

    @property
    def brief(self):
        keys = {"role": "builder", "ticket": self.name, "spec": self.spec, "footprint": self.files}
        return keys | {"after": self.after} if self.after else keys


def draw(count, seed):
    chance = random.Random(f"{seed}-tickets")
    shares = {"bug": 0.15, "no-commit": 0.08, "scratch": 0.2, "server": 0.1}
    tickets = []
    for number in range(1, count + 1):
        ticket = Ticket(f"T-{number}", [f"src/t-{number}.txt"], route=f"r{number}")
        ticket.habits = [habit for habit, share in shares.items() if chance.random() < share]
        ticket.draws_findings = chance.random() < 0.2
        # A hopeless one keeps its footprint for good, so it shares none, and nothing comes after it.
        recent = [one for one in tickets[-5:] if not one.is_hopeless]
        kind = chance.random()
        if kind < 0.02:
            ticket.is_hopeless = True
            ticket.habits.append("bug")
        elif kind < 0.25 and recent:
            ticket.after = [chance.choice(recent).name]
        elif kind < 0.45:
            ticket.files.append(f"src/shared-{number // _TICKETS_TO_A_SHARED_FILE}.txt")
        elif kind < 0.55 and recent:
            ticket.route = recent[-1].route
        tickets.append(ticket)
    return tickets
