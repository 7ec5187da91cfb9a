"""Plain facts about recordings and data sets, and how well they were tracked."""

from collections import Counter
from typing import Any, cast

import numpy as np

from body4d.skeleton.cleaning import describe_gaps, filter_by_confidence, find_gaps
from body4d.skeleton.swaps import find_swaps
from sensors import DepthSequence, SequenceDataset, SkeletonSequence, SurfaceSequence, TimeSequence
from sensors.anatomy.proportions import stature
from sensors.core.arrays import Array, even_places, finite_median, lengths

_DEPTH_SAMPLES = 5
UNSTEADY_BONE = 0.1
_LIMB_ENDS = ("_elbow", "_wrist", "_knee", "_ankle")
# The median of a normal variable's size, in standard deviations.
_MEDIAN_DEVIATION = 0.6745


def summarise(sequence: TimeSequence) -> dict[str, Any]:
    """What a sequence holds, how it was read and how good it is, in seconds and metres."""
    clock = {
        "kind": sequence.kind,
        "track": sequence.track,
        "frames": len(sequence),
        "start": float(sequence.times[0]),
        "duration": sequence.duration,
        "rate": sequence.rate and round(sequence.rate, 2),
        "timed": sequence.timed,
        "dropped_frames": dropped_frames(sequence.times, sequence.rate),
        "metric": sequence.metric,
    }
    if isinstance(sequence, SkeletonSequence):
        return {**clock, **_skeleton(sequence), "notes": [*sequence.notes, *describe_gaps(sequence)]}
    own = _depth(sequence) if isinstance(sequence, DepthSequence) else _surface(cast(SurfaceSequence, sequence))
    return {**clock, **own, "notes": list(sequence.notes)}


def _skeleton(sequence: SkeletonSequence) -> dict[str, Any]:
    return {
        "layout": sequence.layout.name,
        "joints": sequence.joints,
        "dimensions": sequence.dimensions,
        "units": sequence.source_units,
        "up": sequence.source_up,
        "handed": sequence.source_handed,
        "centred": sequence.centred,
        "height": stature(sequence.positions, sequence.layout) if sequence.metric else None,
        "missing": float(1 - sequence.seen.mean()),
        **skeleton_quality(sequence),
    }


def _depth(sequence: DepthSequence) -> dict[str, Any]:
    """From a few frames, so that a long recording is not read through."""
    frames = even_places(len(sequence), _DEPTH_SAMPLES)
    depths = np.array([sequence.depth(frame)[::2, ::2] for frame in frames])
    measured, camera, middle = depths[np.isfinite(depths)], sequence.camera, max(len(sequence) // 2 - 2, 0)
    run = np.array([frame.depth()[::2, ::2] for frame in sequence[middle : middle + 4]])
    return {
        "size": sequence.size[::-1],
        "camera": camera and {name: float(getattr(camera, name)) for name in ("fx", "fy", "cx", "cy")},
        "colour": sequence.colours is not None,
        "range": np.percentile(measured, [1, 99]).tolist() if measured.size else None,
        "missing": 1 - measured.size / depths.size,
        "jitter": jitter(run) if sequence.metric else None,
    }


def _surface(sequence: SurfaceSequence) -> dict[str, Any]:
    landmarks = sequence.landmarks
    seen = np.ones(len(sequence), bool) if landmarks is None else ~np.isnan(landmarks).all(axis=(1, 2))
    surface = sequence.surface(int(seen.argmax()))
    points = surface.points[np.isfinite(surface.points).all(axis=1)]
    return {
        "scheme": sequence.scheme,
        "points": len(surface.points),
        "triangles": None if surface.triangles is None else len(surface.triangles),
        "colour": sequence.colours is not None if landmarks is None else None,
        "extent": np.ptp(points, axis=0).tolist() if len(points) else None,
        "actions": list(sequence.action_names),
        "missing": None if landmarks is None else float(np.isnan(landmarks).mean()),
        "jitter": jitter(landmarks) if landmarks is not None and sequence.metric else None,
    }


def summarise_dataset(dataset: SequenceDataset) -> dict[str, Any]:
    """What the table of a data set says. No recording is read."""

    def counts(column: str) -> dict[str, int] | None:
        return dict(sorted(Counter(map(str, dataset.column(column))).items())) if column in dataset.columns else None

    return {
        "kind": "data set",
        "name": dataset.name,
        "clips": len(dataset),
        "columns": dataset.columns,
        "labels": counts("label"),
        "subjects": counts("subject"),
        "protocol": dataset.protocol and dataset.protocol.description,
    }


def skeleton_quality(sequence: SkeletonSequence) -> dict[str, Any]:
    """Gaps, jitter and the steadiness of the limbs. What cannot be measured is None.

    `jitter` is in metres, and `relative_jitter` in body heights. `bone_variation` is the median over the limb
    bones of their spread in length, as a share of it; a bone whose spread passes a tenth is unsteady.
    """
    trusted = filter_by_confidence(sequence)
    gaps, noise = find_gaps(trusted, 0), jitter(trusted.positions)
    gaps = [gap for gap in gaps if gap.duration < sequence.duration]
    height, spreads = stature(trusted.positions, sequence.layout), _bone_spreads(trusted)
    return {
        "gaps": len(gaps),
        "longest_gap": max((gap.duration for gap in gaps), default=None),
        "jitter": noise if sequence.metric else None,
        "relative_jitter": noise / height if noise is not None and height else None,
        "bone_variation": float(np.median(list(spreads.values()))) if spreads else None,
        "unsteady_bones": [bone for bone, spread in spreads.items() if spread > UNSTEADY_BONE],
        "leg_swaps": len(find_swaps(trusted)),
    }


def jitter(points: Array) -> float | None:
    """The standard deviation of the noise on each axis, from third differences, where movement is slight."""
    sizes = np.abs(np.diff(points, 3, axis=0))
    sizes = sizes[np.isfinite(sizes)]
    return float(np.median(sizes) / _MEDIAN_DEVIATION / np.sqrt(20)) if sizes.size else None


def dropped_frames(times: Array, rate: float | None) -> int:
    """How many more frames a steady clock would have had."""
    return int(np.maximum(np.round(np.diff(times) * (rate or 0)) - 1, 0).sum())


def _bone_spreads(sequence: SkeletonSequence) -> dict[str, float]:
    """In a picture, bones change length as they turn, so only 3D has any."""
    joints, spreads = sequence.joints, {}
    for start, end in sequence.layout.bones if sequence.dimensions == 3 else ():
        size = lengths(sequence.positions[:, start] - sequence.positions[:, end])
        if joints[end].endswith(_LIMB_ENDS) and np.isfinite(size).sum() > 4 and (usual := finite_median(size)) > 0:
            spreads[f"{joints[start]}-{joints[end]}"] = float(np.nanstd(size) / usual)
    return spreads
