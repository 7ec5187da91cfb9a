"""Depth as 16-bit PNG: one picture, or a folder with one a frame."""

import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from sensors.arrays import Array
from sensors.camera import MAX_PIXELS
from sensors.depth import DepthSequence
from sensors.errors import InputError, blaming
from sensors.formats.frame_folders import clock, frames_of, new_folder, numbered_files
from sensors.formats.intrinsics import find_intrinsics, read_intrinsics, write_intrinsics
from sensors.formats.options import ReadOptions

_HEADER = struct.Struct(">8s8xIIBB")
_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def read(path: Path, options: ReadOptions) -> list[DepthSequence] | None:
    if not (files := numbered_files(path, ".png")):
        return None
    with blaming(files[0]):
        size = _size(files[0])
    stated = read_intrinsics(find_intrinsics(path), size)
    timing = clock(files, options.rate, stated.rate)
    frames, units = frames_of(files, _picture), options.units or stated.units
    timing["notes"] += stated.notes
    return [DepthSequence(frames, stated.camera, **timing, units=units, size=size)]


def write(sequence: DepthSequence, path: Path, overwrite: bool = False) -> None:
    """Write a folder of frames with their times and intrinsics. Depth held as floats is rounded to millimetres."""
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


def _size(file: Path) -> tuple[int, int]:
    """The (height, width) of a picture that can hold depth."""
    with file.open("rb") as opened:
        signature, width, height, bits, colour = _HEADER.unpack(opened.read(_HEADER.size).ljust(_HEADER.size))
    if signature != _SIGNATURE:
        raise InputError("is not a PNG picture; save depth as 16-bit PNG in millimetres")
    if colour or bits != 16:
        found = "a colour picture" if colour else "an 8-bit picture"
        raise InputError(f"is {found}, at best a preview of depth; save the depth itself as 16-bit grey PNG")
    if width * height > MAX_PIXELS:
        raise InputError(f"is {width} x {height}, over the limit of {MAX_PIXELS:,} pixels; crop it")
    return height, width


def _picture(file: Path) -> Array:
    _size(file)
    try:
        with PngImagePlugin.PngImageFile(file) as image:
            return np.asarray(image)
    except (OSError, SyntaxError, ValueError, MemoryError) as error:
        raise InputError(f"is cut short or damaged ({error}); save it again, or remove it") from error
