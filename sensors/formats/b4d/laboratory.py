"""A skeleton's skin markers, gait events and objects, as a block of their own."""

from dataclasses import astuple, replace
from typing import Any

import numpy as np

from sensors.anatomy.conventions import turn_y_up
from sensors.anatomy.laboratory import GaitEvent, Laboratory
from sensors.core.arrays import Array, frozen
from sensors.core.units import METRES_PER_UNIT

_EVENTS = ("events", "plate_events")


def laboratory_parts(laboratory: Laboratory) -> tuple[dict[str, Any], list[Array]]:
    """The facts for the header, and the times and points. The subject's name is left out, as it is from C3D."""
    facts: dict[str, Any] = {name: [astuple(event) for event in getattr(laboratory, name)] for name in _EVENTS}
    facts |= {"labels": list(laboratory.labels), "objects": list(laboratory.objects)}
    measurements = {name: float(value) for name, value in laboratory.measurements.items()}
    points = np.concatenate([laboratory.markers, *(path[:, None] for path in laboratory.objects.values())], axis=1)
    return facts | {"measurements": measurements}, [frozen(laboratory.times), frozen(points)]


def laboratory_shapes(facts: dict[str, Any], frames: int) -> list[tuple[int, ...]]:
    return [(frames,), (frames, len(facts["labels"]) + len(facts["objects"]), 3)]


def restored_laboratory(facts: dict[str, Any], times: Array, points: Array) -> Laboratory:
    events: dict[str, Any] = {
        name: tuple(GaitEvent(str(kind), str(side), float(time)) for kind, side, time in facts[name])
        for name in _EVENTS
    }
    count = len(labels := tuple(map(str, facts["labels"])))
    objects = {str(name): frozen(points[:, count + place]) for place, name in enumerate(facts["objects"])}
    measurements = {str(name): float(value) for name, value in facts["measurements"].items()}
    return Laboratory(
        labels, frozen(times), frozen(points[:, :count]), measurements=measurements, objects=objects, **events
    )


def during(laboratory: Laboratory, times: Array) -> Laboratory:
    """The part that covers these times, so that a clip does not take the whole session along."""
    first, last = np.searchsorted(laboratory.times, times[0], "right") - 1, np.searchsorted(laboratory.times, times[-1])
    kept = slice(max(int(first), 0), int(last) + 1)
    start, end = laboratory.times[kept][[0, -1]]
    events: dict[str, Any] = {
        name: tuple(event for event in getattr(laboratory, name) if start - 1e-3 <= event.time <= end + 1e-3)
        for name in _EVENTS
    }
    objects = {name: path[kept] for name, path in laboratory.objects.items()}
    return replace(
        laboratory, times=laboratory.times[kept], markers=laboratory.markers[kept], objects=objects, **events
    )


def retimed(laboratory: Laboratory, old: Array, new: Array) -> Laboratory:
    """On the clock that gives the `new` times to the frames at the `old` ones."""
    events: dict[str, Any] = {
        name: tuple(replace(event, time=float(np.interp(event.time, old, new))) for event in getattr(laboratory, name))
        for name in _EVENTS
    }
    return replace(laboratory, times=frozen(np.interp(laboratory.times, old, new)), **events)


def converted(laboratory: Laboratory, units: str, up: str) -> Laboratory:
    """With its points, which were in these units and had this axis up, in metres with y up."""

    def placed(points: Array) -> Array:
        return frozen(turn_y_up(points, up) * METRES_PER_UNIT.get(units, 1.0))

    objects = {name: placed(path[:, None])[:, 0] for name, path in laboratory.objects.items()}
    return replace(laboratory, markers=placed(laboratory.markers), objects=objects)
