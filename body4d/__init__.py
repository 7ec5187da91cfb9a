"""Analyse people in 3D over time."""

from sensors.lazy import lazy_exports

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
__all__, __getattr__, __dir__ = lazy_exports(__name__, _EXPORTS)
