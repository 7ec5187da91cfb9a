"""Meshes and point clouds, alone or as a folder of numbered frames."""

import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from sensors._runtime.files import atomic_path
from sensors.core.arrays import Array
from sensors.core.colour import Texture, if_readable, seen_by
from sensors.core.errors import InputError, error_context
from sensors.core.sequence import LazyFrames
from sensors.core.surface import Surface, SurfaceSequence
from sensors.formats.common.frame_folders import clock, frames_of, new_folder, numbered_files
from sensors.formats.meshes import obj, ply
from sensors.formats.meshes.conventions import Scan, ScanConventions, colour_of, conventions_of, stamp
from sensors.formats.options import ReadOptions

MAX_SCAN_BYTES = 2 * 1024**3
# The module whose `parse(path)` gives the `Scan` in each kind of file.
PARSERS = {".obj": "obj", ".ply": "ply", ".pcd": "pcd", ".wrl": "vrml", ".bnt": "bnt"}
PARSERS |= dict.fromkeys((".stl", ".off", ".glb", ".gltf"), "standard") | dict.fromkeys((".xyz", ".asc"), "xyz")


def read(path: Path, options: ReadOptions) -> list[SurfaceSequence] | None:
    if options.kind == "depth" or not (files := numbered_files(path, *PARSERS)):
        return None
    with error_context(files[0]):
        first = _parse(files[0])
        placing = conventions_of(first, options)
        if len(files) == 1:
            frames = LazyFrames.read_by([placing.surface(first)].__getitem__, 1)
        else:
            frames = frames_of(files, partial(_surface, placing))
    timing = clock(files, options.rate)
    timing["notes"] += placing.notes
    colours = frames_of(files, _colour) if first.colour else None
    return [SurfaceSequence(frames, **timing, colours=colours, metric=placing.metric)]


def write(sequence: Any, path: Path, overwrite: bool = False) -> None:
    """Write one frame as `.ply` or `.obj`, or any number as a folder of PLY. A depth frame becomes a cloud."""
    comment = stamp(sequence.metric)
    if not path.suffix:
        with new_folder(path, sequence, ".ply", overwrite) as files:
            for frame, file in enumerate(files):
                file.write_bytes(ply.encode(*_content(sequence, frame, textured=False), comment))
        return
    if len(sequence) > 1:
        raise InputError(f"can hold one frame, not {len(sequence)}; give a name with no suffix to write a folder")
    surface, colour = _content(sequence, 0, textured=path.suffix.lower() == ".obj")
    if isinstance(colour, Texture):
        contents = obj.encode_textured(surface, colour, comment, path)
    else:
        contents = {path: (obj if path.suffix.lower() == ".obj" else ply).encode(surface, colour, comment)}
    with ExitStack() as stack:
        for file, content in contents.items():
            stack.enter_context(atomic_path(file, overwrite)).write_bytes(content)


def _content(sequence: Any, frame: int, textured: bool) -> tuple[Surface, Any]:
    """A frame's surface and its colour. Unless it may stay `textured`, that is a colour for each vertex."""
    if sequence.kind != "depth":
        surface, colour = sequence.surface(frame), if_readable(sequence.colour, frame)
        if isinstance(colour, Texture) and not textured:
            return surface, if_readable(lambda _: colour.at_vertices(surface.triangles, len(surface.points)), frame)
        return surface, colour
    cloud, picture = Surface(sequence.cloud(frame)), if_readable(sequence.colour, frame)
    return cloud, None if picture is None else seen_by(sequence.camera, picture, cloud.points).round().astype("u1")


def _parse(file: Path) -> Scan:
    if file.stat().st_size > MAX_SCAN_BYTES:
        raise InputError(f"is larger than the limit of {MAX_SCAN_BYTES >> 30} GB for a scan; thin or crop it")
    with _damage_refused(file):
        return import_module(f"{__name__}.{PARSERS[file.suffix.lower()]}").parse(file)


def _colour(file: Path) -> Array | Texture | None:
    with _damage_refused(file):
        return colour_of(_parse(file))


@contextmanager
def _damage_refused(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, OverflowError, SyntaxError, UnboundLocalError, struct.error) as error:
        cause = f"is cut short, damaged or not {file.suffix[1:].upper()} ({str(error)[:80]})"
        raise InputError(f"{cause}; export it again") from error


def _surface(placing: ScanConventions, file: Path) -> Surface:
    return placing.surface(_parse(file))
