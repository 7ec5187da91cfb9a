"""The accuracy, calibration and speed of `reconstruct`. Name sections to run only those, as in `motion.py lab`.

The prior saw none of these people. Settings were chosen on the rendered videos and on `multi-camera/walk`.
"""

import sys
import tempfile
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
from common import best_time, data_folder, print_header, print_row
from motion_scenes import SCENES, camera_for, film, keypoints, noisy, panning, true_motion
from scipy.interpolate import make_interp_spline

from sensors import InputError, SkeletonSequence, load
from sensors.anatomy.joints import both_sides
from sensors.core.arrays import Array, best_rotation, lengths, unit
from sensors.core.stream import as_frames
from sensors.devices.source import open_source
from sensors.motion import LiveReconstruction, reconstruct
from sensors.simulation import simulate_walk
from sensors.tracking.gathering import gather_tracks

PARTS = ("hip", "knee", "ankle", "shoulder", "elbow", "wrist", "heel", "foot")
NAMES = [joint for part in PARTS for joint in both_sides(part)]
HIP, KNEE, ANKLE, SHOULDER, _, _, HEEL, FOOT = (slice(2 * n, 2 * n + 2) for n in range(len(PARTS)))
COLUMNS = ("Knee, degrees", "Hip", "Ankle", "Pose, cm", "Path, cm")
# A held-out walk, its first second, and the azimuth of a camera at its side.
WALKS = (("07_01", 0, 90), ("35_01", 0, 270), ("49_01", 0, 90), ("70_01", 1, 270), ("91_02", 3, 90))
Pairs = list[tuple[SkeletonSequence, SkeletonSequence]]


def angles(points: Array) -> Array:
    """(3, frames, sides) degrees: between thigh and shank, of the thigh from the trunk, and between shank and sole."""
    thigh, shank, sole = (unit(points[:, b] - points[:, a]) for a, b in ((HIP, KNEE), (KNEE, ANKLE), (HEEL, FOOT)))
    up = unit((points[:, SHOULDER] - points[:, HIP]).mean(axis=1, keepdims=True))
    ahead = unit(np.cross(points[:, :1] - points[:, 1:2], up))
    hip = np.arctan2((thigh * ahead).sum(axis=2), -(thigh * up).sum(axis=2))
    return np.degrees([np.arccos((thigh * shank).sum(axis=2)), hip, np.arccos((shank * sole).sum(axis=2))])


def angle_sd(sequence: SkeletonSequence) -> Array:
    """The same angles' standard deviations. A joint's variance includes that of the joint above it."""
    points, variances = sequence.positions, sequence.uncertainty**2
    thigh, shank, sole, trunk = (
        np.abs(variances[:, b] - variances[:, a]) / lengths(points[:, b] - points[:, a]) ** 2
        for a, b in ((HIP, KNEE), (KNEE, ANKLE), (HEEL, FOOT), (HIP, SHOULDER))
    )
    return np.degrees(np.sqrt([thigh + shank, thigh + trunk, shank + sole]))


def matched(estimate: SkeletonSequence, truth: SkeletonSequence) -> tuple[SkeletonSequence, Array]:
    estimate = estimate.select(NAMES)
    estimate = estimate[
        estimate.seen.all(axis=1) & (estimate.times >= truth.times[0]) & (estimate.times <= truth.times[-1])
    ]
    return estimate, make_interp_spline(truth.times, truth.select(NAMES).positions, 1)(estimate.times)


def distance(points: Array, truth: Array) -> float:
    """Centimetres after one rotation, scale and shift."""
    points, truth = (each.reshape(-1, 3) - each.mean(axis=(0, 1)) for each in (points, truth))
    points = points @ best_rotation(points, truth)
    return 100 * lengths(points * (points * truth).sum() / (points**2).sum() - truth).mean()


