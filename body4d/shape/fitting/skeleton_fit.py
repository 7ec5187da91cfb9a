"""Fitting a body to a tracker's joints."""

import numpy as np

from body4d.shape.fitting.body_fit import BodyFit
from body4d.shape.fitting.gauss_newton import fit_shape, standing
from body4d.shape.fitting.inverse_kinematics import Linkage, forward_kinematics, solve_in_sequence
from body4d.shape.fitting.markers import Targets, is_marker, jitter, marker_skin
from body4d.shape.fitting.smoothing import smooth_poses
from body4d.skeleton.cleaning import clean
from sensors.anatomy.joints import unsided
from sensors.anatomy.proportions import stature
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, best_rotation, lengths
from sensors.core.errors import InputError
from sensors.models.rig import BONES, USUAL, Rig
from sensors.motion.notes import ESTIMATED_SIZE, GUESSED_SD, apart_from_size

_KEY_FRAMES, _EFFECTIVE_FRAMES = 32, 4.0
# The share of a joint's spread that is left once its offset is known.
_ONCE_SHAPED = 0.6
_FEWEST_JOINTS = 4
_ASSUMED_HEIGHT = 1.7
# Metres from the joints, on average. Poor tracking is a few centimetres off.
_NO_BODY = 0.15
_TRUNK = ("pelvis", "spine", "chest", "neck", "shoulder", "hip")
_PARTS = {"left arm": "left_shoulder", "right arm": "right_shoulder", "left leg": "left_hip", "right leg": "right_hip"}


def fit_skeleton(rig: Rig, sequence: SkeletonSequence, height: float | None = None) -> BodyFit:
    sequence = _usable(sequence)
    skin, spreads, notes = marker_skin(rig, sequence.joints), jitter(sequence.joints), list(sequence.notes)
    size, metric = stature(sequence.positions, sequence.layout), _has_true_size(sequence)
    if size is None:
        raise InputError("shows no whole limb, so no body can be fitted; record with the trunk and limbs in view")
    scale = 1.0 if sequence.metric else _ASSUMED_HEIGHT / size
    positions = sequence.positions * scale
    count = len(rig.model.shapes)
    shape = skin.padded(rig.shape_for(size * scale))

    keys = positions[np.unique(np.linspace(0, len(positions) - 1, _KEY_FRAMES).round().astype(int))]
    trunk = np.array([1.0 if unsided(joint) in _TRUNK else 0.02 for joint in sequence.joints])
    poses = np.concatenate([_poses(Linkage.of(skin, shape), key[None], spreads, trunk) for key in keys])
    shape, poses, covariance = fit_shape(
        skin, shape, poses, [Targets(key, spreads) for key in keys], 6, _EFFECTIVE_FRAMES
    )
    # The shape's prior draws it towards the mean, so the scale is set more than once.
    for _ in range(3 if height else 0):
        scale = height / np.ptp(rig.model.rest(shape[:count])[0][:, 1])
        positions, keys, poses[:, :3] = positions * scale, keys * scale, poses[:, :3] * scale
        shape, poses, covariance = fit_shape(
            skin, shape, poses, [Targets(key, spreads) for key in keys], 2, _EFFECTIVE_FRAMES
        )
    if height:
        notes = apart_from_size(notes)
    elif not sequence.metric:
        notes.append(f"has no true size, so the body is made about {_ASSUMED_HEIGHT} m tall; give --height")
    if sequence.centred:
        notes.append("the recording is centred on the hips, so the body moves on the spot and its feet are not held")

    linkage = Linkage.of(skin, shape)
    poses = _poses(linkage, positions, _ONCE_SHAPED * spreads, trunk)
    poses = smooth_poses(rig, shape[:count], poses, sequence.times, hold_feet=not sequence.centred)
    distance = np.nanmean(lengths(forward_kinematics(linkage, poses) - positions))
    if distance > _NO_BODY:
        raise InputError(f"has joints {100 * distance:.0f} cm from any body's; check their names, and the tracking")
    seen = np.isin(np.arange(len(BONES)), skin.influences[sequence.seen.mean(axis=0) > 0.1])
    if unseen := [part for part, bone in _PARTS.items() if not seen[BONES.index(bone)]]:
        notes.append(f"the pose is only a usual one for what was not tracked: the {', '.join(unseen)}")
    estimate = shape[:count], covariance[:count, :count], poses, sequence.times
    known = metric or bool(height)
    return BodyFit(rig, *estimate, "skeleton", float(distance), seen, seen * 0.0, None, known, tuple(notes))


def _has_true_size(sequence: SkeletonSequence) -> bool:
    return sequence.metric and not sequence.centred and ESTIMATED_SIZE not in sequence.notes


def _usable(sequence: SkeletonSequence) -> SkeletonSequence:
    """The joints that the body has, in the frames that show enough of them."""
    if sequence.dimensions != 3:
        from sensors.motion.reconstruction import reconstruct

        sequence = reconstruct(sequence)
    if sequence.uncertainty is not None:
        # A limb that was guessed says nothing about the body's shape.
        guessed = sequence.uncertainty > GUESSED_SD
        sequence = sequence.replace(positions=np.where(guessed[..., None], np.nan, sequence.positions), confidence=None)
    joints = [joint for joint in sequence.joints if is_marker(joint)]
    if len(joints) >= _FEWEST_JOINTS:
        sequence = clean(sequence).select(joints)
        if (enough := sequence.seen.sum(axis=1) >= _FEWEST_JOINTS).any():
            return sequence[enough]
    raise InputError(f"never shows {_FEWEST_JOINTS} joints of a body at once; check that someone was in view")


def _poses(linkage: Linkage, positions: Array, spreads: Array, trunk: Array) -> Array:
    """A frame's own start is the usual pose, with its trunk laid on the tracker's."""
    usual, weights = forward_kinematics(linkage, USUAL[None]), (trunk * ~np.isnan(positions[..., 0]))[:, None]
    weights, places = weights / weights.sum(axis=2, keepdims=True), np.nan_to_num(positions)
    own, theirs = weights @ usual, weights @ places
    turns = best_rotation((usual - own) * weights.mT, places - theirs)
    return solve_in_sequence(linkage, standing((theirs - own @ turns)[:, 0], turns.mT), positions, spreads)
