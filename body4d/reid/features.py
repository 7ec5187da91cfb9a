"""The features of a walk that tell who is walking."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import combinations

import numpy as np

from body4d.gait.cycles import gait_cycles
from body4d.skeleton.body import RATE, Body
from body4d.skeleton.cleaning import LONGEST_FILLED_GAP, filter_by_confidence
from body4d.skeleton.levelling import levelling_rotation
from body4d.skeleton.matching import match_joints
from body4d.temporal.signals import derivative, interpolate_gaps, resample, smooth, without_absences
from sensors._runtime.threads import one_blas_thread
from sensors.anatomy.joints import both_sides, opposite
from sensors.anatomy.layouts import as_layout
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, even_places, lengths, or_zero, unit
from sensors.core.errors import InputError, MissingJointsError

# Every template has these joints' features, with NaN for those that its recording lacks.
_LAYOUT = as_layout("kinect-v1")
_BONES = np.array(_LAYOUT.bones).T
_TRUNK = _LAYOUT.indices(("pelvis", "spine", "neck", "head", *both_sides("shoulder", "hip")))
_SPANS = np.array(sorted({*(tuple(sorted(b)) for b in _LAYOUT.bones), *combinations(sorted(_TRUNK), 2)})).T
_BONE_PAIRS = np.array(np.triu_indices(_BONES.shape[1], 1))
_LIMBS = np.array(
    [
        _LAYOUT.indices(("pelvis", *both_sides("shoulder", "elbow", "hip", "knee"))),
        _LAYOUT.indices(("neck", *both_sides("elbow", "wrist", "knee", "ankle"))),
    ]
)
_FEWEST_BONES = 4
_LEAST_SHARE_SEEN = 0.1
_MOST_WINDOWS = 16
_MOST_FRAMES = 4000
_MOST_STRIDES = 6
# The most frames that are worked on at once.
_CHUNK = 8000
_STRIDE_POINTS = 24
_HARMONICS = 2
_CLEAR_TILT = np.sin(np.radians(12))
# A joint that strays this many body heights from its own smooth path counts half.
_JITTER = 0.018
_OPPOSITE_JOINTS = np.array(_LAYOUT.indices(map(opposite, _LAYOUT.joints)))


def _mirror_pairs(pairs: Array, opposites: Array) -> Array:
    """Where each of the (2, n) unordered pairs is found among them once both its members are mirrored."""
    places = {frozenset(pair): place for place, pair in enumerate(pairs.T.tolist())}
    return np.array([places[frozenset(pair)] for pair in opposites[pairs].T.tolist()])


_OPPOSITE_SPANS, _OPPOSITE_BONES = (_mirror_pairs(pairs, _OPPOSITE_JOINTS) for pairs in (_SPANS, _BONES))

_OPPOSITE_ANGLES = _mirror_pairs(_BONE_PAIRS, _OPPOSITE_BONES)
# How much of each bone of `posture`, by the joint at its end, lies on the way up, in shares of the body's height.
_ON_THE_WAY_UP = {"left_ankle": -0.24, "left_knee": -0.245, "spine": 0.1, "neck": 0.2}
_POSTURE_ENDS = _BONES[1, np.arange(len(_OPPOSITE_BONES)) <= _OPPOSITE_BONES]
_ANKLES_TO_NECK = np.array([_ON_THE_WAY_UP.get(_LAYOUT.joints[end], 0) for end in _POSTURE_ENDS])


@one_blas_thread()
def gait_template(sequence: SkeletonSequence) -> dict[str, Array]:
    """The cues of one recording. All but `strides` are (windows, features), a window being about a second.

    - `proportions`: roots of the lengths of the bones, and of the distances across the trunk.
    - `give`: how fast those lengths change.
    - `posture`: the direction of each bone, in the body's own axes.
    - `angles`: the cosine between each pair of bones.
    - `motion`: how fast each bone turns.
    - `cycle`: for each stride, its timing and the harmonics of the limbs' directions.
    - `strides`: (strides, points, channels) directions of the limbs.

    The walk is levelled first, so the camera's tilt does not matter.
    Only `proportions` and `give` depend on any length, and they are absent unless the lengths are true ones.
    """
    if not isinstance(sequence, SkeletonSequence):
        raise InputError(f"gait re-identification takes skeletons, not a {type(sequence).__name__}")
    # Released galleries hold what the tracker gave, and a probe must be like them.
    sequence = sequence.as_tracked()
    if sequence.dimensions != 3:
        raise InputError("is 2D, and points in a picture tell more of the camera than of the person; record in 3D")
    matched = _in_common_joints(filter_by_confidence(sequence))
    matched = matched.replace(positions=matched.positions @ levelling_rotation(matched.positions, _LAYOUT))
    cues = _steady_cues(_excerpts(matched)) | _cycle_cues(matched)
    if sequence.centred or not sequence.metric or sequence.reconstructed:
        del cues["proportions"], cues["give"]
    return upright({name: cue.astype(np.float32) for name, cue in cues.items() if np.isfinite(cue).any()})


def upright(template: Mapping[str, Array]) -> dict[str, Array]:
    """The template with its `posture` pitched so that the ankles lie under the neck, as a level camera would show it.

    This also levels a template of version 1, which was made in the camera's axes. Its `motion` cannot be turned, so
    it is left out if that camera was clearly tilted.
    """
    if "posture" not in template:
        return dict(template)
    posture = template["posture"].reshape(len(template["posture"]), -1, 3)
    _, up, ahead = _ANKLES_TO_NECK @ or_zero(posture.mean(axis=0))
    if np.isnan(posture[0, _ANKLES_TO_NECK != 0]).any() or up <= abs(ahead):
        return dict(template)
    cos, sin = unit(np.array([up, ahead]))
    turned = posture @ np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], np.float32)
    kept = {name: cue for name, cue in template.items() if name != "motion" or abs(sin) < _CLEAR_TILT}
    return kept | {"posture": turned.reshape(len(posture), -1)}


def _in_common_joints(sequence: SkeletonSequence) -> SkeletonSequence:
    shape = (len(sequence), len(_LAYOUT.joints))
    positions, trust = np.full((*shape, 3), np.nan), np.zeros(shape)
    # A hand that is placed from the forearm would say nothing new, and be unlike a tracked one.
    wanted = [joint for joint in _LAYOUT.joints if joint in sequence.layout or joint not in both_sides("hand")]
    try:
        found = match_joints(sequence, wanted)
    except MissingJointsError as error:
        found = match_joints(sequence, [j for j in wanted if j not in error.joints] or wanted, "re-identification")
    places = _LAYOUT.indices(found.joints)
    positions[:, places] = found.positions
    trust[:, places] = found.seen * (1 if found.confidence is None else np.nan_to_num(found.confidence, nan=1))
    present = np.flatnonzero(trust.any(axis=1))
    lost = (trust > 0).sum(axis=0) <= _LEAST_SHARE_SEEN * len(present)
    if (~lost[_BONES]).all(axis=0).sum() < _FEWEST_BONES:
        raise MissingJointsError(np.array(_LAYOUT.joints)[lost].tolist(), "re-identification")
    positions[:, lost], trust[:, lost] = np.nan, 0
    return sequence.replace(
        positions=positions[present], times=sequence.times[present], layout=_LAYOUT, confidence=trust[present]
    )


def _excerpts(sequence: SkeletonSequence) -> SkeletonSequence:
    """An evenly spaced excerpt for each window stands for a long recording in its averages."""
    if len(sequence) <= _CHUNK:
        return sequence
    length = _CHUNK // _MOST_WINDOWS
    starts = np.linspace(0, len(sequence) - length, _MOST_WINDOWS).astype(int)
    return sequence[(starts[:, None] + np.arange(length)).ravel()]


def _steady_cues(sequence: SkeletonSequence) -> dict[str, Array]:
    clock = without_absences(sequence.times, LONGEST_FILLED_GAP)
    body = Body(resample(interpolate_gaps(sequence.positions, clock), clock, RATE), _LAYOUT)
    trust = resample(np.asarray(sequence.confidence), clock, RATE)
    jitter = lengths(body.positions - smooth(body.positions, 0.05 * RATE)) / body.size
    quality = np.nan_to_num(trust / (1 + (jitter / _JITTER) ** 2))

    spans = np.sqrt(lengths(body.positions.take(_SPANS[1], axis=1) - body.positions.take(_SPANS[0], axis=1)))
    directions = unit(body.bones)
    kept = slice(None, None, len(spans) // _MOST_FRAMES + 1)
    angles = (directions[kept] @ directions[kept].swapaxes(1, 2))[:, *_BONE_PAIRS]
    bone_quality, count = _both(quality[kept], _BONES), int(np.clip(round(len(spans) / RATE), 1, _MOST_WINDOWS))
    span_trust, bone_trust = _both(trust[kept], _SPANS), _both(trust[kept], _BONES)
    return {
        "proportions": _sideless(_windows(spans[kept], _both(quality[kept], _SPANS), count), _OPPOSITE_SPANS),
        "give": _sideless(_windows(_briskness(spans)[kept], span_trust, count), _OPPOSITE_SPANS),
        "posture": _sideless(_windows(directions[kept], bone_quality[..., None], count), _OPPOSITE_BONES, (-1, 1, 1)),
        "angles": _sideless(_windows(angles, _both(bone_quality, _BONE_PAIRS), count), _OPPOSITE_ANGLES),
        "motion": _sideless(_windows(_briskness(directions)[kept], bone_trust[..., None], count), _OPPOSITE_BONES),
    }


def _both(weights: Array, pairs: Array) -> Array:
    return weights.take(pairs[0], axis=1) * weights.take(pairs[1], axis=1)


def _sideless(windows: Array, opposites: Array, reflection: tuple[int, ...] = (1,)) -> Array:
    """(windows, features): the mean of the left and the right, or whichever was seen.

    A tracker treats the near and the far side differently, so someone who walks back is more like their own
    mirror image than like themselves.
    """
    firsts = np.flatnonzero(np.arange(len(opposites)) <= opposites)
    own, mirrored = windows[:, firsts], windows[:, opposites[firsts]] * reflection
    return ((np.fmin(own, mirrored) + np.fmax(own, mirrored)) / 2).reshape(len(windows), -1)


def _briskness(values: Array) -> Array:
    return np.sqrt(np.abs(derivative(values, RATE))) if len(values) > 1 else values * np.nan


def _windows(values: Array, weights: Array, count: int) -> Array:
    """`count` windows whose mean is the weighted mean of the frames. A badly tracked one stays near that mean."""
    edges, frames = np.arange(count + 1)[:, None] * len(values) // count, np.arange(len(values))
    inside = ((edges[:-1] <= frames) & (frames < edges[1:])).astype(float)
    sums, shares = ((inside @ v.reshape(len(v), -1)).reshape(count, *v.shape[1:]) for v in (values * weights, weights))
    total = np.where(shares.any(axis=0), shares.sum(axis=0), np.nan)
    mean = sums.sum(axis=0) / total
    return mean + count * (sums - mean * shares) / total


def _cycle_cues(sequence: SkeletonSequence) -> dict[str, Array]:
    chunks = [
        found for start in range(0, len(sequence), _CHUNK) if (found := _cycles(sequence[start : start + _CHUNK]))
    ]
    if not chunks:
        return {}
    cycle, limbs, right = map(np.concatenate, zip(*chunks, strict=True))
    strides = limbs if right.all() else limbs[~right]
    return {"cycle": _at_most(cycle, _MOST_WINDOWS), "strides": _at_most(strides, _MOST_STRIDES)}


def _cycles(sequence: SkeletonSequence) -> tuple[Array, Array, Array] | None:
    """For each stride: its timing and harmonics, the limbs' directions, and whether it is the right foot's."""
    with suppress(InputError):
        if len(cycles := gait_cycles(sequence, _STRIDE_POINTS + 1)):
            limbs = unit(cycles.poses[:, :-1, _LIMBS[1]] - cycles.poses[:, :-1, _LIMBS[0]])
            limbs, right = limbs.reshape(len(cycles), _STRIDE_POINTS, -1), cycles.sides == "right"
            # Half a turn brings a right foot's cycle into step with the left's.
            limbs[right] = np.roll(limbs[right], _STRIDE_POINTS // 2, axis=1)
            waves = np.fft.rfft(limbs, axis=1, norm="forward")[:, 1 : _HARMONICS + 1].reshape(len(cycles), -1)
            timing = [np.log(cycles.durations), (cycles.offs - cycles.starts) / cycles.durations]
            return np.column_stack([*timing, waves.real, waves.imag]), limbs.astype(np.float32), right
    return None


def _at_most(rows: Array, count: int) -> Array:
    return rows[even_places(len(rows), count)]
