"""Representations of plain (frames, channels) arrays: distances, averages and classifiers."""

from body4d.temporal.covariances import CovarianceClassifier, covariance, covariance_hierarchy
from body4d.temporal.dtw import DtwClassifier, dtw_barycentre, dtw_distance, dtw_path
from body4d.temporal.families import METHODS, METRICS, pairwise
from body4d.temporal.spd import spd_distances

__all__ = [
    "METHODS",
    "METRICS",
    "CovarianceClassifier",
    "DtwClassifier",
    "covariance",
    "covariance_hierarchy",
    "dtw_barycentre",
    "dtw_distance",
    "dtw_path",
    "pairwise",
    "spd_distances",
]
