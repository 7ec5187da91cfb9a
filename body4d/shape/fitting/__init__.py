"""Fitting a body to any recording."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from body4d.shape.fitting.body_fit import BodyFit
from body4d.shape.fitting.skeleton_fit import fit_skeleton
from sensors import load
from sensors._runtime.files import PathLike
from sensors._runtime.threads import one_blas_thread
from sensors.core.errors import InputError, error_context
from sensors.formats.common.clock import counted
from sensors.formats.meshes.gltf import read_animation
from sensors.formats.mocap.amass import Z_UP_TO_OURS, Parameters, read_parameters
from sensors.models.animation import chained, rotation_vectors
from sensors.models.body import BodyModel
from sensors.models.rig import BONES, Rig, free_rig
from sensors.motion.notes import apart_from_size
from sensors.motion.size import check_height
from sensors.pairing import depth_of
from sensors.tracking.choice import whom

Model = BodyModel | PathLike | None


@one_blas_thread()
def fit_body(
    recording: Any,
    model: Model = None,
    height: float | None = None,
    tick: Callable[[], None] = lambda: None,
    **reading: Any,
) -> BodyFit:
    """Fit one body shape and smooth poses to a skeleton, depth, both, or scans.

    Args:
        recording: a sequence, or a path with `reading` as for `sensors.load`.
        model: a `BodyModel`, or the file of a SMPL, SMPL+H or SMPL-X model. By default, the free body.
        height: the person's, in metres, to which a skeleton or a scan with no true size is scaled.
        tick: called after each frame of depth or scans.
        reading: the keyword arguments of `load`, for a path.

    Returns:
        The fit, which gives meshes, a skeleton and an animation.
    """
    check_height(height)
    rig = rig_of(model)
    if isinstance(recording, str | os.PathLike):
        if rig.whole.is_smpl and (parameters := read_parameters(recording)):
            with error_context(recording):
                parameters.require_gender(rig.whole.gender)
                return _unscaled(_from_amass(rig, parameters, reading.get("rate")), height)
        recording = load(recording, **reading)
    with error_context(recording.source):
        fit = _fit(rig, recording, height, tick, reading.get("kind") == recording.kind == "skeleton")
    notes = [*apart_from_size(recording.notes), *fit.notes]
    if chosen := whom(recording):
        notes.append(chosen)
    return replace(fit, notes=tuple(dict.fromkeys(notes)))


def _fit(rig: Rig, recording: Any, height: float | None, tick: Callable[[], None], skeleton_only: bool) -> BodyFit:
    if recording.kind == "face":
        raise InputError("holds face landmarks, and no body; give a skeleton, depth or a scan")
    depth = None if recording.kind == "surface" or skeleton_only else depth_of(recording)
    if recording.kind == "skeleton" and depth is None:
        return fit_skeleton(rig, recording, height)
    # These need SciPy, which takes longer to import than a skeleton takes to fit.
    from body4d.shape.fitting.surface_fit import fit_depth, fit_scans, fit_unsized_scan
    from body4d.shape.scans import has_true_size

    if depth is None:
        if recording.source and os.path.isfile(recording.source) and read_animation(recording.source):
            raise InputError("is a body that was fitted already, and no scan; give the recording that it came from")
        if has_true_size(recording) or not (recording.metric or height):
            return _unscaled(fit_scans(rig, recording, tick), height)
        return fit_unsized_scan(rig, recording, height)
    guide = None
    if recording.kind == "skeleton":
        with suppress(InputError):
            guide = fit_skeleton(rig, recording)
    try:
        return _unscaled(fit_depth(rig, depth, guide, tick), height)
    except InputError as error:
        if guide is None:
            raise
        guide = fit_skeleton(rig, recording, height) if height else guide
        return replace(guide, notes=(*guide.notes, f"only the skeleton was used. The depth: {error.reason}"))


def _unscaled(fit: BodyFit, height: float | None) -> BodyFit:
    note = f"the height given was not used, since the size comes from the {fit.evidence}"
    return replace(fit, notes=(*fit.notes, note)) if height else fit


def rig_of(model: Model) -> Rig:
    if model is None:
        return free_rig()
    if isinstance(model, BodyModel):
        return _rig(model)
    status = os.stat(model) if os.path.isfile(model) else None
    return _rig(os.fspath(model), status and (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=2)
def _rig(model: BodyModel | PathLike, _version: object = None) -> Rig:
    from sensors.models.smpl import load_smpl

    return Rig(model if isinstance(model, BodyModel) else load_smpl(model))


def _from_amass(rig: Rig, parameters: Parameters, rate: float | None) -> BodyFit:
    """Nothing is fitted: the file's own shape and angles, less those of the fingers, toes and face."""
    if (parameters.poses.shape[1] == 55) != (rig.whole.name == "SMPL-X"):
        wanted = "SMPL-X" if parameters.poses.shape[1] == 55 else "SMPL+H"
        raise InputError(
            f"was made for {wanted}, not {rig.whole.name}; give that model, of the gender that the file names"
        )
    count = len(rig.model.shapes)
    shape = np.r_[parameters.betas, np.zeros(count)][:count]
    joints, parents = rig.model.rest(shape)[1], rig.model.parents
    path = (parameters.shifts + joints[0]) @ Z_UP_TO_OURS.T
    frames = chained(parameters.rotations(BONES), path, joints, parents)[0] @ rig.straightening.mT
    frames[:, 1:] = frames[:, parents[1:]].mT @ frames[:, 1:]
    poses = np.c_[path, rotation_vectors(frames).reshape(len(path), -1)]
    timing, whole = counted(np.arange(len(path)), rate or parameters.rate), np.ones(len(BONES))
    estimate = shape, np.zeros((count, count)), poses, timing["times"]
    return BodyFit(rig, *estimate, "parameters", 0.0, whole > 0, whole, notes=tuple(timing["notes"]))
