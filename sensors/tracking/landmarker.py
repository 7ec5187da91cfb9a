"""MediaPipe's landmarkers for bodies, hands and faces, with arrays in and out."""

import io
import os
import sys
import threading
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sensors.core.arrays import Array
from sensors.core.camera import HALF_TURN
from sensors.core.errors import InputError, refusing, require
from sensors.tracking.bundles import read_bundle

_FACE_OUTPUTS = {"output_face_blendshapes": True, "output_facial_transformation_matrixes": True}
_COUNT_MILLISECONDS = 250
# MediaPipe smooths a lone body's path, which makes it lag. Between pictures this far apart, its filter does nothing.
_UNSMOOTHED_MILLISECONDS = 600_000
# It also low-passes a lone body's visibility, whatever the clock says. Each picture gets this weight.
_VISIBILITY_WEIGHT = 0.1
# Places among the outputs of the pose network.
_MASK, _HEAT_MAP = 2, 3
_BLANK = np.zeros((64, 64, 3), np.uint8)
_warmed: set[str] = set()
# Two threads that silenced standard error at once could leave it silent.
_silencing = threading.Lock()


@dataclass(frozen=True)
class Detection:
    """A body, hand or face in one picture.

    Attributes:
        pixels: (points, 2) columns and rows, with (0, 0) at the centre of the top left pixel.
        shape: (points, 3) with x to the picture's right, y up and z towards the camera. A body or a hand is in
            rough metres about its own middle, and a face is in pixels.
        confidence: (points,) from 0 to 1.
        side: for a hand, `left` or `right`.
        side_score: the probability of that side.
        blendshapes: for a face, strengths from 0 to 1 under their ARKit names, if the bundle has that model.
        rotation: (3, 3) for a face, from the head's axes to the camera's, if the bundle has that model.
    """

    pixels: Array
    shape: Array
    confidence: Array
    side: str | None = None
    blendshapes: dict[str, float] | None = None
    rotation: Array | None = None
    side_score: float = 1.0


