"""From any skeleton to one fitted body in a level scene."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from sensors._runtime.threads import one_blas_thread, prefetched
from sensors.anatomy.proportions import middle
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, batches, finite_mean, handed_over, or_zero
from sensors.core.errors import InputError, error_context
from sensors.models.animation import rotation_vectors
from sensors.motion.body import AVERAGE_HEIGHT
from sensors.motion.fit.attachments import anchors, attach, layout_order
from sensors.motion.fit.calibration import UP, Calibration, calibrate
from sensors.motion.fit.evidence import evidence_of
from sensors.motion.fit.solver import fit
from sensors.motion.fit.uncertainty import joint_sd, seconds_unseen
from sensors.motion.notes import CUT, ESTIMATED_SIZE, SWAPPED, TRAVEL_UNKNOWN, outlasting
from sensors.motion.prior.lifting import Lifted, lift, reordered
from sensors.motion.prior.observations import (
    FEWEST_JOINTS,
    Observations,
    Observer,
    in_view,
    is_camera_still,
    rotation_matrices,
    turn_between,
)
from sensors.motion.size import check_height, resized

# Frames that are fitted at once, and those on either side that only lend their context.
_CHUNK, _MARGIN = 900, 60
# A long recording's constants come from so many stretches of so many frames.
_STRETCHES, _STRETCH = 12, 240
# Seconds: a frame further than this from any that shows the body stays empty, and so does one this near to a cut.
_LONGEST_GUESS = 0.3
# Metres within which a level source is taken to have its floor at 0 already.
_SAME_FLOOR = 0.15


@one_blas_thread()
def reconstruct(sequence: SkeletonSequence, height: float | None = None) -> SkeletonSequence:
    """Fit one body to a skeleton from any source: a video, 2D keypoints, a 3D tracker or markers.

    A prior learned from real motion lifts pictures to 3D, puts exchanged legs back and fills gaps. The body then has
    fixed bones, joint limits and feet that rest on the floor. Markers pass through almost untouched.

    Args:
        sequence: a skeleton that shows at least four joints of the limbs and head. One that is reconstructed already
            is not fitted again; `sequence.as_tracked()` gives a video's observations back for that.
        height: the person's, in metres, to which the body is scaled. Without it, a source that has no true size
            gives an adult of 1.70 m, and says so in its `notes`. A laboratory's markers are never scaled.

    Returns:
        The same frames and joints in 3D and in metres, with y up, the floor at 0, and `uncertainty` for each joint.
        It is `centred` when travel is unknown.

    References:
        Martinez et al. (2017), ICCV, 2640-2649. Rempe et al. (2020), ECCV, 71-87.
    """
    check_height(height)
    with error_context(sequence.source):
        if sequence.kind != "skeleton":
            raise InputError(
                f"is a {sequence.kind} recording, and motion is fitted to skeletons; give a video or a skeleton"
            )
        fitted = sequence if sequence.reconstructed else _reconstructed(sequence)
        return fitted if height is None or fitted.laboratory is not None else resized(fitted, height)


def _reconstructed(sequence: SkeletonSequence) -> SkeletonSequence:
    if not in_view(sequence).any():
        raise InputError(f"never shows {FEWEST_JOINTS} joints of a body at once; check that someone was in view")
    observe, notes = Observer(sequence), outlasting(sequence.notes)
    cuts = observe.cuts(sequence)
    parts = (sequence[first:after] for first, after in pairwise([0, *cuts, len(sequence)])) if cuts else [sequence]
    shots = [_shot(part, observe) for part in parts]
    fitted = shots[0] if len(shots) == 1 else _without_frames_near(SkeletonSequence.joined(shots), cuts)
    if not fitted.seen.any():
        raise InputError("has a body that leaps about the picture in every frame; check the tracking")
    if any(shot.centred for shot in shots):
        fitted = _pinned(fitted)
    tracked = sequence.positions if observe.filmed else None
    return fitted.replace(tracked=tracked, notes=tuple(dict.fromkeys([*notes, *fitted.notes])))


def _shot(sequence: SkeletonSequence, observe: Observer) -> SkeletonSequence:
    """Frames that one camera took without a break. They are fitted a chunk at a time, under the same constants."""
    positions, uncertainty = np.full((*sequence.seen.shape, 3), np.nan), np.full(sequence.seen.shape, np.nan)
    viewpoints, swapped = np.full((len(sequence), 6), np.nan), np.zeros(len(sequence), bool)
    shown, whole = np.flatnonzero(in_view(sequence)), len(sequence) <= _CHUNK
    fields: dict[str, Any] = {"metric": True, "centred": False, "notes": ()}
    if len(shown):
        sample = lift(observe(sequence if whole else sequence[_stretches(shown)]).of_body(sequence.layout))
        constants = calibrate(sample, observe.focal_known)
        level = _Levelling(sequence, sample, constants, observe.true_size)
        # The prior lifts the next chunks on another core while this one is fitted.
        for frames, first, observed, lifted in prefetched(_chunks(sequence, observe, shown, sample if whole else None)):
            points, sd = _fitted(sequence, observed, lifted, constants, observe.exact)
            positions[frames], uncertainty[frames] = level(points[frames - first]), level.size * sd[frames - first]
            swapped[frames] = (np.diff(lifted.order[frames - first]) != 1).any(axis=1)
            if observe.pictured:
                viewpoints[frames] = level.viewpoints(observed[frames - first].zoomed(constants.zoom).rotations())
        fields |= level.fields(swaps=int(np.sum(np.diff(swapped, prepend=False) & swapped)))
    fields |= {"positions": handed_over(positions), "uncertainty": handed_over(uncertainty)}
    return sequence.replace(viewpoints=viewpoints if observe.pictured else None, **fields)


def _chunks(
    sequence: SkeletonSequence, observe: Observer, shown: Array, whole: Lifted | None
) -> Iterator[tuple[Array, int, Observations, Lifted]]:
    """Each chunk that shows the body: its frames, the first of its margin, and what was observed and lifted there."""
    for frames in batches(len(sequence), _CHUNK):
        first, after = max(frames[0] - _MARGIN, 0), frames[-1] + 1 + _MARGIN
        if ((first <= shown) & (shown < after)).any():
            observed = observe(sequence[first:after])
            yield frames, first, observed, whole or lift(observed.of_body(sequence.layout))


def _stretches(frames: Array) -> Array:
    starts = np.linspace(0, max(len(frames) - _STRETCH, 0), _STRETCHES).astype(int)
    return frames[np.unique((starts[:, None] + np.arange(_STRETCH)).clip(max=len(frames) - 1))]


def _fitted(
    sequence: SkeletonSequence, observed: Observations, lifted: Lifted, constants: Calibration, exact: bool
) -> tuple[Array, Array]:
    """The layout's joints and their standard deviations, in the source's axes and for a body of average height."""
    evidence, layout = evidence_of(lifted, constants.zoom, constants.scale), sequence.layout
    body = fit(evidence, constants, travels=observed.turns is not None or not sequence.centred)
    observed = reordered(observed, layout_order(layout, lifted.order)).zoomed(constants.zoom)
    points = attach(layout, body, observed, constants.scale)
    if sequence.laboratory is not None:
        # Foot strikes are timed to milliseconds from these paths, and no model knows them better.
        points = np.where(observed.seen[..., None], observed.points / constants.scale, points)
    sd = joint_sd(evidence, lifted.observed.confidence, exact) @ anchors(layout).T
    points[seconds_unseen(evidence.times, evidence.in_view[:, None])[:, 0] > _LONGEST_GUESS] = np.nan
    return points, np.where(np.isnan(points[..., 0]), np.nan, sd)


class _Levelling:
    """From the axes and size of the fit to those of the result. Called on points, it converts them."""

    def __init__(self, source: SkeletonSequence, sample: Lifted, constants: Calibration, true_size: bool) -> None:
        self._source, self._constants, self._pictured = source, constants, sample.observed.turns is not None
        self._true_size, self.size = true_size, constants.scale if true_size else AVERAGE_HEIGHT / constants.height
        self._turn, self._shift = turn_between(constants.up, UP), -UP * (constants.floor or 0.0)
        on_its_floor = sample.observed.roughness < 1 and constants.up is UP and abs(self._shift[1]) < _SAME_FLOOR
        if source.laboratory is not None or on_its_floor:
            self._turn, self._shift = np.eye(3), np.zeros(3)

    def __call__(self, points: Array) -> Array:
        return (points @ self._turn.T + self._shift) * self.size

    def viewpoints(self, turns: Array) -> Array:
        return np.c_[rotation_vectors(self._turn @ turns), self(np.zeros((len(turns), 3)))]

    def fields(self, swaps: int) -> dict[str, Any]:
        lost = self._pictured and self._constants.followed and not is_camera_still(self._source)
        camera, zoom = self._source.camera, self._constants.zoom
        if camera is not None:
            pose = np.eye(4) if camera.pose is None or self._pictured else np.array(camera.pose)
            camera = replace(camera, fx=camera.fx * zoom, fy=camera.fy * zoom)
            camera = camera.placed(self(pose[:3, 3] / self._constants.scale), self._turn @ pose[:3, :3])
        notes = {
            f"{SWAPPED} {swaps} times, and put back": swaps,
            ESTIMATED_SIZE: not self._true_size,
            TRAVEL_UNKNOWN: lost,
        }
        centred = lost or (self._source.centred and not self._pictured)
        return {"camera": camera, "centred": centred, "notes": tuple(note for note, holds in notes.items() if holds)}


def _without_frames_near(sequence: SkeletonSequence, cuts: list[int]) -> SkeletonSequence:
    """A gap at each cut keeps any speed or stride from being measured across it."""
    assert sequence.uncertainty is not None
    positions, uncertainty, times = sequence.positions.copy(), sequence.uncertainty.copy(), sequence.times
    for cut in cuts:
        near = slice(*np.searchsorted(times, [times[cut - 1] - _LONGEST_GUESS, times[cut] + _LONGEST_GUESS]))
        positions[near], uncertainty[near] = np.nan, np.nan
    note = f"{CUT}, at {', '.join(f'{time:.1f}' for time in times[cuts[:5]])} s"
    notes = (*sequence.notes, f"{note}{' and later' if cuts[5:] else ''}; the frames around that are left empty")
    return sequence.replace(positions=positions, uncertainty=uncertainty, notes=notes)


def _pinned(sequence: SkeletonSequence) -> SkeletonSequence:
    hips = middle(sequence.positions, sequence.layout, "hip", "pelvis")
    hips = finite_mean(sequence.positions, axis=1) if hips is None else hips
    viewpoints = None if sequence.viewpoints is None else sequence.viewpoints - np.c_[0 * hips, hips]
    return sequence.replace(positions=sequence.positions - hips[:, None], viewpoints=viewpoints, centred=True)


def project(sequence: SkeletonSequence) -> Array:
    """Where the fitted joints of a video lie in its pictures, for drawing them there.

    Args:
        sequence: a reconstructed video.

    Returns:
        (frames, joints, 2) columns and rows, right also where the camera moved or the video was cut.
    """
    if sequence.camera is None:
        raise InputError("was not seen through a known camera; give a video", sequence.source)
    if sequence.viewpoints is None:
        return sequence.camera.project(sequence.positions)[0]
    turns, places = rotation_matrices(or_zero(sequence.viewpoints[:, :3])), sequence.viewpoints[:, None, 3:]
    return replace(sequence.camera, pose=None).project((sequence.positions - places) @ turns)[0]
