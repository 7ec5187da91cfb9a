"""Soft-tissue motion: what is left of a surface's movement once pose and shape are taken out."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from body4d.shape.fitting import Model
from body4d.shape.registration import Registration, register_body
from body4d.shape.segments import segment_triangles
from body4d.surface.normals import vertex_normals
from body4d.surface.repair import vertex_areas
from sensors.core.arrays import Array
from sensors.core.errors import InputError
from sensors.core.reporting import Reportable

# Slower changes come from breathing, and from the skinning's errors as the pose changes.
LOWEST_HERTZ = 1.5
_LEAST_SECONDS, _LEAST_RATE = 1.0, 8
# The amplitude is that of this share of a region's skin: the part that moves most.
_MOVING_SHARE = 0.05
_LEAST_SEEN = 0.15
_REWEIGHTINGS, _SKIN_NOISE = 8, 0.0003
# A peak in the spectrum counts as an oscillation at this many times the median power.
_CLEAR_PEAK = 4.0


class RegionMotion(NamedTuple):
    """The oscillation of one region of the body.

    Attributes:
        region: such as `abdomen` or `left_thigh`.
        amplitude: the metres from the middle to a peak, where the region moves most; None if there is a `reason`.
        frequency: in hertz.
        reason: why there are no values.
    """

    region: str
    amplitude: float | None
    frequency: float | None
    reason: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class SoftTissue(Reportable):
    """The motion of soft tissue in one recording. Its page plays the body, coloured by that motion.

    Attributes:
        registration: the registered surface.
        motion: (frames, vertices) metres outwards from each vertex's usual offset; 0 where it was not seen.
        regions: the amplitude and frequency of each region.
    """

    _reporter = "body4d.reports.shape.soft_tissue"

    registration: Registration
    motion: Array
    regions: list[RegionMotion]


def measure_soft_tissue(recording: Any, model: Model = None) -> SoftTissue:
    """Measure how soft tissue moves over the skeleton, at right angles to the skin.

    Args:
        recording: a sequence of scans, calibrated depth, the path of either, or a `Registration`. It must last a
            second or more, at 8 frames a second or more.
        model: a `BodyModel`, or the file of a SMPL model. By default, the free body.

    Returns:
        The motion of each vertex, and the amplitude and frequency of each region.

    References:
        Pons-Moll, Romero, Mahmood and Black (2015), ACM Transactions on Graphics.
    """
    registration = recording if isinstance(recording, Registration) else register_body(recording, model)
    times, rig = registration.fit.times, registration.fit.rig
    if np.ptp(times) < _LEAST_SECONDS or (rate := (len(times) - 1) / np.ptp(times)) < _LEAST_RATE:
        raise InputError(f"soft tissue needs {_LEAST_SECONDS:g} s or more, at {_LEAST_RATE} frames a second or more")
    motion, seen = tissue_motion(registration), (registration.support > 0.1).mean(axis=0) > 0.8
    even = np.linspace(times[0], times[-1], len(times))
    regions = []
    for name, triangles in segment_triangles(rig).items():
        areas = vertex_areas(rig.model.vertices, triangles)
        if len(own := np.flatnonzero(areas * seen)) == 0 or areas[own].sum() < _LEAST_SEEN * areas.sum():
            regions.append(RegionMotion(name, None, None, "it was not in view throughout"))
        else:
            series = np.column_stack([np.interp(even, times, column) for column in motion[:, own].T])
            regions.append(_oscillation(name, series, areas[own], rate))
    return SoftTissue(registration, motion, regions)


def tissue_motion(registration: Registration) -> Array:
    """The offsets less their usual values, and less what small movements of the bones explain.

    Fitting moves a bone towards flesh that swings. So the bones are corrected here, by the skin that moves least.
    """
    seen, model = registration.support > 0.1, registration.fit.rig.model
    usual = (seen * registration.offsets).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    motion = left = np.where(seen, registration.offsets - usual, 0)
    vertices, joints = model.rest(registration.fit.shape)
    normals = vertex_normals(vertices, model.triangles)[:, None]
    rigid = np.dstack([np.cross(vertices[:, None] - joints, normals), normals.repeat(len(joints), axis=1)])
    modes = (model.weights[..., None] * rigid).reshape(len(vertices), -1).astype(np.float32)
    areas = vertex_areas(vertices, model.triangles) * seen.mean(axis=0)
    for _ in range(_REWEIGHTINGS):
        weighted = modes.T * (areas / (np.mean(left**2, axis=0) + _SKIN_NOISE**2))
        information = weighted @ modes
        damping = 1e-6 * np.trace(information) / len(information) * np.eye(len(information))
        left = np.where(seen, motion - (motion @ weighted.T) @ np.linalg.solve(information + damping, modes.T), 0)
    return left


def _oscillation(name: str, series: Array, areas: Array, rate: float) -> RegionMotion:
    window, length = np.hanning(len(series) + 2)[1:-1], max(len(series), round(20 * rate))
    hertz = np.fft.rfftfreq(length, 1 / rate)
    amplitudes = (2 * np.abs(np.fft.rfft(window[:, None] * series, length, axis=0)) / window.sum())[
        hertz >= LOWEST_HERTZ
    ]
    power = amplitudes**2 @ areas
    if (peak := int(power.argmax())) == 0 or power[peak] < _CLEAR_PEAK * np.median(power):
        return RegionMotion(name, None, None, "no oscillation stands out from the noise")
    amplitude = np.quantile(amplitudes[peak], 1 - _MOVING_SHARE, weights=areas, method="inverted_cdf")
    return RegionMotion(name, float(amplitude), float(hertz[hertz >= LOWEST_HERTZ][peak]))
