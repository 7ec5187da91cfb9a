"""Build MediaPipe's hand bundle for the tests, from the models in its makers' wheel: hand_bundle.py WHEEL FOLDER."""

import sys
from pathlib import Path
from zipfile import ZipFile

from mediapipe_test_models import lite, with_normalisation

PARTS = {
    "hand_detector": "palm_detection/palm_detection_full",
    "hand_landmarks_detector": "hand_landmark/hand_landmark_full",
}

with ZipFile(sys.argv[1]) as wheel, ZipFile(Path(sys.argv[2], "hand.task"), "w") as bundle:
    for name, source in PARTS.items():
        data = bytearray(wheel.read(f"mediapipe/modules/{source}.tflite"))
        model = lite.ModelT.InitFromObj(lite.Model.GetRootAsModel(data, 0))
        bundle.writestr(f"{name}.tflite", with_normalisation(model, 0.0, 255.0))
