"""Find, track, fuse and recognise faces in depth and scans."""

from sensors.lazy import lazy_exports

_EXPORTS = {
    "ExpressionRecognizer": "face4d.expression.recognizer",
    "Face": "face4d.face",
    "FaceFuser": "face4d.fusion",
    "FaceGallery": "face4d.recognition.gallery",
    "FaceTracker": "face4d.tracking",
    "FaceWatcher": "face4d.recognition.watching",
    "analyse_expression": "face4d.expression.analysis",
    "build_model": "face4d.building",
    "evaluate_faces": "face4d.recognition.gallery",
    "find_face": "face4d.finding",
    "find_faces": "face4d.finding",
    "fit_model": "face4d.fitting",
    "fuse_faces": "face4d.fusion",
    "measure_face": "face4d.expression.measuring",
}
__all__, __getattr__, __dir__ = lazy_exports(__name__, _EXPORTS)
