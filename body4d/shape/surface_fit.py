"""Fitting a body to depth or to scans."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from body4d.depth.finder import DepthFinder, nobody_in
from body4d.shape.clouds import COARSE, FINE, Cloud, from_scan, from_view
from body4d.shape.fit import BodyFit
from body4d.shape.matching import Match, sampled
from body4d.shape.placing import Placed, better, place_body
from body4d.shape.polishing import polished
from body4d.shape.solving import RELAXED, fit_shape
from body4d.skeleton.cleaning import LONGEST_FILLED_GAP
from body4d.surface.nonrigid import smooth_field
from sensors.arrays import Array
from sensors.depth import DepthSequence
from sensors.errors import InputError
from sensors.models.rig import BONES, Rig
from sensors.surface import SurfaceSequence

_KEY_FRAMES = 16
# The cost above which a cloud is taken to be no body.
_NO_BODY = 0.62
_MOST_FAILED_STARTS = 5
_STIFFNESS = 1.0
Frames = Iterable[tuple[float, Cloud]]


def fit_depth(rig: Rig, depth: DepthSequence, guide: BodyFit | None, tick: Callable[[], None]) -> BodyFit:
    """`guide` is the fit to a skeleton of the same recording, which offers a pose wherever the track is in doubt."""
    if not depth.metric or depth.camera is None:
        raise InputError("is not calibrated, so it shows no sizes; give --units, and put intrinsics.json beside it")
    return _fit(rig, _views(depth, tick), len(depth), guide, "depth")


def fit_scans(rig: Rig, scans: SurfaceSequence, tick: Callable[[], None]) -> BodyFit:
    if not scans.metric:
        raise InputError("is not in known units, so it shows no sizes; set --units")

    def frames() -> Iterator[tuple[float, Cloud]]:
        for frame, time in enumerate(scans.times):
            yield time, from_scan(scans.surface(frame))
            tick()

    return _fit(rig, frames(), len(scans), None, "scan")


def _views(depth: DepthSequence, tick: Callable[[], None]) -> Iterator[tuple[float, Cloud]]:
    finder, camera, found = DepthFinder.primed(depth), depth.camera, False
    assert camera is not None
    for frame, time in enumerate(depth.times):
        # One frame at a time, read once.
        one = DepthSequence(depth.raw(frame), camera, times=[time], units=depth.scale)
        if (sighting := finder.find(one, 0)) is not None:
            picture = one.depth()
            mask = sighting.mask(picture)
            points = camera.to_scene(camera.rays[mask] * picture[mask][:, None]).astype(float)
            floor = sighting.floor
            if floor is not None and camera.pose is not None:
                floor = floor @ np.linalg.inv(camera.pose)
            if cloud := from_view(
                points[~np.isnan(points[:, 0])], camera, None if floor is None else np.asarray(floor), FINE
            ):
                found = True
                yield time, cloud
        tick()
    if not found:
        raise nobody_in(depth)


def _fit(rig: Rig, frames: Frames, count: int, guide: BodyFit | None, evidence: str) -> BodyFit:
    times, poses, keys, shape = _follow(rig, frames, count, guide)
    skin, chosen = sampled(rig, FINE)
    matches, key_poses = [Match(cloud, 0.02, strays=0) for cloud, _ in keys], np.array([pose for _, pose in keys])
    shape, key_poses, covariance = fit_shape(skin, shape, key_poses, matches, 5, min(len(keys), 4))

    shaped, sums, weights, misses = skin.shaped(shape), np.zeros(len(chosen)), np.zeros(len(chosen)), []
    for match, pose in zip(matches, key_poses, strict=True):
        posed = skin.posed(pose, shaped)
        near, directions, gaps, squares = match.from_cloud(posed)
        trust = 1 / (1 + squares / 0.02**2) ** 2
        sums += np.bincount(near, trust * gaps * (directions * posed.normals[near]).sum(axis=1), len(chosen))
        weights += np.bincount(near, trust, len(chosen))
        misses.append(np.abs(gaps).mean())
    outside, support = np.zeros((2, len(rig.model.vertices)))
    outside[chosen], support[chosen] = sums / np.maximum(weights, 1e-9), np.minimum(weights, 1)
    detail = smooth_field(outside * support / (support + 0.02), support + 0.02, rig.model.triangles, _STIFFNESS)
    bones = skin.influences[:, 0]
    covered = np.bincount(bones, weights > 0.3, len(BONES)) / np.maximum(np.bincount(bones, minlength=len(BONES)), 1)

    poses = key_poses if len(keys) == len(poses) else poses
    poses = polished(rig, shape, poses, times)
    notes = [f"nobody was found in {count - len(times)} of {count} frames"] * (len(times) < count)
    distance = float(np.mean(misses))
    return BodyFit(
        rig, shape, covariance, poses, times, evidence, distance, covered > 0.1, covered, detail, True, tuple(notes)
    )


def _follow(
    rig: Rig, frames: Frames, count: int, guide: BodyFit | None
) -> tuple[Array, Array, list[tuple[Cloud, Array]], Array]:
    """The times and poses of the frames that show a body, some of their clouds and poses, and a rough shape."""
    skin, last, usual, failures = sampled(rig, COARSE)[0], None, 0.0, 0
    times: list[float] = []
    poses: list[Array] = []
    keys: list[tuple[Cloud, Array]] = []
    stride, shape, retry = 1, None, -np.inf
    for time, fine in frames:
        cloud, tries = fine.coarser(), []
        if last is not None and time - times[-1] <= LONGEST_FILLED_GAP:
            tries.append(_continued(replace(last, cloud=cloud, shape=shape), poses[-2:]))
        doubtful = not tries or tries[0].cost > 1.2 * usual + 0.03
        if doubtful and guide is not None:
            hint = guide.poses[np.abs(guide.times - time).argmin()]
            start = Placed(skin, cloud, guide.shape if shape is None else shape, hint)
            start = start.settled(0.08, 0.05, 0.03, leaning=RELAXED.towards(hint, 0.2))
            tries.append(start.reshaped(0.04, 3) if shape is None else start)
        if doubtful and tries:
            tries.append(better(*tries).mended())
        if (shape is None or not tries or better(*tries).cost > min(_NO_BODY, 2 * usual + 0.1)) and time >= retry:
            tries.append(place_body(rig, cloud, shape))
            # A search is slow, so each one that fails doubles the wait for the next.
            failures = 0 if tries[-1].cost <= _NO_BODY else failures + 1
            retry = time + 0.25 * 2 ** min(failures, _MOST_FAILED_STARTS) * (fine.camera is not None)
        if not tries or (best := better(*tries)).cost > _NO_BODY:
            continue
        last, shape, usual = (
            best,
            best.shape,
            best.cost if doubtful else min(0.9 * usual + 0.1 * best.cost, best.cost + 0.02),
        )
        if len(poses) % stride == 0:
            keys.append((fine, last.pose))
            if len(keys) > 1.5 * _KEY_FRAMES:
                keys, stride = keys[::2], 2 * stride
        times.append(time)
        poses.append(last.pose)
        if len(poses) in (1, 4, 12, 30, 80, 200, 500) and len(poses) < count:
            some = keys[:: len(keys) // 6 + 1]
            matches = [Match(key.coarser(), 0.03) for key, _ in some]
            shape = fit_shape(skin, shape, np.array([pose for _, pose in some]), matches, 2)[0]
    if shape is None:
        raise InputError(
            "shows nothing that a body fits; check that a person's trunk is in view, apart from other things"
        )
    return np.array(times), np.array(poses), keys, shape


def _continued(last: Placed, poses: list[Array]) -> Placed:
    """The trunk keeps its speed, and the limbs their angles."""
    pose, change = poses[-1].copy(), poses[-1][:6] - poses[0][:6]
    pose[:6] += 0.7 * change * (np.abs(change).max() < 0.5)
    return replace(last, pose=pose).settled(0.06, 0.03, 0.02, leaning=RELAXED.towards(poses[-1], 0.2))
