"""What the frames of one face add up to."""

import numpy as np

from body4d.learning.identity import Template
from face4d.curves import facial_curves
from face4d.recognition.grid import GRID_SHAPE
from face4d.recognition.head import COLUMNS, ROWS
from face4d.recognition.lstm import GridLstm
from face4d.recognition.measuring import Sight

# Frames closer in time than this add little but cost.
LEAST_SECONDS_APART = 0.06
_LEAST_FACING = 0.05


class Evidence:
    """Gathers the faces of one person, in fixed memory. With `memory`, a frame fades over about that many seconds."""

    def __init__(self, memory: float = np.inf) -> None:
        self.memory = memory
        self.frames, self.time = 0, -np.inf
        self._heads = np.zeros((4, ROWS, COLUMNS))
        self._grids = np.zeros((2, *GRID_SHAPE))
        self._lstm = GridLstm()

    def add(self, sight: Sight) -> None:
        if self.frames:
            fading = np.exp(-abs(sight.time - self.time) / self.memory)
            self._heads *= np.array([fading, fading, fading, fading**2])[:, None, None]
            self._grids *= fading
        weights = np.maximum(sight.facing - _LEAST_FACING, 0) ** 2
        self._heads += weights * [
            np.ones(weights.shape),
            np.nan_to_num(sight.radii),
            sight.facing,
            weights * sight.noise,
        ]
        self._grids += [np.isfinite(sight.grid), np.nan_to_num(sight.grid)]
        self._lstm.step(sight.grid)
        self.frames, self.time = self.frames + 1, sight.time

    def template(self) -> Template:
        """The cues so far: the head's `radii`, `facing` and `noise`, the mean `grid`, the `lstm`'s, and the curves."""
        total, (count, heights) = np.where(self._heads[0] > 1e-4, self._heads[0], np.nan), self._grids
        radii, facing, noise = self._heads[1:] / [total, total, total**2]
        # What few of the frames show is most often the rim of something in the way.
        grid = heights / np.where(count > 0.1 * count.max(), count, np.nan)
        cues = {"radii": radii, "facing": np.nan_to_num(facing), "noise": np.nan_to_num(noise), "grid": grid}
        cues |= {"lstm": self._lstm.neutral(), **facial_curves(grid)}
        return {name: cue.astype(np.float32) for name, cue in cues.items()}
