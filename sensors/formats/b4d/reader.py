"""Reading .b4d files, whole or cut short."""

import json
import math
import mmap
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from sensors.anatomy.laboratory import Laboratory
from sensors.anatomy.layouts import Layout
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array
from sensors.core.camera import MAX_PIXELS, Camera
from sensors.core.colour import ColourPicture
from sensors.core.depth import DepthSequence
from sensors.core.errors import InputError
from sensors.core.sequence import LazyFrames
from sensors.core.surface import SurfaceSequence
from sensors.formats.b4d.blocks import MAGIC, START, VERSION, DamagedError, blocks, unpack
from sensors.formats.b4d.laboratory import converted, laboratory_shapes, restored_laboratory, retimed
from sensors.formats.options import ReadOptions
from sensors.tracking.main_person import main_first

MAX_NUMBERS = 2**29
_KINDS = ("skeleton", "face", "depth")


def read(path: Path, options: ReadOptions) -> list[Any] | None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if len(data) < START.size or data[: len(MAGIC)] != MAGIC:
            raise InputError("is not a body4d recording, or its start is damaged; check where it came from")
        if START.unpack_from(data)[1] > VERSION:
            raise InputError("was written by a newer body4d; upgrade to read it")
        try:
            tracks = _tracks(data, path.absolute())
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
            raise InputError("has a block that body4d did not write; record or convert it again") from error
    held = [kind for kind in _KINDS if any(track.kind == kind for track in tracks)]
    if not held:
        raise InputError("is cut short or damaged before its first frame; record it again")
    wanted = {None: held[0], "hands": "skeleton"}.get(options.kind, options.kind)
    if wanted not in held:
        raise InputError(f"holds {' and '.join(held)}, but no {options.kind}; leave out --as to read what it has")
    tracks = [_corrected(track, options) for track in tracks if track.kind == wanted]
    return tracks if wanted == "depth" else main_first(tracks)


@dataclass
class _Track:
    """The blocks of one track. It reads a depth picture from the file when called with its number."""

    path: Path
    stream: dict[str, Any]
    headers: list[dict[str, Any]] = field(default_factory=list)
    arrays: list[list[Array]] = field(default_factory=list)
    pictures: list[tuple[int, int, str]] = field(default_factory=list)
    colours: list[tuple[int, int, tuple[int, ...], Camera | None] | None] = field(default_factory=list)
    laboratory: Laboratory | None = None

    def __call__(self, frame: int) -> Array:
        start, end, dtype = self.pictures[frame]
        return self._unpacked(frame, start, end, self.stream["size"], "<u2" if dtype == "<u2" else "<f4")

    def colour(self, frame: int) -> ColourPicture | None:
        if (stored := self.colours[frame]) is None:
            return None
        start, end, shape, camera = stored
        values = self._unpacked(frame, start, end, shape, "u1")
        return ColourPicture(values if values.ndim == 3 else values.tobytes(), camera)

    def _unpacked(self, frame: int, start: int, end: int, shape: tuple[int, ...], dtype: str) -> Array:
        with self.path.open("rb") as file:
            file.seek(start)
            try:
                return unpack(file.read(end - start), shape, dtype)
            except DamagedError:
                raise InputError(f"frame {frame + 1} is damaged; use the frames around it, or another copy") from None

    def add(self, header: dict[str, Any], arrays: list[Array], bounds: list[int]) -> None:
        """Take a block, whose pictures lie between the `bounds`."""
        if "laboratory" in header:
            self.laboratory = restored_laboratory(header["laboratory"], *arrays)
            return
        spans, count = list(pairwise(bounds)), len(dtypes := header.pop("pictures"))
        self.pictures += [(*span, dtype) for span, dtype in zip(spans[:count], dtypes, strict=True)]
        colours = [_stored_colour(*each) for each in zip(spans[count:], header.pop("colours", ()), strict=True)]
        self.colours += colours or [None] * count
        self.headers.append(header)
        self.arrays.append(arrays)

    def sequence(self, notes: list[str]) -> Any:
        stream, headers, first = self.stream, self.headers, self.headers[0]
        fields: dict[str, Any] = dict(
            zip(stream["shapes"], map(np.concatenate, zip(*self.arrays, strict=True)), strict=True),
            notes=tuple(dict.fromkeys([*(str(note) for header in headers for note in header["notes"]), *notes])),
            timed=first["timed"],
            track=stream["track"],
        )
        if stream["kind"] == "face":
            return SurfaceSequence(**fields, action_names=stream["action_names"], metric=stream["metric"])
        if stream["kind"] == "depth":
            if [type(side) is int and side > 0 for side in stream["size"]] != [True, True]:
                raise ValueError("pictures have no such size")
            frames, units = LazyFrames.read_by(self, len(self.pictures)), stream["metric"] and stream["scale"]
            camera = stream["camera"] and Camera(**stream["camera"])
            if any(self.colours):
                fields["colours"] = LazyFrames.read_by(self.colour, len(self.colours))
            return DepthSequence(frames, camera, **fields, units=units or "none", size=stream["size"])
        return SkeletonSequence.restored(
            **{"confidence": None, **fields},
            layout=Layout(tuple(map(str, stream["joints"]))),
            metric=stream["metric"],
            centred=all(header["centred"] for header in headers),
            camera=Camera(**first["camera"]) if first.get("camera") else None,
            laboratory=self.laboratory,
            source_units=first["units"],
            source_up=first["up"],
            source_handed="right",
            source=None,
            others=(),
        )


