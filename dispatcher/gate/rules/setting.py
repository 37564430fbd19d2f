"""`runtime`, `model`, `effort`, `time_limit` and `token_budget` each have one value, which fits.

Passes: `Time limit: 30m`
Fails:  `Time limit: 30m` with `Time limit: 2h`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.settings import OF_THE_AGENT, RUNTIMES, SETTINGS, is_prose
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "setting"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for key, setting in SETTINGS.items():
        if brief.typed:
            for value in brief.written_settings(key):
                if not setting.fits(value):
                    yield brief.finding(ID, f"`{key}` is {quoted(value)}; give {setting.wanted}", key)
        elif len(values := brief.usable_settings(key)) > 1:
            problem = f"`{key}` is both {quoted(values[0])} and {quoted(values[1])}"
            yield brief.finding(ID, f"{problem}; remove one, or put it in a quotation (`> `)", key)


def warn(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    """Name a line of a text brief that may have been meant as a setting, and is taken for prose."""
    if brief.typed:
        return
    for key, setting in SETTINGS.items():
        written = brief.written_settings(key)
        if not written or brief.usable_settings(key):
            continue
        value = written[0]
        if key in OF_THE_AGENT and len(value.split()) > 1:
            continue
        advice = f"give {setting.wanted}"
        if not is_prose(key, value):
            advice = f"add a `Runtime:` line, with one of {', '.join(RUNTIMES)}"
        yield brief.finding(
            ID, f"`{key}` is {quoted(value)}, which is taken for prose; to set it, {advice}", key
        )


RULE = Rule(ID, check, warn=warn)
