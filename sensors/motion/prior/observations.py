"""What a recording shows of the body's joints, in the one form that the prior and the fit read."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from sensors.anatomy.joints import both_sides
from sensors.anatomy.layouts import Layout
from sensors.anatomy.proportions import stature
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, batches, finite_mean, finite_median, lengths, or_zero, radius, unit
from sensors.core.camera import Camera
from sensors.core.rotations import rotation_matrices, turn_between
from sensors.motion.body import JOINTS, TO_BONES, bones, joints
from sensors.motion.prior.network import Depth, centres

FEWEST_JOINTS = 4
# Points in a picture whose lens is unknown are taken to be this many body heights away.
_USUAL_DISTANCE = 2.3
_SHORTEST_STEP = 1e-3
# Radians by which a camera that stands still may seem to turn.
_STILL = 0.02
# The unsteadiness of limbs below which a source is better than the prior can tell. Trackers smooth their own output,
# so one whose layout we know must be steadier.
_STEADY = {False: 0.025, True: 0.007}
# In a body's radii, about half a metre each: how far it may seem to move at once, and how far more each second.
_LEAP, _LEAP_SPEED = 0.4, 14.0
# MediaPipe puts a toe on the floor and a heel above it, so that a flat foot points down by 7 degrees (the mean of 11
# videos of people standing and walking). This share of the shank lifts the toe to the heel's height.
_TOE_DROP = 0.06
_TOES, _KNEES, _ANKLES = (joints(part) for part in ("foot", "knee", "ankle"))
_LIMBS = TO_BONES[bones("thigh", "shank", "upper_arm", "forearm")].astype(int)


@dataclass(frozen=True)
class Observations:
    """Joints as a source gave them, with NaN for the unseen.

    Attributes:
        times: (frames,) seconds, strictly increasing.
        points: (frames, joints, 3). In a picture, x and y are on the plane one focal length in front of the camera,
            and z is the tracker's guess at the depth about the hips, on the same scale.
        confidence: (frames, joints), 0 for the unseen.
        depth: what the third coordinate is worth.
        turns: (frames, 3) rotation vectors of the camera. None if the points are not in a picture.
        roughness: the source's noise as a share of a tracker's, from 1 down to almost 0 for markers.
    """

    times: Array
    points: Array
    confidence: Array
    depth: Depth
    turns: Array | None
    roughness: float

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, frames: slice | Array) -> Self:
        return replace(self, **{name: values[frames] for name, values in self._per_frame().items()})

    def followed_by(self, later: Self) -> Self:
        arrays = self._per_frame().items()
        joined: dict[str, Any] = {name: np.concatenate([values, vars(later)[name]]) for name, values in arrays}
        return replace(self, **joined)

    def _per_frame(self) -> dict[str, Any]:
        return {name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)}

    @property
    def seen(self) -> Array:
        return self.confidence > 0

    def of_body(self, layout: Layout) -> Self:
        """Only the fitted body's `JOINTS`, from those of a layout."""
        pairs, present = body_places(layout)
        confidence = np.where(present, self.confidence[:, pairs].min(axis=2), 0)
        points = np.where(confidence[..., None] > 0, self.points[:, pairs].mean(axis=2), np.nan)
        if layout.name == "mediapipe" and self.roughness == 1:
            points[:, _TOES] += _TOE_DROP * or_zero(points[:, _KNEES] - points[:, _ANKLES])
        return replace(self, points=points, confidence=confidence)

    def zoomed(self, factor: float) -> Self:
        """The same pixels through a lens whose focal length is `factor` times as long."""
        if self.turns is None:
            return self
        return replace(self, points=self.points / factor, turns=self.turns / [factor, factor, 1])

    def rotations(self) -> Array:
        assert self.turns is not None
        return rotation_matrices(self.turns)

    def rays(self) -> Array:
        """(frames, joints, 3) unit vectors from the camera to each joint of a picture, in the scene's axes."""
        return _directions(self.points) @ self.rotations().mT

    def facing(self) -> tuple[Array, Array]:
        """The points as a camera aimed at the body would see them, and that camera's (frames, 3, 3) axes."""
        if self.turns is None:
            return self.points, np.broadcast_to(np.eye(3), (len(self), 3, 3))
        aim = _directions(centres(or_zero(self.points), self.seen))
        axes = turn_between(np.array([0.0, 0, -1]), aim)
        rays = _directions(self.points) @ axes
        across = rays[..., :2] / np.maximum(-rays[..., 2:], 0.1)
        return np.concatenate([across, self.points[..., 2:]], axis=2), self.rotations() @ axes


