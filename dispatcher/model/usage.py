"""Tokens that were spent, counted in the same way on every runtime."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    """No token is in two of the numbers."""

    input_tokens: int = (
        0  # Sent to the model, and not read from its cache. What was written to the cache is here.
    )
    output_tokens: int = 0  # Written by the model, its reasoning included.
    cached_tokens: int = 0  # Sent to the model, and read from its cache.

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
        )

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens - other.input_tokens,
            self.output_tokens - other.output_tokens,
            self.cached_tokens - other.cached_tokens,
        )

    @property
    def budgeted_tokens(self) -> int:
        """What counts against a `token_budget`. Not the cache, which every reply reads again."""
        return self.input_tokens + self.output_tokens
