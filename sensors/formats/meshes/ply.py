"""PLY, through trimesh. What is here keeps it from refusing sound files, and from accepting broken ones."""

import io
import re
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sensors.core.arrays import Array
from sensors.core.colour import Texture
from sensors.core.surface import Surface
from sensors.formats.meshes.conventions import Scan, fans, stamped
from sensors.formats.meshes.textures import named_texture

# trimesh interprets what bears its usual name. Colours, textures and edges can make it fail, and it reorders polygons.
_NAMES = {name: name for name in ("vertex", "x", "y", "z")}
_NAMES |= {"face": "polygon", "vertex_index": "corners", "vertex_indices": "corners"}
_TEXTURE_FILE = re.compile(rb"(?im)^comment +TextureFile +([^\r\n]+)")
_C_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}


def parse(path: Path) -> Scan:
    head, found, body = path.read_bytes().partition(b"end_header")
    if not found or b"ply" not in head[:8].lower():
        raise ValueError("it has no whole header")
    lines = [words for line in head.decode("latin-1").splitlines() if (words := line.split())]
    encoding, body = {words[0]: words[1:] for words in lines}["format"][0], body[body.index(b"\n") + 1 :]
    fields = [words for words in lines if words[0] in ("element", "property")]
    columns, element = {}, ""
    for place, words in enumerate(fields):
        name = 1 if words[0] == "element" else -1
        given, words[name] = words[name], _NAMES.get(words[name], f"other{place}")
        element = words[1] if words[0] == "element" else element
        columns[element, given.removeprefix("diffuse_").removeprefix("texture_")] = words[name]
    if encoding == "ascii":
        mesh = _from_text(fields, [row for row in body.splitlines() if row.strip()])
    else:
        order = {"binary_little_endian": "<", "binary_big_endian": ">"}[encoding]
        mesh = _from_binary(fields, encoding, body) or _from_text(fields, _as_rows(fields, order, body))
    points = np.asarray(mesh.get("vertices", np.empty((0, 3))), float)
    tables, triangles = mesh["metadata"]["_ply_raw"], np.empty((0, 3), np.int64)
    if tables.get("polygon", {}).get("length"):
        triangles = fans(*_flattened(tables["polygon"]["data"]["corners"])).astype(np.int64)

    def values(element: str, *names: str) -> list[Array]:
        found = all((element, name) in columns for name in names) and tables[element]["length"]
        return [tables[element]["data"][columns[element, name]] for name in names] if found else []

    pictures = [name.decode(errors="replace") for name in _TEXTURE_FILE.findall(head)]
    colour: Callable[[], Array | Texture] | None = None
    if pictures and len(triangles):
        colour = partial(_texture, path, pictures, values, triangles)
    elif channels := values("vertex", "red", "green", "blue") or values("vertex", "r", "g", "b"):
        colour = partial(np.column_stack, channels)
    return Scan(points, triangles, colour=colour, **stamped(head))


def _flattened(lists: Array) -> tuple[Array, Array]:
    """The items of a list property one after another, and how many each row has."""
    if lists.dtype == object:
        return np.concatenate(lists), np.array(list(map(len, lists)))
    lists = np.atleast_2d(lists["f1"] if lists.dtype.names else lists)
    return lists.ravel(), np.full(len(lists), lists.shape[1])


def _texture(path: Path, pictures: list[str], values: Callable[..., list[Array]], triangles: Array) -> Texture:
    """MeshLab gives coordinates for each corner of a polygon, and other programs for each vertex."""
    materials = np.zeros(len(triangles), int)
    if listed := values("polygon", "texcoord"):
        numbers, counts = _flattened(listed[0])
        coordinates = numbers.reshape(-1, 2)[fans(np.arange(len(numbers) // 2), counts // 2)]
        for chosen in values("polygon", "texnumber"):
            materials = np.repeat(np.ravel(chosen), counts // 2 - 2)
    else:
        coordinates = np.column_stack(values("vertex", "s", "t") or values("vertex", "u", "v"))[triangles]
    return named_texture(path, pictures, coordinates, materials)


def _loaded(fields: list[list[str]], encoding: str, body: bytes) -> dict[str, Any]:
    from trimesh.exchange.ply import load_ply

    header = "\n".join(["ply", f"format {encoding} 1.0", *map(" ".join, fields), "end_header\n"])
    return load_ply(io.BytesIO(header.encode() + body), skip_materials=True)


def _from_text(fields: list[list[str]], rows: list[bytes]) -> dict[str, Any]:
    """trimesh takes text that is cut short for a smaller mesh."""
    stated = 0
    for count in (int(words[2]) for words in fields if words[0] == "element"):
        if len(rows) < (stated := stated + count):
            raise ValueError(f"it has {len(rows)} of {stated} rows")
    last = fields[max(place for place, words in enumerate(fields) if words[0] == "element" and int(words[2])) + 1]
    if last[1] == "list" and len(values := rows[stated - 1].split()) <= float(values[0]):
        raise ValueError("its last row is not whole")
    doubles = [["double" if word in ("float", "float32") else word for word in words] for words in fields]
    return _loaded(doubles, "ascii", b"\n".join(rows[:stated]))


def _from_binary(fields: list[list[str]], encoding: str, body: bytes) -> dict[str, Any] | None:
    """None unless each list is as long as the first and nothing follows the data, as trimesh assumes."""
    try:
        mesh = _loaded(fields, encoding, body)
    except ValueError:
        return None
    tables = [element["data"] for element in mesh["metadata"]["_ply_raw"].values()]
    lengths = [table[name]["f0"] for table in tables for name in table.dtype.names if table.dtype[name].names]
    return None if any((column != column[:1]).any() for column in lengths) else mesh


def _as_rows(fields: list[list[str]], order: str, body: bytes) -> list[bytes]:
    """Binary data as text, in which trimesh allows triangles and quads side by side."""
    stream = io.BytesIO(body)
    elements: list[tuple[int, list[list[str]]]] = []
    for keyword, *words in fields:
        if keyword == "element":
            elements.append((int(words[1]), []))
        else:
            elements[-1][1].append([np.dtype(_C_TYPES.get(kind, kind)).char for kind in words[:-1] if kind != "list"])

    def take(kind: str, count: int = 1) -> tuple[Any, ...]:
        form = f"{order}{count}{kind}"
        return struct.unpack(form, stream.read(struct.calcsize(form)))

    def row(properties: list[list[str]]) -> bytes:
        values: list[Any] = []
        for first, *item in properties:
            values += take(first)
            values += take(item[0], values[-1]) if item else ()
        return " ".join(map(repr, values)).encode()

    return [row(properties) for count, properties in elements if properties for _ in range(count)]


def encode(surface: Surface, colours: Array | None, comment: str) -> bytes:
    channels = () if colours is None else ("red", "green", "blue")
    vertices = np.empty(len(surface.points), [("point", "<f4", 3), ("colour", "u1", (len(channels),))])
    vertices["point"], vertices["colour"] = surface.points, 0 if colours is None else colours
    header = (
        f"ply\nformat binary_little_endian 1.0\ncomment {comment}\nelement vertex {len(surface.points)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        + "".join(f"property uchar {channel}\n" for channel in channels)
        + f"element face {len(surface.triangles)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    faces = np.empty(len(surface.triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, surface.triangles
    return header.encode() + vertices.tobytes() + faces.tobytes()
