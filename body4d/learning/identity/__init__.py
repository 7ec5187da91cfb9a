"""Telling people apart by templates, whatever these were made from: the gallery, strangers and biometric measures."""

from body4d.learning.identity.comparisons import Fusion, SequenceComparison
from body4d.learning.identity.evaluation import IdentityEvaluation, evaluate_identity
from body4d.learning.identity.fitting import Population, fit_calibration, random_searches
from body4d.learning.identity.gallery import Match, TemplateGallery
from body4d.learning.identity.modality import Comparison, Modality, Template
from body4d.learning.identity.vectors import Discriminant, MahalanobisScore

__all__ = [
    "Comparison",
    "Discriminant",
    "Fusion",
    "IdentityEvaluation",
    "MahalanobisScore",
    "Match",
    "Modality",
    "Population",
    "SequenceComparison",
    "Template",
    "TemplateGallery",
    "evaluate_identity",
    "fit_calibration",
    "random_searches",
]
