"""Depth pictures over time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sensors.core.arrays import LARGEST, Array
from sensors.core.camera import MAX_PIXELS, Camera
from sensors.core.colour import ColouredSequence, ColourPicture, registered
from sensors.core.errors import InputError, error_context
from sensors.core.sequence import LazyFrames, clock_faults, frame_times
from sensors.core.units import METRES_PER_UNIT, parse_units


@dataclass(frozen=True, init=False, repr=False, eq=False)
class DepthSequence(ColouredSequence):
    """Immutable depth frames, which are read and checked when they are asked for.

    Args:
        frames: (frames, height, width), one (height, width) picture, or `LazyFrames`. Missing is 0 or NaN.
        camera: the intrinsics, if they are known.
        rate: frames a second. Give this or `times`, unless there is one frame.
        times: (frames,) seconds, never decreasing.
        units: `m`, `cm`, `mm`, `in`, `none`, or the metres in one unit. By default, integers are millimetres and floats
            are metres.
        size: (height, width) of lazy frames. By default, the camera's.
        colours: for each frame, (any height, any width, 3) RGB bytes that show the same view as the depth, a
            `ColourPicture` from a camera beside it, or None. `LazyFrames` of these work too.
        timed: False if the frame rate was assumed because the source had no clock.
        track: which person this is in a recording of several.
        source: the file that it came from, which errors name.
        notes: what a user should know about how it was read.

    Attributes:
        scale: metres in one unit of `raw`; 1 where the sequence is not metric.
    """

    frames: LazyFrames
    size: tuple[int, int]
    camera: Camera | None
    scale: float

    _per_frame = ("times", "frames", "colours")
    _alike = ("size", "camera", "scale", "metric")

    def __init__(
        self,
        frames: ArrayLike | LazyFrames,
        camera: Camera | None = None,
        rate: float | None = None,
        *,
        times: ArrayLike | None = None,
        units: str | float | None = None,
        size: tuple[int, int] | None = None,
        colours: Iterable[Any] | LazyFrames | None = None,
        timed: bool = True,
        track: int = 0,
        source: str | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        if not isinstance(frames, LazyFrames):
            volume = np.array(frames, ndmin=3)
            if volume.ndim != 3 or volume.dtype.kind not in "iuf":
                raise InputError(f"depth must be numbers of the shape (frames, height, width), not {volume.shape}")
            volume.flags.writeable = False
            units = units or ("m" if volume.dtype.kind == "f" else "mm")
            frames, size = LazyFrames.read_by(volume.__getitem__, len(volume)), (volume.shape[1], volume.shape[2])
        units = units or "mm"
        scale = METRES_PER_UNIT.get(parse_units(units)) if isinstance(units, str) else float(units)
        self._set(
            frames=frames,
            colours=[colours] if isinstance(colours, np.ndarray) and colours.ndim == 3 else colours,
            times=frame_times(len(frames), rate or (1.0 if len(frames) == 1 else None), times),
            size=tuple(size or ((camera.height, camera.width) if camera else frames.read(0).shape)),
            camera=camera,
            scale=scale or 1.0,
            metric=scale is not None,
            timed=timed,
            track=track,
            source=source,
            notes=tuple(notes),
            others=(),
        )

    def __repr__(self) -> str:
        return f"DepthSequence({len(self)} frames, {self.size[1]} x {self.size[0]}, {self.duration:.2f} s)"

    @property
    def kind(self) -> str:
        return "depth"

    def raw(self, frame: int = 0) -> Array:
        """A (height, width) frame as it is stored, in units of `scale` with 0 for missing.

        It is uint16 where the file's numbers fit that, and float32 otherwise.
        """
        with error_context(self.source):
            picture = self.frames.read(frame)
            if picture.shape != self.size:
                found, wanted = (" x ".join(map(str, shape[::-1])) for shape in (picture.shape, self.size))
                raise InputError(f"the frame at {self.times[frame]:g} s is {found}, not {wanted}; keep one size")
        if picture.dtype == np.uint16:
            return np.ascontiguousarray(picture)
        picture = np.where((picture > 0) & (picture < LARGEST), picture, 0)
        fits = picture.dtype.kind != "f" and picture.max() < 2**16
        return picture.astype(np.uint16 if fits else np.float32, order="C")

    def depth(self, frame: int = 0) -> Array:
        """A (height, width) float32 frame in metres along the camera's axis, with NaN for missing."""
        depth = (raw := self.raw(frame)) * np.float32(self.scale)
        # Some cameras mark what they could not measure with the largest 16-bit number.
        np.putmask(depth, (raw == 0) | (raw == 2**16 - 1), np.nan)
        return depth

    def colour(self, frame: int = 0) -> Array | None:
        """The (any height, any width, 3) RGB bytes that show the same view as a frame; None without colour.

        The picture of a colour camera beside the depth's is registered to the depth. It is black where the depth
        is missing, and where that camera could not see.
        """
        if (picture := self.colour_picture(frame)) is None:
            return None
        with error_context(self.source):
            rgb = picture.rgb()
        return registered(picture.camera, rgb, self.points(frame)) if picture.camera else rgb

    def colour_picture(self, frame: int = 0) -> ColourPicture | None:
        """A frame's colour as it was recorded, with the camera that saw it; None without colour."""
        stored = self._stored_colour(frame)
        return stored if isinstance(stored, ColourPicture | None) else ColourPicture(stored)

    def points(self, frame: int = 0) -> Array:
        """The (height, width, 3) float32 point behind each pixel, y up and with the lens undone; NaN for missing."""
        if self.camera is None:
            raise InputError("has no camera intrinsics; put intrinsics.json with fx, fy, cx, cy beside it", self.source)
        return self.camera.to_scene(self.camera.rays * self.depth(frame)[..., None])

    def cloud(self, frame: int = 0) -> Array:
        """The (n, 3) points of a frame that were measured."""
        points = self.points(frame).reshape(-1, 3)
        return np.compress(~np.isnan(points[:, 2]), points, axis=0)

    def _faults(self) -> list[str]:
        faults = clock_faults(self.times, len(self.frames))
        (height, width), camera = self.size, self.camera
        if not 0 < height * width <= MAX_PIXELS:
            faults.append(f"frames of {width} x {height} are empty or over the limit of {MAX_PIXELS:,} pixels")
        if camera and (camera.height, camera.width) != self.size:
            faults.append(
                f"the intrinsics are for {camera.width} x {camera.height} but the frames are {width} x {height}; "
                "give those of this camera mode"
            )
        if not 1 / LARGEST < self.scale < LARGEST:
            faults.append("the depth unit must be a positive length")
        return faults