def errors(estimate: SkeletonSequence, truth: SkeletonSequence) -> list[float]:
    estimate, true = matched(estimate, truth)
    limbs = estimate.positions[:, :12], true[:, :12]
    about_hips = (each - each[:, HIP].mean(axis=1, keepdims=True) for each in limbs)
    return [
        *np.abs(angles(estimate.positions) - angles(true)).mean(axis=(1, 2)),
        distance(*about_hips),
        distance(*limbs),
    ]


def print_errors(name: str, pairs: Pairs) -> None:
    print_row(name, *(f"{error:.1f}" for error in np.mean([errors(*pair) for pair in pairs], axis=0)))


def print_coverage(pairs: Pairs) -> None:
    both = [matched(*pair) for pair in pairs]
    misses = np.concatenate([np.abs(angles(one.positions) - angles(true)) for one, true in both], axis=1)
    margins = 1.96 * np.concatenate([angle_sd(one) for one, _ in both], axis=1)
    print()
    print_header("95% intervals", "Hold the truth, %", "Mean margin, degrees", "A constant margin that holds as often")
    for name, miss, margin in zip(("Knee", "Hip", "Ankle"), misses, margins, strict=True):
        held = (miss <= margin).mean()
        print_row(name, f"{100 * held:.0f}", f"{margin.mean():.1f}", f"{np.quantile(miss, held):.1f}")


def live(sequence: SkeletonSequence) -> SkeletonSequence:
    return SkeletonSequence.joined(frame.tracks[sequence.track] for frame in LiveReconstruction().follow(sequence))


def print_video(pairs: Pairs, raw: list[SkeletonSequence]) -> None:
    truths = [truth for _, truth in pairs]
    print_errors("MediaPipe's own 3D", list(zip(raw, truths, strict=True)))
    print_errors("body4d", pairs)
    print_errors("body4d, live", list(zip(map(live, raw), truths, strict=True)))


def tracked(path: Path) -> tuple[SkeletonSequence, float]:
    """A video's main person before the fit, and the seconds that reading it took."""
    start = time.process_time()
    with open_source(path, fitted=False) as source:
        return gather_tracks(source)[0], time.process_time() - start


def lab() -> None:
    clips = [data_folder("lab-video") / name for name in ("walk", "squat")]
    truths = [load(clip / "truth.csv") for clip in clips]
    raw, reading = zip(*(tracked(clip / "video.mp4") for clip in clips), strict=True)
    fitting, fitted = best_time(lambda: [reconstruct(one) for one in raw], 2)
    print_header("Two phone videos", *COLUMNS)
    print_video(pairs := list(zip(fitted, truths, strict=True)), list(raw))
    for peer in ("wham", "opencap-monocular"):
        print_errors(peer, [(load(clip / f"{peer}.csv"), truth) for clip, truth in zip(clips, truths, strict=True)])
    print_coverage(pairs)
    frames, stream = list(as_frames(raw[1][:300])), LiveReconstruction()
    pushing = best_time(lambda: list(stream.follow(frames)), 2)[0]
    print(
        f"\nThe fit adds {100 * fitting / sum(reading):.1f}% to tracking. Live, a frame takes {pushing / 0.3:.1f} ms."
    )


def rendered_scene(scene: tuple, pans: bool = False) -> tuple[SkeletonSequence, SkeletonSequence]:
    """What MediaPipe finds in a rendered video of the scene, and the truth."""
    clip, start, azimuth, field_of_view, stiffening = scene
    truth = true_motion(clip, start, 3.2, stiffening)
    camera = camera_for(truth, azimuth, field_of_view)
    with tempfile.TemporaryDirectory() as folder:
        film(truth, panning(truth, camera) if pans else [camera] * len(truth), path := Path(folder) / "scene.mp4")
        return tracked(path)[0], truth


