"""A recording as directions and angles, free of the person's build and of where the camera stood."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from body4d.rehab import channels
from body4d.skeleton.angles import angle_between, angles_of, head_direction
from body4d.skeleton.cleaning import LONGEST_FILLED_GAP, fill_gaps, filter_by_confidence
from body4d.skeleton.segments import Axes, Segments, across, cross, dot
from body4d.temporal.signals import bridge, resample, smooth, without_absences
from sensors.arrays import Array, finite_median, lengths, or_zero, unit
from sensors.errors import InputError, MissingJointsError
from sensors.joints import SIDES, both_sides
from sensors.layouts import Layout
from sensors.skeleton import SkeletonSequence

RATE = 30
_SMOOTHING_SECONDS = 0.06
_NEARLY_UP = 0.82
_STRAIGHT_LEGS = 0.93
_MOST_LEAN_AT_REST = 40


@dataclass(frozen=True)
class Motion:
    """A recording at `RATE` frames a second. What was not tracked is NaN.

    Attributes:
        positions: the sequence's joints, smoothed. Mirroring leaves them as they are.
        pose: (frames, `SEGMENTS`, 3) unit directions along the person's left, up and ahead.
        angles: (frames, `ANGLES`) degrees. Hip flexion is the thigh against the upright and not against the trunk,
            so that a leaning trunk is one fault and not three.
        pose_jitter, jitter: what smoothing took out of `pose` and of `angles`.
        stretch: (frames,) by what share the limbs' lengths are off, which shows bad tracking.
        view: `3D`, or for a picture `front` or `side`.
        levelled: whether up was read from the legs, so that a tilted camera does not matter.
    """

    sequence: SkeletonSequence
    times: Array
    positions: Array
    pose: Array
    angles: Array
    pose_jitter: Array
    jitter: Array
    stretch: Array
    view: str
    levelled: bool
    lying: bool

    @classmethod
    def of(cls, sequence: SkeletonSequence, steadied: tuple[Array, Array, Array] | None = None) -> Self:
        """`steadied` is the sequence's `steady_positions`, where those are at hand."""
        times, raw, steady = steadied or steady_positions(sequence)
        upright, count = _stance(Segments(steady, sequence.layout)), len(times)
        # One pass measures both, out along the steady frames and back along the raw ones. It is quicker by columns.
        body = _LevelSegments(np.asfortranarray(np.concatenate([steady, raw[::-1]])), sequence.layout, upright)
        poses, angles = _pose(body), _angles(body)
        pose, angle = poses[:count].copy(), angles[:count].copy()
        jitters = poses[count:][::-1] - pose, angles[count:][::-1] - angle
        view, levelled, lying = body.view or "3D", upright is not None, bool(abs(body.upright[1]) < 0.5)
        return cls(
            sequence, times, steady, pose, angle, *jitters, _stretch(raw, sequence.layout), view, levelled, lying
        )

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def mirrored(self) -> Self:
        return replace(
            self,
            pose=mirror_pose(self.pose),
            angles=mirror_angles(self.angles),
            pose_jitter=mirror_pose(self.pose_jitter),
            jitter=mirror_angles(self.jitter),
        )

    @cached_property
    def whole_pose(self) -> Array:
        """`pose` with its gaps bridged. A segment that was never seen stays NaN."""
        return bridge(self.pose, np.arange(len(self)))


def mirror_pose(pose: Array) -> Array:
    return pose[..., channels.MIRRORED_SEGMENTS, :] * channels.MIRRORED_AXES


def mirror_angles(angles: Array) -> Array:
    return angles[..., channels.MIRRORED_ANGLES] * channels.MIRRORED_SIGNS


def steady_positions(sequence: SkeletonSequence) -> tuple[Array, Array, Array]:
    """Times on the recording's clock at `RATE`, the positions then, and the same without spikes and jitter."""
    if not isinstance(sequence, SkeletonSequence):
        raise InputError(f"exercises are measured on skeletons, not on a {type(sequence).__name__}")
    trusted = filter_by_confidence(sequence)
    positions, times = trusted.positions, trusted.times
    # A long absence becomes a short one with nobody in it, so its length costs nothing and nothing is invented.
    clock = without_absences(times, 2 * LONGEST_FILLED_GAP)
    raw = resample(bridge(positions, clock), clock, RATE)
    grid = np.arange(len(raw)) / RATE
    lost = ~trusted.seen if trusted.seen.all() else ~fill_gaps(trusted).seen
    latest = np.searchsorted(clock, grid + 1e-6) - 1
    absent = (np.diff(times, append=times[-1])[latest] > LONGEST_FILLED_GAP) & (grid > clock[latest] + 1e-6)
    steady = smooth(_median_of_five(raw), _SMOOTHING_SECONDS * RATE)
    unseen = (lost[latest] | absent[:, None] | _folded_legs(Segments(steady, sequence.layout)))[..., None]
    return np.interp(grid, clock, times), np.where(unseen, np.nan, raw), np.where(unseen, np.nan, steady)


