"""Small pictures of one face, cut from the video or photograph that it was measured in."""

from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from body4d.reports.page import jpeg_address
from face4d.expression.analysis import ExpressionCurves
from face4d.expression.recordings import picture_source
from sensors.core.arrays import Array, finite_mean
from sensors.core.camera import Camera
from sensors.formats.options import ReadOptions

_MOST_PICTURES, _PIXELS = 300, 256
# A picture's side, in the face's own largest extent.
_MARGIN = 1.8


def face_pictures(curves: ExpressionCurves, rate: float | None = None) -> tuple[list[float], list[str]]:
    """Times, and a JPEG data address for each. There are none for other sources, or if the file is gone."""
    path, times = Path(curves.clip.motion.source or ""), curves.clip.times
    source = picture_source(path) if curves.clip.motion.points.shape[2] == 3 else None
    if source == "photograph":
        from sensors.formats.video.photographs import read_photograph

        return [0.0], [_cropped(read_photograph(path), curves, 0)]
    if source != "video":
        return [], []
    from sensors.formats.video.reader import captures

    frames, pictures = captures(path, ReadOptions(rate=rate), times[0]), []
    shown: list[float] = []
    assert frames is not None
    with closing(frames):
        for frame in frames:
            if frame.time > times[-1]:
                break
            if frame.colour is not None and frame.time - times[0] >= len(shown) * np.ptp(times) / _MOST_PICTURES:
                shown.append(frame.time)
                pictures.append(_cropped(frame.colour, curves, frame.time))
    return shown, pictures


def _cropped(colour: Array, curves: ExpressionCurves, time: float) -> str:
    """The square around where the face is within a second of this time, so that the picture does not tremble."""
    clip = curves.clip
    nearest = clip.times[min(int(np.searchsorted(clip.times, time)), len(clip.times) - 1)]
    points = finite_mean(clip.motion.points[slice(*np.searchsorted(curves.times, [nearest - 1, nearest + 1]))])
    pixels = Camera.nominal(*colour.shape[1::-1]).project(points)[0]
    low, high = np.nanmin(pixels, axis=0), np.nanmax(pixels, axis=0)
    middle, reach = (low + high) / 2, _MARGIN * (high - low).max() / 2
    box = np.rint([*middle - reach, *middle + reach]).astype(int).tolist()
    return jpeg_address(np.asarray(Image.fromarray(colour).crop(tuple(box)).resize((_PIXELS, _PIXELS))), 70)
