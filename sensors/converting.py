"""Recordings written again in another format, one at a time or by the folder."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sensors._runtime.files import PathLike, atomic_path, visible_entries
from sensors.core.arrays import even_places
from sensors.core.colour import Texture
from sensors.core.errors import AlreadyExistsError, InputError, error_context
from sensors.core.stream import Frame
from sensors.datasets import find_public
from sensors.devices.recording import RECORDERS, record, write_manifest
from sensors.devices.source import Source, nobody_in, open_source
from sensors.formats import FORMATS, MANIFEST, is_recording
from sensors.formats.common.description import described
from sensors.formats.options import MANIFEST_COLUMNS, ReadOptions
from sensors.formats.tables.manifest import locate
from sensors.loading import PAIRED_KINDS, load_dataset, load_tracks, manifest_in
from sensors.motion.size import check_height
from sensors.saving import save
from sensors.tracking.gathering import counting_frames

# The attributes of a `Laboratory`, their names in a note, and the formats that keep them.
_BESIDE_JOINTS = (
    ("labels", "the skin markers", (".b4d", ".csv", ".c3d", ".trc")),
    ("events", "the gait events", (".b4d", ".csv", ".c3d")),
    ("measurements", "the subject's measurements", (".b4d", ".csv", ".c3d")),
    ("plate_events", "the force plates' contacts", (".b4d", ".csv")),
    ("objects", "the paths of objects", (".b4d", ".csv")),
)


@dataclass(frozen=True)
class Converted:
    """The files that were written, and what a user should know about them."""

    files: list[Path]
    notes: tuple[str, ...]


def convert(
    path: PathLike,
    output: PathLike,
    overwrite: bool = False,
    main_only: bool = False,
    on_progress: Callable[[float], None] = lambda share: None,
    height: float | None = None,
    colour: bool = True,
    **options: Any,
) -> Converted:
    """Write a recording in the format that `output`'s suffix names. The bodies in a video are reconstructed.

    Args:
        main_only: leave out everyone but the main person, in formats that would need a file for each.
        on_progress: called with the share of a video that is done.
        height: the main person's, in metres. A body of that height is fitted, also to a recording that is no video.
        colour: whether to keep the colour pictures of depth, and the colour of a scan.
        options: those of `ReadOptions`.
    """
    suffix = Path(output).suffix.lower()
    check_output(output, overwrite)
    check_height(height)
    with open_source(path, options.pop("kind", None), fitted=False, **options) as source:
        if source.live:
            raise InputError("is a camera; use `body4d record`", path)
        can_grow = suffix == ".b4d" or (suffix in RECORDERS and source.kind not in ("face", "depth"))
        # A body is fitted to its whole track. Anything else is written as it comes, in flat memory.
        is_fitted = height is not None or (source.kind in (None, "skeleton") and not source.has_depth)
        if source.pictured and can_grow and not is_fitted:
            notes: dict[str, None] = {}
            _stream(source, _watched(source, notes, on_progress), output, overwrite)
            return Converted([Path(output)], (*notes, *source.notes))
        with counting_frames(lambda done: on_progress(_share(source, done))):
            tracks: list[Any] = load_tracks(path, kind=source.kind, **options) if source.pictured else source.tracks()
    if not colour:
        tracks = [track.replace(colours=None) if _has_colour(track) else track for track in tracks]
    if height is not None:
        from sensors.motion import reconstruct

        tracks = [reconstruct(tracks[0], height), *tracks[1:]]
    dropped = (*_dropped(tracks, suffix), *_colour_notes(tracks[0], suffix))
    if main_only and len(tracks) > 1 and suffix not in RECORDERS:
        left_out = f"only the main one of {len(tracks)} tracks was written; .b4d and .csv keep them all"
        return Converted(save(tracks[0], output, overwrite), (*tracks[0].notes, *dropped, left_out))
    return Converted(save(tracks, output, overwrite), (*tracks[0].notes, *dropped))


def _dropped(tracks: list[Any], suffix: str) -> tuple[str, ...]:
    """A note on what was recorded or fitted beside the joints, if the format has no room for it."""
    laboratories = [laboratory for track in tracks if (laboratory := getattr(track, "laboratory", None))]
    lost = [
        name
        for attribute, name, suffixes in _BESIDE_JOINTS
        if suffix not in suffixes and any(getattr(laboratory, attribute) for laboratory in laboratories)
    ]
    if suffix == ".bvh" and getattr(tracks[0], "reconstructed", False):
        lost.append("the uncertainty")
    if suffix != ".b4d" and getattr(tracks[0], "tracked", None) is not None:
        lost.append("the tracker's own joints, which a gallery of walks compares")
    return (f"not written to {suffix}: {', '.join(lost)}; keep the original file",) if lost else ()


def _has_colour(track: Any) -> bool:
    return getattr(track, "colours", None) is not None


def _colour_notes(track: Any, suffix: str) -> tuple[str, ...]:
    """What becomes of a recording's colour."""
    if not _has_colour(track):
        return ()
    read = track.colour_picture if track.kind == "depth" else track.colour
    try:
        found = [colour for frame in even_places(len(track), 5) if (colour := read(frame)) is not None]
    except InputError as error:
        return (f"colour that cannot be read was left out: {error.reason}",)
    if found and isinstance(found[0], Texture) and suffix != ".obj":
        return ("the texture was reduced to a colour for each vertex; .obj keeps it whole",)
    return ("the colour was kept, and may show who this is; --no-colour leaves it out",) if found else ()


