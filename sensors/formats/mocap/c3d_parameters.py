"""The parameters of a C3D file beyond its points: events, force plates and the subject's measurements."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from c3d import c3d

from sensors.anatomy.joints import SIDES
from sensors.anatomy.laboratory import MEASUREMENTS, GaitEvent, gait_event, possible_measurements
from sensors.anatomy.markers import LANDMARKS, Markers
from sensors.core.arrays import Array, lengths

MOST_EVENTS = 255
_LABELS = {"strike": "Foot Strike", "off": "Foot Off"}
_OUTPUTS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")
# A contact is a vertical force over 20 N that lasts and bears weight.
_CONTACT_NEWTONS, _LEAST_PEAK_NEWTONS, _LEAST_CONTACT_SECONDS = 20, 100, 0.1


class _Group(c3d.Group):
    def add_param(self, name: str, **arguments: Any) -> None:
        # Vicon writes some parameters twice.
        with suppress(KeyError):
            super().add_param(name, **arguments)


class Reader(c3d.Reader):
    """The library's reader, less two checks that real exporters fail. The header decides the layout."""

    def add_group(self, *arguments: Any, **options: Any) -> Any:
        group = super().add_group(*arguments, **options)
        group.__class__ = _Group
        return group

    def _check_metadata(self) -> None:
        """Leaves the checks to the code that reads the frames."""

    def texts(self, name: str) -> list[str]:
        """Strings, with those of `LABELS2` and so on, which carry on past 255."""
        found: list[str] = []
        for part in ("", *"2345"):
            if (parameter := self.get(name + part)) is not None and parameter.bytes:
                data, width = parameter.bytes, (parameter.dimensions or [1])[0]
                found += [data[at : at + width].decode(errors="replace") for at in range(0, len(data), width)]
        return [text.strip(" \0") for text in found]

    def numbers(self, name: str) -> Array:
        """A parameter's numbers in one row; none if it is missing or is text."""
        if (parameter := self.get(name)) is None or not parameter.bytes or parameter.bytes_per_element not in (2, 4):
            return np.zeros(0)
        floats, order = parameter.bytes_per_element == 4, ">" if self.proc_type == "MIPS" else "<"
        data = parameter.bytes[: len(parameter.bytes) // parameter.bytes_per_element * parameter.bytes_per_element]
        with np.errstate(invalid="ignore"):
            if floats and self.proc_type == "DEC":
                return c3d.DEC_to_IEEE_BYTES(data).astype(float)
            return np.frombuffer(data, order + ("f4" if floats else "i2")).astype(float)


def model_outputs(reader: Reader) -> set[str]:
    """The labels of points that are angles, forces and the like."""
    return {label for kind in _OUTPUTS for label in reader.texts(f"POINT:{kind}")}


def measurements(reader: Reader) -> dict[str, float]:
    stored = ((name, reader.numbers(f"PROCESSING:{name.upper()}")) for name in MEASUREMENTS)
    return possible_measurements({name: float(values[0]) for name, values in stored if len(values)})


def stored_events(reader: Reader) -> tuple[GaitEvent, ...]:
    """The events of the `EVENT` group and the header. One that is no strike or toe-off has its label as its kind."""
    clock = reader.numbers("EVENT:TIMES")
    times = clock[: len(clock) // 2 * 2].reshape(-1, 2) @ [60, 1]
    if len(used := reader.numbers("EVENT:USED")) and 0 <= used[0] < len(times):
        times = times[: int(used[0])]
    labels, contexts = (reader.texts(f"EVENT:{name}") + [""] * len(times) for name in ("LABELS", "CONTEXTS"))
    listed = [*zip(times.tolist(), labels, contexts, strict=False)]
    listed += [(float(time), str(label).strip(" \0"), "") for time, label in reader.header.events]
    events = {_event(*each) for each in listed if abs(each[0]) < 1e9}
    return tuple(sorted(events, key=lambda event: (event.time, event.kind, event.side)))


def _event(time: float, label: str, context: str) -> GaitEvent:
    # Times are stored as single floats.
    time = round(time, 5)
    return gait_event(time, label, context) or GaitEvent(label, context.lower(), time)


def add_texts(group: c3d.Group, name: str, texts: Sequence[str]) -> None:
    """Write strings at one width in bytes. The library would count letters."""
    encoded = [text.encode() for text in texts]
    width = max(1, *map(len, encoded))
    group.add_str(name, "", b"".join(text.ljust(width) for text in encoded).decode(), width, len(texts))


def add_events(writer: c3d.Writer, events: Sequence[GaitEvent]) -> None:
    """Write the events as Vicon does."""
    group = writer.get_create("EVENT")
    group.add("USED", "", 2, "<H", len(events))
    texts = {"LABELS": [_LABELS.get(e.kind, e.kind) for e in events], "CONTEXTS": [e.side.title() for e in events]}
    for name, values in texts.items():
        add_texts(group, name, [value.encode()[:100].decode(errors="ignore") for value in values])
    group.add_array("TIMES", "", np.array([divmod(event.time, 60) for event in events], np.float32))


def plate_events(reader: Reader, analog: Array, markers: Markers, times: Array) -> tuple[GaitEvent, ...]:
    """The strikes and toe-offs of the feet that stand alone and wholly on a plate.

    Args:
        analog: (frames, samples of all channels), as stored.
        markers: on the file's own axes and in its units, as the corners of the plates are.
    """
    feet = {side: [markers.find(LANDMARKS[name], side) for name in ("heel", "ankle", "foot")] for side in SIDES}
    ends = {side: (ankle if heel is None else heel, toe) for side, (heel, ankle, toe) in feet.items()}
    if len(times) < 2 or any(path is None for pair in ends.values() for path in pair):
        return ()
    soles = np.array([ends[side] for side in SIDES])
    events = []
    for force, corners in _plates(reader, analog):
        clock = times[0] + np.arange(len(force)) * (times[1] - times[0]) * len(times) / len(force)
        padded = np.concatenate([[False], force > _CONTACT_NEWTONS, [False]])
        for first, after in np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist():
            on, off = clock[first], clock[after - 1]
            if off - on < _LEAST_CONTACT_SECONDS or force[first:after].max() < _LEAST_PEAK_NEWTONS:
                continue
            frames = np.searchsorted(times, on + (off - on) * np.array([0, 0.25, 0.5, 1])).clip(max=len(times) - 1)
            inside = _is_inside(soles[:, :, frames], corners)
            moved = np.nan_to_num(lengths(soles[:, 1, frames[2]] - soles[:, 1, frames[1]]), nan=np.inf)
            own = int(moved.argmin())
            if first > 0 and inside[own, :, 1].all() and not inside[1 - own, 1, 0]:
                events.append(GaitEvent("strike", SIDES[own], float(on)))
            if after < len(force) and inside[own, 1, 2] and not inside[1 - own, 0, 3]:
                events.append(GaitEvent("off", SIDES[own], float(off)))
    return tuple(sorted(events, key=lambda event: event.time))


def _plates(reader: Reader, analog: Array) -> list[tuple[Array, Array]]:
    """The vertical force in newtons and the (4, 3) corners of each plate of types 1 to 4."""
    used, kinds, channels, corners, matrices = (
        reader.numbers(f"FORCE_PLATFORM:{name}") for name in ("USED", "TYPE", "CHANNEL", "CORNERS", "CAL_MATRIX")
    )
    count, scales, offsets, gain = (reader.numbers(f"ANALOG:{n}") for n in ("USED", "SCALE", "OFFSET", "GEN_SCALE"))
    if not (len(used) and len(count) and len(kinds) and len(gain) and analog.size and count[0] >= 1):
        return []
    width, table = int(min(count[0], analog.shape[1])), reader.get("FORCE_PLATFORM:CHANNEL")
    if analog.shape[1] % width or min(len(scales), len(offsets)) < width or not len(channels):
        return []
    rows, plates = (table.dimensions or [1])[0], []
    for plate, kind in enumerate(kinds[: int(np.clip(np.nan_to_num(used[0]), 0, len(corners) // 12))]):
        own = np.nan_to_num(channels[plate * rows : (plate + 1) * rows][: 8 if kind == 3 else 6]).astype(int) - 1
        weights = {1: np.eye(6)[2], 2: np.eye(6)[2], 3: np.repeat([0, 1], 4), 4: matrices[36 * plate :][2:36:6]}
        if kind not in weights or len(own) != len(weights[kind]) or not np.isin(own, range(width)).all():
            continue
        with np.errstate(invalid="ignore", over="ignore"):
            force = (analog.reshape(-1, width)[:, own] - offsets[own]) * scales[own] @ weights[kind] * gain[0]
            force = np.nan_to_num(force, posinf=0, neginf=0)
            force *= np.sign(force[np.abs(force - np.median(force)).argmax()] - np.median(force) + force.mean())
        plates.append((force, corners[12 * plate : 12 * plate + 12].reshape(4, 3)))
    return plates


def _is_inside(points: Array, corners: Array) -> Array:
    """Whether points lie over a rectangle."""
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        edges = corners[[1, 3]] - corners[0]
        shares = (points - corners[0]) @ edges.T / lengths(edges) ** 2
        return ((shares >= 0) & (shares <= 1)).all(axis=-1)
