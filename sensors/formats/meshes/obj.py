"""Wavefront OBJ, through trimesh. Vertices keep their order, which landmarks and registered meshes rely on."""

import io
import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from sensors.core.arrays import Array
from sensors.core.colour import Texture
from sensors.core.surface import Surface
from sensors.formats.common.text import read_text
from sensors.formats.meshes.conventions import Scan, stamped
from sensors.formats.meshes.textures import named_file, named_texture

_STATEMENT = re.compile(r"^[ \t]*([vf])[ \t]([^\n#]*)", re.MULTILINE)
_TRIANGLE = re.compile(r"[1-9]\d* [1-9]\d* [1-9]\d* *")
_VERTEX = re.compile(r"^[ \t]*v[ \t]([^\n#]*)", re.MULTILINE)
_TEXTURE_STATEMENT = re.compile(r"^[ \t]*(vt|f|usemtl)[ \t]([^\n#]*)", re.MULTILINE)
_LIBRARY, _TOP_CHARACTERS = re.compile(r"^[ \t]*mtllib[ \t]+([^\n]+)", re.MULTILINE), 2**14
# Options such as `-s 1 1 1` and `-clamp on` come before the picture's name.
_DIFFUSE_MAP = re.compile(r"(?im)^[ \t]*map_Kd[ \t]+(?:-\w+(?:[ \t]+(?:[-\d.]+|on|off)(?=[ \t]))+[ \t]+)*(.+)")


def parse(path: Path) -> Scan:
    from trimesh.exchange.obj import load_obj

    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n").replace("\\\n", " ")
    try:
        loaded = load_obj(io.StringIO(_shape_alone(text)), skip_materials=True, maintain_order=True)
    except IndexError as error:
        raise ValueError("a face names a vertex that is not there") from error
    mesh = next(iter(loaded.get("geometry", {"cloud": loaded}).values()), {"vertices": np.empty((0, 3))})
    if mesh["vertices"].shape[1] != 3:
        raise ValueError("a vertex has fewer than three coordinates")
    triangles = mesh.get("faces", np.empty((0, 3), np.int64))
    return Scan(mesh["vertices"], triangles, colour=_colour(path, text), **stamped(text[:200].encode()))


def _colour(path: Path, text: str) -> Callable[[], Array | Texture] | None:
    if pictures := _diffuse_maps(path, text):
        return partial(_texture, path, text, pictures)
    first = _VERTEX.search(text)
    if first and len(first[1].split()) >= 6:
        return lambda: np.loadtxt(_VERTEX.findall(text), usecols=(3, 4, 5), ndmin=2)
    return None


def _diffuse_maps(path: Path, text: str) -> dict[str, str]:
    """The picture of each material that has one."""
    pictures = {}
    for names in _LIBRARY.findall(text, 0, _TOP_CHARACTERS):
        libraries = [named_file(path, name) for name in (names, *names.split())]
        for library in dict.fromkeys(filter(None, libraries)):
            for material in re.split(r"(?im)^[ \t]*newmtl[ \t]+", library.read_text("utf-8", "replace"))[1:]:
                if picture := _DIFFUSE_MAP.search(material):
                    place = library.parent.relative_to(path.absolute().parent)
                    pictures[material.partition("\n")[0].strip()] = f"{place.as_posix()}/{picture[1].strip()}"
    return pictures


def _texture(path: Path, text: str, pictures: dict[str, str]) -> Texture:
    """Its triangles are in the order of `_shape_alone`."""
    places: list[list[str]] = []
    corners: list[tuple[int, int, int]] = []
    materials: list[int] = []
    used: dict[str, int] = {}
    # Some exporters name their only material nowhere but in its library.
    picture = next(iter(pictures.values())) if len(pictures) == 1 else None
    for kind, rest in _TEXTURE_STATEMENT.findall(text):
        if kind == "vt":
            places.append([*rest.split(), "0"][:2])
        elif kind == "usemtl":
            picture = pictures.get(rest.strip())
        else:
            numbers = [int(f"{corner}/".split("/")[1] or 0) for corner in rest.split()]
            numbers = [number + len(places) + 1 if number < 0 else number for number in numbers]
            corners += [(numbers[0], second, third) for second, third in pairwise(numbers[1:])]
            materials += [used.setdefault(picture, len(used)) if picture else -1] * (len(numbers) - 2)
    coordinates = np.array([["nan", "nan"], *places], float)[np.array(corners, int).reshape(-1, 3)]
    return named_texture(path, list(used), coordinates, np.array(materials, int))


def _shape_alone(text: str) -> str:
    """Only the vertices and the triangles.

    trimesh would split vertices by texture and material, count negative indices from the end of the file, and skip
    a face that is cut short.
    """
    vertices: list[str] = []
    triangles: list[str] = []
    for kind, rest in _STATEMENT.findall(re.sub(r"/\S*", "", text)):
        if kind == "v" or _TRIANGLE.fullmatch(rest):
            (vertices if kind == "v" else triangles).append(f"{kind} {rest}\n")
            continue
        corners = [corner + len(vertices) + 1 if corner < 0 else corner for corner in map(int, rest.split())]
        if len(corners) < 3 or min(corners) < 1:
            raise ValueError("a face has fewer than three corners, or counts them from 0")
        triangles += [f"f {corners[0]} {second} {third}\n" for second, third in pairwise(corners[1:])]
    return "".join(vertices + triangles)


def encode(surface: Surface, colours: Array | None, comment: str) -> bytes:
    vertices = surface.points if colours is None else np.c_[surface.points, (colours / 255).round(4)]
    lines = _lines("v" + " %.9g" * vertices.shape[1], vertices) + _lines("f %d %d %d", surface.triangles + 1)
    return f"# {comment}\n{lines}".encode()


def encode_textured(surface: Surface, texture: Texture, comment: str, path: Path) -> dict[Path, bytes]:
    """The content of the OBJ file, of its material library and of each picture."""
    files, library = {}, ""
    for number, picture in enumerate(texture.pictures):
        content, suffix = picture.encoded()
        files[file := path.with_name(f"{path.stem}-texture{number or ''}{suffix}")] = content
        library += f"newmtl texture{number}\nKd 1 1 1\nmap_Kd {file.name}\n"
    places, corners = np.unique(texture.coordinates.reshape(-1, 2), axis=0, return_inverse=True)
    faces = np.dstack([surface.triangles, corners.reshape(-1, 3)]).reshape(-1, 6) + 1
    text = f"# {comment}\nmtllib {path.stem}.mtl\n"
    text += _lines("v %.9g %.9g %.9g", surface.points) + _lines("vt %.7g %.7g", places)
    starts = np.flatnonzero(np.diff(texture.materials, prepend=-2))
    for material, run in zip(texture.materials[starts], np.split(faces, starts[1:]), strict=True):
        text += f"usemtl {'plain' if material < 0 else f'texture{material}'}\n{_lines('f %d/%d %d/%d %d/%d', run)}"
    return {path: text.encode(), path.with_suffix(".mtl"): f"{library}newmtl plain\n".encode(), **files}


def _lines(form: str, rows: Array) -> str:
    return f"{form}\n" * len(rows) % tuple(rows.ravel().tolist())
