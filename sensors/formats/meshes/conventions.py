"""Bringing a scan to metres with y up, from what is stated or from its size and shape."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sensors.anatomy.conventions import turn_y_up
from sensors.core.arrays import LARGEST, Array, finite_median, lengths
from sensors.core.colour import Texture, as_bytes
from sensors.core.errors import InputError
from sensors.core.surface import Surface
from sensors.core.units import METRES_PER_UNIT, NO_UNITS, parse_units
from sensors.formats.options import ReadOptions

# Longest sides in metres. A whole body is at most `_SLENDER` times as thick as it is long; a face or bust is not.
_BODY_SIZES, _HEAD_SIZES, _SLENDER = (0.75, 2.5), (0.07, 0.7), 0.27
# A body with the floor and walls that were scanned around it.
_BOOTH_SIZES = (0.75, 6.0)
_CAMERA_RANGE = (0.15, 12.0)
# Points this many times as far from the middle as nearly all others are scraps, and say nothing of size or axes.
_STRAY = 2


@dataclass(frozen=True)
class Scan:
    """What a file holds, in its own units and axes, and what it says of those.

    Attributes:
        camera_up: the up axis that this format gives to a depth camera's cloud, where it has a custom.
        colour: reads the (points, 3) colours or the texture, if the file has either.
    """

    points: Array
    triangles: Array = field(default_factory=lambda: np.empty((0, 3), np.int64))
    units: str | None = None
    up: str | None = None
    camera_up: str | None = None
    colour: Callable[[], Array | Texture] | None = None


@dataclass(frozen=True)
class ScanConventions:
    """The units and up axis of every frame of a recording."""

    units: str
    up: str
    notes: tuple[str, ...] = ()

    @property
    def metric(self) -> bool:
        return self.units != NO_UNITS

    def points(self, points: Array) -> Array:
        if (self.up, METRES_PER_UNIT.get(self.units, 1.0)) == ("y", 1.0):
            return points
        placed = np.multiply(turn_y_up(points[None], self.up)[0], METRES_PER_UNIT.get(self.units, 1.0), dtype=float)
        placed.flags.writeable = False
        return placed

    def surface(self, scan: Scan) -> Surface:
        """The scan in our conventions. A cloud loses its missing points; a mesh keeps its numbering."""
        points = scan.points
        if not float(np.vdot(points, points)) < LARGEST**2:
            measured = _measured(points)
            points = np.where(measured[:, None], points, np.nan) if len(scan.triangles) else points[measured]
        return Surface(self.points(points), scan.triangles)


def colour_of(scan: Scan) -> Array | Texture | None:
    """The colour of the surface that `ScanConventions` makes of a scan."""
    if isinstance(colour := scan.colour() if scan.colour else None, Texture | None):
        return colour
    return as_bytes(colour if len(scan.triangles) else colour[_measured(scan.points)])


def stamp(metric: bool) -> str:
    """The comment by which our own files are read back with no guessing."""
    return f"body4d units {'m' if metric else NO_UNITS} up y"


def stamped(head: bytes) -> dict[str, Any]:
    match = re.search(rb"body4d units (m|none) up y", head[:200])
    return {"units": match[1].decode(), "up": "y"} if match else {}


def conventions_of(scan: Scan, options: ReadOptions) -> ScanConventions:
    points = scan.points[:: len(scan.points) // 1000 + 1].astype(float)
    if len(points := points[_measured(points)]) < 4:
        points = scan.points[_measured(scan.points)].astype(float)
    if not len(points):
        raise InputError("holds no points; export the scan again")
    reach = lengths(points - finite_median(points))
    points = points[reach <= _STRAY * np.sort(reach)[len(reach) * 9 // 10]]
    centred = points - points.mean(axis=0)
    spreads, axes = np.linalg.eigh(centred.T @ centred)
    slender, size = spreads[0] < _SLENDER**2 * spreads[2], float(np.ptp(points, axis=0).max())
    # A depth camera's cloud lies in a cone ahead of the origin, with z away. Makers differ on where y points.
    ahead = not len(scan.triangles) and bool((np.abs(points[:, :2]) < 1.8 * points[:, 2:]).all())

    notes = []
    units = parse_units(options.units) if options.units else scan.units
    if units is None:
        if ahead:
            units = _fitting_unit(float(np.median(points[:, 2])), _CAMERA_RANGE, ("m", "mm"))
        else:
            units = _fitting_unit(size, _BODY_SIZES) if slender else None
            units = units or _fitting_unit(size, _HEAD_SIZES)
            # A flat floor is thin along y or z, and takes a good share of the points.
            if (
                not units
                and (points[:, 1:] < np.percentile(points[:, 1:], 2, axis=0) + size / 100).mean(0).max() > 0.15
            ):
                units = _fitting_unit(size, _BOOTH_SIZES)
        if units:
            notes.append(f"read in {units}, which makes it {size * METRES_PER_UNIT[units]:.2f} m long; see --units")
        else:
            notes.append(f"its length of {size:.3g} fits no head or body, so it is not metric; set --units")
    up = options.up.strip().lower().removeprefix("+") if options.up else scan.up
    if up is None:
        standing = slender and abs(axes[2, 2]) > 0.9 and not (ahead and points[:, 2].min() > 0.1 * size)
        up = "z" if standing else scan.camera_up if ahead else "y"
        if up != "y":
            notes.append(
                f"read with {up} up; see --up" if up else "y was kept as up; if it is upside down, use --up -y"
            )
    return ScanConventions(units or NO_UNITS, up or "y", tuple(notes))


def _measured(points: Array) -> Array:
    within = np.abs(points) < LARGEST
    return within[:, 0] & within[:, 1] & within[:, 2]


def _fitting_unit(size: float, limits: tuple[float, float], choices: tuple[str, ...] = ("m", "cm", "mm")) -> str | None:
    return next((units for units in choices if limits[0] <= size * METRES_PER_UNIT[units] < limits[1]), None)


def fans(corners: Array, counts: Array) -> Array:
    """(m, 3) triangles of polygons, whose corners are listed one after another."""
    if (counts == 3).all():
        return corners.reshape(-1, 3)
    inner = np.maximum(counts - 2, 0)
    first = np.repeat(np.cumsum(counts) - counts, inner)
    step = np.arange(inner.sum()) - np.repeat(np.cumsum(inner) - inner, inner)
    return corners[np.stack([first, first + step + 1, first + step + 2], axis=1)]
