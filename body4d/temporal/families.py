"""The tables of representations and distances. A new family takes one line in each that it belongs to."""

from collections.abc import Callable, Iterable
from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from body4d.temporal.clips import as_clips, choice
from body4d.temporal.estimator import clone
from body4d.temporal.representation import Representation
from body4d.temporal.workers import on_cluster, spread
from sensors.arrays import Array
from sensors.errors import InputError

_BANDS, _LEAST_BAND = 64, 16

# Entries are imported on first use, so that one family never pays for another's libraries.
METHODS = {
    "dtw": "body4d.temporal.dtw:DtwClassifier",
    "srvf": "body4d.temporal.srvf_classifier:SrvfClassifier",
    "covariance": "body4d.temporal.covariances:CovarianceClassifier",
    "lds": "body4d.temporal.lds_classifier:LdsClassifier",
    "phase": "body4d.temporal.phase:PhaseClassifier",
    "hmm": "body4d.temporal.hmm_classifier:HmmClassifier",
    "lstm": "body4d.temporal.lstm_classifier:LstmClassifier",
}

# Each function takes checked clips `a`, `b` or None, and options.
METRICS: dict[str, tuple[str, dict[str, Any]]] = {
    "dtw": ("body4d.temporal.dtw:dtw_distances", {}),
    "srvf": ("body4d.temporal.srvf:srvf_distances", {}),
    "covariance": ("body4d.temporal.covariances:covariance_distances", {"metric": "log-euclidean"}),
    "log-euclidean": ("body4d.temporal.covariances:covariance_distances", {"metric": "log-euclidean"}),
    "affine-invariant": ("body4d.temporal.covariances:covariance_distances", {"metric": "affine-invariant"}),
    "stein": ("body4d.temporal.covariances:covariance_distances", {"metric": "stein"}),
    "bures": ("body4d.temporal.gram:fixed_rank_distances", {"metric": "bures"}),
    "bonnabel-sepulchre": ("body4d.temporal.gram:fixed_rank_distances", {"metric": "bonnabel-sepulchre"}),
    "lds": ("body4d.temporal.lds:lds_distances", {"metric": "geodesic"}),
    "geodesic": ("body4d.temporal.lds:lds_distances", {"metric": "geodesic"}),
    "projection": ("body4d.temporal.lds:lds_distances", {"metric": "projection"}),
    "martin": ("body4d.temporal.lds:lds_distances", {"metric": "martin"}),
    "phase": ("body4d.temporal.phase:phase_distances", {}),
}


def make_representation(method: str | Representation) -> Representation:
    """A new, unfitted representation from its name in `METHODS` or from an example of it."""
    if isinstance(method, Representation):
        return clone(method)
    return resolve_name(choice(METHODS, method.lower(), "method"))()


def pairwise(
    a: Iterable[ArrayLike], b: Iterable[ArrayLike] | None = None, metric: str = "dtw", **options: Any
) -> Array:
    """The (len(a), len(b)) distances between lists of (frames, channels) clips of any lengths.

    Without `b`, those within `a`. `metric` is a name in `METRICS`, and `options` go to its function,
    such as `band` for DTW, `remove_scale` for SRVF or `order` for the measures between linear systems.
    """
    function, fixed = choice(METRICS, metric.lower().replace("_", "-"), "metric")
    first = as_clips(a)
    second = None if b is None or b is a else as_clips(b, first[0].shape[1] if first else None)
    if not first or (second is not None and not second):
        raise InputError("there are no clips to compare")
    distances = partial(resolve_name(function), **fixed, **options)
    return _in_bands(distances, first, second) if on_cluster() else distances(first, second)


def _in_bands(distances: Callable[..., Array], a: list[Array], b: list[Array] | None) -> Array:
    """Some rows for each worker. Within one list, only the part above the diagonal is computed."""
    height = max(len(a) // _BANDS, _LEAST_BAND)
    tops, result = range(0, len(a), height), np.zeros((len(a), len(b or a)))
    for top, band in zip(tops, spread(partial(_band, distances, a, b, height), tops, len(tops)), strict=True):
        result[top : top + height, -band.shape[1] :] = band
    if b is None:
        result = np.triu(result, 1)
        result += result.T
    return result


def _band(distances: Callable[..., Array], a: list[Array], b: list[Array] | None, height: int, top: int) -> Array:
    return distances(a[top : top + height], b or a[top:])
