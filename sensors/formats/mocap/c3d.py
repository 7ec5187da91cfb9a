"""C3D, the binary format of motion laboratories, from Intel, DEC and MIPS machines."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from c3d import c3d

from sensors._runtime.files import PathLike, atomic_path
from sensors.anatomy.markers import Markers
from sensors.anatomy.skeleton import MAX_JOINTS, SkeletonSequence
from sensors.core.arrays import Array
from sensors.core.errors import InputError
from sensors.formats.common.channels import Channels, events_within, fit_channels, with_fit, with_uncertainty
from sensors.formats.common.clock import require_clock, steady_slots
from sensors.formats.common.markers import with_facts
from sensors.formats.mocap import c3d_parameters as parameters
from sensors.formats.mocap.c3d_parameters import MOST_EVENTS, Reader
from sensors.formats.mocap.laboratory import as_written, marker_tracks, points_to_write, require_3d
from sensors.formats.options import ReadOptions

MAX_BYTES = 4 * 1024**3
_BLOCK = 512
_SHORT_COUNT = 2**16
_MAX_LABELS = 255
_SOFTWARE = "body4d"
# Analog channels for a clock that a rate and a first frame cannot tell. One float is too coarse for a time.
_CLOCK = ["TIME", "TIME_REST", "RECORDED"]


def read(path: Path, options: ReadOptions) -> list[SkeletonSequence]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"is larger than the limit of {MAX_BYTES >> 30} GB for C3D; split it")
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Repeated group name")
        if file.read(2)[1:] != b"\x50":
            raise InputError("does not begin as a C3D file does; export it again")
        try:
            reader = Reader(file)
            first, last = _span(reader)
            labels, described, channels = map(reader.texts, ("POINT:LABELS", "POINT:DESCRIPTIONS", "ANALOG:LABELS"))
            units, up, software = (
                "".join(reader.texts(name)[:1]) for name in ("POINT:UNITS", "POINT:Y_SCREEN", "MANUFACTURER:SOFTWARE")
            )
            events, outputs = parameters.stored_events(reader), parameters.model_outputs(reader)
            facts: dict[str, Any] = {"measurements": parameters.measurements(reader), "subject": _subject(reader)}
        except Exception as error:  # The library raises errors of many kinds on damaged files.
            raise InputError(f"its header is cut short or damaged ({error}); export it again") from error
    points, analog = _frames(path, reader, last - first + 1)
    count, rate = points.shape[1], options.rate or float(str(np.float32(reader.header.frame_rate)))
    if not 0 < rate < 1e6:
        raise InputError("states no frame rate; give it with --rate")
    times = (max(first - 1, 0) + np.arange(len(points))) / rate
    labels = (labels + [""] * count)[:count]
    stretch = float(reader.header.frame_rate) / rate if options.rate else 1
    facts["events"] = tuple(replace(event, time=event.time * stretch) for event in events)
    if software == _SOFTWARE:
        own = dict(zip(channels, analog.T.astype(float), strict=True)) if analog.shape[1] == len(channels) else {}
        if own.keys() >= set(_CLOCK) and not options.rate:
            recorded = own["RECORDED"] > 0
            points, own = points[recorded], {name: values[recorded] for name, values in own.items()}
            times = own["TIME"] + own["TIME_REST"]
        return [with_facts(_with_analog(as_written(points, labels, times, units, "z", options), own), facts)]
    # Some exporters cut labels to four letters, and keep the whole names as descriptions.
    if len(set(labels)) < len(set(described[:count])) and all(described[:count]) and len(described) >= count:
        labels = described[:count]
    if kept := [place for place, label in enumerate(labels) if label not in outputs]:
        labels, points = [labels[place] for place in kept], points[:, kept]
    tracks = marker_tracks(labels, points, times, units or "mm", up.lower().removeprefix("+") or "z", options)
    if sum(track.laboratory is not None for track in tracks) > 1:
        # Nothing here says whose the events and measurements are.
        return tracks
    facts["plate_events"] = parameters.plate_events(reader, analog, Markers(labels, points), times)
    return [with_facts(tracks[0], facts), *tracks[1:]]


def _with_analog(sequence: SkeletonSequence, channels: Channels) -> SkeletonSequence:
    deviations = [values for name, values in channels.items() if name.endswith("_sd")]
    if len(deviations) == len(sequence.joints):
        sequence = with_uncertainty(sequence, np.column_stack(deviations))
    return with_fit(sequence, channels)


def _subject(reader: Reader) -> str | None:
    return next(filter(None, reader.texts("SUBJECTS:NAMES")), None)


def _span(reader: Reader) -> tuple[int, int]:
    """The numbers of the first and last frames, counted from 1. The header's own stop at 65,535."""
    first, last = int(reader.header.first_frame), int(reader.header.last_frame)
    start, end = (reader.get(f"TRIAL:ACTUAL_{name}_FIELD") for name in ("START", "END"))
    if start is not None and end is not None and (last == _SHORT_COUNT - 1 or last < first):
        first, last = (int(field.uint16_array.ravel() @ np.array([1, _SHORT_COUNT])) for field in (start, end))
    return first, last + _SHORT_COUNT * (last < first - 1)


