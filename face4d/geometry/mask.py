"""The skin of a face model on a regular grid of directions from inside the head.

Unlike the model's own mesh, it is evenly spaced, has no cavities, and can be filtered as a picture.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from body4d.surface.normals import vertex_normals
from body4d.surface.raster import blurred, grid_mesh, rasterise
from sensors.core.arrays import Array, lengths
from sensors.models import FaceModel

CENTRE = np.array([0.0, 0.015, -0.09])
# Degrees to either side, and up and down.
SPAN = (84, 72)
STEP = 3.0
DETREND_DEGREES = 8.0
# How many of its own deviations a real face lies from a model's mean, and the metres by which it bends besides.
_SPREAD, _BEND = 1.3, 0.0015
_EXPRESSION_MODES, _USUAL_STRENGTH = 8, 0.2


def on_grid(points: Array, step: float = STEP) -> Array:
    """(n, 3) points of the face frame as column, row and metres from the centre."""
    x, y, z = (points - CENTRE).T
    level = np.sqrt(x * x + z * z)
    across, up = np.degrees(np.arctan2(x, z)), np.degrees(np.arctan2(y, level))
    return np.stack([(across + SPAN[0]) / step, (SPAN[1] - up) / step, np.sqrt(level * level + y * y)], axis=1)


def grid_shape(step: float = STEP) -> tuple[int, int]:
    return round(2 * SPAN[1] / step) + 1, round(2 * SPAN[0] / step) + 1


@dataclass(frozen=True, eq=False)
class Mask:
    """Points of a model, one for each cell of the grid that meets it.

    Attributes:
        cells: the flat place of each point in the grid.
        corners, shares: (points, 3) the model's vertices around each point, and their weights.
    """

    model: FaceModel
    step: float
    cells: Array
    triangles: Array
    corners: Array
    shares: Array

    def sample(self, values: Array) -> Array:
        """(..., vertices, channels) values of the model, at our points."""
        return np.einsum("...nkc,nk->...nc", values[..., self.corners, :], self.shares.astype(values.dtype))

    def region(self, name: str) -> Array:
        return self.sample(self.model.regions[name][:, None].astype(float))[:, 0] > 0.5

    def normals(self, points: Array) -> Array:
        return vertex_normals(points, self.triangles)

    def picture(self, values: Array) -> Array:
        """The values on the grid, with 0 where there is no point."""
        picture = np.zeros(grid_shape(self.step))
        picture.ravel()[self.cells] = values
        return picture

    def smoothed(self, values: Array, weights: Array, degrees: float) -> tuple[Array, Array]:
        """The weighted Gaussian mean around each point, and the mean weight there."""
        mean, support = blurred(self.picture(values), self.picture(weights), degrees / self.step)
        return mean.ravel()[self.cells], support.ravel()[self.cells]

    def thinned(self, stride: int) -> Array:
        """Which points lie on every `stride`-th row and column, counted from the middle."""
        rows, columns = grid_shape(self.step)
        return ((self.cells // columns - rows // 2) % stride == 0) & (
            (self.cells % columns - columns // 2) % stride == 0
        )

    @cached_property
    def mean(self) -> Array:
        return np.ascontiguousarray(self.sample(self.model.neutral))

    @cached_property
    def face(self) -> Array:
        return self.region("face")

    @cached_property
    def actions(self) -> Array:
        return np.ascontiguousarray(self.sample(self.model.actions))

    @cached_property
    def open_mouth(self) -> Array:
        return np.tensordot(self.model.weights({"jawOpen": 0.7}), self.actions, 1)

    def local_heights(self, points: Array, normals: Array) -> Array:
        """The metres by which each point stands out from the smoothed face."""
        smooth = [self.smoothed(values, np.ones(len(values)), DETREND_DEGREES)[0] for values in points.T]
        return np.einsum("nc,nc->n", points - np.transpose(smooth), normals)

    @cached_property
    def height_map(self) -> Array:
        return self.local_heights(self.mean, self.normals(self.mean))

    @cached_property
    def landmarks(self) -> Array:
        """The point nearest to each of the model's landmarks."""
        return np.array([lengths(self.mean - self.model.neutral[at]).argmin() for at in self.model.landmarks.values()])

    @cached_property
    def stillness(self) -> Array:
        """From 0 to 1 on the face, how little expressions change the surface at each point."""
        change = np.einsum("anc,nc->an", self.actions, self.normals(self.mean))
        return self.face / (1 + (_USUAL_STRENGTH * lengths(change.T) / 0.0015) ** 2)

    @cached_property
    def rigid(self) -> Array:
        """The weights of the upper face, by which the head is tracked."""
        return self.region("upper") * self.stillness

    @cached_property
    def shapes(self) -> Array:
        """(components, points, 3) ways in which people differ: the model's, and then smooth symmetric bends."""
        column, row, _ = on_grid(self.mean, 1.0).T
        knots = np.array([(across, down) for across in (0, 20, 40, 60) for down in range(22, 135, 18)])
        bumps = np.exp(-((np.abs(column - SPAN[0]) - knots[:, :1]) ** 2 + (row - knots[:, 1:]) ** 2) / (2 * 14**2))
        bends = _BEND * bumps[..., None] * (self.mean - CENTRE) / lengths(self.mean - CENTRE)[:, None]
        return np.concatenate([_SPREAD * self.sample(self.model.identity), bends]).astype(np.float32, order="C")

    @cached_property
    def expressions(self) -> Array:
        """(modes, points, 3): the few mixtures of actions that change the face most, at their usual strength."""
        flat = (self.actions * self.face[:, None]).reshape(len(self.actions), self.mean.size)
        mixtures = np.linalg.eigh(flat @ flat.T)[1][:, ::-1][:, :_EXPRESSION_MODES]
        return np.tensordot(_USUAL_STRENGTH * mixtures.T, self.actions, 1).astype(np.float32)

    @cached_property
    def variations(self) -> Array:
        """`shapes`, and then `expressions`."""
        return np.concatenate([self.shapes, self.expressions])

    @cached_property
    def trust(self) -> Array:
        """How much each point counts when the model is fitted."""
        return 0.3 * self.face + 0.7 * self.stillness

    def shaped(self, weights: Array) -> Array:
        """(points, 3) for the weights of the first `variations`."""
        return self.mean + np.tensordot(weights.astype(np.float32), self.variations[: len(weights)], 1)

    def identity(self, weights: Array) -> Array:
        """The model's own weights among those of `shapes`."""
        return _SPREAD * weights[: len(self.model.identity)]


@lru_cache(maxsize=8)
def mask_of(model: FaceModel, step: float = STEP) -> Mask:
    spread = on_grid(model.neutral, step)
    # Triangles that close the back of the head would reach across the whole grid.
    front = model.triangles[np.ptp(spread[model.triangles, 0], axis=1) < 90 / step]
    _, hit, shares = rasterise(spread, front, grid_shape(step))
    points = np.einsum("rckd,rck->rcd", model.neutral[front[hit]], shares)
    cells, triangles = grid_mesh(np.where(hit[..., None] < 0, np.nan, points), 0.012 + 0.003 * step)
    return Mask(model, step, cells, triangles, front[hit.ravel()[cells]], shares.reshape(-1, 3)[cells])
