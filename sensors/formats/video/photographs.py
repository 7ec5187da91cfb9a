"""Photographs of faces, turned the way a viewer shows them."""

from itertools import count, product
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np
from PIL import Image, ImageOps

from sensors.core.arrays import Array
from sensors.core.camera import Camera
from sensors.core.errors import InputError, refusing
from sensors.core.stream import Frame
from sensors.core.surface import SurfaceSequence
from sensors.formats.options import ReadOptions
from sensors.formats.video.reader import LONGEST_SIDE
from sensors.tracking.finder import MAX_PEOPLE, PeopleFinder

# Enough for a phone's 108 megapixels.
_MAX_PIXELS = 2**27
# The whole picture is searched, and then tiles of a half and a quarter of its side, of at least these pixels.
_LEVELS, _SMALLEST_TILE = 3, 160
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
_DAMAGED = "is cut short, damaged or no picture; save it again as JPEG or PNG"


class NoFaceError(InputError):
    """A photograph is sound, but shows no face."""


def read(path: Path, options: ReadOptions) -> list[Any] | None:
    if not is_photograph(path):
        return None
    colour, most = read_photograph(path), options.people or MAX_PEOPLE
    with PeopleFinder("face", most, options.bundle) as finder:
        faces = _search(colour, finder)
    if not faces:
        raise NoFaceError("no face was found; if there is one, crop the picture around it")
    largest = sorted(faces, key=lambda face: -np.ptp(face[1], axis=0).max())[:most]
    return [face.replace(track=number, times=[0.0]) for number, (face, _) in enumerate(largest)]


def _search(colour: Array, finder: PeopleFinder) -> list[tuple[SurfaceSequence, Array]]:
    """Each face with its pixels. MediaPipe finds only those that are large in a picture, so tiles are searched too."""
    faces: list[tuple[SurfaceSequence, Array]] = []
    side, seconds = max(colour.shape[:2]), count()
    for level in range(_LEVELS):
        tile = side >> level
        if level and (
            tile < _SMALLEST_TILE or (faces and min(np.ptp(own) for _, pixels in faces for own in pixels.T) > tile / 3)
        ):
            break
        starts = (
            np.linspace(0, max(size - tile, 0), 1 + -(-2 * max(size - tile, 0) // tile), dtype=int)
            for size in colour.shape[:2]
        )
        for top, left in product(*starts):
            part = colour[top : top + tile, left : left + tile]
            found = finder.find(Frame(next(seconds), colour=part))
            for track, own in found.pixels.items():
                whole, pixels = ((own >= 0) & (own < part.shape[1::-1])).all(), own + np.array([left, top])
                if (whole or not level) and not any(_overlap(pixels, other) for _, other in faces):
                    faces.append((_in_whole(found.tracks[track], pixels, colour, side / max(part.shape[:2])), pixels))
            if found.tracks:
                # MediaPipe looks where the last faces were, until it loses them.
                finder.find(Frame(next(seconds), colour=np.zeros_like(part)))
    return faces


def _overlap(one: Array, other: Array) -> bool:
    middle = one.mean(axis=0)
    return bool(((other.min(axis=0) < middle) & (middle < other.max(axis=0))).all())


def _in_whole(face: SurfaceSequence, pixels: Array, colour: Array, zoom: float) -> SurfaceSequence:
    """A face that was placed before a tile's camera, moved to where it is before the whole picture's."""
    assert face.landmarks is not None
    middle = face.landmarks[0].mean(axis=0)
    shift = Camera.nominal(*colour.shape[1::-1]).unproject(pixels.mean(axis=0), -zoom * middle[2]) - middle
    pose = None if face.pose is None else face.pose + np.pad(shift[:, None], [(0, 1), (3, 0)])
    return face.replace(landmarks=face.landmarks + shift, pose=pose)


def is_photograph(path: Path) -> bool:
    """Whether a picture holds colour or 8-bit grey, and so is no depth."""
    with refusing(_DAMAGED), Image.open(path, formats=_FORMATS) as image:
        return not image.mode.startswith(("I", "F"))


def read_photograph(path: Path) -> Array:
    """(height, width, 3) RGB bytes, upright, and no larger than the landmark models can use."""
    # PIL warns of damaged metadata, which does the picture no harm.
    with refusing(_DAMAGED), catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
        if image.width * image.height > _MAX_PIXELS:
            raise InputError(f"is over the limit of {_MAX_PIXELS:,} pixels; scale it down")
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