class Landmarker:
    """Finds up to `most` of `pose`, `hand` or `face` in the successive pictures of one view."""

    def __init__(self, model: str, most: int, bundle: str | None = None) -> None:
        self._mediapipe = require("mediapipe", "video")
        self._model = model
        self._clock = 0
        self._time: float | None = None
        self._visibility: Array | None = None
        weights = read_bundle(model, bundle)
        if model == "pose":
            weights = _without_segmentation(weights)
        with _silencing, _without_native_logs():
            if model not in _warmed:
                # One more line is logged at the first find, so a throwaway that accepts anything makes it now.
                with self._create(weights, 1, least=0.0) as throwaway:
                    throwaway.detect_for_video(self._image(_BLANK), 0)
                _warmed.add(model)
            self._tasks: list[Any] = []
            self._close = weakref.finalize(self, _close, self._tasks)
            self._weights, self._most, self._counted = weights, most, -_COUNT_MILLISECONDS
            # With room for another face, MediaPipe searches every picture, which costs a seventh of its time. So it
            # follows one face, until its detector alone, run now and then, counts two.
            self._counter = self._face_detector() if model == "face" and most > 1 else None
            self._start(1 if self._counter else most)

    def detect(self, colour: Array, time: float) -> list[Detection]:
        """What is in an RGB picture taken at `time` seconds."""
        # MediaPipe wants whole milliseconds that always rise; true times may repeat, be negative or leap.
        if self._time is None or self._model == "pose":
            self._clock += _UNSMOOTHED_MILLISECONDS
        else:
            self._clock += round(min(max(1, 1000 * (time - self._time)), _UNSMOOTHED_MILLISECONDS))
        self._time = time
        image = self._image(colour)
        if self._counter and self._clock - self._counted >= _COUNT_MILLISECONDS:
            self._counted = self._clock
            if len(self._counter.detect(image).detections) > 1:
                self._counter = None
                with _silencing, _without_native_logs():
                    self._start(self._most)
        result = self._task.detect_for_video(image, self._clock)
        height, width = colour.shape[:2]
        found = []
        for place, marks in enumerate(getattr(result, f"{self._model}_landmarks")):
            points, side, blendshapes, rotation = _points(marks) * [width, height, width], None, None, None
            score = 1.0
            if self._model == "face":
                shape, confidence = points, np.ones(len(marks))
                if result.face_blendshapes:
                    # The first is `_neutral`, which is no movement.
                    blendshapes = {each.category_name: each.score for each in result.face_blendshapes[place][1:]}
                    rotation = result.facial_transformation_matrixes[place][:3, :3]
            elif self._model == "hand":
                hand = result.handedness[place][0]
                shape, side = _points(result.hand_world_landmarks[place]), hand.category_name.lower()
                confidence, score = np.ones(len(marks)), hand.score
            else:
                shape = _points(result.pose_world_landmarks[place])
                confidence = np.array([mark.visibility for mark in marks])
            found.append(
                Detection(points[:, :2] - 0.5, shape * HALF_TURN, confidence, side, blendshapes, rotation, score)
            )
        return self._without_lag(found) if self._model == "pose" and self._most == 1 else found

    def close(self) -> None:
        self._close()

    def _without_lag(self, found: list[Detection]) -> list[Detection]:
        """The lone body with this picture's own visibility, by inverting MediaPipe's filter."""
        before, self._visibility = self._visibility, found[0].confidence if found else None
        if before is None or not found:
            return found
        own = before + (found[0].confidence - before) / _VISIBILITY_WEIGHT
        return [replace(found[0], confidence=own.clip(0, 1))]

    def _start(self, most: int) -> None:
        self._task = self._create(self._weights, most)
        self._tasks.append(self._task)
        self._task.detect_for_video(self._image(_BLANK), 0)

    def _face_detector(self) -> Any:
        tasks, weights = self._mediapipe.tasks, zipfile.ZipFile(io.BytesIO(self._weights)).read("face_detector.tflite")
        options = tasks.vision.FaceDetectorOptions(tasks.BaseOptions(model_asset_buffer=weights))
        self._tasks.append(tasks.vision.FaceDetector.create_from_options(options))
        return self._tasks[-1]

    def _create(self, weights: bytes, most: int, least: float = 0.5) -> Any:
        tasks, name = self._mediapipe.tasks, f"{self._model.title()}Landmarker"
        options = getattr(tasks.vision, f"{name}Options")(
            base_options=tasks.BaseOptions(model_asset_buffer=weights),
            running_mode=tasks.vision.RunningMode.VIDEO,
            **{f"num_{self._model}s": most, f"min_{self._model}_detection_confidence": least},
            **(_FACE_OUTPUTS if _has_blendshapes(weights) else {}),
        )
        try:
            return getattr(tasks.vision, name).create_from_options(options)
        except (RuntimeError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"MediaPipe refused its {self._model} bundle ({cause}); download it again") from error

    def _image(self, colour: Array) -> Any:
        if colour.ndim != 3 or colour.shape[2] != 3 or colour.dtype != np.uint8 or not colour.size:
            raise InputError(f"a picture must be (height, width, 3) RGB bytes, not {colour.shape} {colour.dtype}")
        # On padded rows MediaPipe silently finds nobody.
        return self._mediapipe.Image(self._mediapipe.ImageFormat.SRGB, np.ascontiguousarray(colour))


def _close(tasks: list[Any]) -> None:
    for task in tasks:
        try:
            task.close()
        except RuntimeError:
            # Python is ending, and has stopped MediaPipe's thread. It would try again, and print a traceback.
            task._handle = None


def _without_segmentation(weights: bytes) -> bytes:
    """A pose bundle whose network leaves out the person's mask, which is a third of its work and is never asked for.

    The mask's place among the outputs is given to the heat map. XNNPACK then drops the layers that lead nowhere.
    """
    from mediapipe.tasks.metadata.schema_py_generated import Model

    name, edited = "pose_landmarks_detector.tflite", io.BytesIO()
    damaged = "MediaPipe's pose bundle is damaged; download it again"
    with refusing(damaged), zipfile.ZipFile(io.BytesIO(weights)) as bundle, zipfile.ZipFile(edited, "w") as copy:
        network = bytearray(bundle.read(name))
        outputs = Model.GetRootAs(network).Subgraphs(0).OutputsAsNumpy()
        outputs[_MASK] = outputs[_HEAT_MAP]
        for entry in bundle.namelist():
            copy.writestr(entry, network if entry == name else bundle.read(entry))
    return edited.getvalue()


def _has_blendshapes(weights: bytes) -> bool:
    return "face_blendshapes.tflite" in zipfile.ZipFile(io.BytesIO(weights)).namelist()


def _points(marks: list[Any]) -> Array:
    return np.array([[mark.x for mark in marks], [mark.y for mark in marks], [mark.z for mark in marks]]).T


@contextmanager
def _without_native_logs() -> Iterator[None]:
    """MediaPipe's C++ writes notices straight to standard error, and has no switch for them."""
    if sys.platform == "win32" and os.isatty(2):
        # Python goes on writing as to a console, so a progress bar that was drawn meanwhile would fail for good.
        yield
        return
    sys.stderr.flush()
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
