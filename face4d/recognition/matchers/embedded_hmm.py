"""The embedded hidden Markov model (Nefian and Hayes, 1999) of the grid's blocks.

Its super-states follow each other from the forehead to the chin, and each holds a chain of states from left to right.
All transitions are equally likely, and all states share one variance, since one template cannot tell more.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from body4d.learning.identity import Template
from face4d.recognition.grid import LEAST_SHARED, interpolated, usual_grid
from face4d.recognition.matchers.pairwise import Pairwise
from sensors.core.arrays import Array

_BLOCK, _STRIDE, _FREQUENCIES = 8, 2, 4
_SUPER_STATES, _STATES, _ROUNDS = 11, 9, 2


class EmbeddedHmm(Pairwise):
    """How well the probe's blocks fit each template's model, along their best path through its states."""

    def features(self, template: Template) -> Array:
        """(super-states, states, coefficients) means, by Viterbi training from an even division."""
        blocks, trust = _blocks(template["grid"])
        rows, columns = np.meshgrid(np.arange(len(trust)), np.arange(trust.shape[1]), indexing="ij")
        outer, inner = rows * _SUPER_STATES // len(trust), columns * _STATES // trust.shape[1]
        for _ in range(_ROUNDS):
            totals = _chained(_costs(blocks, trust, _means(blocks, trust, outer, inner)))
            chosen = _path(_chained(totals[..., -1, -1]))
            outer, inner = chosen[rows], np.array([_path(totals[row, state]) for row, state in enumerate(chosen)])
        return _means(blocks, trust, outer, inner)

    def likeness(self, probe: Template, places: Array) -> Array:
        blocks, trust = _blocks(probe["grid"])
        if trust.sum() * _STRIDE**2 < LEAST_SHARED:
            return np.full(len(places), np.nan)
        rows = np.array([_chained(_costs(blocks, trust, means))[..., -1, -1] for means in self.features_[places]])
        return -2 * np.log(_chained(rows)[:, -1, -1] / trust.sum() + 1e-9)


def _blocks(grid: Array) -> tuple[Array, Array]:
    """Each block's low DCT coefficients but the mean, as a unit vector, and how much the block counts."""
    from scipy.fft import dctn

    usual = usual_grid()
    heights, trust = (
        sliding_window_view(picture, (_BLOCK, _BLOCK))[::_STRIDE, ::_STRIDE]
        for picture in (interpolated(grid) - usual.heights, np.isfinite(grid) * usual.trust)
    )
    low = dctn(heights, axes=(2, 3), norm="ortho")[..., :_FREQUENCIES, :_FREQUENCIES]
    low = (low * np.hypot(*np.indices(low.shape[2:]))).reshape(*low.shape[:2], -1)[..., 1:]
    return low / (np.linalg.norm(low, axis=-1, keepdims=True) + 1e-9), trust.mean(axis=(2, 3)) ** 2


def _means(blocks: Array, trust: Array, outer: Array, inner: Array) -> Array:
    sums = np.zeros((_SUPER_STATES, _STATES, blocks.shape[-1]))
    np.add.at(sums, (outer, inner), blocks * trust[..., None])
    return sums / (np.linalg.norm(sums, axis=-1, keepdims=True) + 1e-9)


def _costs(blocks: Array, trust: Array, means: Array) -> Array:
    """(rows, super-states, columns, states): the negative log likelihood of each block, up to a constant."""
    return trust[:, None, :, None] * (1 - blocks[:, None] @ means.mT)


def _chained(costs: Array) -> Array:
    """Viterbi's least totals for (..., steps, states) costs, from the first state, going on by at most one a step."""
    totals = np.full(costs.shape, np.inf)
    totals[..., 0, 0] = costs[..., 0, 0]
    for step in range(1, costs.shape[-2]):
        before = totals[..., step - 1, :].copy()
        before[..., 1:] = np.minimum(before[..., 1:], before[..., :-1])
        totals[..., step, :] = before + costs[..., step, :]
    return totals


def _path(totals: Array) -> Array:
    """The state at each step of the best path that ends in the last state."""
    states = [totals.shape[1] - 1]
    for before in totals[-2::-1]:
        state = states[-1]
        states.append(state - 1 if state and before[state - 1] < before[state] else state)
    return np.array(states[::-1])
