"""What is remembered of a face that is followed live."""

from collections import deque
from collections.abc import Callable

import numpy as np

from face4d.expression.clip import find_rest, rest_of
from face4d.expression.geometry import Geometry
from face4d.expression.measuring import FaceReader
from face4d.expression.motion import FaceMotion
from sensors.arrays import Array, finite_mean

# In seconds: how long every frame is remembered, and after that how often one is, and the neutral face is found anew.
_SETTLING, _REMEMBERING, _RENEWING = 0.15, 0.2, 1.0
_REMEMBERED, FORGETTING = 150, 3.0
# How far the guess at a face at rest leans to the last one found, so that a held expression does not take its place.
_LOYALTY = 0.5


class Watched:
    """One track's last half minute, and the neutral face in it.

    Attributes:
        time: of the latest frame, whether or not it showed the face.
        origin: the pose in which the person was first seen.
    """

    def __init__(self, source: str | None, given: FaceMotion | None) -> None:
        self.source, self.reader, self.time = source, FaceReader(given), 0.0
        self._person, self._now = -1, -np.inf

    def see(self, time: float, shape: Array, pose: Array, person: int) -> None:
        if person != self._person or time - self._now > FORGETTING:
            self._past: deque[tuple[float, Array]] = deque(maxlen=_REMEMBERED)
            self._person, self._start, self._renewed = person, time, -np.inf
            self._neutral, self.origin = shape, pose
        self._now = time
        if time - self._start <= _SETTLING or time - self._past[-1][0] >= _REMEMBERING:
            self._past.append((time, shape.copy()))

    def neutral(self, geometry: Geometry, guess: Callable[[], Array | None]) -> Array:
        """The shape at rest, as far as the frames so far tell. `guess` gives one that owes nothing to their order."""
        if self._now - self._start <= _SETTLING:
            self._neutral, self._renewed = finite_mean(np.array([shape for _, shape in self._past])), self._now
        elif self._now - self._renewed >= _RENEWING:
            times, shapes = map(np.array, zip(*self._past, strict=True))
            leaning = self._neutral - (1 - _LOYALTY) * np.nan_to_num(self._neutral - guess())
            self._neutral, self._renewed = rest_of(shapes, find_rest(geometry, times, shapes, leaning)), self._now
        return self._neutral