def _stored_colour(span: tuple[int, int], facts: Any) -> tuple[int, int, tuple[int, ...], Camera | None] | None:
    if facts is None:
        return None
    shape = tuple(map(int, facts["shape"]))
    if min(shape) < 1 or math.prod(shape) > 6 * MAX_PIXELS or not (len(shape) == 2 or shape[2:] == (3,)):
        raise ValueError("pictures have no such size")
    return *span, shape, facts["camera"] and _camera(json.dumps(facts["camera"]))


@lru_cache(maxsize=4)
def _camera(facts: str) -> Camera:
    return Camera(**json.loads(facts))


def _tracks(data: mmap.mmap, path: Path) -> list[Any]:
    tracks: dict[str, _Track] = {}
    unread, numbers = len(data) - START.size, 0
    for header, (start, *bounds) in blocks(data):
        stream = header.pop("stream")
        shapes = [(header["frames"], *shape) for shape in stream["shapes"].values()]
        if "laboratory" in header:
            shapes = laboratory_shapes(header["laboratory"], header["frames"])
        numbers += sum(abs(math.prod(map(int, shape))) for shape in shapes)
        if numbers > MAX_NUMBERS:
            raise InputError(f"holds more than the limit of {MAX_NUMBERS:,} coordinates; record in shorter files")
        try:
            arrays = [unpack(data[bounds[n] : bounds[n + 1]], shape, "<f8") for n, shape in enumerate(shapes)]
        except DamagedError:
            continue
        tracks.setdefault(repr(stream), _Track(path, stream)).add(header, arrays, bounds[len(shapes) :])
        unread -= bounds[-1] - start
    notes = [f"{unread:,} of {len(data):,} bytes are cut short or damaged, and were left out"] if unread else []
    return [track.sequence(notes) for track in tracks.values() if track.headers]


def _corrected(track: Any, options: ReadOptions) -> Any:
    """The track with what the user states in place of what the file says."""
    if options.rate:
        times = np.arange(len(track)) / options.rate
        if getattr(track, "laboratory", None):
            track = track.replace(laboratory=retimed(track.laboratory, track.times, times))
        track = track.replace(times=times, timed=True)
    if track.kind == "skeleton" and (options.units or options.up):
        units = options.units or ("m" if track.metric else "none")
        turned = SkeletonSequence(
            track.positions, track.layout, times=track.times, units=units, up=options.up or "y", handed="right"
        )
        laboratory = track.laboratory and converted(track.laboratory, turned.source_units, turned.source_up)
        return track.replace(positions=turned.positions, metric=turned.metric, laboratory=laboratory)
    if track.kind == "depth" and options.units:
        stated = DepthSequence(track.frames, times=track.times, units=options.units, size=track.size)
        return track.replace(scale=stated.scale, metric=stated.metric)
    return track
