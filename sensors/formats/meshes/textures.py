"""The files that a scan names: its materials and their pictures."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from sensors.core.arrays import Array
from sensors.core.colour import ColourPicture, Texture
from sensors.core.errors import InputError

_MOST_BYTES = 2**29


def named_file(scan: Path, name: str) -> Path | None:
    """A file in the scan's folder or below it. Exporters write paths of their own machine, so its end will do."""
    parts, folder = PurePosixPath(name.strip().strip('"').replace("\\", "/")).parts, scan.absolute().parent
    for start in range(len(parts)):
        if not {"..", "/", "//"} & {*parts[start:]} and ":" not in parts[start] and _is_file(folder, parts[start:]):
            return folder.joinpath(*parts[start:])
    return None


def _is_file(folder: Path, parts: Sequence[str]) -> bool:
    try:
        return (file := folder.joinpath(*parts)).is_file() and file.stat().st_size <= _MOST_BYTES
    except OSError:
        return False


def named_texture(scan: Path, names: Sequence[str], coordinates: Array, materials: Array) -> Texture:
    """The texture whose pictures have these names."""
    pictures = []
    for name in names:
        if (file := named_file(scan, name)) is None:
            raise InputError(f"its texture {name[-80:]} is missing; put it beside the scan")
        pictures.append(ColourPicture(file.read_bytes()))
    return Texture(tuple(pictures), coordinates, materials)
