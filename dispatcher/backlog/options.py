"""The options of `run`."""

from dataclasses import dataclass

from dispatcher.model.errors import BadInput


@dataclass(frozen=True)
class Options:
    max: int = 4
    review: bool = False
    onto: str | None = None
    land: bool = True
    pr: bool = False
    unchecked: bool = False
    runtime: str | None = None
    socket: str | None = None

    def __post_init__(self) -> None:
        if self.max < 1:
            raise BadInput("--max is how many agents work at once; give 1 or more")
        if self.pr and not self.land:
            raise BadInput("--no-land stops before the pull request that --pr asks for; give one of them")