def _frames(path: Path, reader: Reader, stated: int) -> tuple[Array, Array]:
    """(frames, points, 3) with NaN for dropouts, and the analog samples. The library reads a frame at a time."""
    header, count = reader.header, int(reader.header.point_count)
    if not 0 < count <= MAX_JOINTS:
        raise InputError(f"has {count} points, and 1 to {MAX_JOINTS} can be read; export the markers of the body")
    scale = float(header.scale_factor)
    kind = np.dtype((">" if reader.proc_type == "MIPS" else "<") + ("f4" if scale < 0 else "i2"))
    width = 4 * count + int(header.analog_count)
    start = min(max(int(header.data_block) - 1, 0) * _BLOCK, path.stat().st_size)
    data = np.fromfile(path, np.uint8, offset=start)
    held = len(data) // (width * kind.itemsize)
    if held < stated or stated < 1:
        raise InputError(f"is cut short or empty: it holds {held} of {stated} frames; export it again")
    data = data[: held * width * kind.itemsize].reshape(held, -1)
    if int(header.last_frame) == _SHORT_COUNT - 1 and (surplus := np.flatnonzero(data[stated:].any(axis=1))).size:
        stated += surplus[-1] + 1
    data = data[: stated + max(held - stated, 0) // _SHORT_COUNT * _SHORT_COUNT]
    dec = reader.proc_type == "DEC" and scale < 0
    values = (c3d.DEC_to_IEEE_BYTES(data.tobytes()) if dec else data.view(kind)).reshape(len(data), width)
    words = values[:, : 4 * count].reshape(len(data), count, 4)
    with np.errstate(invalid="ignore", over="ignore"):
        points = words[..., :3] * np.float32(1 if scale < 0 else scale)
        points[words[..., 3] < 0] = np.nan
    return points, values[:, 4 * count :]


def write(sequence: SkeletonSequence, path: PathLike, overwrite: bool = False) -> None:
    """Write floats in millimetres with z up, as laboratories do."""
    require_3d(sequence, "C3D")
    require_clock(sequence, "C3D")
    if len(sequence.joints) > _MAX_LABELS or max(map(len, sequence.joints)) > 100:
        raise InputError(f"C3D is written with at most {_MAX_LABELS} joints of 100 letters; write a .csv")
    names, positions = points_to_write(sequence, _MAX_LABELS)
    slots, rate = steady_slots(sequence)
    start = int(np.clip(round(sequence.times[0] * rate), 0, 2**31))
    start = start if start + slots[-1] < 2**31 else 0
    points = np.zeros((slots[-1] + 1, len(names), 5), np.float32)
    points[..., 3] = -1
    points[slots, :, :3] = np.nan_to_num(positions)[..., [0, 2, 1]] * [1, -1, 1] * (1000 if sequence.metric else 1)
    points[slots, :, 3] = np.where(np.isnan(positions[..., 0]), -1, 0)
    steady = len(points) == len(sequence) and np.allclose((start + slots) / rate, sequence.times, rtol=0, atol=1e-6)
    channels = _analog_channels(sequence, steady)
    if len(channels) > _MAX_LABELS:
        raise InputError("C3D has no room for the uncertainty of so many joints; write a .csv")
    analog = np.zeros((len(points), len(channels), 1 if channels else 0), np.float32)
    writer = c3d.Writer(rate, rate if channels else 0.0, point_units="mm" if sequence.metric else "none")
    if channels:
        analog[slots, :, 0] = np.column_stack(list(channels.values()))
        parameters.add_texts(writer.analog_group, "LABELS", list(channels))
        # The library would leave these empty, on which ezc3d crashes.
        writer.set_analog_scales(np.ones(len(channels)))
        writer.set_analog_offsets(np.zeros(len(channels)))
    frames = np.empty((len(points), 2), dtype=object)
    frames[:, 0], frames[:, 1] = np.fromiter(points, object), np.fromiter(analog, object)
    writer.add_frames(frames)
    parameters.add_texts(writer.point_group, "LABELS", names)
    writer.set_screen_axis("+X", "+Z")
    writer.get_create("MANUFACTURER").add_str("SOFTWARE", "", _SOFTWARE, len(_SOFTWARE))
    writer.set_start_frame(start + 1 if start < _SHORT_COUNT - 1 else 1)
    if events := events_within(sequence.laboratory.events if sequence.laboratory else (), sequence.times):
        if len(events) > MOST_EVENTS:
            raise InputError(
                f"C3D holds at most {MOST_EVENTS} events, and there are {len(events)}; write a shorter part"
            )
        parameters.add_events(writer, events)
    for name, value in (sequence.laboratory.measurements if sequence.laboratory else {}).items():
        writer.get_create("PROCESSING").add(name.upper(), "", 4, "<f", value)
    with atomic_path(path, overwrite) as partial, partial.open("wb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No analog data|missing parameter ANALOG")
        writer.write(file)


def _analog_channels(sequence: SkeletonSequence, steady: bool) -> Channels:
    """An uneven clock, and what is known of a fitted body."""
    channels: Channels = {}
    if not steady:
        coarse = sequence.times.astype(np.float32)
        channels |= zip(_CLOCK, (coarse, sequence.times - coarse, np.ones(len(sequence))), strict=True)
    if sequence.uncertainty is not None:
        channels |= zip((f"{joint}_sd" for joint in sequence.joints), sequence.uncertainty.T, strict=True)
    return channels | fit_channels(sequence)
