"""What one `send` knows of those that go with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dispatcher.model.claim import Claim


@dataclass
class Company:
    """The other briefs that are being sent at the same time, as in a fleet."""

    claims: Sequence[Claim] = ()  # They may not be live yet.
    is_called_off: Callable[[], bool] = lambda: False  # Ctrl-C does not reach a sender in a thread.

    def stop_if_called_off(self) -> None:
        if self.is_called_off():
            raise KeyboardInterrupt
