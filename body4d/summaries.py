"""Plain facts about recordings and data sets."""

from collections import Counter
from typing import Any, cast

import numpy as np

from body4d.quality import dropped_frames, jitter, skeleton_quality
from body4d.skeleton.cleaning import describe_gaps
from sensors import DepthSequence, SequenceDataset, SkeletonSequence, SurfaceSequence, TimeSequence
from sensors.anatomy import stature
from sensors.arrays import even_places

_DEPTH_SAMPLES = 5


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
