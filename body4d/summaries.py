"""Plain facts about recordings and data sets."""

from collections import Counter
from typing import Any

import numpy as np

from body4d.skeleton.cleaning import describe_gaps
from sensors import SequenceDataset, SkeletonSequence
from sensors.anatomy import stature


def summarise(sequence: SkeletonSequence) -> dict[str, Any]:
    """What a sequence holds and how it was read. Times are in seconds; `height` is a rough one, in metres."""
    return {
        "kind": "skeleton",
        "frames": len(sequence),
        "start": float(sequence.times[0]),
        "duration": sequence.duration,
        "rate": sequence.rate and round(sequence.rate, 2),
        "layout": sequence.layout.name,
        "joints": sequence.joints,
        "dimensions": sequence.dimensions,
        "units": sequence.source_units,
        "up": sequence.source_up,
        "metric": sequence.metric,
        "centred": sequence.centred,
        "height": stature(sequence.positions, sequence.layout) if sequence.metric else None,
        "missing": float(np.isnan(sequence.positions).mean()),
        "notes": [*sequence.notes, *describe_gaps(sequence)],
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
