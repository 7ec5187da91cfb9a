"""Opening recordings and collections of them."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from sensors.dataset import Row, SequenceDataset
from sensors.datasets import find_public
from sensors.entries import visible_entries
from sensors.errors import InputError, blaming
from sensors.files import PathLike
from sensors.folders import rows_below, rows_by_pattern, rows_of_folders, with_names
from sensors.formats import FORMATS, MANIFEST, DataSetError, candidates, pyskl, read_tracks
from sensors.formats.description import described
from sensors.formats.manifest import locate, read_manifest
from sensors.formats.options import MANIFEST_COLUMNS, ReadOptions
from sensors.pairing import carrying, paired
from sensors.prominence import as_one_track

PAIRED_KINDS = ("skeleton", "depth")
_HOLDING_BOTH = [entry for entry in FORMATS if set(PAIRED_KINDS) <= set(entry.kinds)]


def load_tracks(path: PathLike, **options: Any) -> list[Any]:
    """Every person in a recording, the main one first. `options` are those of `ReadOptions`."""
    with blaming(path):
        return [track.replace(source=os.fspath(path)) for track in _read(Path(path), ReadOptions(**options))]


def load(path: PathLike, **options: Any) -> Any:
    """The main person in a recording, as in `load("take7.csv", units="mm", up="z", rate=30)`."""
    return load_tracks(path, **options)[0]


def load_dataset(path: PathLike, folders: str = "label", **options: Any) -> SequenceDataset:
    """A public data set's folder, a PYSKL pickle, a manifest or its folder, or a folder of `label/recording`.

    Args:
        folders: the column that the names of subfolders fill, when there is no manifest.
        options: those of `ReadOptions`, for every recording whose row does not state its own.
    """
    return _dataset(path, ReadOptions(**options), [folders], partial(rows_of_folders, column=folders))


def load_recordings(path: PathLike, folders: Sequence[str] = (), **options: Any) -> SequenceDataset:
    """Whatever a path holds, as a data set: one recording, a folder of them at any depth, or what `load_dataset` opens.

    Args:
        folders: the columns that the levels of subfolders fill in turn, as in `("subject", "visit")`.
    """
    try:
        return SequenceDataset.from_sequences([load(path, **options)], os.fspath(path))
    except DataSetError:
        return _dataset(path, ReadOptions(**options), folders, partial(rows_below, columns=folders))


def _dataset(
    path: PathLike, defaults: ReadOptions, folders: Sequence[str], unlisted: Callable[[Path], list[Any]]
) -> SequenceDataset:
    """`unlisted` gives the rows of a folder that has no manifest or pattern, and is no public data set."""
    location, name = Path(path), os.fspath(path)
    with blaming(path):
        if location.suffix.lower() in pyskl.SUFFIXES:
            return pyskl.read_dataset(location, defaults)
        pattern = described(location, defaults).pattern
        if location.is_dir():
            if (manifest := manifest_in(location)) is None:
                reader = _RowReader(Path.cwd(), defaults)
                if pattern:
                    return SequenceDataset(rows_by_pattern(location, pattern, folders), reader, name)
                if listing := find_public(location):
                    return SequenceDataset(_with_siblings(listing.rows), reader, listing.name, listing.protocol)
                return SequenceDataset(unlisted(location), reader, name)
            location = manifest
    with blaming(location):
        rows = read_manifest(location)
        if rows is None:
            raise InputError("is no manifest; give a folder of label/recording, or a CSV with a `path` column")
        rows = with_names(rows, pattern) if pattern else rows
    return SequenceDataset(_with_siblings(rows), _RowReader(location.absolute().parent, defaults), name)


def manifest_in(folder: Path) -> Path | None:
    """A folder's manifest, in whatever case its name is written."""
    return next((entry for entry in visible_entries(folder) if entry.name.lower() == MANIFEST), None)


def _read(path: Path, options: ReadOptions) -> list[Any]:
    """A file's tracks. A lone skeleton carries whatever depth the file holds."""
    tracks = read_tracks(path, options)
    # Our own files give both unasked, so to ask them for the skeleton is to ask for it alone.
    if len(tracks) > 1 or tracks[0].kind != "skeleton" or (options.kind and path.suffix.lower() == ".b4d"):
        return tracks
    if not any(entry.matches(path.name) for entry in _HOLDING_BOTH):
        return tracks
    return [carrying(tracks[0], partial(_depth_in, path.absolute(), options.rate))]


def _depth_in(path: Path, rate: float | None) -> Any:
    try:
        return read_tracks(path, ReadOptions(kind="depth", rate=rate))[0].replace(source=os.fspath(path))
    except InputError:
        return None


def _with_siblings(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each interval remembers all those of its recording, so that one left out is not taken for background."""
    spans = defaultdict(list)
    for row in rows:
        if row.get("start") is not None:
            spans[row["path"]].append((row["start"], row["end"]))
    return [{**row, "_intervals": spans[row["path"]]} if row.get("start") is not None else row for row in rows]


@dataclass
class _RowReader:
    """Reads what a row describes. It keeps the last file, since the intervals of one recording come in runs."""

    root: Path
    defaults: ReadOptions
    last: tuple[Any, Any] = field(default=(None, None), compare=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"last": (None, None)}

    def __call__(self, row: Row) -> Any:
        options = replace(self.defaults, **{name: row[name] for name in MANIFEST_COLUMNS if row.get(name)})
        key, sequence = self.last
        if key != (wanted := (options, "_intervals" in row, *(row.get(name) for name in ("path", *PAIRED_KINDS)))):
            main = _read(locate(self.root, row["path"]), options)[0]
            sequence = self._with_partner(as_one_track(main) if "_intervals" in row else main, row, options)
            sequence = sequence.replace(source=row["path"])
            self.last = (wanted, sequence)
        return sequence if row.get("start") is None else sequence.between(row["start"], row["end"])

    def _with_partner(self, sequence: Any, row: Row, options: ReadOptions) -> Any:
        """A skeleton with the file in its row's `depth` column, or depth with that in `skeleton`."""
        kind = {"skeleton": "depth", "depth": "skeleton"}.get(sequence.kind)
        # A column of that name may hold something else, such as the depth of a squat.
        if not kind or self.defaults.kind or not (name := row.get(kind)) or not _is_file_name(name, self.root):
            return sequence
        with blaming(name):
            other = read_tracks(locate(self.root, name), ReadOptions(kind=kind, rate=options.rate))[0]
        other = other.replace(source=name)
        return paired(sequence, other) if kind == "depth" else paired(other, sequence.replace(source=row["path"]))


def _is_file_name(name: str, root: Path) -> bool:
    path = root / name.replace("\\", "/")
    return any(candidates(path)) or (path.parent.is_dir() and any(slash in name for slash in "/\\"))
