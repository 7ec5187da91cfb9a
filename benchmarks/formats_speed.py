"""Time to open each skeleton format, against its usual library or numpy.loadtxt.

Ours ends with a checked sequence: named joints, metres, y up, people as tracks. The peers end with raw numbers.
"""

import json
import pickle
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import c3d
import ezc3d
import numpy as np
import pybvh
from common import best_time, data_folder, print_header, print_row

from sensors import load_dataset, load_tracks, save

Case = tuple[str, Path, str, Callable[[Path], Any]]


def loadtxt(separator: str, skip: int, columns: Any = None) -> Callable[[Path], Any]:
    return lambda path: np.loadtxt(path, delimiter=separator, skiprows=skip, usecols=columns)


def with_c3d(path: Path) -> Any:
    with path.open("rb") as file:
        return np.array([points for _, points, _ in c3d.Reader(file).read_frames()])


def openpose(folder: Path) -> Any:
    frames = [json.loads(path.read_text())["people"] for path in sorted(folder.iterdir())]
    return [np.array([person["pose_keypoints_2d"] for person in people]) for people in frames]


def azure(path: Path) -> Any:
    return np.array([body["joint_positions"] for f in json.loads(path.read_text())["frames"] for body in f["bodies"]])


def ntu(path: Path) -> Any:
    return np.loadtxt([line for line in path.read_text().splitlines() if line.count(" ") == 11])


def cases(scratch: Path) -> Iterator[Case]:
    motion, gait = data_folder("format-samples") / "motion", data_folder("clinical-gait")
    walk = gait / "norm-subjects/walkNorm_NP1001a16.c3d"
    yield "C3D, 239 points", walk, "ezc3d", lambda path: ezc3d.c3d(str(path))
    yield "C3D, 239 points", walk, "c3d", with_c3d
    yield "C3D, 18 markers", gait / "c3d-org/Capture0002.c3d", "ezc3d", lambda path: ezc3d.c3d(str(path))
    yield "TRC", motion / "trc/opencap/walk.trc", "loadtxt", loadtxt("\t", 6, range(191))
    yield "BVH", motion / "bvh/cmu_12_01_walk.bvh", "pybvh", lambda path: pybvh.read_bvh_file(path).node_positions()
    kinect = motion / "kinect-csv/student/kinect2_1.csv"
    yield "Kinect CSV", kinect, "loadtxt", loadtxt(",", 1)
    yield "MediaPipe CSV, wide", motion / "mediapipe/pose_dataset.csv", "loadtxt", loadtxt(",", 1)
    yield "MediaPipe CSV, long", motion / "mediapipe/pose_landmarks_frame.csv", "loadtxt", loadtxt(",", 1)
    yield "OpenPose folder, 2 people", motion.parent / "keypoints/openpose/cam1_json", "json", openpose

    clip = load_tracks(kinect)[0]
    long = clip.replace(positions=clip.positions[np.arange(18_000) % len(clip)], times=np.arange(18_000) / 30)
    yield "Plain CSV, 3 s", save(clip[:90], scratch / "short.csv")[0], "loadtxt", loadtxt(",", 1)
    yield "Plain CSV, 10 min", save(long, scratch / "long.csv")[0], "loadtxt", loadtxt(",", 1)
    yield "TRC, 10 min", save(long, scratch / "long.trc")[0], "loadtxt", loadtxt("\t", 6)

    bodies = [[{"body_id": 1, "joint_positions": points}] for points in (clip.positions * 1000).tolist()]
    frames = [{"timestamp_usec": 33_333 * n, "bodies": found} for n, found in enumerate(bodies)]
    (scratch / "azure.json").write_text(json.dumps({"joint_names": clip.joints, "frames": frames}))
    yield "Azure JSON (made up)", scratch / "azure.json", "json", azure
    joint = "{:.6f} {:.6f} {:.6f} 277.419 191.8218 1036.233 519.1677 -0.20594 0.05349 0.96921 -0.12391 2\n"
    text = [
        "1\n72057594037931101 0 1 1 1 1 0 0.02 0.05 2\n25\n" + "".join(joint.format(*p) for p in f)
        for f in clip.positions[:100]
    ]
    (scratch / "a.skeleton").write_text("100\n" + "".join(text))
    yield "NTU (made up)", scratch / "a.skeleton", "loadtxt", ntu
    clips = [
        {"frame_dir": str(n), "label": 1, "keypoint": clip.positions[None, :100].astype("f2")} for n in range(2000)
    ]
    (scratch / "a.pkl").write_bytes(pickle.dumps({"annotations": clips}))
    yield (
        "PYSKL, listing 2,000 clips (made up)",
        scratch / "a.pkl",
        "pickle",
        lambda path: pickle.loads(path.read_bytes()),
    )
    np.savez_compressed(scratch / "a.npz", positions=long.positions, joints=long.joints, rate=30)
    yield "NumPy .npz, 10 min", scratch / "a.npz", "numpy.load", lambda path: np.load(path)["positions"]


def main() -> None:
    warnings.simplefilter("ignore")
    print_header("Format", "Ours, ms", "Peer", "Peer, ms", "Ours / peer")
    with tempfile.TemporaryDirectory() as scratch:
        for name, path, peer, read in cases(Path(scratch)):
            ours = load_dataset if path.suffix == ".pkl" else load_tracks
            # In turns, so that both meet the same machine.
            turns = [[best_time(partial(work, path))[0] for work in (ours, read)] for _ in range(4)]
            mine, theirs = np.min(turns, axis=0)
            print_row(name, f"{1e3 * mine:.3g}", peer, f"{1e3 * theirs:.3g}", f"{mine / theirs:.2f}")


if __name__ == "__main__":
    main()
