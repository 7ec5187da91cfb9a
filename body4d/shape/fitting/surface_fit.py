"""Fitting a body to depth or to scans."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from body4d.depth.finder import DepthFinder, nobody_in
from body4d.shape.fitting.body_fit import BodyFit
from body4d.shape.fitting.clouds import FINE, Cloud, from_scan, from_view
from body4d.shape.fitting.correspondences import Correspondences, sampled
from body4d.shape.fitting.gauss_newton import fit_shape
from body4d.shape.fitting.smoothing import smooth_poses
from body4d.shape.fitting.tracking import BodyTracker
from body4d.shape.scans import scaled, usual_scale
from body4d.surface.registration.nonrigid import smooth_field
from sensors.core.arrays import Array
from sensors.core.depth import DepthSequence
from sensors.core.errors import InputError
from sensors.core.surface import SurfaceSequence
from sensors.models.rig import BONES, Rig

_REACH, _STIFFNESS, _EFFECTIVE_FRAMES = 0.02, 1.0, 4
# The share of a bone's skin that shows it, and the deviations, on average, beyond which a shape is nobody's.
_SEEN, _MOST_SHAPE_DEVIATIONS = 0.15, 4.0
# Metres. A bust fits part of a small body well enough, so a scan under `_SMALL` must show `_MOST_BONES`.
_SHORTEST, _SMALL, _MOST_BONES = 0.9, 1.35, 16
_NO_BODY = "shows nothing that a body fits; check that a person's trunk is in view, apart from other things"
_FEET = [BONES.index("left_ankle"), BONES.index("right_ankle")]
Frames = Iterable[tuple[float, Cloud]]


def fit_depth(rig: Rig, depth: DepthSequence, guide: BodyFit | None, tick: Callable[[], None]) -> BodyFit:
    """`guide` is the fit to a skeleton of the same recording, which offers a pose wherever the track is in doubt."""
    if not depth.metric or depth.camera is None:
        raise InputError("is not calibrated, so it shows no sizes; give --units, and put intrinsics.json beside it")
    return _fit(rig, depth_clouds(depth, tick), len(depth), guide, "depth")


def fit_scans(rig: Rig, scans: SurfaceSequence, tick: Callable[[], None]) -> BodyFit:
    if not scans.metric:
        raise InputError("is not in known units, so it shows no sizes; set --units")

    def frames() -> Iterator[tuple[float, Cloud]]:
        for frame, time in enumerate(scans.times):
            surface = scans.surface(frame)
            try:
                cloud = from_scan(surface)
            except InputError as error:
                # The notes say which unit was assumed, and that is the usual cause.
                raise InputError(error.reason + "".join(f" ({note})" for note in scans.notes)) from error
            yield time, cloud
            tick()

    return _fit(rig, frames(), len(scans), None, "scan")


def fit_unsized_scan(rig: Rig, scan: SurfaceSequence, height: float | None) -> BodyFit:
    """A scan that has no true size is fitted at the usual one, and then again at the `height` if that is known."""
    surface = scan.surface()
    scale = usual_scale(surface)
    fit = _fit(rig, [(scan.times[0], from_scan(scaled(surface, scale)))], 1, None, "scan")
    if height is None:
        note = "has no true size, so the body is made that of an average adult; give --height"
        return replace(fit, scale=scale, metric=False, notes=(note,))
    scale *= height / np.ptp(rig.model.rest(fit.shape)[0][:, 1])
    fit = _fit(rig, [(scan.times[0], from_scan(scaled(surface, scale)))], 1, None, "scan")
    return replace(fit, scale=scale, notes=("has no true size, and was scaled to the height that was given",))


def depth_clouds(depth: DepthSequence, tick: Callable[[], None]) -> Iterator[tuple[float, Cloud]]:
    finder, camera, found = DepthFinder.primed(depth), depth.camera, False
    assert camera is not None
    for frame, time in enumerate(depth.times):
        # One frame at a time, read once.
        one = DepthSequence(depth.raw(frame), camera, times=[time], units=depth.scale)
        if (detection := finder.find(one, 0)) is not None:
            picture = one.depth()
            pixels = np.flatnonzero(detection.mask(picture))
            rays = camera.rays.reshape(-1, 3).take(pixels, axis=0)
            points = camera.to_scene(rays * picture.take(pixels)[:, None]).astype(float)
            floor = detection.floor
            if floor is not None and camera.pose is not None:
                floor = floor @ np.linalg.inv(camera.pose)
            if cloud := from_view(points.compress(~np.isnan(points[:, 0]), axis=0), camera, floor, FINE):
                found = True
                yield time, cloud
        tick()
    if not found:
        raise nobody_in(depth)


def _fit(rig: Rig, frames: Frames, count: int, guide: BodyFit | None, evidence: str) -> BodyFit:
    tracker = BodyTracker(rig, guide)
    for time, cloud in frames:
        tracker.add(time, cloud)
    if tracker.last is None:
        raise InputError(_NO_BODY)
    matches = [Correspondences(cloud, _REACH, skin_weight=0) for cloud, _ in tracker.keys]
    start = tracker.last.shape, np.array([pose for _, pose in tracker.keys])
    shape, key_poses, covariance = fit_shape(
        sampled(rig, FINE)[0], *start, matches, 5, min(len(matches), _EFFECTIVE_FRAMES)
    )
    height = np.ptp(rig.model.rest(shape)[0][:, 1])
    if np.sqrt(np.mean(shape**2)) > _MOST_SHAPE_DEVIATIONS or height < _SHORTEST:
        raise InputError(_NO_BODY)
    distance, covered, detail = _residual_surface(rig, shape, key_poses, matches)
    if evidence == "scan" and height < _SMALL and (covered > _SEEN).sum() < _MOST_BONES:
        raise InputError(_NO_BODY)
    # On a small body the skin's points lie closer than the cloud's, so fewer of them can be met.
    covered = np.minimum(covered * max(_SMALL / height, 1) ** 2, 1)
    times = np.array(tracker.times)
    poses = smooth_poses(rig, shape, key_poses if len(key_poses) == len(times) else np.array(tracker.poses), times)
    notes = (f"nobody was found in {count - len(times)} of {count} frames",) if len(times) < count else ()
    seen = covered > _SEEN
    grounded = bool(seen[_FEET].any()) or any(cloud.floor is not None for cloud, _ in tracker.keys)
    estimate = shape, covariance, poses, times
    return BodyFit(rig, *estimate, evidence, distance, seen, covered, detail, notes=notes, grounded=grounded)


def _residual_surface(
    rig: Rig, shape: Array, poses: Array, matches: list[Correspondences]
) -> tuple[float, Array, Array]:
    """The `distance`, `covered` and `detail` of a fit."""
    skin, chosen = sampled(rig, FINE)
    shaped, (sums, weights), misses = skin.shaped(shape), np.zeros((2, len(rig.model.vertices))), []
    for match, pose in zip(matches, poses, strict=True):
        posed = skin.posed(pose, shaped)
        near, directions, gaps, squares = match.from_cloud(posed)
        trust = 1 / (1 + squares / _REACH**2) ** 2
        np.add.at(sums, chosen[near], trust * gaps * (directions * posed.normals[near]).sum(axis=1))
        np.add.at(weights, chosen[near], trust)
        misses.append(np.abs(gaps).mean())
    # Skin that was not seen leans a little towards the model's own surface.
    support = np.minimum(weights, 1) + 0.02
    detail = smooth_field(sums / np.maximum(weights, 1) / support, support, rig.model.triangles, _STIFFNESS)
    bones = skin.influences[:, 0]
    sizes = np.maximum(np.bincount(bones, minlength=len(BONES)), 1)
    return float(np.mean(misses)), np.bincount(bones, weights[chosen] > 0.3, len(BONES)) / sizes, detail
