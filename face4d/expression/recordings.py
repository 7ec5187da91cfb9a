"""Reading the faces in a file of any kind."""

from pathlib import Path
from typing import Any, NamedTuple

from sensors import InputError, load, load_tracks
from sensors._runtime.files import PathLike
from sensors.core.errors import error_context
from sensors.formats import candidates, is_video

_DEPTH_CAMERAS = ("Azure Kinect", "RealSense")


class Faces(NamedTuple):
    """A sequence for each face, with the main one first, and any depth that was taken with a lone face's pictures."""

    tracks: list[Any]
    depth: Any = None


def load_faces(path: PathLike, **options: Any) -> Faces:
    """The faces in a video, a photograph, a depth recording, meshes or a table. `options` are those of `load`."""
    with error_context(path):
        if options.get("kind") or not (source := picture_source(Path(path))):
            return Faces(load_tracks(path, **options))
        as_face: dict[str, Any] = options | {"kind": "face"}
        as_depth: dict[str, Any] = options | {"kind": "depth", "track": None}
        if source not in _DEPTH_CAMERAS:
            return Faces(load_tracks(path, **as_face))
        depth = load(path, **as_depth)
        try:
            tracks = load_tracks(path, **as_face)
        except InputError as error:
            return Faces([depth.replace(notes=(*depth.notes, f"only its depth was used, since: {error.reason}"))])
        return Faces(tracks, depth if len(tracks) == 1 and options.get("track") is None else None)


def picture_source(path: Path) -> str | None:
    """`photograph`, `video`, or the name of the depth camera whose recording a file is; None for any other."""
    formats = {entry.name: entry for entry in candidates(path)} if path.is_file() and path.stat().st_size else {}
    if "photograph" in formats:
        return "photograph" if formats["photograph"].load().is_photograph(path) else None
    if "video" in formats and is_video(path):
        return "video"
    return next((name for name in _DEPTH_CAMERAS if name in formats), None)
