"""Analyse people in 3D over time."""

from pkgutil import resolve_name
from typing import Any

# Imported on first use, so that each job loads only the libraries that it needs.
_EXPORTS = {
    "ActionRecognizer": "body4d.action",
    "EmotionRecognizer": "body4d.emotion.recognizer",
    "Event": "body4d.learning.online.recognizer",
    "ExerciseScorer": "body4d.rehab.scorer",
    "GaitRecognizer": "body4d.gait.recognizer",
    "Gallery": "body4d.reid.gallery",
    "OnlineRecognizer": "body4d.learning.online.recognizer",
    "SequenceRecognizer": "body4d.learning.recognizer",
    "ShapeIndex": "body4d.shape.search",
    "Zone": "body4d.learning.online.zone",
    "analyse_gait": "body4d.gait.analysis",
    "cluster": "body4d.temporal.dask_cluster",
    "evaluate": "body4d.learning.evaluation",
    "evaluate_detection": "body4d.learning.online.evaluation",
    "fit_body": "body4d.shape.fitting",
    "load_model": "body4d.learning.model_file",
    "measure_body": "body4d.shape.measures",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'body4d' has no attribute {name!r}")
    return resolve_name(f"{_EXPORTS[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