def _folded_legs(body: Segments) -> Array:
    """(frames, joints): a tracker that cannot see a leg often lays it up along the upright trunk."""
    folded = np.zeros(body.positions.shape[:2], dtype=bool)
    for side in SIDES:
        if (thigh := body.direction(side, "hip", "knee")) is not None and body.spine is not None and not body.flat:
            leg = np.isin(body.layout.joints, [f"{side}_{joint}" for joint in ("knee", "ankle", "heel", "foot")])
            folded |= (np.minimum(thigh[:, 1], body.trunk[:, 1]) > _NEARLY_UP)[:, None] & leg
    return folded


def median_of_neighbours(values: Array, reach: int) -> Array:
    """The median of each frame of a signal and `reach` frames on either side, mirrored at the ends."""
    places = np.pad(np.arange(len(values)), reach, mode="reflect")
    return np.sort(values[places[np.arange(len(values))[:, None] + np.arange(2 * reach + 1)]])[:, reach]


def _median_of_five(values: Array) -> Array:
    """`median_of_neighbours` with a reach of 2, for many channels at once and with no sorting."""
    padded = values[np.pad(np.arange(len(values)), 2, mode="reflect")]
    a, b, c, d, e = (padded[shift : shift + len(values)] for shift in range(5))
    inner = np.maximum(np.minimum(a, b), np.minimum(c, d)), np.minimum(np.maximum(a, b), np.maximum(c, d))
    return np.clip(e, np.minimum(*inner), np.maximum(*inner))


class _LevelSegments(Segments):
    @cached_property
    def pelvis(self) -> Axes | None:
        left = self._left("hip", "shoulder")
        if left is None:
            return None
        left = across(left, self.upright)
        return Axes(left, np.broadcast_to(self.upright, left.shape), cross(left, self.upright))


def _stance(body: Segments) -> Array | None:
    """From the ankles to the hips while both legs are straight and under the trunk: up, or along the bed."""
    hips, knees, ankles = (body.point(part) for part in ("hip", "knee", "ankle"))
    if hips is None or knees is None or ankles is None:
        return None
    legs = hips - ankles
    reach = lengths(legs) / (finite_median(lengths(hips - knees) + lengths(knees - ankles)) or np.inf)
    straight = (reach > _STRAIGHT_LEGS) & (angle_between(legs, body.trunk) < _MOST_LEAN_AT_REST)
    if straight.sum() < 3:
        return None
    tallest = np.flatnonzero(straight)
    tallest = tallest[reach[tallest] >= np.percentile(reach[tallest], 70)]
    return unit(finite_median(unit(legs[tallest])))


def _pose(body: Segments) -> Array:
    if (axes := body.pelvis) is None:
        raise MissingJointsError(both_sides("shoulder"), "an exercise with no pair of hips")
    shoulders = body.line("shoulder")
    directions = [
        None if body.spine is None else body.trunk,
        None if shoulders is None or body.view == "side" else unit(shoulders),
        head_direction(body),
        *(body.direction(side, *joints) for side in SIDES for joints in channels.LIMBS.values()),
    ]
    unseen = np.full(axes.left.shape, np.nan)
    return np.stack([unseen if d is None else d for d in directions], axis=1) @ np.stack(axes, axis=2)


def _angles(body: Segments) -> Array:
    named, unseen = angles_of(body), np.full(len(body.positions), np.nan)
    if body.pelvis is not None and not body.flat:
        left = bridge(body.pelvis.left, np.arange(len(unseen)))
        turns = np.arctan2(dot(cross(left[:-1], left[1:]), body.upright), dot(left[:-1], left[1:]))
        named["pelvis_rotation"] = np.degrees(np.cumsum(np.append(0, turns))) + 0 * body.pelvis.left[:, 0]
    angles = np.column_stack([named.get(name, unseen) for name in channels.MEASURED])
    return np.hstack([angles, angles[:, channels.LEFTS] - angles[:, channels.RIGHTS]])


def _stretch(positions: Array, layout: Layout) -> Array:
    ends = [(f"{side}_{a}", f"{side}_{b}") for side in SIDES for a, b in list(channels.LIMBS.values())[:4]]
    ends = [pair for pair in ends if all(joint in layout for joint in pair)]
    if positions.shape[2] == 2 or not ends:
        return np.zeros(len(positions))
    starts, stops = (positions[:, layout.indices(joints)] for joints in zip(*ends, strict=True))
    sizes = lengths(stops - starts)
    return or_zero(finite_median(np.abs(sizes / (finite_median(sizes) + 1e-30) - 1).T))
