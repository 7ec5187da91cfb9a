"""What a user can tell a reader."""

from dataclasses import dataclass

from sensors.errors import InputError

KINDS = ("skeleton", "hands", "depth", "face")
# The options that a manifest can set for each row.
MANIFEST_COLUMNS = ("units", "up", "rate")


@dataclass(frozen=True)
class ReadOptions:
    """Facts that a file leaves out or gets wrong. None leaves each to the reader.

    Attributes:
        kind: what to take from a source that has several, one of `KINDS`.
    """

    units: str | None = None
    up: str | None = None
    rate: float | None = None
    kind: str | None = None

    def __post_init__(self) -> None:
        if self.kind is not None:
            object.__setattr__(self, "kind", self.kind.strip().lower())
            if self.kind not in KINDS:
                raise InputError(f"cannot be read as {self.kind!r}; choose from {', '.join(KINDS)}")
        if self.rate is not None and not 0 < self.rate < float("inf"):
            raise InputError(f"the frame rate must be positive, not {self.rate:g}")
