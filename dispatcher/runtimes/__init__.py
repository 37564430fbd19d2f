"""The agent CLIs. Each module here but `base` has a `RUNTIME`, and adding a module adds a runtime."""

import importlib
import os
from collections.abc import Iterator, Sequence

from dispatcher.model.errors import BadInput
from dispatcher.runtimes.base import Runtime


def names() -> list[str]:
    modules = (file.removesuffix(".py") for file in os.listdir(__path__[0]))
    return sorted(name for name in modules if name != "base" and name[0] not in "_.")


def named(name: str) -> Runtime:
    if name not in names():
        raise BadInput(f"there is no runtime called {name!r}; choose one of {', '.join(names())}")
    runtime: Runtime = importlib.import_module(f"{__name__}.{name}").RUNTIME
    return runtime


def every() -> Iterator[Runtime]:
    return map(named, names())


def of_process(argv: Sequence[str]) -> Runtime | None:
    return next((runtime for runtime in every() if runtime.is_process(argv)), None)


def shell_marks() -> list[str]:
    """The variables that tell an agent's shell from a person's."""
    return ["AI_AGENT", *(mark for runtime in every() for mark in runtime.shell_marks)]
