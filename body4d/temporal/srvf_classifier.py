"""Classifying clips by the shape of their trajectories (Devanne and others, 2015)."""

from functools import cached_property

import numpy as np

from body4d.temporal.clips import as_count
from body4d.temporal.representation import PrototypeClassifier
from body4d.temporal.srvf import MAX_STEPS
from body4d.temporal.srvf_curves import Invariances, elastic_squares, even_roots
from sensors.arrays import Array

_SHAPE = Invariances(remove_scale=True)


class SrvfClassifier(PrototypeClassifier):
    """Classifies by elastic distances to the prototypes, between curves of `steps` steps and a length of 1.

    With `integrate`, the curve is the running sum of the frames. That suits views that hold velocities already,
    and lets posture count. Without it the frames are the curve, and only the way it moves counts.
    """

    def __init__(self, steps: int = 32, components: int = 32, integrate: bool = True, max_prototypes: int = 1024):
        self.steps = steps
        self.components = components
        self.integrate = integrate
        self.max_prototypes = max_prototypes

    def _describe(self, clips: list[Array]) -> Array:
        if self.integrate:
            clips = [np.concatenate([0 * clip[:1], clip.cumsum(axis=0)]) for clip in clips]
        return even_roots(clips, as_count(self.steps, "steps", 1, MAX_STEPS), _SHAPE)

    @cached_property
    def _references(self) -> Array:
        return self.prototypes_.astype(np.float64)

    def _compare(self, descriptions: Array | None) -> Array:
        prototypes = self._references
        queries = prototypes if descriptions is None else descriptions.astype(np.float64)
        squares = np.zeros((len(queries), len(prototypes)))
        rows, columns = np.triu_indices(len(squares), 1) if descriptions is None else np.nonzero(squares == 0)
        squares[rows, columns] = elastic_squares(queries, prototypes, rows, columns, _SHAPE)
        return np.sqrt(squares + squares.T if descriptions is None else squares)
