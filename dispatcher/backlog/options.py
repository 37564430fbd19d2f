"""The options of `run`."""

from dataclasses import dataclass

from dispatcher.model.errors import BadInput

_DEFAULT_MAX = 4


@dataclass(frozen=True)
class Options:
    max: int | None = None
    review: bool = False
    onto: str | None = None
    land: bool = True
    pr: bool = False
    unchecked: bool = False
    runtime: str | None = None
    socket: str | None = None
    hosts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.max is not None and self.max < 1:
            raise BadInput("--max is how many agents work at once; give 1 or more")
        if self.pr and not self.land:
            raise BadInput("--no-land stops before the pull request that --pr asks for; give one of them")

    @property
    def cap(self) -> int | None:
        """How many agents may work at once, on all hosts together. With None, each host's slots decide."""
        return self.max if self.hosts else self.max or _DEFAULT_MAX
