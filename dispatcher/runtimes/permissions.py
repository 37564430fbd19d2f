"""What an agent's own settings let it do unasked. Each runtime works that out; the words are the same."""

from dataclasses import dataclass
from enum import StrEnum

# A command that stands for the agent's commits, to try its rules on.
COMMIT = "git commit -m message"


class Decision(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


@dataclass
class Permissions:
    """What happens when the agent edits a file, and when it runs `git commit`."""

    edit: Decision = Decision.ALLOW
    commit: Decision = Decision.ALLOW
    remedy: str = ""  # The setting that would allow both, as an instruction.

    def refusal(self, title: str) -> str | None:
        """Return why the agent that has this title can commit no work, if so."""
        if self.edit is Decision.DENY:
            return f"{title} is set up to refuse edits, so it has nothing to commit. To let it, {self.remedy}"
        if self.commit is Decision.DENY:
            return f"{title} is set up to refuse `git commit`. To let it commit, {self.remedy}"
        return None

    def warning(self, title: str) -> str | None:
        """Return where the agent that has this title first stops to ask a person, if it does."""
        if Decision.ASK not in (self.edit, self.commit):
            return None
        step = "edit" if self.edit is Decision.ASK else "commit"
        return f"{title} will stop to ask a person at its first {step}. To let it work alone, {self.remedy}"


def in_role(runtime: str, args: str) -> str:
    """Return the instruction to give a role these arguments."""
    setting = f"runtimes: {{{runtime}: {{args: [{args}]}}}}"
    return f"put `{setting}` in the front matter of .dispatch/roles/ROLE.md"
