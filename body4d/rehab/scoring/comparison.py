"""A scored recording laid beside its reference, for reports to draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from body4d.rehab.kinematics import ANGLES, MEASURED, MIRRORED_ANGLES, joint_of, mirror_angles
from body4d.rehab.scoring.alignment import STEPS
from body4d.rehab.scoring.reference import Reference
from body4d.rehab.scoring.results import Repetition
from body4d.rehab.smoothing import steady_positions
from body4d.temporal.clips import interpolate
from sensors.anatomy.joints import both_sides
from sensors.anatomy.proportions import stature
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, finite_median
from sensors.motion.angles.segments import Segments, across, cross

_APART = 0.75
_SHOWN_AT = {
    "trunk": ("spine", "chest", "neck"),
    "neck": ("neck", "head", "nose"),
    "pelvis": both_sides("hip"),
    "shoulders": both_sides("shoulder"),
}


@dataclass(frozen=True)
class AngleCurves:
    """One angle, by the person's own left and right, in degrees at each step of a repetition.

    Attributes:
        low, high: what the references allow, from this person's posture at rest.
        repetitions: (repetitions, steps).
        faulty: for each, whether its feedback names this joint.
    """

    angle: str
    mean: Array
    low: Array
    high: Array
    repetitions: Array
    faulty: list[bool]


def angle_curves(reference: Reference, repetitions: Sequence[Repetition], most: int = 4) -> list[AngleCurves]:
    """The main angle, those at fault, then others that move. Repetitions on the rarer side are laid on the usual."""
    band, scored = reference.band_, [each for each in repetitions if each.exercise == reference.name and each.curves]
    mirrored = 2 * sum(each.mirrored for each in scored) > len(scored)
    own = MIRRORED_ANGLES if mirrored else list(range(len(ANGLES)))
    mean, angles = band.mean_, np.array([each.curves.angles for each in scored if each.curves])
    edges = reference.limits_.allowed(band, finite_median(angles))
    if mirrored:
        mean, angles, edges = mirror_angles(mean), mirror_angles(angles), np.sort(mirror_angles(edges), axis=0)
    faults = [f.angle for each in scored for f in each.faults if f.angle and each.mirrored == mirrored]
    moving = [ANGLES[own[a]] for a in np.argsort(-band.range * band.clarity_.mean(axis=0)) if band.moving_[a]]
    chosen: dict[str, str] = {}
    seen = np.isfinite(angles).any(axis=(0, 1))
    for name in [*sorted(faults, key=lambda name: -faults.count(name)), *moving]:
        if name in MEASURED and seen[ANGLES.index(name)]:
            chosen.setdefault(joint_of(name), name)
    ranked = dict.fromkeys([own[ANGLES.index(reference.angle_)], *map(ANGLES.index, chosen.values())])
    places = [a for a in ranked if seen[a]][:most]
    return [
        AngleCurves(
            ANGLES[a], mean[:, a], edges[0, :, a], edges[1, :, a], angles[..., a], _at_fault(scored, a, mirrored)
        )
        for a in places
    ]


def _at_fault(repetitions: Sequence[Repetition], angle: int, mirrored: bool) -> list[bool]:
    joints = [joint_of(ANGLES[angle if each.mirrored == mirrored else MIRRORED_ANGLES[angle]]) for each in repetitions]
    return [any(f.joint == joint for f in each.faults) for each, joint in zip(repetitions, joints, strict=True)]


def faulty_joints(recording: SkeletonSequence, repetitions: Sequence[Repetition]) -> Array:
    """(frames, joints): where a joint is named in the feedback of the repetition under way."""
    mask = np.zeros(recording.positions.shape[:2], dtype=bool)
    for each in repetitions:
        during = (recording.times >= each.start) & (recording.times <= each.end)
        for joint in (fault.joint for fault in each.faults if fault.joint):
            shown = [name for name in _SHOWN_AT.get(joint, [joint]) if name in recording.joints]
            mask |= during[:, None] & np.isin(recording.joints, shown or both_sides("shoulder"))
    return mask


def reference_beside(
    reference: Reference, recording: SkeletonSequence, repetitions: Sequence[Repetition]
) -> SkeletonSequence:
    """The most typical reference repetition at the person's size, side and pace, standing next to them."""
    scored = [each for each in repetitions if each.exercise == reference.name and each.curves]
    example = SkeletonSequence(reference.example_, reference.joints_, 1, units="none", up="y", handed="right")
    twin = example.mirrored()
    twin = twin if twin.joints == example.joints else example
    start = recording.between(scored[0].start - 0.2, scored[0].start + 0.2)
    place, axes, size = _stand(steady_positions(start)[2], recording)
    takes = []
    for take in (example, twin):
        own_place, own_axes, own_size = _stand(take.positions[:2], take)
        path = Segments(take.positions, take.layout)
        root = path.point("hip", "shoulder") if recording.centred else None
        takes.append(
            (path.positions - (own_place if root is None else root[:, None])) @ own_axes.T @ axes * size / own_size
        )
    positions = np.repeat(takes[scored[0].mirrored != reference.example_mirrored_][:1], len(recording), axis=0)
    for each in scored:
        during = (recording.times >= each.start) & (recording.times <= each.end)
        steps = np.interp(recording.times[during], each.curves.times if each.curves else [], np.arange(STEPS))
        positions[during] = interpolate(takes[each.mirrored != reference.example_mirrored_], steps)
    level = axes[0] if abs(axes[0, 1]) < 0.7 else axes[2]
    aside = level if recording.dimensions == 3 else np.eye(3)[0]
    positions = (positions + place + _APART * size * aside)[..., : recording.dimensions]
    return example.replace(positions=positions, times=recording.times)


def _stand(positions: Array, sequence: SkeletonSequence) -> tuple[Array, Array, float]:
    """Where a body is, its left, up and ahead as rows, and its height."""
    body = Segments(positions, sequence.layout)
    root, pelvis = body.point("hip", "shoulder"), body.pelvis
    left = across(np.eye(3)[0] if pelvis is None else finite_median(pelvis.left), body.upright)
    place = finite_median(body.positions.reshape(-1, 3) if root is None else root)
    size = stature(sequence.positions, sequence.layout) or 1.0
    return place, np.array([left, body.upright, cross(left, body.upright)]), size
