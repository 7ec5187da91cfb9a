"""Writing .b4d files."""

import os
import tempfile
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from sensors._runtime.files import PathLike, atomic_path
from sensors.core.colour import ColourPicture, if_readable
from sensors.core.errors import AlreadyExistsError, InputError, error_context
from sensors.formats.b4d.blocks import MAGIC, PLAIN_VERSION, START, VERSION, block, pack
from sensors.formats.b4d.laboratory import during, laboratory_parts

FLUSH_SECONDS = 0.4
_BLOCK_FRAMES = {"depth": 32, "skeleton": 1024, "face": 256}


def write_tracks(tracks: Iterable[Any], path: PathLike, overwrite: bool = False) -> None:
    """Write whole sequences. They may have been read from the file that they replace."""
    numbers: set[tuple[str, int]] = set()
    with atomic_path(path, overwrite) as partial, error_context(path), Recorder(partial, overwrite=True) as recorder:
        for track in tracks:
            number = track.track
            while (track.kind, number) in numbers:
                number += 1
            numbers.add((track.kind, number))
            if getattr(track, "laboratory", None):
                track = track.replace(laboratory=during(track.laboratory, track.times))
            recorder.add(track.replace(track=number))


class _Packed(NamedTuple):
    """A compressed picture, and what the header says of it."""

    facts: Any
    data: bytes


@dataclass
class _Stream:
    """The frames of one track that wait to be written."""

    latest: float = -np.inf
    frames: int = 0
    waiting: list[tuple[Any, list[_Packed], list[_Packed]]] = field(default_factory=list)
    has_laboratory: bool = False


class Recorder:
    """Appends frames to a file, as in `with Recorder("take.b4d") as recorder: recorder.append(frame)`.

    Frames are handed to the operating system within `FLUSH_SECONDS` while more keep coming, so a kill or a full
    disk loses no more than that. The file appears, and replaces an old one, with the first of them.

    Attributes:
        frames: how many have been appended, over all tracks.
    """

    def __init__(self, path: PathLike, overwrite: bool = False) -> None:
        self.path, self.frames = Path(path), 0
        self._overwrite = overwrite
        self._streams: dict[tuple[Any, ...], _Stream] = {}
        self._file: FileIO | None = None
        self._flushed = time.monotonic()
        with error_context(path):
            if self.path.is_dir() or (self.path.exists() and not overwrite):
                raise AlreadyExistsError()
            self.path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path.parent).close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def append(self, sequence: Any) -> None:
        """Add the next frames of the track that has this sequence's kind and number."""
        with error_context(self.path):
            self.add(sequence)
        if time.monotonic() - self._flushed >= FLUSH_SECONDS:
            self.flush()

    def add(self, sequence: Any) -> None:
        """As `append`, but write only blocks that are full."""
        if sequence.kind not in _BLOCK_FRAMES:
            raise InputError("cannot hold meshes or clouds; write them to a folder, or as .ply or .obj")
        fields, limit = vars(sequence), _BLOCK_FRAMES[sequence.kind]
        shapes = tuple((name, values.shape[1:]) for name, values in _arrays(sequence).items())
        key = (sequence.kind, sequence.track, shapes, *(fields[name] for name in sequence._alike))
        stream = self._streams.setdefault(key, _Stream())
        if sequence.times[0] < stream.latest:
            raise InputError(f"the frame at {sequence.times[0]:g} s comes after a later one; append them in order")
        for start in range(0, len(sequence), limit):
            part = sequence if len(sequence) <= limit else sequence[start : start + limit]
            frames = range(len(part) if part.kind == "depth" else 0)
            pictures = [_Packed((raw := part.raw(frame)).dtype.str, pack(raw)) for frame in frames]
            colours = [_packed_colour(if_readable(part.colour_picture, frame)) for frame in frames]
            stream.waiting.append((part, pictures, colours))
            stream.latest, stream.frames = part.times[-1], stream.frames + len(part)
            self.frames += len(part)
            if stream.frames >= limit:
                self.flush()

    def flush(self) -> None:
        """Write whatever waits."""
        self._flushed = time.monotonic()
        for stream in self._streams.values():
            # Taken first, so that an interruption cannot make `close` write them twice.
            waiting, stream.waiting, stream.frames = stream.waiting, [], 0
            if waiting:
                with error_context(self.path):
                    self._write(*_blocks(waiting, stream))

    def close(self) -> None:
        try:
            self.flush()
        finally:
            if self._file is not None and not self._file.closed:
                with error_context(self.path), self._file:
                    os.fsync(self._file.fileno())

    def _write(self, data: bytes, version: int) -> None:
        if self._file is None:
            with atomic_path(self.path, self._overwrite) as partial:
                partial.write_bytes(START.pack(MAGIC, version) + data)
            self._file = FileIO(self.path, "a")
        else:
            append_whole(self._file, data)