def rendered() -> None:
    raw, truths = map(list, zip(*map(rendered_scene, SCENES), rendered_scene(SCENES[3], pans=True), strict=True))
    pairs = list(zip(map(reconstruct, raw), truths, strict=True))
    print_header("Rendered videos", *COLUMNS)
    print_video(pairs, raw)
    print_errors(
        "body4d, the side views of walks",
        [pair for pair, scene in zip(pairs, SCENES, strict=False) if abs(scene[2] % 180 - 90) < 15],
    )
    print_errors("body4d, the panning camera", pairs[-1:])
    print_coverage(pairs)


def stiff_knee() -> None:
    print_header("A stiffened left knee", "Side", "True deficit, degrees", "In MediaPipe's pixels", "Found")
    for view in (SCENES[0][:4], *((clip, start, 270, 60) for clip, start, _ in WALKS)):
        raw, truths = zip(*(rendered_scene((*view, stiffening)) for stiffening in (0, 20)), strict=True)
        flat = [one.replace(positions=one.pixels @ np.eye(2, 3)) for one in raw]
        found = (deficit(*each) for each in (truths, flat, map(reconstruct, raw)))
        print_row(view[0], "near" if view[2] < 180 else "far", *(f"{degrees:.1f}" for degrees in found))


def deficit(normal: SkeletonSequence, stiff: SkeletonSequence) -> float:
    """The degrees by which the left knee's peak flexion is less."""
    return np.subtract(*(np.nanpercentile(angles(one.select(NAMES).positions)[0, :, 0], 97) for one in (normal, stiff)))


def simulated() -> None:
    scenes = [(true_motion(clip, start, 3.2), *view) for clip, start, *view, stiffening in SCENES if not stiffening]
    print_header("Simulated noise", *COLUMNS)
    flat = [(keypoints(truth, camera_for(truth, *view), seed), truth) for seed, (truth, *view) in enumerate(scenes)]
    print_errors("2D keypoints, fitted", [(reconstruct(one), truth) for one, truth in flat])
    solid = [(noisy(truth, seed), truth) for seed, (truth, *_) in enumerate(scenes)]
    print_errors("A 3D tracker, as it is", solid)
    print_errors("A 3D tracker, fitted", [(reconstruct(one), truth) for one, truth in solid])
    deficits = []
    for clip, start, azimuth in WALKS:
        walks = [true_motion(clip, start, 3.2, stiffening) for stiffening in (0, 20)]
        deficits.append(deficit(*(reconstruct(keypoints(walk, camera_for(walks[0], azimuth), 1)) for walk in walks)))
    print("\nDegrees found of a knee's 20-degree deficit, in 2D keypoints from the side:", np.round(deficits, 1))


def markers() -> None:
    """Without `laboratory`, as when the joints come in a CSV file. With it they do not move at all."""
    moves = []
    for path in sorted(data_folder("clinical-gait").glob("*/*.c3d")):
        walk = load(path)[:400].replace(laboratory=None)
        with suppress(InputError):
            moves.append(1000 * np.nanmean(lengths(reconstruct(walk).positions - walk.positions)))
    print_header("Marker walks", "Joints move by, mm: median", "Mean", "Largest walk")
    print_row(len(moves), *(f"{figure(moves):.1f}" for figure in (np.median, np.mean, np.max)))


def memory() -> None:
    print_header("Minutes at 30 frames/s", "Milliseconds a frame", "Result, MB", "Peak beyond the result, MB")
    for minutes in (1, 8):
        walk = simulate_walk(seconds=60 * minutes, treadmill=True)
        tracemalloc.start()
        seconds, fitted = best_time(lambda: reconstruct(walk), 1)  # noqa: B023
        size, peak = fitted.positions.nbytes + fitted.uncertainty.nbytes, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print_row(minutes, f"{1000 * seconds / len(walk):.2f}", f"{size / 1e6:.0f}", f"{(peak - size) / 1e6:.0f}")


if __name__ == "__main__":
    for section in (lab, rendered, stiff_knee, simulated, markers, memory):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            section()
            print()
