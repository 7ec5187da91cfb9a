"""Frames a second from depth or landmarks to events, pushed one at a time as a camera would."""

import numpy as np
from common import best_time, data_folder, dataset, print_header, print_row
from face_people import ict_model

from body4d import OnlineRecognizer
from face4d import ExpressionRecognizer
from sensors import DepthSequence, SurfaceSequence
from sensors.simulation.depth_camera import DepthCamera
from sensors.simulation.expressions import EXPRESSIONS, perform, simulate_expressions


def frames_a_second(model: ExpressionRecognizer, stream: object) -> str:
    online, frames = OnlineRecognizer(model), list(stream)
    return f"{len(frames) / best_time(lambda: list(online.detect(frames)), 2)[0]:.0f}"


if __name__ == "__main__":
    person = ict_model(data_folder("ict-facekit")).random_person(50)
    filmed = perform(person, [*EXPRESSIONS], 50, pause=(0.3, 0.6), sensor=DepthCamera()).depth
    depth = DepthSequence([filmed.raw(frame) for frame in range(len(filmed))], filmed.camera, times=filmed.times)
    print_header("Job", "Speed")
    dense = ExpressionRecognizer().fit(simulate_expressions(2))
    print_row("640 x 576 depth to events, frames/s", frames_a_second(dense, depth))

    clips = dataset("buhmap")
    model = ExpressionRecognizer().fit(clips)
    landmarks = SurfaceSequence(landmarks=np.concatenate([clip.landmarks for clip in clips[:40:2]]), rate=30)
    print_row("Landmarks to events, frames/s", frames_a_second(model, landmarks))
