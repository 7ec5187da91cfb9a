"""Keeping a laboratory's skin markers with the joints that were placed from them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sensors.anatomy.conventions import turn_y_up
from sensors.anatomy.handedness import MIRROR
from sensors.anatomy.laboratory import Laboratory
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, frozen
from sensors.core.units import METRES_PER_UNIT


def with_markers(
    sequence: SkeletonSequence, labels: Sequence[str], points: Array, objects: Mapping[str, Array] | None = None
) -> SkeletonSequence:
    """The sequence with the markers that its joints were placed from, and any objects, from the file's axes."""
    names = [label.rpartition(":")[2] for label in labels]
    seen = np.flatnonzero(np.isfinite(points[..., 0]).any(axis=0))
    places = sorted({names[place]: place for place in reversed(seen.tolist()) if names[place]}.values())

    def converted(raw: Array) -> Array:
        metres = turn_y_up(raw, sequence.source_up) * METRES_PER_UNIT.get(sequence.source_units, 1.0)
        return frozen(metres * MIRROR if sequence.source_handed == "left" else metres)

    paths = {name: converted(path[:, None])[:, 0] for name, path in (objects or {}).items()}
    kept = tuple(names[place] for place in places)
    return sequence.replace(laboratory=Laboratory(kept, sequence.times, converted(points[:, places]), objects=paths))


def with_facts(sequence: SkeletonSequence, facts: Mapping[str, Any]) -> SkeletonSequence:
    """The sequence with these attributes of its `Laboratory`, unless all are empty."""
    if not any(facts.values()):
        return sequence
    laboratory = sequence.laboratory or Laboratory((), sequence.times, np.zeros((len(sequence), 0, 3)))
    return sequence.replace(laboratory=replace(laboratory, **facts))
