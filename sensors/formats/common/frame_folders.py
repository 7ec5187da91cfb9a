"""Folders with one file a frame: which files, at what times, and writing such a folder."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sensors._runtime.files import atomic_folder, tidied, visible_entries
from sensors.core.arrays import Array
from sensors.core.errors import AlreadyExistsError, InputError, error_context
from sensors.core.sequence import LazyFrames
from sensors.formats import frame_files
from sensors.formats.common.clock import counted, times_in_names
from sensors.formats.common.text import read_text

TIMES = "times.txt"
_OWN_FILE = re.compile(rf"\d+\.(png|ply)|color/\d+\.(png|jpg)|intrinsics\.json|{TIMES}")


def numbered_files(path: Path, *suffixes: str) -> list[Path]:
    """A file by itself, or the one series of numbered files in a folder. Depth is picked from beside colour."""
    if not path.is_dir():
        return [path]
    series = defaultdict(list)
    for file in frame_files(path, *suffixes):
        series[re.sub(r"\d+", "#", file.name.lower())].append(file)
    names = [name for name in series if "depth" in name] or list(series)
    names = [name for name in names if len(series[name]) > 1] or names
    if len(names) > 1:
        examples = " and ".join(series[name][0].name for name in names[:2])
        raise InputError(f"holds files that are not frames of one series, such as {examples}; name one of them")
    return series[names[0]] if names else []


def frames_of(files: list[Path], read: Callable[[Path], Any]) -> LazyFrames:
    """Frames that `read` makes of the files when they are asked for."""
    return LazyFrames.read_by(partial(_frame, files[0].absolute().parent, files, read), len(files))


def _frame(folder: Path, files: list[Path], read: Callable[[Path], Any], frame: int) -> Any:
    with error_context(file := folder / files[frame].name):
        return read(file)


def clock(files: list[Path], rate: float | None, usual_rate: float | None = None) -> dict[str, Any]:
    """The `times`, `timed` and `notes` of frames: from a stated rate, a list, stamps in the names, or a usual rate.

    Gaps in the numbering are gaps in time.
    """
    times = None if rate else _listed_times(files)
    if not rate and times is None:
        times = times_in_names([file.stem for file in files])
    if times is not None:
        return {"times": times, "timed": True, "notes": []}
    return counted(_frame_numbers(files), rate or usual_rate)


@contextmanager
def new_folder(path: Path, sequence: Any, suffix: str, overwrite: bool) -> Iterator[list[Path]]:
    """The files to write for each frame. Their folder takes the place of `path` once the block has succeeded."""
    with error_context(path):
        path = tidied(path.resolve().parent) / path.resolve().name
        held = visible_entries(path) if path.is_dir() else []
        if (colour := path / "color") in held and colour.is_dir():
            held = [*(entry for entry in held if entry != colour), *visible_entries(colour)]
        if path.is_file() or not all(_OWN_FILE.fullmatch(file.relative_to(path).as_posix()) for file in held):
            raise InputError("already exists and holds more than frames; choose another name")
        if held and not overwrite:
            raise AlreadyExistsError()
        with atomic_folder(path) as folder:
            files = [folder / f"{frame:06}{suffix}" for frame in range(len(sequence))]
            if sequence.timed:
                lines = (f"{time!r} {file.name}\n" for time, file in zip(sequence.times.tolist(), files, strict=True))
                (folder / TIMES).write_text("".join(lines), encoding="utf-8")
            yield files


def _listed_times(files: list[Path]) -> Array | None:
    """The times in a list beside the frames: on each line, seconds and perhaps the file's name."""
    listing = files[0].with_name(TIMES)
    if len(files) == 1 or not listing.is_file():
        return None
    rows = [line.split() for line in read_text(listing).splitlines() if line.strip() and line.lstrip()[0] != "#"]
    try:
        if len(rows) == len(files) and all(len(row) == 1 for row in rows):
            return np.array([float(row[0].replace(",", ".")) for row in rows])
        named = {" ".join(name).rpartition("/")[2]: float(time.replace(",", ".")) for time, *name in rows}
        return np.array([named[file.name] for file in files])
    except (ValueError, KeyError):
        raise InputError(f"{TIMES} does not give seconds for each frame; mend it, or give --rate") from None


def _frame_numbers(files: list[Path]) -> Array:
    """Each file's place in the series, from the one number that changes if it does so in whole steps."""
    columns = zip(*(re.findall(r"\d+", file.stem) for file in files), strict=True)
    changing = [np.array(column, dtype=float) for column in columns if len(set(column)) > 1]
    if len(changing) == 1 and (steps := np.diff(changing[0])).min() > 0 and not (steps % steps.min()).any():
        return (changing[0] - changing[0][0]) / steps.min()
    return np.arange(len(files), dtype=float)
