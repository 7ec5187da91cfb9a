"""One instant of a source."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any

from sensors.arrays import Array
from sensors.errors import InputError


@dataclass(frozen=True, eq=False)
class Frame:
    """What a source saw at one time.

    Attributes:
        time: seconds on a recording's own clock, or since a camera was opened. It never decreases.
        tracks: a one-frame sequence for each track number, the main person first. Empty when nobody is in view.
        colour: (height, width, 3) RGB bytes, upright and not mirrored.
        depth: a one-frame `DepthSequence`. Beside `colour`, it shows the same view.
        pixels: for each track, the (joints, 2) places of its joints in `colour`, as x and y from the top left.
    """

    time: float
    tracks: Mapping[int, Any] = field(default_factory=dict)
    colour: Array | None = None
    depth: Any = None
    pixels: Mapping[int, Array] = field(default_factory=dict)


Frames = Generator[Frame, None, None]


class CameraError(InputError):
    """A camera is absent, busy or unplugged."""
