"""Simple things for a simulated depth camera to look at: a body of capsules, and a room."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from sensors.anatomy import stature
from sensors.arrays import Array, unit
from sensors.joints import SIDES
from sensors.sequence import LazyFrames
from sensors.skeleton import SkeletonSequence
from sensors.surface import Surface, SurfaceSequence

# Each capsule's ends, and its radius at each, as a share of the person's height.
_MIDDLE = (
    ("pelvis", "spine", 0.062, 0.06),
    ("spine", "neck", 0.066, 0.04),
    ("neck", "head", 0.032, 0.032),
    ("head", "head", 0.054, 0.054),
)
_EACH_SIDE = (
    ("{}_hip", "spine", 0.056, 0.06),
    ("{}_hip", "{}_shoulder", 0.05, 0.03),
    ("spine", "{}_shoulder", 0.062, 0.036),
    ("neck", "{}_shoulder", 0.034, 0.032),
    ("{}_shoulder", "{}_elbow", 0.03, 0.023),
    ("{}_elbow", "{}_wrist", 0.024, 0.015),
    ("{}_wrist", "{}_hand", 0.015, 0.02),
    ("{}_hip", "{}_knee", 0.052, 0.032),
    ("{}_knee", "{}_ankle", 0.033, 0.02),
    ("{}_ankle", "{}_foot", 0.022, 0.016),
)
_CAPSULES = (*_MIDDLE, *((a.format(side), b.format(side), c, d) for side in SIDES for a, b, c, d in _EACH_SIDE))
_AROUND, _CAP_RINGS = 12, 4


def capsule_body(
    skeleton: SkeletonSequence, girth: float | Array = 1.0, props: Iterable[Surface] = ()
) -> SurfaceSequence:
    """Flesh on a skeleton that has the joints of a Kinect. A capsule is left out where one of its joints is lost.

    Args:
        girth: a factor on the radii, one for all or one for each of the skeleton's joints.
        props: things that stand still in the scene, such as a `room`.
    """
    ends = np.array([skeleton.layout.indices([start, end], "a body") for start, end, _, _ in _CAPSULES])
    height = stature(skeleton.positions, skeleton.layout) or 1.72
    radii = (
        height * np.array([capsule[2:] for capsule in _CAPSULES]) * np.broadcast_to(girth, len(skeleton.joints))[ends]
    )
    frames = LazyFrames.read_by(partial(_posed, skeleton.positions, ends, radii, tuple(props)), len(skeleton))
    return SurfaceSequence(frames, times=skeleton.times, notes=["simulated"])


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


def _posed(positions: Array, ends: Array, radii: Array, props: tuple[Surface, ...], frame: int) -> Surface:
    centres = positions[frame][ends]
    whole = np.isfinite(centres).all(axis=(1, 2))
    centres, radii = centres[whole], radii[whole]
    along = unit(centres[:, 1] - centres[:, 0] + [0, 1e-9, 0])
    across = unit(np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)]))
    turned = _SPHERE @ np.stack([across, np.cross(along, across), along], axis=1)
    points = centres[:, _HALF] + radii[:, _HALF, None] * turned
    triangles = _TRIANGLES + len(_SPHERE) * np.arange(len(points))[:, None, None]
    return merged([Surface(points.reshape(-1, 3), triangles.reshape(-1, 3)), *props])


def _split_sphere() -> tuple[Array, Array, Array]:
    """A unit sphere with its equator doubled: its points, the half that each is on, and its triangles."""
    cap = np.linspace(0, np.pi / 2, _CAP_RINGS)
    latitude, longitude = np.meshgrid(np.r_[-cap[::-1], cap], np.arange(_AROUND) * 2 * np.pi / _AROUND, indexing="ij")
    points = np.stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)], -1
    )
    grid = np.arange(latitude.size).reshape(latitude.shape)
    beside = np.roll(grid, -1, axis=1)
    triangles = [
        np.stack(corners, axis=-1)
        for corners in ((grid[:-1], beside[:-1], beside[1:]), (grid[:-1], beside[1:], grid[1:]))
    ]
    return points.reshape(-1, 3), grid.ravel() * 2 // grid.size, np.reshape(triangles, (-1, 3))


_SPHERE, _HALF, _TRIANGLES = _split_sphere()
