"""Find, track, fuse and recognise faces in depth and scans."""

from pkgutil import resolve_name
from typing import Any

# Imported on first use, so that each job loads only the libraries that it needs.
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
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'face4d' has no attribute {name!r}")
    return resolve_name(f"{_EXPORTS[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
