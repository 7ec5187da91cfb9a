"""Principal, independent and discriminant components of the maps of depth and normals, for partly seen heads."""

import warnings
from collections.abc import Sequence
from functools import cache
from typing import Self

import numpy as np

from body4d.learning.identity import Template
from body4d.surface.raster import blurred
from face4d.recognition.matchers.pairwise import Pairwise
from face4d.recognition.matchers.region_icp import cell_weights
from face4d.recognition.spherical_map import completed, usual_head
from sensors.core.arrays import Array, lengths

_COMPONENTS, _REPEAT_COMPONENTS, _MOST_LEARNED = 96, 12, 400
_INDEPENDENT_COMPONENTS = 48
# The free face model counts as this many enrolled people, so that a small gallery still has components.
_MODEL_PEOPLE = 20
# The metres by which depth, and its change from cell to cell, may be off.
_DEPTH_MISFIT, _SLOPE_MISFIT = 0.004, 0.0006


class Subspace(Pairwise):
    """The cosine between two heads' weights of the components, in the directions that the probe shows.

    Args:
        discriminant: discount what varies within one person: pose, expression, and how their templates differ.
    """

    def __init__(self, discriminant: bool = False) -> None:
        self.discriminant = discriminant

    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        identity, nuisance = _model_maps()
        self.between_, self.within_ = identity, nuisance if self.discriminant else nuisance[:0]
        some = slice(None, None, len(templates) // _MOST_LEARNED + 1)
        vectors, trust = np.array([_vector(template) for template in templates[some]]).swapaxes(0, 1)
        self._learn(vectors, trust, people[some])
        return super().fit(templates, people)

    def _learn(self, vectors: Array, trust: Array, people: Array) -> None:
        self.centre_ = (vectors * trust).sum(axis=0) / (trust.sum(axis=0) + 3)
        vectors = (vectors - self.centre_) * np.minimum(4 * trust, 1)
        if self.discriminant:
            same = (people[:, None] == people).astype(np.float32)
            repeats = vectors - same @ vectors / same.sum(axis=1, keepdims=True)
            self.within_ = np.r_[self.within_, _components(repeats / len(repeats) ** 0.5, _REPEAT_COMPONENTS)]
            vectors = (vectors - repeats)[np.unique(people, return_index=True)[1]]
        spread = np.r_[vectors, _MODEL_PEOPLE**0.5 * self.between_] / (len(vectors) + _MODEL_PEOPLE) ** 0.5
        self.between_ = _components(spread, _COMPONENTS)

    def features(self, template: Template) -> Array:
        return self._placed(template)[0]

    def likeness(self, probe: Template, places: Array) -> Array:
        own, information = self._placed(probe)
        # Directions that the probe shows well count alike, and those that it hides count for nothing.
        strengths, axes = np.linalg.eigh(information)
        axes = axes * (np.maximum(strengths, 0) / (np.maximum(strengths, 0) + 10)) ** 0.5
        own, others = own @ axes, self.features_[places] @ axes
        return others @ own / np.sqrt((others**2).sum(axis=1) * (own @ own) + 1e-12)

    def _placed(self, template: Template) -> tuple[Array, Array]:
        """The likeliest weights of the components, and the information matrix behind them."""
        (vector, trust), count = _vector(template), len(self.between_)
        rows = np.concatenate([self.between_, self.within_, [vector - self.centre_]])
        rows *= np.sqrt(trust)
        products = (rows @ rows.T).astype(float)
        own, mixed = np.r_[:count, -1], products[count:-1]
        explained = mixed[:, own].T @ np.linalg.solve(mixed[:, count:-1] + np.eye(len(mixed)), mixed[:, own])
        products = products[np.ix_(own, own)] - explained
        return np.linalg.solve(products[:-1, :-1] + np.eye(count), products[-1, :-1]), products[:-1, :-1]


class IndependentComponents(Subspace):
    """The components are maps that are independent over the cells, and so local (Bartlett, Movellan and Sejnowski)."""

    def _learn(self, vectors: Array, trust: Array, people: Array) -> None:
        from sklearn.decomposition import FastICA
        from sklearn.exceptions import ConvergenceWarning

        super()._learn(vectors, trust, people)
        principal = self.between_[:_INDEPENDENT_COMPONENTS].astype(float)
        # The maps span the same space at every round, so stopping early does no harm.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            ica = FastICA(max_iter=50, random_state=0).fit(principal.T)
        self.between_ = (lengths(ica.mixing_.T)[:, None] * ica.components_ @ principal).astype(np.float32)


@cache
def _model_maps() -> tuple[Array, Array]:
    """How people differ, and how one person's head does."""
    usual = usual_head()
    return _maps(usual.identity), _maps(np.r_[2 * usual.motions, usual.expressions])


def _maps(departures: Array) -> Array:
    """(..., features): the depth and the two slopes of the normal, in every other row and column."""
    usual = usual_head()
    smooth = blurred(departures * usual.slant, np.ones(usual.slant.shape), 0.7)[0]
    maps = (smooth / _DEPTH_MISFIT, *np.gradient(smooth / _SLOPE_MISFIT, axis=(-2, -1)))
    return np.concatenate([m[..., ::2, ::2][..., usual.compared[::2, ::2]] for m in maps], axis=-1, dtype=np.float32)


def _vector(template: Template) -> tuple[Array, Array]:
    usual = usual_head()
    trust = (cell_weights(template) * template["facing"] / (1 + template["noise"] / 0.0015**2))[::2, ::2][
        usual.compared[::2, ::2]
    ]
    return _maps(completed(template["radii"]) - usual.radii), np.tile(trust, 3).astype(np.float32)


def _components(rows: Array, count: int) -> Array:
    """At most `count` rows that have nearly the same `rows.T @ rows`."""
    return (np.linalg.eigh(rows @ rows.T)[1][:, : -count - 1 : -1].T @ rows).astype(np.float32)