def _directions(points: Array) -> Array:
    return unit(np.concatenate([points[..., :2], np.full_like(points[..., :1], -1)], axis=-1))


@lru_cache(maxsize=64)
def body_places(layout: Layout) -> tuple[Array, Array]:
    """For each of `JOINTS`, the two joints of a layout that it lies between, and whether the layout has them."""
    names = [(joint, joint) if joint in layout or joint != "head" else both_sides("ear") for joint in JOINTS]
    present = np.array([all(joint in layout for joint in pair) for pair in names])
    return np.array(
        [layout.indices(pair) if has else [0, 0] for pair, has in zip(names, present, strict=True)]
    ), present


def in_view(sequence: SkeletonSequence) -> Array:
    """(frames,) where enough joints of the body were seen, and not all in one place."""
    pairs, present = body_places(sequence.layout)
    shown = np.zeros(len(sequence), bool)
    for frames in batches(len(sequence) if present.any() else 0, 4096):
        points = sequence.positions[frames][:, pairs[present, 0]]
        shown[frames] = (np.isfinite(points[..., 0]).sum(axis=1) >= FEWEST_JOINTS) & (radius(points[..., :2]) > 0)
    return shown


class Observer:
    """Turns any part of one recording into `Observations` of all its joints.

    Attributes:
        filmed: whether it is a video's track, with the pixels at which the joints were seen.
        pictured: whether it is that, or keypoints in a picture.
        focal_known: whether its camera came with a focal length.
        true_size: whether its lengths are the person's own, in metres.
        exact: whether it is markers or an animation, whose joints are as true as they are steady. A tracker may give
            steady joints that are wrong.
    """

    def __init__(self, sequence: SkeletonSequence) -> None:
        camera, sample = sequence.camera, sequence[:: len(sequence) // 2000 + 1]
        self.filmed = sequence.pixels is not None and camera is not None and sequence.centred
        self.focal_known = camera is not None and camera.fx != Camera.nominal(camera.width, camera.height).fx
        self.exact, self._roughness, self._focal = False, 1.0, 0.0
        if self.filmed:
            self._depth = Depth.GUESSED
        elif sequence.dimensions == 2 and (sequence.metric or sequence.centred):
            # Points in metres, or about the hips, have had their perspective taken out.
            self._depth = Depth.NONE
        elif sequence.dimensions == 2:
            flat = sample.positions.reshape(-1, 2)
            low, high = np.fmin.reduce(flat), np.fmax.reduce(flat)
            height = stature(sample.positions, sample.layout) or 0.0
            self._depth, self._middle = Depth.NONE, (low + high) / 2
            self._focal = max(_USUAL_DISTANCE * height, 0.8 * (high - low).max())
        else:
            tracked = sequence.layout.name not in ("custom", "smpl", "smpl-22")
            self._roughness = min(_unsteadiness(sample) / _STEADY[tracked], 1) ** 2
            self.exact = sequence.laboratory is not None or (not tracked and self._roughness < 1)
            # MediaPipe's world landmarks are guessed from one picture, whatever file they come in.
            guessed = sequence.centred and sequence.layout.name == "mediapipe" and self._roughness == 1
            self._depth = Depth.GUESSED if guessed else Depth.MEASURED
        self.pictured = self.filmed or self._focal > 0
        self.true_size = sequence.metric and self._depth != Depth.GUESSED

    def __call__(self, part: SkeletonSequence) -> Observations:
        points, turns = part.positions @ np.eye(part.dimensions, 3), None
        if self.filmed:
            points, turns = _in_picture(part), _camera_turns(part)
        elif self._focal:
            points, turns = (points - np.r_[self._middle, 0]) / self._focal, np.zeros((len(part), 3))
        seen = np.isfinite(points.sum(axis=2))
        confidence = 1.0 if part.confidence is None else np.nan_to_num(part.confidence, nan=1).clip(0.02, 1)
        steps = _SHORTEST_STEP * np.arange(len(part))
        times, points = np.maximum.accumulate(part.times - steps) + steps, np.where(seen[..., None], points, np.nan)
        return Observations(times, points, np.where(seen, confidence, 0), self._depth, turns, self._roughness)

    def cuts(self, sequence: SkeletonSequence) -> list[int]:
        """The frames at which the body leaps across the picture, further than anyone can run, and stays there."""
        pixels = sequence.pixels if self.filmed else sequence.positions
        if pixels is None or pixels.shape[2] != 2:
            return []
        pairs, present = body_places(sequence.layout)
        found: list[int] = []
        for frames in batches(len(sequence) - 1, 4096):
            leaps = []
            for reach in (0, 3):
                early, late = (
                    pixels[at.clip(0, len(pixels) - 1)][:, pairs[present, 0]]
                    for at in (frames - reach, frames + 1 + reach)
                )
                leaps.append(_leap(early, late))
            steps = sequence.times[frames + 1] - sequence.times[frames]
            found += (frames[np.minimum(*leaps) > _LEAP + _LEAP_SPEED * steps] + 1).tolist()
        return found


def _leap(early: Array, late: Array) -> Array:
    """How far a body moved and grew, in its own radii. A tracker's turning it back to front counts for nothing."""
    moves = late - early
    before, after = (radius(np.where(np.isnan(moves), np.nan, points)) for points in (early, late))
    return (lengths(finite_mean(moves, axis=1)) + np.abs(after - before)) / (np.maximum(before, after) + 1e-9)


def is_camera_still(sequence: SkeletonSequence) -> bool:
    """Whether the background was followed nearly throughout, and did not move."""
    if sequence.viewpoints is None:
        return False
    turns = sequence.viewpoints[~np.isnan(sequence.viewpoints[:, 0]), :3]
    return len(turns) > 0.9 * len(sequence) and bool(np.ptp(turns, axis=0).max() < _STILL)


def _unsteadiness(sequence: SkeletonSequence) -> float:
    """How much the limbs change their length, as a share of it."""
    pairs, present = body_places(sequence.layout)
    body = np.where(present[:, None], sequence.positions[:, pairs[:, 0]], np.nan)
    sizes = lengths(body[:, _LIMBS.argmax(axis=1)] - body[:, _LIMBS.argmin(axis=1)])
    usual = finite_median(sizes)
    changes = finite_median(np.abs(sizes - usual))[usual > 0] / usual[usual > 0]
    return float(np.median(changes)) if len(sequence) >= 10 and len(changes) else np.inf


def _in_picture(part: SkeletonSequence) -> Array:
    assert part.camera is not None
    assert part.pixels is not None
    across = part.camera.directions(part.pixels)[..., :2]
    shape = np.where(np.isnan(across[..., :1]), np.nan, part.positions[..., :2])
    depths = part.positions[..., 2:] * (radius(across) / (radius(shape) + 1e-9))[:, None, None]
    return np.concatenate([across, or_zero(depths)], axis=2)


def _camera_turns(part: SkeletonSequence) -> Array:
    """Where the background was lost, the camera is taken to have stayed as it was."""
    assert part.camera is not None
    known = np.zeros(0, int) if part.viewpoints is None else np.flatnonzero(~np.isnan(part.viewpoints[:, 0]))
    # A live fit leaves the camera unplaced, and its viewpoints turn as it learns the vertical.
    if part.viewpoints is None or not len(known) or (part.camera.pose is None and part.viewpoints[known, 3:].any()):
        return np.zeros((len(part), 3))
    return part.viewpoints[known[(np.searchsorted(known, np.arange(len(part)), "right") - 1).clip(0)], :3]