def check_output(output: PathLike, overwrite: bool) -> None:
    """Refuse now, and not after the work, a file that may not be replaced or a format that we do not write."""
    if not overwrite and Path(output).is_file():
        raise AlreadyExistsError(output)
    suffixes = sorted({suffix for entry in FORMATS for suffix in entry.writes})
    if (suffix := Path(output).suffix.lower()) not in suffixes:
        raise InputError(f"cannot be written as {suffix}; use {', '.join(filter(None, suffixes))}", output)


def _watched(source: Source, notes: dict[str, None], on_progress: Callable[[float], None]) -> Iterator[Frame]:
    for count, frame in enumerate(source, 1):
        notes.update((note, None) for one in frame.tracks.values() for note in one.notes)
        on_progress(_share(source, count))
        yield frame


def _share(source: Source, frames: int) -> float:
    return min(1.0, frames / source.length) if source.length else 0.0


def _stream(source: Source, frames: Iterator[Frame], output: PathLike, overwrite: bool) -> None:
    """Write beside the output and then move into place, so that half a video never passes for the whole."""
    with atomic_path(output, overwrite) as partial:
        try:
            take = record(frames, partial, overwrite=True)
        except InputError as error:
            if error.path == str(partial):
                raise InputError("could not be written to the end; free some disk space") from error
            raise
        if take.interrupted:
            raise KeyboardInterrupt
        if not take.frames:
            raise nobody_in(source)


@dataclass
class FolderPlan:
    """Where each recording of a folder goes: the same place under `output`, with another suffix.

    Attributes:
        jobs: the path, the output and the reading options of each recording.
    """

    output: Path
    jobs: list[tuple[Path, Path, dict[str, Any]]] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)

    def write_manifest(self, overwrite: bool = False) -> Path | None:
        """List the converted recordings with the metadata of the originals, if those had any."""
        if not (rows := [row for row in self.rows if (self.output / row["path"]).exists()]):
            return None
        write_manifest(self.output / MANIFEST, rows, overwrite)
        return self.output / MANIFEST


def plan_folder(source: PathLike, output: PathLike, suffix: str = ".b4d", **options: Any) -> FolderPlan:
    """The conversions of all that a manifest or a public data set lists, or else of every recording in a folder."""
    location, plan = Path(source), FolderPlan(Path(output))
    root = location if location.is_dir() else location.parent
    with error_context(source):
        if plan.output.is_file() or plan.output.resolve() == root.resolve():
            raise InputError("holds several recordings, so the output must be another folder")
        listed = location.is_file() or manifest_in(root) is not None
        if listed or described(root, ReadOptions(**options)).pattern or find_public(root):
            rows = [dict(row) for row in load_dataset(source, **options).rows]
            paths = [locate(root, row["path"]) if listed else Path(row["path"]) for row in rows]
        else:
            rows, paths = [], list(_recordings(root, plan.output.resolve(), options))
        if not paths:
            raise InputError("holds no recordings that body4d reads; check the path")
    names = _new_names(root, list(dict.fromkeys(paths)), suffix)
    stated = {
        path: {column: row[column] for column in MANIFEST_COLUMNS if row.get(column)}
        for path, row in zip(paths, rows, strict=False)
    }
    plan.jobs = [(path, plan.output / name, options | stated.get(path, {})) for path, name in names.items()]
    plan.rows = [_carried_over(row, root) | {"path": names[path]} for path, row in zip(paths, rows, strict=False)]
    return plan


def _carried_over(row: dict[str, Any], root: Path) -> dict[str, Any]:
    """A row less the units, axes and rate, which converting has applied, and with its paired file still in reach."""
    partners = {kind: file for kind in PAIRED_KINDS if row.get(kind) and (file := locate(root, row[kind])).exists()}
    kept = {column: cell for column, cell in row.items() if column not in MANIFEST_COLUMNS}
    return kept | {kind: os.path.abspath(file) for kind, file in partners.items()}


def is_one_recording(path: Path, **options: Any) -> bool:
    """Whether this is a recording's file, or a folder of its frames. Names alone cannot tell the latter."""
    try:
        return is_recording(path) and (not path.is_dir() or bool(load_tracks(path, **options)))
    except InputError:
        return False


def _recordings(folder: Path, output: Path, options: dict[str, Any]) -> Iterator[Path]:
    for entry in visible_entries(folder):
        if entry.resolve() == output:
            continue
        if is_one_recording(entry, **options):
            yield entry
        elif entry.is_dir() and not folder.resolve().is_relative_to(entry.resolve()):
            yield from _recordings(entry, output, options)


def _new_names(root: Path, paths: list[Path], suffix: str) -> dict[Path, str]:
    """Names inside the output folder. Those that would clash, such as a.c3d and a.trc, are numbered."""
    names, uses, base = {}, Counter[str](), Path(os.path.abspath(root))
    for path in paths:
        full = Path(os.path.abspath(path))
        place = full.relative_to(base) if full.is_relative_to(base) else Path(full.name)
        stem = name = (place if path.is_dir() else place.with_suffix("")).as_posix()
        while uses[name.lower()]:
            uses[stem.lower()] += 1
            name = f"{stem}-{uses[stem.lower()]}"
        uses[name.lower()] += 1
        names[path] = name + suffix
    return names
