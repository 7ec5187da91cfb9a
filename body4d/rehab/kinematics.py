"""A recording as segment directions and joint angles, free of the build of the person and the place of the camera."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from body4d.rehab.smoothing import steady_positions
from body4d.skeleton.angles import angle_between, angles_of, head_direction
from body4d.temporal.signals import interpolate_gaps
from sensors.anatomy.joints import SIDES, both_sides, opposite
from sensors.anatomy.layouts import Layout
from sensors.anatomy.proportions import stature
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, finite_median, lengths, or_zero, unit
from sensors.core.errors import MissingJointsError
from sensors.motion.angles import joint_angles
from sensors.motion.angles.segments import Axes, Segments, across, cross, dot

# A limb segment's two joints.
LIMBS = {
    "upper_arm": ("shoulder", "elbow"),
    "forearm": ("elbow", "wrist"),
    "thigh": ("hip", "knee"),
    "shank": ("knee", "ankle"),
    "foot": ("ankle", "foot"),
}
SEGMENTS = ("trunk", "shoulders", "head", *both_sides(*LIMBS), "girdle")
THIGHS = np.array([SEGMENTS.index(name) for name in both_sides("thigh")])
# Short segments are tracked worse, and say less about which exercise this is.
SEGMENT_WEIGHTS = np.array([1.2, 1.0, 0.4, *[1.0, 0.7, 1.0, 1.0, 0.3] * 2, 0.6])
# The legs carry each other's load, but an arm is free to do anything while the other works.
REGIONS = np.array(
    "trunk trunk head left_arm left_arm legs legs feet right_arm right_arm legs legs feet girdle".split()
)
MIRRORED_SEGMENTS = [SEGMENTS.index(opposite(segment)) for segment in SEGMENTS]
MIRRORED_AXES = np.array([[1, -1, -1] if segment == "shoulders" else [-1, 1, 1] for segment in SEGMENTS])
# Standard deviations in degrees by which good performers differ, in posture and in movement from that posture:
# the least, with flawless tracking and nothing else stirring, and then the usual with a depth camera.
_MIDLINE = {
    "trunk_flexion": (3, 1.5, 4, 2),
    "trunk_side_bend": (3, 1.5, 3, 2),
    "trunk_rotation": (3, 2, 5, 4),
    "pelvis_tilt": (4, 2, 4, 3),
    "pelvis_rotation": (4, 2.5, 4, 5),
    "shoulder_tilt": (3, 2, 4, 3),
    "neck_flexion": (10, 4, 11, 9),
    "neck_side_bend": (5, 3, 7, 6),
    "shoulder_shrug": (3, 3, 4, 8),
}
_SIDED = {
    "hip_flexion": (3, 1.5, 5, 3),
    "hip_abduction": (3, 2, 5, 5),
    "knee_flexion": (3, 2, 6, 4),
    "knee_valgus": (5, 4.5, 7, 7),
    "ankle_dorsiflexion": (12, 6, 15, 14),
    "shoulder_elevation": (3, 2, 12, 5),
    "shoulder_flexion": (3, 2.5, 12, 7),
    "shoulder_abduction": (3, 2.5, 12, 6),
    "shoulder_rotation": (8, 4, 18, 10),
    "elbow_flexion": (3, 2, 16, 7),
}
# Left less right, for exercises that both sides do together.
PAIRED = ("hip_flexion", "hip_abduction", "knee_flexion", "shoulder_elevation", "elbow_flexion")
MEASURED = (*_MIDLINE, *both_sides(*_SIDED))
ANGLES = (*MEASURED, *(f"uneven_{angle}" for angle in PAIRED))
LEFTS, RIGHTS = ([ANGLES.index(f"{side}_{angle}") for angle in PAIRED] for side in SIDES)
LEAST_SPREADS, USUAL_SPREADS = np.array(
    [*_MIDLINE.values(), *[*_SIDED.values()] * 2, *(np.multiply(_SIDED[angle], 1.4) for angle in PAIRED)]
).T.reshape(2, 2, -1)
MIRRORED_ANGLES = [ANGLES.index(opposite(angle)) for angle in ANGLES]
MIRRORED_SIGNS = np.array([1 if a.startswith(SIDES) or a.endswith(("k_flexion", "shrug")) else -1 for a in ANGLES])
HEADING, SHRUG = ANGLES.index("pelvis_rotation"), ANGLES.index("shoulder_shrug")
# Where someone faces and how long their neck is are no faults, so only the change within a repetition is judged.
RELATIVE = [HEADING, SHRUG]
# These depend on which way is up, which a tilted camera gets wrong.
FROM_VERTICAL = np.isin(ANGLES, ["trunk_flexion", "trunk_side_bend", "pelvis_tilt", *both_sides("hip_flexion")])
# The share of their length that straight legs span, and the degrees by which the trunk may then lean.
_STRAIGHT_LEGS = 0.93
_MOST_LEAN_AT_REST = 40
# A share of the stature.
_CLAVICLE = 0.1


def joint_of(angle: str) -> str:
    """`left_knee` for `left_knee_flexion`, and `trunk` for `trunk_rotation`."""
    if angle in ("shoulder_tilt", "shoulder_shrug"):
        return "shoulders"
    return "_".join(angle.split("_")[: 2 if angle.startswith((*SIDES, "uneven")) else 1])


def _region_of(angle: str) -> str:
    side, _, joint = joint_of(angle).replace("uneven", "left").rpartition("_")
    regions = {"neck": "head", "hip": "legs", "knee": "legs", "ankle": "feet"}
    return "girdle" if angle == "shoulder_shrug" else regions.get(joint, f"{side}_arm" if side else "trunk")


ANGLE_REGIONS = np.array([_region_of(angle) for angle in ANGLES])


@dataclass(frozen=True)
class Motion:
    """A recording at `RATE` frames a second. What was not tracked is NaN.

    Attributes:
        positions: the sequence's joints, smoothed. Mirroring leaves them as they are.
        pose: (frames, `SEGMENTS`, 3) unit directions along the person's left, up and ahead.
        angles: (frames, `ANGLES`) degrees. Hip flexion is the thigh against the upright and not against the trunk,
            so that a leaning trunk is one fault and not three.
        pose_jitter, jitter: what smoothing took out of `pose` and of `angles`.
        uncertainty: (frames, `ANGLES`) standard deviations in degrees, of a fitted body; 0 for any other.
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
    uncertainty: Array
    stretch: Array
    view: str
    levelled: bool
    lying: bool

    @classmethod
    def of(cls, sequence: SkeletonSequence) -> Self:
        times, raw, steady = steady_positions(sequence)
        upright, count = _stance(Segments(steady, sequence.layout)), len(times)
        # One pass measures both, out along the steady frames and back along the raw ones. It is quicker by columns.
        body = _LevelSegments(np.asfortranarray(np.concatenate([steady, raw[::-1]])), sequence.layout, upright)
        shrug = _shrug(body)
        poses, angles = _pose(body, shrug), _angles(body, shrug)
        pose, angle = poses[:count].copy(), angles[:count].copy()
        jitters = poses[count:][::-1] - pose, angles[count:][::-1] - angle
        view, levelled, lying = body.view or "3D", upright is not None, bool(abs(body.upright[1]) < 0.5)
        errors = _uncertainty(sequence, times), _stretch(raw, sequence.layout)
        return cls(sequence, times, steady, pose, angle, *jitters, *errors, view, levelled, lying)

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
            uncertainty=self.uncertainty[:, MIRRORED_ANGLES],
        )

    @cached_property
    def whole_pose(self) -> Array:
        """`pose` with its gaps bridged. A segment that was never seen stays NaN."""
        return interpolate_gaps(self.pose, np.arange(len(self)))

    @cached_property
    def flat_pose_and_jitter(self) -> Array:
        """(2, frames, `SEGMENTS` x 3): `whole_pose` and `pose_jitter` with 0 for NaN, ready to be projected."""
        return or_zero(np.array([self.whole_pose, self.pose_jitter])).reshape(2, len(self), -1)


