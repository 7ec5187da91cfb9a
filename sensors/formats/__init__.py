"""File formats, one module each.

A module has `read(path, options)`, which returns the file's tracks with the main person first, or None when
the file is of another format. It raises `InputError` when the file is its own but is broken.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path
from typing import Any

from sensors.errors import InputError
from sensors.formats.options import ReadOptions


@dataclass(frozen=True)
class Format:
    """A format's name, the module that reads it, and the lower-case file names that may hold it."""

    name: str
    module: str
    patterns: tuple[str, ...]


# Tried in order. Modules are imported on first use, so a format's library costs only those who read it.
FORMATS = (
    Format("MSR Action3D", "sensors.datasets.msr_action3d", ("*_skeleton3d.txt",)),
    Format("UTD-MHAD", "sensors.datasets.utd_mhad", ("*.mat",)),
    Format("N-UCLA", "sensors.datasets.n_ucla", ("*.json",)),
    Format("plain CSV", "sensors.formats.plain_csv", ("*.csv", "*.tsv", "*.txt")),
)


def candidates(path: Path) -> Iterator[Format]:
    """The formats that a file of this name may hold."""
    name = path.name.lower()
    return (entry for entry in FORMATS if any(fnmatchcase(name, pattern) for pattern in entry.patterns))


def read_tracks(path: Path, options: ReadOptions) -> list[Any]:
    """The tracks in a file of any format that we know."""
    if path.is_dir():
        raise InputError("is a folder; name a recording in it")
    if path.stat().st_size == 0:
        raise InputError("is empty; record or export it again")
    tried = []
    for entry in candidates(path):
        if tracks := import_module(entry.module).read(path, options):
            return list(tracks)
        tried.append(entry.name)
    cause = f"holds no {' or '.join(tried)} recording" if tried else "is not a kind of file that body4d reads"
    raise InputError(f"{cause}; a CSV with the header time,<joint>_x,<joint>_y,<joint>_z always works")
