"""Writing recordings."""

from importlib import import_module
from pathlib import Path
from typing import Any

from sensors.errors import AlreadyExistsError, InputError, blaming
from sensors.files import PathLike
from sensors.formats import FORMATS
from sensors.skeleton import SkeletonSequence
from sensors.surface import Surface, SurfaceSequence


def save(recording: Any, path: PathLike, overwrite: bool = False) -> list[Path]:
    """Write a sequence, a surface or a list of tracks in the format that the suffix names. Returns the files written.

    Where a file holds only one person, the others go beside it, as in `take-track1.bvh`.
    """
    tracks, target = list(recording) if isinstance(recording, list | tuple) else [recording], Path(path)
    tracks = [SurfaceSequence([track]) if isinstance(track, Surface) else track for track in tracks]
    with blaming(path):
        if not tracks:
            raise InputError("there is nothing to write; check that someone was in view")
        writer = _writer(target.suffix.lower(), tracks[0])
        if hasattr(writer, "write_tracks"):
            writer.write_tracks(tracks, target, overwrite)
            return [target]
        paths = [target, *(target.with_stem(f"{target.stem}-track{place}") for place in range(1, len(tracks)))]
        if not overwrite and (taken := next(filter(Path.exists, paths), None)):
            raise AlreadyExistsError(taken)
        for track, file in zip(tracks, paths, strict=True):
            writer.write(track, file, overwrite)
        return paths


def _writer(suffix: str, sequence: Any) -> Any:
    kind = "skeleton" if isinstance(sequence, SkeletonSequence) else "depth" if sequence.kind == "depth" else "face"
    modules = {name: entry.module for entry in reversed(FORMATS) if kind in entry.kinds for name in entry.writes}
    if suffix not in modules:
        choices = ", ".join(name or "no suffix (a folder)" for name in sorted(modules))
        raise InputError(f"this recording cannot be written as {suffix or 'a folder'}; use {choices}")
    return import_module(modules[suffix])
