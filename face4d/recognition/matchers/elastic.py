"""Facial curves, compared by their square-root velocity functions."""

from collections.abc import Sequence

import numpy as np

from body4d.learning.identity import Template
from body4d.temporal.srvf.distances import srvf_partial_distances
from face4d.geometry.curves import facial_curves
from face4d.recognition.matchers.pairwise import Pairwise, weighted_mean
from sensors.core.arrays import Array

CURVE_KINDS = ("iso-depth", "iso-radius", "iso-geodesic", "radial", "central", "horizontal")


class ElasticCurves(Pairwise):
    """The mean log of the elastic distance between matching curves of these kinds, over the parts that both faces show.

    Loops are not turned, since the pose has already set where they start.
    """

    def __init__(self, kinds: Sequence[str] = CURVE_KINDS) -> None:
        self.kinds = kinds

    def features(self, template: Template) -> Array:
        return np.concatenate([curves.reshape(-1, 3) for curves in self._curves(template)])

    def _curves(self, template: Template) -> list[Array]:
        curves = facial_curves(template["grid"].astype(float))
        return [curves[kind].astype(np.float32) for kind in self.kinds]

    def likeness(self, probe: Template, places: Array) -> Array:
        enrolled, start, logs, shares = self.features_[places], 0, [], []
        for own in self._curves(probe):
            others = enrolled[:, start : (start := start + own.size // 3)].reshape(-1, *own.shape)
            distances, share = srvf_partial_distances(own, others)
            logs.append(np.log(distances / np.sqrt(np.maximum(share, 1e-9)) + 0.005))
            shares.append(share * own.shape[1])
        return -2.5 - weighted_mean(np.hstack(logs), np.hstack(shares), 10)
