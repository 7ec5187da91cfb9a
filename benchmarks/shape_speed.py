"""Speed of fitting a body."""

import tempfile
from pathlib import Path

import numpy as np
from common import best_time, data_folder, print_header, print_row

from body4d.shape import fit_body, measure_body
from sensors import DepthSequence, SurfaceSequence, load, load_dataset
from sensors.models.rig import USUAL
from sensors.simulation import DepthCamera, Figure, room, simulate_walk

figure = Figure.random(7).dressed(0.002)
filmed = DepthCamera().record(figure.moving(figure.turn(120, (0, -1, -2.5)), 30, [room()]))
recordings = {
    "Kinect v1, a gesture": load_dataset(data_folder("utd-mhad"))[300],
    "Kinect v2, an exercise": load_dataset(data_folder("kimore"))[20][:1000],
    "Markers, a walk": load(data_folder("clinical-gait") / "aged" / "ExampleFile.c3d"),
    "Ten minutes of walking, simulated": simulate_walk(seconds=600),
    "Depth, 640 x 576, simulated": DepthSequence(np.array([filmed.raw(n) for n in range(120)]), filmed.camera, 30),
    "A scan, simulated": SurfaceSequence([figure.scan(USUAL)]),
}
print_header("Recording", "Frames", "Fit, s", "Frames/s", "Measure, ms", "Write glTF, ms")
with tempfile.TemporaryDirectory() as folder:
    for name, recording in recordings.items():
        seconds, fit = best_time(lambda recording=recording: fit_body(recording), 2)
        measuring = best_time(lambda fit=fit: measure_body(fit))[0]
        writing = best_time(lambda fit=fit: fit.save(Path(folder) / "body.glb", True))[0]
        print_row(
            name,
            len(recording),
            f"{seconds:.2f}",
            f"{len(recording) / seconds:.0f}",
            f"{1000 * measuring:.0f}",
            f"{1000 * writing:.0f}",
        )
