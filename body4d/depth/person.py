"""A recording of the person alone, small enough to keep in memory."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from body4d.depth.finder import DepthFinder, nobody_in, thinned
from sensors._runtime.compiling import njit
from sensors.core.arrays import Array
from sensors.core.depth import DepthSequence
from sensors.core.errors import error_context
from sensors.core.sequence import LazyFrames

_ENOUGH_PIXELS = 1500
_LEAST_SHARE_SEEN = 0.2
_SAME_SURFACE = 1.04


class PersonSequence(DepthSequence):
    """What `isolate` returns. It always has a camera, and a frame with nobody in it is empty."""


class _Cutout(NamedTuple):
    places: Array
    depths: Array


@dataclass(frozen=True, eq=False)
class _Cutouts:
    size: tuple[int, int]
    frames: list[_Cutout]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for cutout in self.frames for array in cutout)

    def __call__(self, frame: int) -> Array:
        picture = np.zeros(self.size, np.float32)
        picture.ravel()[self.frames[frame].places] = self.frames[frame].depths
        return picture


def isolate(sequence: DepthSequence) -> PersonSequence:
    """The main person without floor, walls or furniture, in a few thousand pixels a frame. Frames are read one by one.

    Raises `InputError` if most frames show nobody.
    """
    if isinstance(sequence, PersonSequence):
        return sequence
    with error_context(sequence.source):
        person, seen = follow(sequence, DepthFinder.primed(sequence))
        if seen < _LEAST_SHARE_SEEN * len(sequence):
            raise nobody_in(sequence)
    return person


def follow(sequence: DepthSequence, finder: DepthFinder, block: int = 0) -> tuple[PersonSequence, int]:
    """Whoever a finder sees in its next frames, and in how many of them.

    Squares of `block` pixels become one. By default, the size at which the person is first seen decides.
    """
    frames = []
    for frame in range(len(sequence)):
        picture = np.zeros(0, np.float32)
        if detection := finder.find(sequence, frame):
            block = block or max(round(np.sqrt(np.count_nonzero(detection.depth) / _ENOUGH_PIXELS)), 1)
            picture = _pooled(detection.depth, block).ravel()
        places = np.flatnonzero(picture > 0)
        frames.append(_Cutout(places.astype(np.min_scalar_type(picture.size)), picture[places]))
    camera = thinned(finder.camera, block or 1, max(block - 1, 0) / 2)
    cutouts = _Cutouts((camera.height, camera.width), frames)
    person = PersonSequence(
        LazyFrames.read_by(cutouts, len(frames)),
        camera,
        units="m" if sequence.metric else "none",
        **{name: getattr(sequence, name) for name in ("times", "timed", "track", "source", "notes")},
    )
    # Whoever keeps recordings in memory counts the bytes of their attributes.
    vars(person)["_cutouts"] = cutouts
    return person, sum(len(cutout.places) > 0 for cutout in frames)


@njit(cache=True, nogil=True)
def _pooled(depth: Array, block: int) -> Array:
    """The mean of the nearest surface in each square, which closes small holes and keeps edges sharp."""
    pooled = np.zeros((-(-depth.shape[0] // block), -(-depth.shape[1] // block)), np.float32)
    counts = np.zeros_like(pooled)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z = depth[row, column]
            if z == 0:
                continue
            i, j = row // block, column // block
            if counts[i, j] == 0 or z * _SAME_SURFACE < pooled[i, j]:
                pooled[i, j], counts[i, j] = z, 1
            elif z < _SAME_SURFACE * pooled[i, j]:
                counts[i, j] += 1
                pooled[i, j] += (z - pooled[i, j]) / counts[i, j]
    return pooled
