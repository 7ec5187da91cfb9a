"""Scores with their uncertainty."""

import numpy as np

from sensors.core.arrays import Array


def share_interval(hits: Array, groups: Array | None = None) -> tuple[float, float]:
    """A 95% interval for the share of True, allowing for clips of one person being alike.

    It is Wilson's interval at the effective sample size of Korn and Graubard (1998), never above the true size.
    """
    from scipy.special import stdtrit

    share, size, normal = float(np.mean(hits)), float(len(hits)), 1.959964
    if groups is not None and (count := len(np.unique(groups))) > 1:
        residuals = np.bincount(np.unique(groups, return_inverse=True)[1], weights=hits - share)
        variance = count / (count - 1) * (residuals @ residuals) / size**2
        if variance > 0:
            size = min(size, share * (1 - share) / variance * (normal / stdtrit(count - 1, 0.975)) ** 2)
    centre = (share + normal**2 / (2 * size)) / (1 + normal**2 / size)
    half = normal / (1 + normal**2 / size) * np.sqrt(share * (1 - share) / size + (normal / (2 * size)) ** 2)
    return max(0.0, min(share, float(centre - half))), min(1.0, max(share, float(centre + half)))


def calibration_error(hits: Array, confidences: Array, bins: int = 10) -> float:
    """The mean gap between stated confidence and actual accuracy, over equal-width bins of confidence."""
    which = np.minimum((confidences * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, weights=hits - confidences)).sum() / len(hits))


def spearman(truth: Array, estimates: Array) -> float:
    """The rank correlation. NaN if either is constant."""
    from scipy.stats import spearmanr

    return float(spearmanr(truth, estimates)[0]) if np.ptp(truth) and np.ptp(estimates) else np.nan
