"""Depth as 16-bit PNG, TIFF or PGM: one picture, or a folder with one a frame."""

import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin, PpmImagePlugin, TiffImagePlugin

from sensors.core.arrays import Array
from sensors.core.camera import MAX_PIXELS
from sensors.core.colour import ColourPicture, if_readable
from sensors.core.depth import DepthSequence
from sensors.core.errors import InputError, error_context, refusing
from sensors.core.sequence import LazyFrames
from sensors.formats import depth_folder, frame_files
from sensors.formats.common.frame_folders import clock, frames_of, new_folder, numbered_files
from sensors.formats.common.text import read_text
from sensors.formats.depth.intrinsics import (
    find_intrinsics,
    read_colour_camera,
    read_intrinsics,
    write_colour_camera,
    write_intrinsics,
)
from sensors.formats.options import ReadOptions

_OPENERS = {".png": PngImagePlugin.PngImageFile, ".pgm": PpmImagePlugin.PpmImageFile}
_OPENERS |= dict.fromkeys((".tif", ".tiff"), TiffImagePlugin.TiffImageFile)
_COLOUR = ("color", "colour", "rgb", "Color", "Colour", "RGB", "COLOR")
_TUM_METRES = 1 / 5000


def read(path: Path, options: ReadOptions) -> list[DepthSequence] | None:
    folder = depth_folder(path) or path
    if not (files := numbered_files(folder, *_OPENERS)):
        return None
    with error_context(files[0]), _opened(files[0]) as image:
        size = image.height, image.width
        if getattr(image, "is_animated", False):
            raise InputError("holds several pictures; save one a file, or all as one .npy volume")
    stated = read_intrinsics(find_intrinsics(folder), size)
    timing = clock(files, options.rate, stated.rate)
    frames, units = frames_of(files, _picture), options.units or stated.units
    if units is None and _is_tum(files):
        units = _TUM_METRES
        timing["notes"].append("the folder is laid out as TUM RGB-D's, so depth has 5000 units a metre; see --units")
    timing["notes"] += stated.notes
    colours = _colours(files, timing["notes"])
    return [DepthSequence(frames, stated.camera, **timing, units=units, size=size, colours=colours)]


def _colours(depths: list[Path], notes: list[str]) -> LazyFrames | None:
    """The pictures in a colour folder among the depth's frames or beside their folder, paired by number or in order."""
    own = depths[0].absolute().parent
    takes = (own, own.parent) if depth_folder(own.parent) == own else (own,)
    if (folder := next((take / name for take in takes for name in _COLOUR if (take / name).is_dir()), None)) is None:
        return None
    files = frame_files(folder, ".png", ".jpg", ".jpeg")
    numbered = {_numbers(file): file for file in files}
    paired = [numbered.get(_numbers(file)) if len(numbered) == len(files) else None for file in depths]
    if not all(paired) and len(files) == len(depths) == len(frame_files(own, *_OPENERS)):
        paired = list(files)
    if not any(paired):
        notes.append(f"the pictures in {folder.name} were left out, since they do not pair up with the depth frames")
        return None
    return LazyFrames.read_by(partial(_colour, paired), len(depths))


def _numbers(file: Path) -> tuple[str, ...]:
    return tuple(digits.lstrip("0") for digits in re.findall(r"\d+", file.stem))


def _colour(files: list[Path | None], frame: int) -> ColourPicture | None:
    if (file := files[frame]) is None:
        return None
    return ColourPicture(file.read_bytes(), read_colour_camera(file.parent))


def _is_tum(files: list[Path]) -> bool:
    """Whether `depth.txt` lies beside the folder `depth`, and lists a time and a picture on each line."""
    listing = files[0].absolute().parent.with_name("depth.txt") if files[0].absolute().parent.name == "depth" else None
    return bool(listing and listing.is_file() and re.search(r"(?m)^\d+\.\d+ depth/", read_text(listing)))


def write(sequence: DepthSequence, path: Path, overwrite: bool = False) -> None:
    """Write a folder of frames with their times, intrinsics and colour. Floats are rounded to millimetres."""
    scale = 0.001 if sequence.metric and sequence.raw().dtype != np.uint16 else sequence.scale
    with new_folder(path, sequence, ".png", overwrite) as files:
        write_intrinsics(sequence, scale, files[0].parent)
        for frame, file in enumerate(files):
            picture = sequence.raw(frame)
            if picture.dtype != np.uint16 or scale != sequence.scale:
                rounded = np.rint(picture * (sequence.scale / scale))
                if rounded.max() >= 2**16 or not (sequence.metric or np.array_equal(rounded, picture)):
                    raise InputError("this depth does not fit 16-bit pictures; write it as .b4d")
                picture = rounded.astype(np.uint16)
            Image.fromarray(picture).save(file, compress_level=1, compress_type=zlib.Z_RLE)
            if colour := if_readable(sequence.colour_picture, frame):
                _write_colour(colour, file.parent / _COLOUR[0], file.stem)


def _write_colour(picture: ColourPicture, folder: Path, stem: str) -> None:
    if not folder.exists():
        folder.mkdir()
        if picture.camera:
            write_colour_camera(picture.camera, folder)
    data, suffix = picture.encoded()
    (folder / f"{stem}{suffix}").write_bytes(data)


@contextmanager
def _opened(file: Path) -> Iterator[Image.Image]:
    """A picture that can hold depth, with its pixels not yet decoded."""
    reason = f"is cut short, damaged or not {file.suffix[1:].upper()}; save it again, or remove it"
    opener = _OPENERS[file.suffix.lower()]
    quietly: Any = warnings.catch_warnings(action="ignore") if opener.format == "TIFF" else nullcontext()
    with refusing(reason), quietly, opener(file) as image:
        if not image.mode.startswith("I"):
            found = {"F": "a picture of floats", "L": "an 8-bit picture"}.get(image.mode, "a colour picture")
            raise InputError(f"is {found}, perhaps a preview of depth; save the depth itself as 16-bit grey PNG")
        if image.width * image.height > MAX_PIXELS:
            raise InputError(f"is {image.width} x {image.height}, over the limit of {MAX_PIXELS:,} pixels; crop it")
        # Pillow would stretch the numbers of a PGM to 16 bits.
        if image.format == "PPM" and image.tile[0].codec_name != "raw":
            raise InputError("is not binary PGM with a maximum of 65535; save the depth as 16-bit grey PNG")
        yield image


def _picture(file: Path) -> Array:
    with _opened(file) as image:
        return np.asarray(image)
