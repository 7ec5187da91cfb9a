"""The colour that comes with depth or with a scan. It is read only when it is asked for."""

import io
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sensors.core.arrays import Array
from sensors.core.camera import Camera
from sensors.core.errors import InputError, error_context, refusing
from sensors.core.sequence import LazyFrames, TimeSequence

_CODINGS = ("JPEG", "PNG", "BMP", "TIFF", "PPM", "TGA", "WEBP")
_MOST_PIXELS = 2**26
# A point is hidden by one that is nearer than this share of its distance.
_HIDING = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class ColourPicture:
    """A colour picture as it is stored, so that it can be copied without being decoded.

    Attributes:
        data: (height, width, 3) RGB bytes, or the content of a picture file such as JPEG or PNG.
        camera: the colour camera, placed in the depth's scene; None where the picture shows the same view as the depth.
    """

    data: Array | bytes
    camera: Camera | None = None

    def rgb(self) -> Array:
        """The (height, width, 3) RGB bytes."""
        if not isinstance(self.data, bytes):
            return self.data
        from PIL import Image

        reason = "its colour picture is cut short, damaged or no picture; save it again"
        with refusing(reason), Image.open(io.BytesIO(self.data), formats=_CODINGS) as image:
            if image.width * image.height > _MOST_PIXELS:
                raise InputError(f"its colour picture is over the limit of {_MOST_PIXELS:,} pixels; scale it down")
            return np.asarray(image.convert("RGB"))

    def encoded(self) -> tuple[bytes, str]:
        """The content of a JPEG or PNG file that loses nothing, and its suffix."""
        if isinstance(self.data, bytes) and self.data.startswith((b"\xff\xd8", b"\x89PNG")):
            return self.data, ".jpg" if self.data[0] == 0xFF else ".png"
        from PIL import Image

        Image.fromarray(self.rgb()).save(file := io.BytesIO(), "PNG", compress_level=1)
        return file.getvalue(), ".png"


