"""VRML 1 and 2, as 3D face scanners write it: the points and polygons of each IndexedFaceSet."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from sensors.core.arrays import Array
from sensors.core.colour import Texture
from sensors.core.errors import InputError
from sensors.formats.common.text import read_text
from sensors.formats.meshes.conventions import Scan, fans
from sensors.formats.meshes.textures import named_texture

# Textures have a list of points too, under `TextureCoordinate`.
_POINTS = re.compile(r"Coordinate(?<!\wCoordinate)3?\s*\{\s*point\s*\[([^\]]*)\]")
_CORNERS = re.compile(r"coordIndex\s*\[([^\]]*)\]")
_TEXTURE_POINTS = re.compile(r"TextureCoordinate2?\s*\{\s*point\s*\[([^\]]*)\]")
_TEXTURE_CORNERS = re.compile(r"tex(?:ture)?CoordIndex\s*\[([^\]]*)\]")
_PICTURE = re.compile(r'(?:ImageTexture|Texture2)\s*\{[^}"]{0,200}"([^"]+)"')
_TRANSFORM = re.compile(r"(?:Transform|Translation|Rotation)\s*\{")


def parse(path: Path) -> Scan:
    text = re.sub(r"#[^\r\n]*", "", read_text(path))
    parts = [_numbers(listed, float).reshape(-1, 3) for listed in _POINTS.findall(text)]
    polygons = [_numbers(listed, np.int64) for listed in _CORNERS.findall(text)]
    if not parts or len(polygons) != len(parts) * ("IndexedFaceSet" in text):
        raise ValueError("the lists of points and of polygons do not pair up")
    if len(parts) > 1 and len(_TRANSFORM.findall(text)) > 1:
        raise InputError("holds several shapes that are placed apart; export them as one mesh")
    if not polygons:
        return Scan(np.concatenate(parts))
    starts = np.cumsum([0, *map(len, parts)])
    triangles = [_triangles(corners) + start for corners, start in zip(polygons, starts, strict=False)]
    textured = len(parts) == 1 and _PICTURE.search(text)
    colour = partial(_texture, path, text, textured[1], triangles[0]) if textured else None
    return Scan(np.concatenate(parts), np.concatenate(triangles), colour=colour)


def _texture(path: Path, text: str, picture: str, triangles: Array) -> Texture:
    """Without indices of their own, texture coordinates go by the vertices'."""
    places, listed = _numbers(_TEXTURE_POINTS.findall(text)[0], float).reshape(-1, 2), _TEXTURE_CORNERS.search(text)
    corners = _triangles(_numbers(listed[1], np.int64)) if listed else triangles
    return named_texture(path, [picture], places[corners], np.zeros(len(corners), int))


def _numbers(listed: str, kind: type) -> Array:
    return np.array(listed.replace(",", " ").split(), kind)


def _triangles(corners: Array) -> Array:
    """-1 ends each polygon, though the last may go without."""
    counts = np.diff(np.flatnonzero(np.append(corners, -1) < 0), prepend=-1) - 1
    return fans(corners[corners >= 0], counts[counts > 0])
