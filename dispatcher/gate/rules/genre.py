"""`Genre:` names a genre of the project, which decides the content rules.

Passes: `Genre: chore`
Fails:  `Genre: epic`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.absent import absent
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import hint, quoted

ID = "genre"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    genres = facts.project.config.genres
    yield from absent(brief, ID, "genre", f"one of {', '.join(genres)}")
    if brief.genre and brief.genre not in genres:
        message = f"there is no genre {quoted(brief.genre)}{hint(brief.genre, genres)}"
        yield brief.finding(ID, message, "genre")


RULE = Rule(ID, check)
