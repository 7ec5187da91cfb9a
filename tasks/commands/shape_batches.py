"""The recordings that `shape measure` and `shape search` are given, and working through them on all cores."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

from tasks.commands.options import Reading
from tasks.terminal import Terminal


class Entry(NamedTuple):
    path: str
    subject: str | None
    read: Callable[[], Any]


def entries_of(source: str, reading: Reading) -> list[Entry]:
    """What a path holds. A bad one gives an entry that fails when it is read, so that errors keep their order."""
    from sensors import InputError, load, load_recordings

    try:
        if scans := _scans_in(Path(source)):
            scans += _beside_scans(Path(source), reading)
            names = [source] if scans == [Path(source)] else list(map(str, scans))
            subjects = [scan.parent.name if scan.parent.parent == Path(source) else None for scan in scans]
            return list(map(Entry, names, subjects, (partial(load, name, **reading) for name in names)))
        dataset = load_recordings(source, ("subject",), **reading)
    except InputError:
        return [Entry(source, None, partial(load_recordings, source, **reading))]
    # A row goes to a worker as a data set of its own, and not with all the others.
    return [
        Entry(row["path"], row.get("subject"), partial(getitem, dataset[place : place + 1], 0))
        for place, row in enumerate(dataset.rows)
    ]


def work_through(
    work: Callable[[Entry], Any], entries: Sequence[Entry], doing: str, terminal: Terminal
) -> Iterator[tuple[Entry, Any]]:
    """Each entry with its result, in order. Bad ones are reported and left out."""
    from body4d.temporal.workers import spread
    from sensors import InputError

    with terminal.progress(doing, len(entries) if len(entries) > 1 else None) as tick:
        for entry, result in zip(entries, spread(partial(_outcome, work), entries, len(entries)), strict=True):
            tick()
            if not isinstance(result, InputError):
                yield entry, result
                continue
            with terminal.attempt(entry.path):
                raise result


def _outcome(work: Callable[[Entry], Any], entry: Entry) -> Any:
    from sensors import InputError

    try:
        return work(entry)
    except InputError as error:
        return error


def _scans_in(place: Path) -> list[Path]:
    """A mesh, or those in a folder and its subfolders. They are not frames, unless times lie beside them."""
    from sensors.formats import frame_files
    from sensors.formats.frame_folders import TIMES
    from sensors.formats.scans import PARSERS
    from sensors.loading import manifest_in

    if not place.is_dir():
        return [place] * (place.suffix.lower() in PARSERS)
    folders = _folders(place)
    if manifest_in(place) or any((folder / TIMES).exists() for folder in folders):
        return []
    return [scan for folder in folders for scan in frame_files(folder, *PARSERS)]


def _beside_scans(place: Path, reading: Reading) -> Iterator[Path]:
    """The other recordings in those folders. A table that is none may be a list of the people, or their measures."""
    from sensors import InputError, load
    from sensors.entries import visible_entries
    from sensors.formats import is_whole

    for file in (file for folder in _folders(place) for file in visible_entries(folder) if is_whole(file.name)):
        with suppress(InputError):
            if file.suffix.lower() not in (".csv", ".tsv") or load(file, **reading):
                yield file


def _folders(place: Path) -> list[Path]:
    from sensors.entries import visible_entries

    return [place, *filter(Path.is_dir, visible_entries(place))] if place.is_dir() else []
