"""Telling a person from the floor, the walls and the furniture."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from body4d.depth.components import MOVED, Blobs, find_blobs, gather
from body4d.depth.planes import CELL, find_planes
from sensors.core.arrays import Array
from sensors.core.camera import Camera
from sensors.core.depth import DepthSequence
from sensors.core.errors import InputError

_WORKING_SIDE = 320
_ASSUMED_FIELD_OF_VIEW = 58.0
_PRIMING_FRAMES = 5
_LEAST_PART_PIXELS = 4
_LEAST_SCORE = 0.4
_RIM, _COARSE = 3, 30_000
# How far a part may lie before and behind the trunk, in roots of the body's area.
_REACH, _REACH_BACK = 1.4, 0.9


@dataclass(frozen=True)
class PersonDetection:
    """A person in one frame.

    Attributes:
        depth: a picture of them alone, with 0 elsewhere. It has every `stride`th row and column of the frame.
        floor: (a, b, c, d) with a unit normal, such that a x + b y + c z + d is the height above the floor in the
            camera's own axes; None where no floor shows.
    """

    depth: Array
    stride: int
    floor: Array | None

    def mask(self, frame: Array) -> Array:
        """The person's pixels in the whole frame, as `DepthSequence.depth` gave it."""
        if self.stride == 1:
            return self.depth > 0
        padded, mask = np.pad(self.depth, (0, 1), mode="edge"), np.zeros(frame.shape, bool)
        held = (np.flatnonzero(self.depth.any(axis)) * self.stride for axis in (1, 0))
        box = tuple(slice(max(lines[0] - self.stride, 0), lines[-1] + self.stride) for lines in held)
        rows, columns = (np.arange(size)[part] // self.stride for size, part in zip(frame.shape, box, strict=True))
        for down, across in np.ndindex(2, 2):
            near = padded[rows + down].take(columns + across, axis=1)
            mask[box] |= np.abs(frame[box] - near) < 0.02 * near
        return mask


class DepthFinder:
    """Finds the main person in frame after frame of one camera, which need not be calibrated.

    The floor and walls are taken away. Of the pieces that are left, the person is the one most like a body in size,
    outline and roundness, with a strong preference for one that has been seen to move.

    Attributes:
        camera: that of the pictures that `find` gives. Without intrinsics, a Kinect's field of view is assumed.
    """

    def __init__(self, sequence: DepthSequence) -> None:
        height, width = sequence.size
        self._stride, self._metric = max(round(max(height, width) / _WORKING_SIDE), 1), sequence.metric
        self.camera = thinned(sequence.camera or Camera.nominal(width, height, _ASSUMED_FIELD_OF_VIEW), self._stride)
        self._rays = np.nan_to_num(self.camera.rays)
        self._scale = (sequence.scale * np.isfinite(self.camera.rays[..., 0])).astype(np.float32)
        self._farthest = self._person = np.zeros(self._scale.shape, np.float32)

    @classmethod
    def primed(cls, sequence: DepthSequence) -> Self:
        """A finder that has seen a few frames of the recording, and so knows from the first frame what moves."""
        finder = cls(sequence)
        for frame in range(len(sequence) // _PRIMING_FRAMES, len(sequence), len(sequence) // _PRIMING_FRAMES + 1):
            finder._see(sequence, frame)
        return finder

    def find(self, sequence: DepthSequence, frame: int = 0) -> PersonDetection | None:
        """The person in the next frame, or None if there is nobody."""
        if min(self._scale.shape) < CELL:
            return None
        depth = self._see(sequence, frame)
        planes = find_planes(depth, self._rays, self.camera.fx, self._metric)
        blobs = find_blobs(depth, planes, self._farthest, self._person)
        scores = self._scores(blobs, alone=not planes.taken.any())
        if scores.max(initial=0) < _LEAST_SCORE:
            self._person = np.zeros_like(depth)
            return None
        main = int(scores.argmax())
        self._person = depth * gather(blobs.labels, main, self._parts(blobs, main))
        return PersonDetection(self._person, self._stride, planes.floor)

    def _see(self, sequence: DepthSequence, frame: int) -> Array:
        depth = sequence.raw(frame)[:: self._stride, :: self._stride] * self._scale
        # Only a leap counts, or noise would push the background ever farther.
        self._farthest = np.where(depth * MOVED > self._farthest, depth, self._farthest)
        return depth

    def _scores(self, blobs: Blobs, alone: bool) -> Array:
        """1 for a still piece that is like a body in size, outline, roundness and place; more if it moves."""
        pixels, tall, wide = blobs.pixels, blobs.bottom - blobs.top, blobs.right - blobs.left
        score = np.interp(pixels / blobs.labels.size, [0.003, 0.01, 0.03], [0, 0.5, 1])
        score *= np.interp(pixels / (tall * wide), [0.08, 0.2, 0.7, 0.9], [0.1, 1, 1, 0.15])
        score *= np.interp(tall / wide, [0.3, 0.7, 1.3, 5, 9], [0.1, 0.5, 1, 1, 0.1])
        score *= np.interp(blobs.flat / (blobs.smooth + 1), [0.3, 0.8], [1, 0.15])
        # In a coarse picture, a body is nearly all edge.
        score *= np.interp(blobs.smooth / pixels, [0.05, 0.3], [0.3 if blobs.labels.size > _COARSE else 0.8, 1])
        score *= 1 - 0.5 * np.abs((blobs.left + blobs.right) / self.camera.width - 1) ** 2
        score *= np.where((blobs.left < _RIM) | (blobs.right > self.camera.width - _RIM), 0.35, 1)
        if self._metric:
            score *= np.interp(blobs.squares / self.camera.fx**2, [0.04, 0.15, 1.1, 2], [0, 1, 1, 0])
            score *= np.interp(tall * blobs.depths / pixels / self.camera.fy, [0.4, 1.1], [0.5, 1])
        moving, known = np.minimum(blobs.moved / pixels / 0.02, 1), blobs.known / pixels
        # Depth that comes without a background has been cut out already.
        cut_out = alone & (pixels > 0.5 * pixels.sum()) & (pixels < 0.6 * blobs.labels.size)
        return score * (1 + 5 * np.maximum(moving, cut_out)) * (1 + known)

    def _parts(self, blobs: Blobs, main: int) -> Array:
        """The pieces that may be limbs cut off by an edge: those in reach that float, move, or were the person's."""
        size, distances = np.sqrt(blobs.squares[main]) / self.camera.fx, blobs.depths / blobs.pixels
        behind = (distances - distances[main]) / size
        floating = (blobs.grounded == 0) & (blobs.squares < 2 * blobs.squares[main])
        own = floating | (blobs.known > 0.5 * blobs.pixels) | (blobs.moved > 0.3 * blobs.pixels)
        return own & (behind > -_REACH) & (behind < _REACH_BACK) & (blobs.pixels >= _LEAST_PART_PIXELS)


def thinned(camera: Camera, stride: int, offset: float = 0.0) -> Camera:
    """The camera of every `stride`th row and column, from `offset` on."""
    width, height = -(-camera.width // stride), -(-camera.height // stride)
    cx, cy = (camera.cx - offset) / stride, (camera.cy - offset) / stride
    return replace(camera, width=width, height=height, fx=camera.fx / stride, fy=camera.fy / stride, cx=cx, cy=cy)


def nobody_in(sequence: DepthSequence) -> InputError:
    if not any(sequence.raw(frame).any() for frame in range(len(sequence))):
        return InputError("has no depth in any frame; check the camera's range and that nothing covers it")
    return InputError("nobody was found in the depth; keep the person in view, and a step clear of walls and furniture")