def mirror_pose(pose: Array) -> Array:
    return pose[..., MIRRORED_SEGMENTS, :] * MIRRORED_AXES


def mirror_angles(angles: Array) -> Array:
    return angles[..., MIRRORED_ANGLES] * MIRRORED_SIGNS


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
    tallest = straight & (reach >= np.percentile(reach[straight], 70))
    return unit(finite_median(unit(legs[tallest])))


def _shrug(body: Segments) -> Array:
    """Radians by which the collar bones rise above their usual slope, from how near the shoulders come to the head."""
    head, shoulders = body.point("head", "ear", "nose"), body.point("shoulder")
    size = stature(body.positions, body.layout)
    if head is None or shoulders is None or not size or body.view == "side":
        return np.full(len(body.positions), np.nan)
    gap = dot(head - shoulders, body.trunk)
    return (finite_median(gap) - gap) / (_CLAVICLE * size)


def _pose(body: Segments, shrug: Array) -> Array:
    if (axes := body.pelvis) is None:
        raise MissingJointsError(both_sides("shoulder"), "an exercise with no pair of hips")
    shoulders = body.line("shoulder")
    directions = [
        None if body.spine is None else body.trunk,
        None if shoulders is None or body.view == "side" else unit(shoulders),
        head_direction(body),
        *(body.direction(side, *joints) for side in SIDES for joints in LIMBS.values()),
    ]
    unseen = np.full(axes.left.shape, np.nan)
    pose = np.stack([unseen if d is None else d for d in directions], axis=1) @ np.stack(axes, axis=2)
    return np.hstack([pose, np.column_stack([0 * shrug, np.sin(shrug), np.cos(shrug)])[:, None]])


