"""Things that stand still in a simulated scene."""

from collections.abc import Iterable

import numpy as np

from sensors.surface import Surface


def room(floor: float = -1.0, wall: float = -5.0) -> Surface:
    """A floor at this y, and a wall at this z that faces the origin."""
    side = [(floor, 1.0), (floor, wall), (floor + 6, wall)]
    return Surface([(x, y, z) for y, z in side for x in (-8, 8)], [(0, 1, 3), (0, 3, 2), (2, 3, 5), (2, 5, 4)])


def merged(surfaces: Iterable[Surface]) -> Surface:
    """Several meshes as one."""
    parts = list(surfaces)
    starts = np.cumsum([0, *(len(part.points) for part in parts)])
    triangles = [part.triangles + start for part, start in zip(parts, starts, strict=False)]
    return Surface(np.concatenate([part.points for part in parts]), np.concatenate(triangles))
