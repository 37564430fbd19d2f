"""The runtimes that there are."""

from collections.abc import Sequence

from dispatcher.model.errors import BadInput
from dispatcher.runtimes import claude, codex, gemini, opencode, practice
from dispatcher.runtimes.protocol import Runtime

RUNTIMES = (claude.RUNTIME, codex.RUNTIME, gemini.RUNTIME, opencode.RUNTIME, practice.RUNTIME)


def named(name: str) -> Runtime:
    for runtime in RUNTIMES:
        if runtime.name == name:
            return runtime
    names = ", ".join(runtime.name for runtime in RUNTIMES)
    raise BadInput(f"there is no runtime called {name!r}; choose one of {names}")


def of_process(argv: Sequence[str]) -> Runtime | None:
    """Return the runtime whose agent a process with these arguments is."""
    return next((runtime for runtime in RUNTIMES if runtime.is_process(argv)), None)


def shell_marks() -> list[str]:
    """Return the variables that tell an agent's shell from a person's."""
    marks = ["AI_AGENT"]
    for runtime in RUNTIMES:
        marks += runtime.shell_marks
    return marks
