"""What a skeleton holds beside its joints, as channels: named series with one number a frame.

Without them, a body that was fitted to a video would be read back as if a 3D tracker had measured it.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from sensors.anatomy.laboratory import GaitEvent, Laboratory, possible_measurements
from sensors.anatomy.markers import skin_markers
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import LARGEST, Array
from sensors.formats.common.markers import with_facts, with_markers
from sensors.motion.notes import ESTIMATED_SIZE

FLAGS = ("size_estimated", "travel_unknown")
_CAMERA = ("camera_rx", "camera_ry", "camera_rz", "camera_tx", "camera_ty", "camera_tz")
_EVENTS = {"event": "events", "plate": "plate_events"}
_OF_LABORATORY = re.compile(r"(marker|object):([^:]+):([xyz])|(event|plate):([^:]*):([^:]*)|(measurement):([\w ]+)")
# Seconds by which an event's time may have been rounded.
_ROUNDING = 1e-3

Channels = dict[str, Array]


def channel_name(column: str) -> str | None:
    """The channel that a column holds, however a spreadsheet has capitalised it; None for any other column."""
    if (plain := column.lower().replace(" ", "_")) in FLAGS + _CAMERA:
        return plain
    if not _OF_LABORATORY.fullmatch(column.lower()):
        return None
    parts = column.lower().split(":")
    if parts[0] not in _EVENTS:
        parts[1] = column.split(":")[1]
    return ":".join(parts)


def fit_channels(sequence: SkeletonSequence) -> Channels:
    """What the positions of a fitted body do not show: whether its size and travel are known, and its one camera."""
    if not sequence.reconstructed:
        return {}
    flags = (ESTIMATED_SIZE in sequence.notes, sequence.centred)
    channels = {name: np.full(len(sequence), float(flag)) for name, flag in zip(FLAGS, flags, strict=True)}
    if sequence.filmed:
        unknown = np.full((len(sequence), len(_CAMERA)), np.nan)
        channels |= zip(_CAMERA, (unknown if sequence.viewpoints is None else sequence.viewpoints).T, strict=True)
    return channels


def with_fit(sequence: SkeletonSequence, channels: Channels) -> SkeletonSequence:
    """The sequence with what `fit_channels` gave."""
    if channels.keys() >= set(FLAGS):
        estimated, centred = (bool((channels[name] > 0).any()) for name in FLAGS)
        notes = (*sequence.notes, ESTIMATED_SIZE) if estimated else sequence.notes
        sequence = sequence.replace(centred=centred, notes=notes)
    if sequence.reconstructed and channels.keys() >= set(_CAMERA):
        sequence = sequence.replace(viewpoints=_bounded(np.column_stack([channels[name] for name in _CAMERA])))
    return sequence


def with_uncertainty(sequence: SkeletonSequence, deviations: Array) -> SkeletonSequence:
    """The sequence with (frames, joints) or (joints,) standard deviations, wherever it has a position."""
    return sequence.replace(uncertainty=np.where(sequence.seen, np.abs(_bounded(deviations)), np.nan))


def laboratory_channels(sequence: SkeletonSequence) -> Channels:
    """The skin markers, objects, events and measurements. An event is the seconds from its nearest frame to it."""
    if (laboratory := sequence.laboratory) is None:
        return {}
    times, paths = sequence.times, dict[str, Array]()
    if markers := skin_markers(sequence):
        props = Laboratory((), laboratory.times, _stacked(laboratory.objects, len(laboratory.times))).markers_at(times)
        paths |= {f"marker:{_plain(name)}": markers.points[:, place] for place, name in enumerate(markers.labels)}
        paths |= {f"object:{_plain(name)}": props[:, place] for place, name in enumerate(laboratory.objects)}
    channels = {f"{name}:{axis}": path[:, place] for name, path in paths.items() for place, axis in enumerate("xyz")}
    for group, attribute in _EVENTS.items():
        for event in events_within(getattr(laboratory, attribute), times):
            name, frame = f"{group}:{_plain(event.side)}:{_plain(event.kind)}", np.abs(times - event.time).argmin()
            channels.setdefault(name, np.full(len(times), np.nan))[frame] = event.time - times[frame]
    return channels | {f"measurement:{name}": np.full(len(times), v) for name, v in laboratory.measurements.items()}


def with_laboratory(sequence: SkeletonSequence, channels: Channels) -> SkeletonSequence:
    """The sequence with what `laboratory_channels` gave."""
    paths: dict[str, dict[str, Array]] = {"marker": {}, "object": {}}
    facts: dict[str, Any] = {"events": [], "plate_events": [], "measurements": {}}
    for name, raw in channels.items():
        if not (match := _OF_LABORATORY.fullmatch(name)):
            continue
        values, (group, *parts) = _bounded(raw), (part for part in match.groups() if part is not None)
        filled = np.flatnonzero(np.isfinite(values))
        if group in paths:
            paths[group].setdefault(parts[0], np.full((len(values), 3), np.nan))[:, "xyz".index(parts[1])] = values
        elif group in _EVENTS:
            times = (sequence.times[filled] + values[filled]).round(5).tolist()
            facts[_EVENTS[group]] += [GaitEvent(parts[1], parts[0], time) for time in times]
        elif len(filled):
            facts["measurements"][parts[0]] = float(values[filled[0]])
    if paths["marker"] and sequence.dimensions == 3:
        points = _stacked(paths["marker"], len(sequence))
        sequence = with_markers(sequence, list(paths["marker"]), points, paths["object"])
    in_order = {name: tuple(sorted(facts[name], key=lambda event: event.time)) for name in _EVENTS.values()}
    return with_facts(sequence, in_order | {"measurements": possible_measurements(facts["measurements"])})


def events_within(events: tuple[GaitEvent, ...], times: Array) -> list[GaitEvent]:
    return [event for event in events if times[0] - _ROUNDING <= event.time <= times[-1] + _ROUNDING]


def _stacked(paths: Mapping[str, Array], frames: int) -> Array:
    return np.stack(list(paths.values()), axis=1) if paths else np.zeros((frames, 0, 3))


def _bounded(values: Array) -> Array:
    return np.where(np.abs(values) < LARGEST, values, np.nan)


def _plain(name: str) -> str:
    """A name that needs no quotes in a header."""
    return re.sub(r'[:,;|"\x00-\x1f\x7f-\x9f\u2028\u2029]', "_", name).strip()
