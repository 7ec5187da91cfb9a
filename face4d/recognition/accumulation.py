"""What each frame shows of a head, accumulated into one template."""

from typing import NamedTuple

import numpy as np

from body4d.learning.identity import Template
from body4d.surface.raster import blurred, grid_mesh
from body4d.surface.registration.rigid import inverse, moved
from face4d.geometry.cleaning import around_head
from face4d.geometry.face import Face, face_mask
from face4d.geometry.mask import CENTRE
from face4d.recognition.colour import ColourAccumulator
from face4d.recognition.grid import GRID_SHAPE, SPACING
from face4d.recognition.lstm import GridLstm
from face4d.recognition.spherical_map import COLUMNS, DIRECTIONS, ROWS, drawn, normals_of, usual_head
from sensors.core.arrays import Array, lengths, unit

_REACH = 0.16
# The metres by which a cell may lie off the usual head, which allows for hair, and in front of the fitted skin.
_MOST_OFF, _MOST_AHEAD = 0.045, 0.014
_CELL = 0.005
# Frames closer in time than this add little but cost.
LEAST_SECONDS_APART = 0.06
_LEAST_FACING = 0.05


class Observation(NamedTuple):
    """One frame, on the cells of `head` and on those of `grid`.

    Attributes:
        radii: NaN where nothing, or something in the way, was seen.
        facing: the cosine between the surface's normal and the way to the camera; 0 where it was not seen.
        noise: the variance that the camera's noise gives to a cell that faces it.
        grid: the heights seen from in front, NaN where hidden.
    """

    radii: Array
    facing: Array
    noise: float
    grid: Array
    time: float


def observe_face(face: Face) -> Observation:
    usual, pixel = usual_head(), face.image.pixel_size(face.pose)
    to_face = inverse(face.image.from_scene @ face.pose)
    depth, rays = around_head(face.image, face.pose, _REACH)
    points = moved(rays * depth[..., None], to_face)
    points[~(lengths(points - CENTRE) < _REACH)] = np.nan
    cells, triangles = grid_mesh(points, max(0.01, 6.5 * pixel))
    # Drawing at twice the fineness lets every pixel count.
    fine = drawn(points.reshape(-1, 3)[cells], triangles, 2)[0]
    seen = np.isfinite(fine).astype(float)
    (radii, support), (smooth, _) = ([part[::2, ::2] for part in blurred(fine, seen, width)] for width in (0.9, 2.0))
    towards = unit(to_face[:3, 3] - CENTRE - DIRECTIONS * radii[..., None])
    facing = np.einsum("rci,rci->rc", normals_of(smooth), towards)
    covered = usual.face & (radii - drawn(face.shape, face_mask().triangles)[0] > _MOST_AHEAD)
    kept = (support > 0.75) & (facing > 0) & (np.abs(radii - usual.radii) < _MOST_OFF) & usual.compared
    kept &= blurred(covered, np.ones(covered.shape), 0.8)[0] < 0.1
    noise = _pixel_noise(np.where(points[..., 2] > -0.06, depth, np.nan)) * (pixel / _CELL) ** 2
    return Observation(
        np.where(kept, radii, np.nan), np.where(kept, facing, 0), noise, face.heights(SPACING), face.time
    )


def _pixel_noise(depth: Array) -> float:
    """The variance of a pixel, from how it departs from its four neighbours."""
    bends = depth[1:-1, 1:-1] - (depth[:-2, 1:-1] + depth[2:, 1:-1] + depth[1:-1, :-2] + depth[1:-1, 2:]) / 4
    bends = bends[np.abs(bends) < 0.008]
    return float(bends @ bends / 1.25 / max(len(bends), 1))


class TemplateAccumulator:
    """Gathers the faces of one person, in fixed memory. With `memory`, a frame fades over about that many seconds."""

    def __init__(self, memory: float = np.inf) -> None:
        self.memory = memory
        self.frames, self.time = 0, -np.inf
        self._heads = np.zeros((4, ROWS, COLUMNS))
        self._grids = np.zeros((2, *GRID_SHAPE))
        self._lstm = GridLstm()
        self.colour = ColourAccumulator()

    def add(self, observation: Observation) -> None:
        if self.frames:
            fading = np.exp(-abs(observation.time - self.time) / self.memory)
            self._heads *= np.array([fading, fading, fading, fading**2])[:, None, None]
            self._grids *= fading
        weights = np.maximum(observation.facing - _LEAST_FACING, 0) ** 2
        self._heads += weights * [
            np.ones(weights.shape),
            np.nan_to_num(observation.radii),
            observation.facing,
            weights * observation.noise,
        ]
        self._grids += [np.isfinite(observation.grid), np.nan_to_num(observation.grid)]
        self._lstm.step(observation.grid)
        self.frames, self.time = self.frames + 1, observation.time

    def template(self) -> Template:
        """The cues so far: the head's `radii`, `facing` and `noise`, the mean `grid`, the `lstm`'s, and `colour`."""
        total, (count, heights) = np.where(self._heads[0] > 1e-4, self._heads[0], np.nan), self._grids
        radii, facing, noise = self._heads[1:] / [total, total, total**2]
        # What few of the frames show is most often the rim of something in the way.
        grid = heights / np.where(count > 0.1 * count.max(), count, np.nan)
        cues = {"radii": radii, "facing": np.nan_to_num(facing), "noise": np.nan_to_num(noise), "grid": grid}
        cues |= {"lstm": self._lstm.neutral(), **self.colour.cues()}
        return {name: cue.astype(np.float32) for name, cue in cues.items()}
