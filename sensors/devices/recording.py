"""Saving a stream of frames as it comes."""

import itertools
import math
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from io import FileIO
from pathlib import Path
from typing import Any, Self

from sensors._runtime.files import PathLike, atomic_path
from sensors.core.errors import AlreadyExistsError, InputError, error_context
from sensors.core.stream import Frame
from sensors.formats import MANIFEST
from sensors.formats.b4d import Recorder
from sensors.formats.b4d.recorder import FLUSH_SECONDS, append_whole
from sensors.formats.tables.manifest import read_manifest
from sensors.formats.tables.plain_csv import heading, lines
from sensors.formats.tables.table import write_table
from sensors.loading import manifest_in


class TableRecorder:
    """Like the `Recorder` of our own format, for skeletons. A `track` column tells people apart."""

    def __init__(self, path: PathLike, overwrite: bool = False) -> None:
        self.path = Path(path)
        self._overwrite, self._begun = overwrite, False
        self._waiting: list[str] = []
        self._flushed = time.monotonic()
        if self.path.is_dir() or (self.path.exists() and not overwrite):
            raise AlreadyExistsError(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def append(self, sequence: Any) -> None:
        if sequence.kind != "skeleton":
            raise InputError(f"only skeletons are recorded as CSV, not {sequence.kind}; write a .b4d file", self.path)
        if self._begun:
            self._waiting += lines(sequence, tracked=True)
        else:
            with atomic_path(self.path, self._overwrite) as partial:
                # The first frames cannot show what a reader would guess from all of them.
                header = heading(sequence, tracked=True, plain=False)
                partial.write_bytes("".join([header, *lines(sequence, tracked=True)]).encode())
            self._begun = True
        if time.monotonic() - self._flushed >= FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        waiting, self._waiting, self._flushed = self._waiting, [], time.monotonic()
        if waiting:
            with error_context(self.path), FileIO(self.path, "a") as file:
                append_whole(file, "".join(waiting).encode())

    def close(self) -> None:
        self.flush()


RECORDERS: dict[str, Any] = {".b4d": Recorder, ".csv": TableRecorder}


@dataclass
class SavedTake:
    """What was saved: the file, how many frames had someone in view, and the seconds from the first to the last."""

    path: Path
    frames: int = 0
    duration: float = 0.0
    interrupted: bool = False


def open_recorder(path: PathLike, overwrite: bool = False) -> Any:
    """A writer for a file that can grow. Nothing is made or replaced until it is given a frame."""
    suffix = Path(path).suffix.lower()
    if suffix not in RECORDERS:
        raise InputError(f"only {' and '.join(RECORDERS)} survive a crash; record one of them, then convert it", path)
    return RECORDERS[suffix](path, overwrite)


def record(frames: Iterable[Frame], path: PathLike, overwrite: bool = False, colour: bool = False) -> SavedTake:
    """Save every track of `frames` until they end or Ctrl-C is pressed. With nobody in view, no file is made.

    The colour pictures that depth carries are saved only with `colour`.
    """
    take, first = SavedTake(Path(path)), math.inf
    with open_recorder(path, overwrite) as recorder:
        try:
            for frame in frames:
                for one in frame.tracks.values():
                    recorder.append(one if colour or one.kind != "depth" else one.replace(colours=None))
                if frame.tracks:
                    first = min(first, frame.time)
                    take.frames, take.duration = take.frames + 1, frame.time - first
                else:
                    recorder.flush()
        except KeyboardInterrupt:
            take.interrupted = True
    return take


def lasting(frames: Iterator[Frame], seconds: float | None) -> Iterator[tuple[float, Frame]]:
    """The next `seconds` of frames, or all of them, each with the time since the first."""
    start = None
    for frame in frames if seconds != 0 else ():
        start = frame.time if start is None else start
        yield frame.time - start, frame
        if seconds is not None and frame.time - start >= seconds - 1e-6:
            return


def at_true_speed(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Every frame of a recording, none before its time."""
    origin = None
    for frame in frames:
        origin = time.perf_counter() - frame.time if origin is None else origin
        time.sleep(max(0.0, origin + frame.time - time.perf_counter()))
        yield frame


def mirrored(frame: Frame) -> Frame:
    """The frame's mirror image, with left and right joints exchanged."""
    if kinds := {one.kind for one in frame.tracks.values()} - {"skeleton"}:
        raise InputError(f"only bodies and hands can be mirrored, not {kinds.pop()}; leave out --mirror")
    tracks = {number: one.mirrored() for number, one in frame.tracks.items()}
    if frame.colour is None:
        return replace(frame, tracks=tracks)
    pixels = {}
    for number, places in frame.pixels.items():
        one = frame.tracks[number]
        pixels[number] = one.replace(positions=places[None]).mirrored().positions[0] + [frame.colour.shape[1] - 1, 0]
    return Frame(frame.time, tracks, frame.colour[:, ::-1], pixels=pixels)


class TakeFolder:
    """A folder of labelled takes with its manifest. New takes join those that are there, and replace none."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        with error_context(folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            self.manifest = manifest_in(self.folder) or self.folder / MANIFEST
        self.rows()

    def record(
        self, frames: Iterable[Frame], label: str, subject: str | None = None, colour: bool = False
    ) -> SavedTake:
        """Save a take and list it. One that is cut short by Ctrl-C is kept, but is not listed as an example."""
        stem = re.sub(r"[^\w-]+", "_", "-".join(filter(None, (subject, label))))[:50].strip("_-") or "take"
        listed = {row["path"].lower() for row in self.rows()}
        names = (f"{stem}-{number:02}.b4d" for number in itertools.count(1))
        name = next(name for name in names if name.lower() not in listed and not (self.folder / name).exists())
        take = record(frames, self.folder / name, colour=colour)
        if take.frames and not take.interrupted:
            self.add({"path": name, "label": label} | ({"subject": subject} if subject else {}))
        return take

    def add(self, row: dict[str, Any]) -> None:
        """List a recording that is already saved."""
        write_manifest(self.manifest, [*self.rows(), row], overwrite=True)

    def rows(self) -> list[dict[str, Any]]:
        with error_context(self.manifest):
            rows = read_manifest(self.manifest) if self.manifest.exists() else []
            if rows is None:
                raise InputError("has no `path` column, so takes cannot be added to it; choose another folder")
            return rows


def write_manifest(path: Path, rows: list[dict[str, Any]], overwrite: bool) -> None:
    columns = [name for name in dict.fromkeys(name for row in rows for name in row) if not name.startswith("_")]
    write_table(path, columns, ([row.get(name) for name in columns] for row in rows), overwrite)
