"""What the detector tells."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Event:
    """One action of one person. Times are seconds on the source's clock; `decided` is when it was announced."""

    track: int
    label: Any
    start: float
    end: float
    decided: float
    confidence: float


@dataclass(frozen=True)
class Onset:
    """A held pose has begun. Its `Event` comes when it is let go."""

    track: int
    label: Any
    start: float


@dataclass(frozen=True)
class State:
    """What one person seems to be doing now.

    Attributes:
        probabilities: of each label. What is left of 1 is the probability of nothing.
        guess: the likeliest label, often well before the action ends; None if nothing is likelier.
        held: the pose that is being held, if any. Its event comes when it is let go.
        since: when that pose began.
    """

    probabilities: dict[Any, float]
    guess: Any
    held: Any
    since: float | None