@dataclass(frozen=True, eq=False, repr=False)
class Texture:
    """Pictures that are mapped onto the triangles of a mesh.

    Attributes:
        pictures: the `ColourPicture` of each material.
        coordinates: (triangles, 3, 2) u and v of each corner, from 0 to 1, rightwards and upwards in its picture.
        materials: (triangles,) which picture each triangle shows, or -1 for none.
    """

    pictures: tuple[ColourPicture, ...]
    coordinates: Array
    materials: Array

    def __post_init__(self) -> None:
        coordinates, materials = np.asarray(self.coordinates, float), np.asarray(self.materials, np.int64)
        if coordinates.shape != (*materials.shape, 3, 2) or (materials >= len(self.pictures)).any():
            raise InputError("its texture does not fit its triangles; export the scan again")
        placed = (np.abs(coordinates) < 1e6).all(axis=(1, 2))
        coordinates = np.where(placed[:, None, None], coordinates, 0)
        vars(self).update(coordinates=coordinates, materials=np.where(placed, materials, -1))

    def sample(self, triangles: Array, weights: Array) -> Array:
        """The (n, 3) RGB bytes at points that are given by (n,) triangles and (n, 3) barycentric weights."""
        places = np.einsum("nc,nci->ni", weights, self.coordinates[triangles])
        # Beyond 0 and 1 a texture repeats.
        places = np.where(np.abs(places - 0.5) > 0.5 + 1e-6, places % 1, places)
        materials, colours = self.materials[triangles], np.zeros((len(places), 3), np.uint8)
        for material in np.unique(materials[materials >= 0]):
            picture, own = self.pictures[material].rgb()[::-1], materials == material
            size = np.array(picture.shape[1::-1])
            colours[own] = picture_at(picture, places[own] * size - 0.5).round()
        return colours

    def at_vertices(self, triangles: Array, count: int) -> Array:
        """The (count, 3) RGB bytes at the vertices of the mesh that has these triangles."""
        corners = np.flatnonzero(np.repeat(self.materials >= 0, 3))
        vertices, first = np.unique(triangles.ravel()[corners], return_index=True)
        colours = np.zeros((count, 3), np.uint8)
        colours[vertices] = self.sample(corners[first] // 3, np.eye(3)[corners[first] % 3])
        return colours


def if_readable(read: Callable[[int], Any], frame: int) -> Any:
    """A frame's colour, or None where it is damaged or missing, which must not stop the work on its shape."""
    with suppress(InputError):
        return read(frame)
    return None


def picture_at(picture: Array, pixels: Array) -> Array:
    """The (..., 3) bilinear colours at (..., 2) columns and rows. Beyond the picture, its rim goes on."""
    last = np.array(picture.shape[1::-1]) - 1
    pixels = np.clip(pixels, 0, last)
    low = pixels.astype(int)
    (left, top), (right, bottom) = np.moveaxis(low, -1, 0), np.moveaxis(np.minimum(low + 1, last), -1, 0)
    across, down = np.moveaxis(pixels - low, -1, 0).astype(np.float32)[..., None]
    upper, lower = ((1 - across) * picture[row, left] + across * picture[row, right] for row in (top, bottom))
    return (1 - down) * upper + down * lower


def seen_by(camera: Camera, picture: Array, points: Array) -> Array:
    """The (..., 3) colours of points of the scene in a camera's picture of any resolution; black outside it."""
    shares = (camera.project(points)[0] + 0.5) / (camera.width, camera.height)
    inside = (np.abs(shares - 0.5) <= 0.5).all(axis=-1, keepdims=True)
    return np.where(inside, picture_at(picture, np.where(inside, shares, 0) * picture.shape[1::-1] - 0.5), 0)


def registered(camera: Camera, picture: Array, points: Array) -> Array:
    """The RGB bytes of a depth frame's (height, width, 3) points; black where a nearer one hides them from `camera`."""
    from scipy.ndimage import minimum_filter

    pixels, depths = camera.project(points)
    seen: Array = np.all(np.abs((pixels + 0.5) / (camera.width, camera.height) - 0.5) < 0.5, axis=-1)
    cells = tuple((pixels[seen, ::-1] * (points.shape[1] / camera.width)).astype(int).T)
    nearest = np.full([axis.max(initial=0) + 1 for axis in cells], np.inf, depths.dtype)
    np.minimum.at(nearest, cells, depths[seen])
    seen[seen.copy()] = minimum_filter(nearest, 3)[cells] > _HIDING * depths[seen]
    colours = np.zeros(points.shape, np.uint8)
    colours[seen] = seen_by(camera, picture, points[seen]).round()
    return colours


@dataclass(frozen=True, init=False, repr=False, eq=False)
class ColouredSequence(TimeSequence):
    """A sequence whose frames may have colour.

    Attributes:
        colours: what each frame has, which may be None for some; None where the recording has no colour.
    """

    colours: LazyFrames | None

    def _set(self, **fields: Any) -> None:
        if not isinstance(colours := fields.get("colours", vars(self).get("colours")), LazyFrames | None):
            held = [each if isinstance(each, ColourPicture | Texture | None) else as_bytes(each) for each in colours]
            colours = LazyFrames.read_by(held.__getitem__, len(held))
        super()._set(**fields | {"colours": colours})
        if colours is not None and len(colours) != len(self):
            raise InputError(f"there is colour for {len(colours)} frames, but there are {len(self)}")

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        parts = list(parts)
        if any(part.colours is not None for part in parts):
            parts = [part.replace(colours=[None] * len(part)) if part.colours is None else part for part in parts]
        return super().joined(parts)

    def _stored_colour(self, frame: int) -> Any:
        with error_context(self.source):
            return None if self.colours is None else self.colours.read(frame)


def as_bytes(values: Any) -> Array:
    """Colours as read-only bytes. Floats that never pass 1 are shares of 255."""
    array = np.asarray(values)
    if array.shape[-1:] != (3,) or array.dtype.kind not in "iuf":
        raise InputError(f"colour must be red, green and blue along the last axis, not of the shape {array.shape}")
    if array.dtype != np.uint8:
        is_shares = array.dtype.kind == "f" and not (array > 1).any()
        array = np.nan_to_num(255 * array if is_shares else array).clip(0, 255).round()
    array = np.array(array, np.uint8)
    array.flags.writeable = False
    return array
