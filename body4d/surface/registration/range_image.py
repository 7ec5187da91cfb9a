"""Registration to a depth picture. Counterparts are found by projection, so no tree is built and none is searched."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from body4d.surface.registration.point_to_plane import residual_rows, solve_step
from body4d.surface.registration.rigid import inverse, motion
from sensors._runtime.compiling import njit
from sensors.core.arrays import Array
from sensors.core.camera import Camera, lens_terms

_lens_terms = njit(lens_terms, inline="always")
# Points that turn further than this from the camera are not looked for.
LEAST_FACING = 0.15
# The metres at which a turn is compared with a shift.
_REACH = 0.05


class Matches(NamedTuple):
    """What the picture shows at each point of a template.

    Attributes:
        offsets: the metres along the normal to the measured surface.
        weights: from 0 to 1, how far that surface can be the point's own.
        facing: the cosine between the normal and the way to the camera; 0 outside the picture.
        gaps: the metres by which the point's own pixel lies behind it; NaN where that is missing.
    """

    offsets: Array
    weights: Array
    facing: Array
    gaps: Array


@dataclass(frozen=True, eq=False)
class RangeImage:
    """(height, width) float32 metres, with NaN for missing. Poses lead from a template's axes to the scene's."""

    depth: Array
    camera: Camera

    @cached_property
    def to_scene(self) -> Array:
        return np.eye(4) if self.camera.pose is None else np.array(self.camera.pose)

    @cached_property
    def from_scene(self) -> Array:
        return inverse(self.to_scene)

    @cached_property
    def packed(self) -> tuple:
        """The picture as compiled code takes it."""
        camera = self.camera
        lens = (camera.fx, camera.fy, camera.cx, camera.cy, camera.distortion or (0.0,) * 8, bool(camera.distortion))
        return self.depth, camera.rays, lens

    def pixel_size(self, pose: Array) -> float:
        """The metres between pixels at the template's origin."""
        return float(abs(self.from_scene[2] @ pose[:, 3]) / self.camera.fx)

    def match(self, points: Array, normals: Array, pose: Array, scale: float, spread: float) -> Matches:
        """The E step: each point is drawn to nine pixels, within about `spread` aside and `scale` along its normal."""
        found = np.empty((4, len(points)))
        _match(self.packed, points, normals, self.from_scene @ pose, scale, spread, found)
        return Matches(*found)

    def register(
        self, points: Array, normals: Array, trust: Array, pose: Array, scales: tuple[float, ...], iterations: int = 3
    ) -> tuple[Array, float]:
        """Lay a template on the picture by point-to-plane EM-ICP (Granger and Pennec, 2002), coarse to fine.

        Returns the pose, and the share of the `trust` in view that found a counterpart at the last scale.
        """
        start = self.from_scene @ pose
        pose, share = _register(self.packed, points, normals, trust, start, np.array(scales), iterations)
        return self.to_scene @ pose, share


@njit(inline="always")
def project(lens: tuple, x: float, y: float, z: float) -> tuple[int, int]:
    """The nearest row and column to a point in the camera's axes; negative where it cannot be seen."""
    fx, fy, cx, cy, distortion, curved = lens
    if not (z < 0 and abs(x) + abs(y) < -4 * z):
        return -1, -1
    x, y = -x / z, y / z
    if curved:
        gain, shift_x, shift_y = _lens_terms(x, y, distortion)
        x, y = x * gain + shift_x, y * gain + shift_y
    return int(y * fy + cy + 1.5) - 1, int(x * fx + cx + 1.5) - 1


@njit(inline="always")
def _turned(pose: Array, vectors: Array, i: int) -> tuple[float, float, float]:
    x, y, z = vectors[i, 0], vectors[i, 1], vectors[i, 2]
    return (
        pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z,
        pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z,
        pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z,
    )


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp", "reassoc"})
def _match(image: tuple, points: Array, normals: Array, pose: Array, scale: float, spread: float, found: Array) -> None:
    depth, rays, lens = image
    height, width = depth.shape
    pixel = max(abs(pose[2, 3]), 0.01) / lens[0]
    stride, aside, along = max(int(0.7 * spread / pixel), 1), 0.5 / max(spread, 0.6 * pixel) ** 2, 0.5 / scale**2
    for i in range(len(points)):
        x, y, z = _turned(pose, points, i)
        x, y, z = x + pose[0, 3], y + pose[1, 3], z + pose[2, 3]
        nx, ny, nz = _turned(pose, normals, i)
        found[0, i], found[1, i], found[2, i], found[3, i] = 0.0, 0.0, 0.0, np.nan
        row, column = project(lens, x, y, z)
        if not (0 <= row < height and 0 <= column < width):
            continue
        found[2, i] = -(nx * x + ny * y + nz * z) / np.sqrt(x * x + y * y + z * z)
        if not found[2, i] > LEAST_FACING:
            continue
        found[3, i] = depth[row, column] + z
        nearness, total, moment = 0.0, 0.0, 0.0
        for down in range(-1, 2):
            for across in range(-1, 2):
                r, c = row + down * stride, column + across * stride
                if not (0 <= r < height and 0 <= c < width):
                    continue
                d = depth[r, c]
                dx, dy, dz = rays[r, c, 0] * d - x, rays[r, c, 1] * d - y, -d - z
                if not abs(dx) < 1:
                    continue
                offset = dx * nx + dy * ny + dz * nz
                near = 1 / (1 + aside * (dx * dx + dy * dy + dz * dz - offset * offset)) ** 2
                weight = near / (1 + along * offset * offset) ** 2
                nearness, total, moment = nearness + near, total + weight, moment + weight * offset
        if total > 0:
            found[0, i], found[1, i] = moment / total, total / (nearness + 0.2)


@njit(cache=True, nogil=True, error_model="numpy")
def _register(
    image: tuple, points: Array, normals: Array, trust: Array, pose: Array, scales: Array, iterations: int
) -> tuple[Array, float]:
    found, no_modes, share = np.empty((4, len(points))), np.empty((0, len(points))), 0.0
    weights, damping = np.empty(len(points)), np.empty(6)
    for scale in scales:
        for _ in range(iterations):
            _match(image, points, normals, pose, scale, scale, found)
            matched, expected = 0.0, 1e-9
            for i in range(len(points)):
                in_view = trust[i] * found[2, i] if found[2, i] > LEAST_FACING else 0.0
                weights[i] = in_view * found[1, i]
                matched, expected = matched + weights[i], expected + in_view
            for a in range(6):
                damping[a] = 1e-3 * expected * (_REACH**2 if a < 3 else 1.0)
            rows = residual_rows(points, normals, found[0], weights, no_modes)
            share, step = matched / expected, solve_step(rows, damping, np.zeros(6))
            change, last = motion(step), pose
            pose = np.zeros((4, 4))
            for a in range(4):
                for b in range(4):
                    for c in range(4):
                        pose[a, b] += last[a, c] * change[c, b]
            turn, shift = abs(step[0]) + abs(step[1]) + abs(step[2]), abs(step[3]) + abs(step[4]) + abs(step[5])
            if turn * _REACH + shift < scale / 20:
                break
    return pose, share
