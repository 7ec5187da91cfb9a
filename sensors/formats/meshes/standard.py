"""STL, OFF and glTF, through trimesh."""

import logging
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from trimesh.resolvers import FilePathResolver

from sensors.core.arrays import Array
from sensors.core.colour import ColourPicture, Texture
from sensors.core.errors import refusing
from sensors.formats.meshes.conventions import Scan

# With no handler, Python prints the tracebacks that trimesh logs of a damaged file.
logging.getLogger("trimesh").addHandler(logging.NullHandler())
_COLOURED = re.compile(rb'"(baseColorTexture|diffuseTexture|COLOR_0)"')


def parse(path: Path) -> Scan:
    if not (parts := _parts(path, with_materials=False)):
        return Scan(np.empty((0, 3)))
    if any(np.shape(part.vertices)[1:] != (3,) for part in parts):
        raise ValueError("its points are not 3D")
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    triangles = np.concatenate([_triangles(part) + starts[n] for n, part in enumerate(parts)])
    colour = partial(_colour, path) if _COLOURED.search(_document(path)) else None
    return Scan(np.concatenate([part.vertices for part in parts]), triangles, colour=colour)


def _parts(path: Path, with_materials: bool) -> list[Any]:
    # This resolver reads nothing outside the file's own folder.
    suffix, resolver = path.suffix.lower()[1:], FilePathResolver(str(path))
    with path.open("rb") as file:
        try:
            # Only STL needs its corners merged, since it lists them again for each triangle.
            scene = trimesh.load_scene(
                file, suffix, resolver, process=suffix == "stl", skip_materials=not with_materials
            )
            return list(scene.dump())
        except Exception as error:  # trimesh raises errors of many kinds on damaged files.
            raise ValueError(str(error)) from error


def _triangles(part: Any) -> Array:
    return np.reshape(getattr(part, "faces", ()), (-1, 3)).astype(np.int64)


def _document(path: Path) -> bytes:
    """The JSON of a glTF file, which is the first chunk of a binary one."""
    with path.open("rb") as file:
        if path.suffix.lower() == ".glb":
            return file.read(min(int.from_bytes(file.read(20)[12:16], "little"), path.stat().st_size))
        return file.read() if path.suffix.lower() == ".gltf" else b""


def _colour(path: Path) -> Array | Texture:
    parts = _parts(path, with_materials=True)
    pictures: list[ColourPicture] = []
    coordinates, materials = [], []
    for part in parts:
        picture: Any = getattr(getattr(part.visual, "material", None), "baseColorTexture", None)
        textured, triangles = picture is not None and part.visual.uv is not None, _triangles(part)
        coordinates.append(part.visual.uv[triangles] if textured else np.zeros((len(triangles), 3, 2)))
        materials.append(np.full(len(triangles), len(pictures) if textured else -1))
        if textured:
            with refusing("its texture is damaged; export the scan again"):
                pictures.append(ColourPicture(np.asarray(picture.convert("RGB"))))
    if pictures:
        return Texture(tuple(pictures), np.concatenate(coordinates), np.concatenate(materials))
    linear = np.concatenate([_vertex_colours(part) for part in parts])
    # Unlike its textures, the vertex colours of glTF are linear in light. This is the sRGB curve.
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def _vertex_colours(part: Any) -> Array:
    """From 0 to 1. Beside a material, trimesh keeps them as an attribute, in the file's own type."""
    colours = getattr(part.visual, "vertex_colors", None)
    if colours is None:
        colours = part.visual.vertex_attributes.get("color", np.zeros((len(part.vertices), 3)))
    return np.clip(colours[:, :3] / (1 if colours.dtype.kind == "f" else np.iinfo(colours.dtype).max), 0, 1)
