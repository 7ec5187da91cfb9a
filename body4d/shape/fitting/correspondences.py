"""Correspondences between a point cloud and the body's skin."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from body4d.shape.fitting.clouds import Cloud
from body4d.shape.fitting.gauss_newton import Residuals
from body4d.shape.fitting.ground import heights
from body4d.shape.fitting.skin import Posed, Skin
from body4d.surface.normals import vertex_normals
from body4d.surface.registration.neighbours import nearest
from sensors.core.arrays import Array, lengths, unit
from sensors.core.meshes import cells_of
from sensors.models.rig import Rig

# Metres: the noise of a point, what a difference of 1 between normals counts as, and a miss that is plainly wrong.
_NOISE, _TURN, MISS = 0.01, 0.04, 0.05


@lru_cache(maxsize=8)
def sampled(rig: Rig, spacing: float) -> tuple[Skin, Array]:
    """A skin of vertices about `spacing` apart, and their numbers. Both sides of a thin part are in it."""
    vertices = rig.model.vertices
    normals = vertex_normals(vertices, rig.model.triangles)
    cells = cells_of(vertices, spacing)
    first = np.unique(cells, return_index=True)[1]
    chosen = np.unique(2 * cells + ((normals * normals[first][cells]).sum(axis=1) < 0), return_index=True)[1]
    return Skin.of_vertices(rig, chosen, normals), chosen


@dataclass
class Correspondences:
    """Evidence that the skin lies on a cloud. Each of its points draws the nearest skin that faces the same way.

    Attributes:
        reach: the metres beyond which a match counts for little.
        part: which points of the skin to use; None for all.
        skin_weight: the weight with which skin that lies where nothing was seen is drawn back.
    """

    cloud: Cloud
    reach: float
    part: Array | None = None
    skin_weight: float = 0.5

    def __call__(self, posed: Posed) -> Residuals:
        found = [self._residuals(*self.from_cloud(posed), 1.0)]
        if self.skin_weight:
            found.append(self._residuals(*self._from_skin(posed), self.skin_weight))
        if (floor := self.cloud.floor) is not None:
            levels = heights(posed.points, floor)
            lowest = levels.argmin(axis=0, keepdims=True)
            found.append(self._residuals(lowest, floor[None, :3], -levels[lowest], levels[lowest] ** 2, 20.0))
        return Residuals(*map(np.concatenate, zip(*found, strict=True)))

    def misfit(self, posed: Posed) -> tuple[float, float]:
        """From 0 to 2, how much the skin and the cloud miss each other; and the share of the cloud that is far off."""
        sides = [np.sqrt(squares) / MISS for squares in (self.from_cloud(posed)[3], self._from_skin(posed)[3])]
        far = np.clip((sides[0] - 1.5) / 2, 0, 1).mean()
        return sum(float(np.minimum(misses, 1).sum()) / max(len(misses), 1) for misses in sides), float(far)

    def from_cloud(self, posed: Posed) -> tuple[Array, Array, Array, Array]:
        """For each point of the cloud: the skin's point, a direction, the gap along it, and the squared miss."""
        cloud, own = self.cloud, self._own(posed)
        if cloud.camera is not None:
            eyes = unit(cloud.camera.position - posed.points[own])
            facing = (posed.normals[own] * eyes).sum(axis=1) > -0.2
            own = own[facing] if facing.any() else own
        near = own[nearest(_keys(cloud), _keys(posed)[own])]
        return near, *self._gaps(cloud.points - posed.points[near], posed.normals[near], cloud.normals)

    def _from_skin(self, posed: Posed) -> tuple[Array, Array, Array, Array]:
        cloud, own = self.cloud, self._own(posed)[::3]
        if (camera := cloud.camera) is None:
            near = nearest(_keys(posed)[own], _keys(cloud))
            return own, *self._gaps(cloud.points[near] - posed.points[own], posed.normals[own], cloud.normals[near])
        # Skin may hide behind what the camera saw, or lie outside its picture, but not beside the person.
        pixels, depths = camera.project(posed.points[own])
        inside = ((pixels >= 0) & (pixels <= [camera.width, camera.height])).all(axis=1)
        if not inside.any():
            return own[inside], np.zeros((0, 3)), np.zeros(0), np.zeros(0)
        seen, seen_depths = camera.project(cloud.points)
        own, near, eye = own[inside], nearest(pixels[inside], seen), camera.position
        shares = np.maximum(depths[inside] / seen_depths[near], 1)[:, None]
        offsets = eye + (cloud.points[near] - eye) * shares - posed.points[own]
        gaps = np.maximum(lengths(offsets) - cloud.spacing, 0)
        return own, unit(offsets) * (gaps > 0)[:, None], gaps, gaps**2

    def _own(self, posed: Posed) -> Array:
        return np.arange(len(posed.points)) if self.part is None else np.flatnonzero(self.part)

    def _gaps(self, offsets: Array, normals: Array, others: Array) -> tuple[Array, Array, Array]:
        # Along the mean of the two normals, two points of one sphere or cylinder are level with each other.
        across = unit(normals + others)
        gaps = (offsets * across).sum(axis=1)
        aside = offsets - gaps[:, None] * across
        aside *= np.maximum(1 - self.cloud.spacing / (lengths(aside) + 1e-9), 0)[:, None]
        far, offsets = aside.any(axis=1), gaps[:, None] * across + aside
        gaps = np.where(far, lengths(offsets), gaps)
        turned = _TURN * np.maximum(0.7 - (normals * others).sum(axis=1), 0)
        return np.where(far[:, None], unit(offsets), across), gaps, gaps**2 + turned**2

    def _residuals(self, points: Array, directions: Array, gaps: Array, squares: Array, weight: float) -> Residuals:
        return Residuals(
            points, directions, gaps, weight / (_NOISE**2 + self.reach**2 / 4) / (1 + squares / self.reach**2) ** 2
        )


def _keys(surface: Cloud | Posed) -> Array:
    return np.concatenate([surface.points, _TURN * surface.normals], axis=1)