def append_whole(file: FileIO, data: bytes) -> None:
    """Add all of `data` to the end of a file, or none of it."""
    end, rest = file.seek(0, os.SEEK_END), memoryview(data)
    try:
        while rest:
            rest = rest[file.write(rest) :]
    except OSError as error:
        file.truncate(end)
        raise InputError(f"could not be written further ({error.strerror}); what came before is kept") from error


def _arrays(sequence: Any) -> dict[str, Any]:
    return {name: values for name in sequence._per_frame if isinstance(values := vars(sequence)[name], np.ndarray)}


def _packed_colour(picture: ColourPicture | None) -> _Packed:
    if picture is None:
        return _Packed(None, b"")
    values = np.frombuffer(picture.data, np.uint8)[None] if isinstance(picture.data, bytes) else picture.data
    return _Packed({"shape": values.shape, "camera": picture.camera and asdict(picture.camera)}, pack(values))


def _blocks(waiting: list[tuple[Any, list[_Packed], list[_Packed]]], stream: _Stream) -> tuple[bytes, int]:
    """The block of some frames, then that of their laboratory if it is new, and the version that can read them."""
    parts = [part for part, _, _ in waiting]
    sequence = type(parts[0]).joined(parts)
    arrays = _arrays(sequence)
    pictures = [picture for _, pictures, _ in waiting for picture in pictures]
    colours = [colour for _, _, colours in waiting for colour in colours]
    track = {"shapes": {name: values.shape[1:] for name, values in arrays.items()}, **_described(sequence)}
    header = {"stream": track, "frames": len(sequence), "notes": sequence.notes, "timed": sequence.timed}
    header["pictures"] = [picture.facts for picture in pictures]
    if any(colour.facts for colour in colours):
        header["colours"], pictures = [colour.facts for colour in colours], pictures + colours
    if sequence.kind == "skeleton":
        header |= {"units": sequence.source_units, "up": sequence.source_up}
        header["centred"] = all(part.centred for part in parts)
        header["camera"] = sequence.camera and asdict(sequence.camera)
    data = block(header, [*map(pack, arrays.values()), *(picture.data for picture in pictures)])
    if (laboratory := getattr(sequence, "laboratory", None)) is None or stream.has_laboratory:
        return data, VERSION if "colours" in header else PLAIN_VERSION
    stream.has_laboratory, (facts, values) = True, laboratory_parts(laboratory)
    return data + block({"stream": track, "frames": len(values[0]), "laboratory": facts}, [*map(pack, values)]), VERSION


def _described(sequence: Any) -> dict[str, Any]:
    """What is the same in every block of a track."""
    facts = {"kind": sequence.kind, "track": int(sequence.track), "metric": bool(sequence.metric)}
    if sequence.kind == "skeleton":
        return facts | {"joints": sequence.joints}
    if sequence.kind == "face":
        return facts | {"action_names": sequence.action_names}
    camera = sequence.camera and asdict(sequence.camera)
    return facts | {"size": list(map(int, sequence.size)), "scale": sequence.scale, "camera": camera}