def _angles(body: Segments, shrug: Array) -> Array:
    named, unseen = angles_of(body) | {"shoulder_shrug": np.degrees(shrug)}, np.full(len(body.positions), np.nan)
    if body.pelvis is not None and not body.flat:
        left = interpolate_gaps(body.pelvis.left, np.arange(len(unseen)))
        turns = np.arctan2(dot(cross(left[:-1], left[1:]), body.upright), dot(left[:-1], left[1:]))
        named["pelvis_rotation"] = np.degrees(np.cumsum(np.append(0, turns))) + 0 * body.pelvis.left[:, 0]
    angles = np.column_stack([named.get(name, unseen) for name in MEASURED])
    return np.hstack([angles, angles[:, LEFTS] - angles[:, RIGHTS]])


def _uncertainty(sequence: SkeletonSequence, times: Array) -> Array:
    if not sequence.reconstructed:
        return np.zeros((len(times), len(ANGLES)))
    known, frames = joint_angles(sequence).sd, np.searchsorted(sequence.times, times).clip(max=len(sequence) - 1)
    nothing = np.zeros(len(sequence))
    # A joint's angles are about as certain as its flexion.
    names = (f"{'trunk' if name in _MIDLINE else joint_of(name)}_flexion" for name in MEASURED)
    sd = or_zero(
        np.column_stack([known.get(name.replace("shoulder_flexion", "shoulder_elevation"), nothing) for name in names])
    )
    return np.hstack([sd, np.hypot(sd[:, LEFTS], sd[:, RIGHTS])])[frames]


def _stretch(positions: Array, layout: Layout) -> Array:
    ends = [(f"{side}_{a}", f"{side}_{b}") for side in SIDES for a, b in list(LIMBS.values())[:4]]
    ends = [pair for pair in ends if all(joint in layout for joint in pair)]
    if positions.shape[2] == 2 or not ends:
        return np.zeros(len(positions))
    starts, stops = (positions[:, layout.indices(joints)] for joints in zip(*ends, strict=True))
    sizes = lengths(stops - starts)
    return or_zero(finite_median(np.abs(sizes / (finite_median(sizes) + 1e-30) - 1).T))


def thigh_slope(pose: Array) -> Array:
    """Degrees from the vertical of the more upright thigh, so that a step or a lifted knee is not taken for sitting."""
    return np.degrees(np.arccos(np.clip(np.fmax.reduce(-pose[:, THIGHS, 1], axis=1), -1, 1)))
