"""Every angle of a recording, with its uncertainty."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sensors.anatomy.joints import SIDES, both_sides, side_of, unsided
from sensors.anatomy.markers import skin_markers
from sensors.anatomy.proportions import stature
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, finite_median, lengths, unit
from sensors.core.errors import InputError, error_context
from sensors.core.reporting import Reportable
from sensors.motion.angles.definitions import (
    ANGLES,
    OUTWARD,
    PELVIS_ANGLES,
    arm_angles,
    leg_angles,
    leg_from_centres,
    pelvis_angles,
    trunk_angles,
)
from sensors.motion.angles.gait_model import GaitModel
from sensors.motion.angles.segments import Axes, Segments, across, angle_between, cross, dot, moving_average

MARKERS, CENTRES = "skin markers", "joint centres"
_UNKNOWN = 90
_HEADING_SECONDS = 0.8
# Statures a second. Slower feet do not show the line of walking, and the hips give it.
_LEAST_FOOT_SPEED = 0.1
# Degrees. A walk this near an axis of the laboratory follows its walkway.
_ALONG_WALKWAY = 10
# The error of each coordinate where a recording states none, in statures.
_USUAL_ERROR = {MARKERS: 0.005, CENTRES: 0.01}
# Degrees of error from placing markers, and how many times that for joints that were found from clusters.
_MARKER_ERRORS = {
    "knee_flexion": 3.5,
    "hip_rotation": 8.0,
    "knee_varus": 4.0,
    "ankle_dorsiflexion": 4.0,
    "foot_progression": 3.0,
}
_MARKER_ERROR, _FUNCTIONAL_FACTOR = 2.5, 2.0
# The segments whose directions each angle depends on. A side's name goes before joints that have none.
_THIGH, _SHANK, _SOLE = ("hip", "knee"), ("knee", "ankle"), ("heel|ankle", "foot")
_ARM, _FOREARM = ("shoulder", "elbow"), ("elbow", "wrist")
_HIPS, _SHOULDERS, _TRUNK = both_sides("hip"), both_sides("shoulder"), ("left_hip", "left_shoulder")
_SEGMENTS: dict[str, list[tuple[str, ...]]] = {
    "pelvic_tilt": [_HIPS],
    "pelvic_obliquity": [_HIPS],
    "pelvic_rotation": [_HIPS],
    "hip_flexion": [_THIGH, _TRUNK],
    "hip_adduction": [_THIGH, _HIPS],
    "hip_rotation": [_THIGH, _SHANK, _HIPS],
    "knee_flexion": [_THIGH, _SHANK],
    "knee_varus": [_THIGH, _SHANK],
    "ankle_dorsiflexion": [_SHANK, _SOLE],
    "foot_progression": [_SOLE],
    "trunk_flexion": [_TRUNK],
    "trunk_lateral_flexion": [_TRUNK],
    "trunk_rotation": [_HIPS, _SHOULDERS],
    "shoulder_elevation": [_ARM, _TRUNK],
    "shoulder_flexion": [_ARM, _TRUNK],
    "shoulder_abduction": [_ARM, _TRUNK],
    "shoulder_rotation": [_ARM, _FOREARM, _SHOULDERS],
    "elbow_flexion": [_ARM, _FOREARM],
}
_NEEDS_MARKERS = {
    "pelvic_tilt": "joint centres do not show it; it needs markers on both ASIS and on the sacrum or a PSIS",
    "knee_varus": "joint centres cannot tell it from hip rotation; it needs markers on the pelvis, thigh and knee",
}
_ACROSS_THE_PELVIS = (*PELVIS_ANGLES, "hip_adduction", "hip_rotation", "knee_varus")
_INCOMPLETE_PELVIS = "a marker of the pelvis is missing; it needs both ASIS and the sacrum or a PSIS, or a static trial"
_IN_PICTURE = {"side": ("flexion", "elevation"), "front": ("duction", "elevation", "elbow_flexion", "lateral_flexion")}


@dataclass(frozen=True, eq=False)
class JointAngles(Reportable):
    """The angles of a recording. A name is one such as `pelvic_tilt` or `left_knee_flexion`.

    Attributes:
        times: (frames,) seconds on the recording's clock.
        degrees: (frames,) for each angle that the recording shows; NaN in the frames that do not.
        sd: (frames,) for each of those angles, its standard deviation in degrees.
        absent: the reason for each angle that it does not show.
        basis: `skin markers` or `joint centres`. Joint centres do not show the tilt of the pelvis, so there the hip
            is measured against the trunk, and reads about 10 degrees less flexed than in a laboratory.
        source: the name of the recording.
    """

    _reporter = "body4d.reports.gait.angles"

    times: Array
    degrees: Mapping[str, Array]
    sd: Mapping[str, Array]
    absent: Mapping[str, str]
    basis: str = CENTRES
    source: str | None = None


def joint_angles(sequence: SkeletonSequence, static: SkeletonSequence | None = None) -> JointAngles:
    """The anatomical angles of the pelvis, legs, trunk and arms in each frame.

    Skin markers are used where the recording has them, and joint centres otherwise. Positive is flexion, adduction,
    inward rotation, varus, dorsiflexion and toeing in. For the pelvis it is forward tilt, left side up and left side
    ahead; for the trunk, leaning forward or to the right, and turning to the left.

    Args:
        sequence: a skeleton. Pass a tracker's through `reconstruct` first, which also gives its uncertainty.
        static: a standing trial of the same markers, with those that were taken off for walking.

    Returns:
        The angles in degrees, their standard deviations, and the reason for each angle that is absent.

    References:
        Davis et al. (1991), Human Movement Science 10(5), 575-587.
        Wu et al. (2002 and 2005), Journal of Biomechanics 35(4), 543-548 and 38(5), 981-992.
    """
    if not isinstance(sequence, SkeletonSequence):
        raise InputError(f"joint angles need a skeleton, not a {type(sequence).__name__}")
    with error_context(sequence.source):
        body, model = Segments(sequence.positions, sequence.layout), _gait_model(sequence, static)
    basis = MARKERS if model and model.pelvis else CENTRES
    pelvis = model.pelvis if model and model.pelvis else body.pelvis
    size = stature(sequence.positions, sequence.layout) or 1.7
    walkway = None if pelvis is None or body.flat else _walkway(body, pelvis, sequence, size, basis == MARKERS)
    degrees = dict(trunk_angles(body))
    placing: dict[str, float] = {}
    if pelvis is not None and walkway is not None and (basis == MARKERS or body.line("hip") is not None):
        # Joint centres give a pelvis that tilts with the trunk, and a deep bow would show as obliquity.
        up = across(body.upright, pelvis.left)
        degrees |= pelvis_angles(pelvis if basis == MARKERS else Axes(pelvis.left, up, cross(pelvis.left, up)), walkway)
        if basis == MARKERS:
            placing |= {name: _MARKER_ERROR for name in degrees if name.startswith("pelvic")}
        else:
            del degrees["pelvic_tilt"]
    for side in SIDES:
        marked = model.legs.get(side) if model else None
        for name, angle in leg_angles(
            marked or leg_from_centres(body, side), pelvis, walkway, OUTWARD[side], body.flat
        ):
            degrees[f"{side}_{name}"] = angle
            if model and marked:
                factor = _FUNCTIONAL_FACTOR if model.is_functional(side) else 1
                placing[f"{side}_{name}"] = factor * _MARKER_ERRORS.get(name, _MARKER_ERROR)
        degrees |= {f"{side}_{name}": angle for name, angle in arm_angles(body, side)}
    # The hips that were placed without one of the pelvis's markers are too rough for the angles across them.
    unmarked = _ACROSS_THE_PELVIS if model and not model.pelvis and model.points.keys() & both_sides("asis") else ()
    degrees = {name: angle for name, angle in degrees.items() if not name.endswith(unmarked)}
    shown = {name: degrees[name] for name in ANGLES if np.isfinite(degrees.get(name, np.nan)).any()}
    shown = {name: angle for name, angle in shown.items() if _is_in_view(name, body.view)}
    errors = _USUAL_ERROR[basis] * size if sequence.uncertainty is None else sequence.uncertainty
    usual = {name: placing[name] if name in placing else _propagated(name, body, errors) for name in shown}
    sd = {name: np.where(np.isnan(shown[name]), np.nan, error) for name, error in usual.items()}
    absent = {name: _why_absent(name, body) for name in ANGLES if name not in shown}
    absent |= {name: _INCOMPLETE_PELVIS for name in absent if name.endswith(unmarked)}
    return JointAngles(sequence.times, shown, sd, absent, basis, sequence.source)


def _gait_model(sequence: SkeletonSequence, static: SkeletonSequence | None = None) -> GaitModel | None:
    standing = None
    if static is not None and (not isinstance(static, SkeletonSequence) or (standing := _gait_model(static)) is None):
        raise InputError("the static trial has no skin markers; give a laboratory's C3D or TRC file", static.source)
    if sequence.laboratory is None or not sequence.metric or (markers := skin_markers(sequence)) is None:
        if static is not None:
            raise InputError("has no skin markers, so a static trial cannot be used with it")
        return None
    return GaitModel(markers, sequence.laboratory.measurements, standing)


def _walkway(body: Segments, pelvis: Axes, sequence: SkeletonSequence, size: float, in_laboratory: bool) -> Axes:
    """Level axes along the line of walking, which is the line that the feet move along, on a treadmill too."""
    up, rate = body.upright, sequence.rate or 1.0
    facing = np.nan_to_num(unit(cross(pelvis.left, up)))
    lines = [_LEAST_FOOT_SPEED * size * facing]
    for side in SIDES:
        if len(facing) > 1 and (foot := body.point(*(f"{side}_{part}" for part in ("ankle", "heel")))) is not None:
            velocity = np.nan_to_num(np.gradient(foot, axis=0)) * rate
            lines.append(moving_average(velocity - dot(velocity, up)[:, None] * up, 0.05 * rate))
    scatter = moving_average(np.einsum("lfi,lfj->fij", lines, lines), _HEADING_SECONDS * rate)
    ahead = moving_average(facing, _HEADING_SECONDS * rate)
    # Squaring sharpens the scatter onto its main line, and the product keeps the sense in which the hips face.
    scatter /= np.trace(scatter, axis1=1, axis2=2)[:, None, None] + 1e-30
    ahead = unit((np.linalg.matrix_power(scatter, 8) @ ahead[..., None])[..., 0] * 1e10)
    if in_laboratory:
        axis = np.round(ahead)
        ahead = np.where((angle_between(ahead, axis) < _ALONG_WALKWAY)[:, None], unit(axis), ahead)
    return Axes(cross(up, ahead), np.broadcast_to(up, ahead.shape), ahead)


def _is_in_view(name: str, view: str | None) -> bool:
    return not view or (name.endswith(_IN_PICTURE[view]) and (view == "front" or "lateral" not in name))


def _ends(name: str, body: Segments) -> list[list[str]]:
    """The two joints of each segment of an angle. Of alternatives it is the first that the body has, or the last."""
    side, angle = side_of(name), unsided(name)

    def chosen(alternatives: str) -> str:
        joints = [each if side_of(each) else f"{side}_{each}" for each in alternatives.split("|")]
        return next((joint for joint in joints if body.point(joint) is not None), joints[-1])

    return [[chosen(end) for end in segment] for segment in _SEGMENTS[angle]]


def _propagated(name: str, body: Segments, errors: Array | float) -> Array:
    """The first-order error of an angle, whose segments err independently of each other."""
    segments = [ends for ends in _ends(name, body) if all(end in body.layout for end in ends)]
    variance = np.zeros(len(body.positions))
    for ends in segments:
        first, second = body.layout.indices(ends)
        if isinstance(errors, float):
            own = np.array(2 * errors**2)
        elif tuple(ends) == _TRUNK:
            own = errors[:, second] ** 2
        elif tuple(ends) in (_HIPS, _SHOULDERS):
            own = (errors[:, first] + errors[:, second]) ** 2
        else:
            # A joint's uncertainty includes that of the joint above it, which moves both ends alike.
            own = np.abs(errors[:, second] ** 2 - errors[:, first] ** 2)
        length = finite_median(lengths(body.positions[:, first] - body.positions[:, second]))
        variance += np.nan_to_num(own / (length**2 + 1e-30))
    return np.minimum(np.degrees(np.sqrt(variance)), _UNKNOWN) if segments else variance + _UNKNOWN


def _why_absent(name: str, body: Segments) -> str:
    if not _is_in_view(name, body.view):
        return f"a picture from the {body.view} does not show it"
    if (angle := unsided(name)) in _NEEDS_MARKERS:
        return _NEEDS_MARKERS[angle]
    if lacking := next((end for ends in _ends(name, body) for end in ends if body.point(end) is None), None):
        part = unsided(lacking)
        neither = all(body.point(joint) is None for joint in both_sides(part))
        return f"the recording has no {part}" if neither else f"the recording has no {lacking.replace('_', ' ')}"
    return (
        "a straight limb does not show how it is turned" if "rotation" in name else "its joints are never seen together"
    )
