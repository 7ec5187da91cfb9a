"""Scans as users give them: as a path, a surface or a sequence, and with or without a true size."""

import os
from typing import Any

import numpy as np

from body4d.surface.repair import repaired, surface_area
from sensors import load
from sensors.core.errors import InputError
from sensors.core.surface import Surface, SurfaceSequence

# Of an average adult, in square metres and metres.
_USUAL_AREA, _USUAL_HEIGHT = 1.8, 1.7
_ROUNDING = 0.015


def as_sequence(recording: Any) -> Any:
    if isinstance(recording, str | os.PathLike):
        return load(recording)
    return SurfaceSequence([recording]) if isinstance(recording, Surface) else recording


def only_surface(sequence: Any) -> Surface:
    if sequence.kind != "surface" or len(sequence) > 1:
        raise InputError("is not one scan; give a single mesh or point cloud", sequence.source)
    return sequence.surface()


def has_true_size(sequence: Any) -> bool:
    """False for a scan in unknown units, and for a mesh that was scaled to a side or an area of 1, as many are."""
    if sequence.kind != "surface" or len(sequence) > 1:
        return True
    surface = sequence.surface()
    side = (np.nanmax(surface.points, axis=0) - np.nanmin(surface.points, axis=0)).max()
    return sequence.metric and min(abs(side - 1), abs(surface_area(surface.points, surface.triangles) - 1)) > _ROUNDING


def usual_scale(surface: Surface) -> float:
    """The factor that gives a scan the size of an average adult. A mesh goes by its area, which no pose changes."""
    if len(surface.triangles):
        return float(np.sqrt(_USUAL_AREA / surface_area(*repaired(surface.points, surface.triangles))))
    return _USUAL_HEIGHT / float(np.ptp(np.nanpercentile(surface.points, [0.1, 99.9], axis=0), axis=0).max() or 1)


def at_usual_size(sequence: Any) -> SurfaceSequence:
    surface = only_surface(sequence)
    return SurfaceSequence([scaled(surface, usual_scale(surface))], source=sequence.source)


def scaled(surface: Surface, factor: float) -> Surface:
    return Surface(surface.points * factor, surface.triangles)
