"""Counting and scoring exercises against references, and measuring mobility without any."""

from body4d.rehab.evaluation import RehabEvaluation, evaluate_scorer
from body4d.rehab.live import LiveScorer
from body4d.rehab.mobility import Mobility, measure_mobility
from body4d.rehab.results import Assessment, Fault, Repetition
from body4d.rehab.scorer import ExerciseScorer

__all__ = [
    "Assessment",
    "ExerciseScorer",
    "Fault",
    "LiveScorer",
    "Mobility",
    "RehabEvaluation",
    "Repetition",
    "evaluate_scorer",
    "measure_mobility",
]
