"""Learning from incorrect examples or from clinicians' scores which deviations matter.

Both models are linear in sizes of deviations, with no negative weight, so a larger fault cannot score higher.
"""

from typing import Self

import numpy as np

from body4d.rehab.scoring.alignment import Curves
from body4d.rehab.scoring.normative_band import Deviations
from body4d.temporal.estimator import Estimator
from sensors.core.arrays import Array

_LOGISTIC_PENALTY = 15.0
_RIDGE_PENALTY = 0.5
# Radians or logarithms to about one standard deviation, for the rest, the swing and the range of each direction.
_SHAPE_SCALES = np.array([10.0, 20.0, 2.0])[:, None, None]


def sizes_of(deviations: Deviations) -> Array:
    """(..., features): how far each thing is too high, how far it is too low, and how far the movement falls short."""
    shape = (deviations.shape * _SHAPE_SCALES).reshape(*deviations.shape.shape[:-3], -1)
    signed, movement = np.concatenate([deviations.posture_z, shape], axis=-1), deviations.movement_z
    sizes = np.concatenate([signed, -signed, movement.max(axis=-2), -movement.min(axis=-2)], axis=-1)
    shortfall = -4 * np.log(np.minimum(deviations.height, 1))
    return np.concatenate([np.log1p(np.maximum(sizes, 0)), shortfall[..., None]], axis=-1)


def shakiness(curves: Curves) -> Array:
    return 2 * np.log(0.1 + curves.unsteadiness)


class QualityModel(Estimator):
    """`badness` is the log-odds of being incorrect, or a clinician's score with its sign turned."""

    def fit_labels(self, sizes: Array, incorrect: Array) -> Self:
        from scipy.optimize import minimize
        from scipy.special import expit

        self.centre_ = (sizes[incorrect].mean(axis=0) + sizes[~incorrect].mean(axis=0)) / 2
        signs = np.where(incorrect, 1.0, -1.0)
        signed = np.column_stack([np.ones(len(sizes)), sizes - self.centre_]) * signs[:, None]
        # How many of each kind were recorded says nothing of how often a patient will do it wrong.
        shares = 0.5 / np.where(incorrect, incorrect.mean(), 1 - incorrect.mean())

        def loss(weights: Array) -> tuple[float, Array]:
            margins, pull = signed @ weights, _LOGISTIC_PENALTY * np.append(0, weights[1:])
            return shares @ np.logaddexp(0, -margins) + pull @ weights / 2, pull - (shares * expit(-margins)) @ signed

        bounds = [(None, None), *[(0, None)] * sizes.shape[1]]
        best = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
        self.offset_, self.weights_ = float(best[0]), best[1:]
        return self

    def fit_scores(self, sizes: Array, scores: Array) -> Self:
        from scipy.optimize import nnls

        self.centre_, self.offset_ = sizes.mean(axis=0), -float(scores.mean())
        centred = sizes - self.centre_
        penalty = np.sqrt(_RIDGE_PENALTY * (centred**2).sum(axis=1).mean() + 1e-9) * np.eye(sizes.shape[1])
        self.weights_ = nnls(np.vstack([centred, penalty]), np.append(scores.mean() - scores, penalty[0] * 0))[0]
        return self

    def badness(self, sizes: Array) -> Array:
        return (sizes - self.centre_) @ self.weights_ + self.offset_
