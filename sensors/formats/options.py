"""What a user can tell a reader."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """Facts that a file leaves out or gets wrong. None leaves each to the reader."""

    units: str | None = None
    up: str | None = None
    rate: float | None = None
