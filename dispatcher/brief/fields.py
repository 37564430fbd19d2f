"""The fields of a brief: their names in text and in YAML, and what kind of value each holds."""

from collections.abc import Mapping
from enum import Enum
from functools import cache
from typing import NamedTuple

from dispatcher.brief.settings import OF_THE_AGENT, SETTINGS
from dispatcher.reading.names import fold


class Kind(Enum):
    WORD = "a name or ref, which a remark in parentheses may follow"
    NAME = "a name or path that can hold spaces, which a remark may follow"
    PROSE = "free text"
    POINTS = "a list of sentences"
    PATHS = "a list of paths"


class Field(NamedTuple):
    label: str
    kind: Kind
    about: str

    @property
    def key(self) -> str:
        """Its name in a typed brief."""
        return self.label.lower().replace("-", "_").replace(" ", "_")

    @property
    def is_setting(self) -> bool:
        """Whether it is one of `brief/settings.py`, and not a project's own field of that name."""
        return self.key in SETTINGS and self.kind is Kind.WORD

    @property
    def takes_list(self) -> bool:
        """Whether a typed brief may give it as a list of texts."""
        return self is not COMMAND and self.kind not in (Kind.WORD, Kind.NAME)


# In the order of a rendered brief.
BUILT_IN = (
    Field("Dispatch-Id", Kind.WORD, "Names the dispatch. By default <role>-<ticket>, in lower case."),
    Field("Role", Kind.WORD, "A role of the project. With a thread_id: the agent's angle, in free text."),
    Field("Genre", Kind.WORD, "Decides which content rules apply. By default the role's."),
    Field("Ticket", Kind.NAME, "The ticket's key or number."),
    Field("Closes", Kind.WORD, "The GitHub issue that landing the work closes, as 12 or owner/repo#12."),
    Field("After", Kind.PATHS, "For `run`: the tickets or ids that must have landed before this one starts."),
    Field("Thread-Id", Kind.NAME, "Makes this a research brief, and names the question that it is part of."),
    Field("Workspace", Kind.NAME, "The tmux session. By default the main checkout's folder name."),
    Field("Branch", Kind.WORD, "The agent's branch. By default the ticket, in lower case."),
    Field("Base", Kind.WORD, "The branch, tag or commit that the work starts from."),
    Field("Commit", Kind.WORD, "The commit to review."),
    Field("Worktree", Kind.NAME, "An absolute path. By default <worktree_root>/<id>."),
    Field("Isolation", Kind.WORD, "worktree or none. By default the role's."),
    Field("Footprint", Kind.PATHS, "The paths and globs that the agent may change."),
    Field("Cites", Kind.PATHS, "Where the bug is, as file:line or file:first-last at the base."),
    Field("Inputs", Kind.PATHS, "Files and folders to copy from the main checkout into the worktree."),
    Field("Output path", Kind.NAME, "A file that the agent must write; it is copied to the main checkout."),
    Field("Tool quota", Kind.WORD, "How many tool calls a turn may make."),
    Field("Write budget", Kind.WORD, "How many of those calls are kept for writing the output."),
    Field("Pacing instruction", Kind.PROSE, "What the agent is told when only the write budget is left."),
    Field("Angle", Kind.PROSE, "A researcher's part of the question. By default the text of role."),
    Field("Owner intent", Kind.PROSE, "Why the owner wants this."),
    Field("Spec", Kind.PROSE, "What to do. Any Markdown."),
    Field("Criteria", Kind.POINTS, "What must be true of the result."),
    Field("Must pass", Kind.POINTS, "Checks of the project's, each with arguments, that the work must pass."),
    Field(
        "Retries", Kind.WORD, "How often a failed check is sent back. By default the role's or the config's."
    ),
    Field("Time limit", Kind.WORD, "How long each turn may work, as 90s, 30m or 2h."),
    Field("Token budget", Kind.WORD, "How many input and output tokens the dispatch may spend, as 200k."),
    Field("Runtime", Kind.WORD, "The agent CLI to launch. By default the role's."),
    Field("Model", Kind.WORD, "The model, for that runtime. By default the role's."),
    Field("Effort", Kind.WORD, "The model's effort, for that runtime. By default the role's."),
)
COMMAND = Field("Command", Kind.PROSE, "The slash command of line 1. By default the role's.")
_ALIASES = {"acceptancecriteria": "criteria", "quota": "toolquota", "pacing": "pacinginstruction"}

Fields = Mapping[str, Field]


@cache
def known_fields(project_names: tuple[str, ...] = ()) -> Fields:
    """Return the built-in fields and a project's own, by folded name. An alias is a second name."""
    known = {fold(field.label): field for field in BUILT_IN}
    known |= {alias: known[name] for alias, name in _ALIASES.items()}
    for name in project_names:
        label = name[0].upper() + name[1:].replace("_", " ")
        # A project's own `Effort` or `Model` is about the ticket, and must choose no agent.
        if fold(name) not in known or fold(name) in OF_THE_AGENT:
            known[fold(name)] = Field(label, Kind.PROSE, "A field of this project.")
    return known


def distinct_fields(known: Fields) -> list[Field]:
    """Return each field once, whatever aliases it has, in the order of a rendered brief."""
    return list(dict.fromkeys(known.values()))
