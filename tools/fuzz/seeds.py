"""Small valid files of the formats that we parse ourselves, all of simulated people or of plain shapes."""

import json
import pickle
import shutil
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sensors import Camera, DepthSequence, Surface, SurfaceSequence, load_dataset, save
from sensors.anatomy.layouts import LAYOUTS
from sensors.simulation import simulate_action

_CORNERS = np.array([[0, 0, 0], [0.1, 0, 0], [0.1, 0.1, 0], [0, 0.1, 0], [0, 0, 0.1]])
_PCD = "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 5\nHEIGHT 1\nDATA {}\n"
_PLY = (
    "ply\nformat ascii 1.0\nelement vertex 5\nproperty float x\nproperty float y\nproperty float z\n"
    "element face 2\nproperty list uchar int vertex_index\nend_header\n{}4 0 1 2 3\n3 0 1 4\n"
)
_BIWI = struct.pack("<IIII3HII", 4, 2, 2, 3, 900, 910, 920, 3, 0)
_VRML = "#VRML V2.0\nIndexedFaceSet { coord Coordinate { point [ %s ] } coordIndex [ 0 1 2 3 -1 0 1 4 ] }"
_FIXTURES = Path(__file__).parents[2] / "tests/fixtures/exports"
_EXPORTS = {
    "nexus.csv": "nexus-magnitudes/control.csv",
    "graph.csv": "nexus-graph-export/graph.csv",
    "motive.csv": "motive-1-21/markers_1_21.csv",
    "bones.csv": "motive-1-21/bones_1_23.csv",
    "captury.csv": "captury-csv/walk.csv",
    "qualisys.tsv": "qualisys-tsv/unlabelled.tsv",
    "names.tsv": "qualisys-tsv/no_column_header.tsv",
    "freemocap.csv": "freemocap-body-prefix/body_3d_xyz.csv",
    "take.mvnx": "other-formats/take.mvnx",
}


def write_seeds(root: Path) -> Iterator[tuple[Path, Path]]:
    """Each file to damage, with the file or folder to open afterwards."""
    rng, bow = np.random.default_rng(0), simulate_action("bow")[::8]
    depth = DepthSequence(rng.integers(500, 3000, (3, 24, 32), np.uint16), Camera.nominal(32, 24), rate=30)
    face = SurfaceSequence(landmarks=rng.random((3, 68, 3)) / 10, rate=25)
    mesh = SurfaceSequence([Surface(_CORNERS, np.array([[0, 1, 2], [0, 2, 3], [0, 1, 4]]))])
    written = {f"bow.{suffix}": bow for suffix in ("b4d", "csv", "c3d", "trc", "bvh")}
    written |= {"depth.b4d": depth, "face.b4d": face, "face.csv": face, "mesh.ply": mesh, "mesh.obj": mesh}
    for name, sequence in written.items():
        save(sequence, root / name)
    np.save(root / "bow.npy", bow.positions)
    np.save(root / "depth.npy", np.array([frame.raw() for frame in depth]))
    np.savez(root / "bow.npz", positions=bow.positions)
    np.savez(root / "amass.npz", poses=rng.random((3, 156)), betas=np.zeros(16), mocap_framerate=60)
    for name, content in {**_scans(), **_calibrations(), **_skeletons(bow.positions.round(3))}.items():
        text = json.dumps(content) if isinstance(content, dict | list) else content
        (root / name).write_bytes(text.encode() if isinstance(text, str) else text)
    for name, export in _EXPORTS.items():
        lines = (_FIXTURES / export).read_bytes().splitlines(True)
        (root / name).write_bytes(b"".join(lines[:16]))
    yield from ((path, path) for path in sorted(root.iterdir()))
    (folder := root / "holistic").mkdir()
    for frame in range(3):
        np.save(folder / str(frame), rng.random(258, np.float32))
    yield folder / "1.npy", folder
    folder = shutil.copytree(_FIXTURES / "tum-depth-scale/take", root / "tum")
    yield folder / "depth.txt", folder
    for place, name in enumerate(("000000.png", "times.txt", "intrinsics.json")):
        save(depth, folder := root / f"frames{place}")
        yield folder / name, folder
    save(bow, (folder := root / "study") / "a.csv")
    (folder / "manifest.csv").write_text("path,label,subject,start,end,rate\na.csv,bow,1,0,1,\na.csv,b,2,,,30\n")
    (folder / "body4d.json").write_text('{"rate": 30, "units": "m", "up": "y", "layout": "kinect-v1"}')
    yield folder / "manifest.csv", folder / "manifest.csv"
    for suffix in ("eaf", "boris"):
        (labels,) = save(load_dataset(folder)[:1], folder / f"manifest.{suffix}")
        yield labels, labels
    np.savetxt(folder / "bare.txt", bow.positions.reshape(len(bow), -1), "%.3f")
    yield folder / "bare.txt", folder / "bare.txt"
    yield folder / "body4d.json", folder / "bare.txt"
    for place, files in enumerate(_public_sets(bow.positions.round(3))):
        for name, text in files.items():
            (file := root / str(place) / "set" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode() if isinstance(text, str) else text)
        yield from ((root / str(place) / "set" / name, root / str(place) / "set") for name in files)


def _public_sets(joints: Any) -> list[dict[str, Any]]:
    """Sets whose recordings are read with the help of another file, or of their folder."""
    names = ["Head", *(name for name in LAYOUTS["kinect-v1"] if name != "head")]
    offsets, frames = np.resize(joints * 10, (3, 66)).round(2), np.c_[np.arange(9), joints[:9].reshape(9, -1)]
    return [
        {
            "Person001/1.txt": "".join(
                f"{n};{x};{y};{z}\n" for p in joints[:3] for n, (x, y, z) in zip(names, p, strict=True)
            )
        },
        {f"Kinect/{part}/m01_s01_e01_{part.lower()}.txt": _rows(offsets) for part in ("Positions", "Angles")},
        {"actionLabel.txt": "s01_e01\nwalk: 0 3\nsitDown: 4 8\n", "joints/joints_s01_e01.txt": _rows(frames)},
        {
            "01/depth.cal": "5 0 2\n0 5 1\n0 0 1\n0 0 0 0\n1 0 0\n0 1 0\n0 0 1\n0 0 0\n4 2\n",
            "01/frame_00001_depth.bin": _BIWI,
        },
        {"001_Kinect_NU_1DEPTH.RAW": b"\x84\x03" * 512 * 424},
    ]


def _rows(values: Any, start: str = "") -> str:
    return "".join(f"{start}{' '.join(map(str, row))}\n" for row in np.asarray(values).tolist())


def _calibrations() -> dict[str, Any]:
    """Two cameras for pictures of 720 x 1280, as Pose2Sim, OpenCV and Qualisys write them."""
    matrix, turn = [[900.0, 0.0, 360.0], [0.0, 900.0, 640.0], [0.0, 0.0, 1.0]], [0.1, -0.5, 0.2]
    lens = {"size": [720, 1280], "matrix": matrix, "distortions": [0.1, -0.2, 0.0, 0.0], "rotation": turn}
    cameras = {name: lens | {"translation": [shift, 0.1, 0.3]} for name, shift in (("a", 0.0), ("b", 0.8))}
    pair = {"M1": matrix, "M2": matrix, "D1": [[0.1, 0, 0, 0]], "R": np.eye(3), "T": [[0.8, 0.1, 0.3]]}
    stored = {key: (*np.shape(value), np.ravel(value).tolist()) for key, value in pair.items()}
    yaml = "{}: !!opencv-matrix\n   rows: {}\n   cols: {}\n   dt: d\n   data: {}\n"
    xml = '<{0} type_id="opencv-matrix"><rows>{1}</rows><cols>{2}</cols><dt>d</dt><data>{3}</data></{0}>\n'
    nodes = "".join(xml.format(key, *shape, _rows([data])) for key, (*shape, data) in stored.items())
    pose = " ".join(f'r{row}{column}="{int(row == column)}"' for row in "123" for column in "123")
    qualisys = "".join(
        f'<camera serial="{name}" model="Miqus Video">\n<fov_video left="0" top="0" right="719" bottom="1279"/>\n'
        f'<transform x="800" y="100" z="4000" {pose}/>\n<intrinsic focalLengthU="57600" focalLengthV="57600" '
        'centerPointU="23040" centerPointV="40960" radialDistortion1="0.1" radialDistortion2="0" '
        'tangentalDistortion1="0" tangentalDistortion2="0"/>\n</camera>\n'
        for name in cameras
    )
    return {
        "calibration.json": cameras,
        "calibration.toml": "".join(
            f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in fields.items())
            for name, fields in cameras.items()
        ),
        "calibration.yml": "%YAML:1.0\n---\n" + "".join(yaml.format(key, *node) for key, node in stored.items()),
        "calibration.xml": f'<?xml version="1.0"?>\n<opencv_storage>\n{nodes}</opencv_storage>\n',
        "calibration.qca.txt": f"<calibration>\n<cameras>\n{qualisys}</cameras>\n</calibration>\n",
    }


def _scans() -> dict[str, Any]:
    single, points = _CORNERS.astype("<f4"), _rows(_CORNERS)
    literals = b"".join(b"\x13" + axis.tobytes() for axis in single.T)
    return {
        "text.ply": _PLY.format(points),
        "text.pcd": _PCD.format("ascii") + points,
        "binary.pcd": _PCD.format("binary").encode() + single.tobytes(),
        "packed.pcd": _PCD.format("binary_compressed").encode() + struct.pack("<II", 63, 60) + literals,
        "mesh.wrl": _VRML % points,
        "scan.bnt": struct.pack("<HHdH1sI25d", 1, 5, -1e9, 1, b"a", 25, *_CORNERS.T.flat, *[0] * 10),
        "marks.ljson": {"landmarks": {"points": _CORNERS.tolist()}},
        "marks.bnd": _rows(np.arange(83 * 4).reshape(-1, 4)),
        "marks.lm3": "Nose tip\n1 2 3\nChin middle\n4 5 6\n",
        "02463d452.abs": "2 rows\n2 columns\npixels (flag X Y Z):\n1 0 1 1\n" + "10 -999999 20 30\n" * 3,
        "depth_0001_s1_Smile.txt": "192 74 900\n372 187 1000\n",
        "cloud.xyz": f"//X Y Z\n{points}",
    }


def _skeletons(joints: Any) -> dict[str, Any]:
    frames, names = len(joints), LAYOUTS["kinect-v1"]

    def pictured(layout: str) -> Any:
        places = [names.index(name if name in names else "head") for name in LAYOUTS[layout]]
        return np.dstack([joints[:, places, :2] * -100 + 300, np.ones((frames, len(places)))]).round(1)

    flat = pictured("coco")
    wide = np.concatenate([joints, joints[:, :12]], axis=1)
    ntu = [f"1\n7 0 1 1 1 1 0 0 0 2\n25\n{_rows(np.c_[pose[:25], np.full((25, 9), 2)])}" for pose in wide[:3]]
    bodies = [[{"body_id": 1, "joint_positions": (1000 * pose).tolist()}] for pose in wide[:3]]
    people = [{"image_id": n, "keypoints": pose.ravel().tolist(), "track_id": 0} for n, pose in enumerate(flat[:3])]
    instance = {"keypoints": flat[0, :, :2].tolist(), "keypoint_scores": [1] * 17, "track_id": 0}
    return {
        "S001C001P001R001A001.skeleton": "3\n" + "".join(ntu),
        "a01_s01_e01_skeleton3D.txt": _rows(np.c_[joints.reshape(-1, 3), np.ones(20 * frames)]),
        "joints_s01_e01.txt": _rows(np.c_[np.arange(frames), joints.reshape(frames, -1)]),
        "skeleton_pos.txt": _rows(np.c_[np.arange(frames), wide[:, :30].reshape(frames, -1)]),
        "long.csv": "frame,joint,x,y,z\n"
        + "".join(f"{n},{names[j]},{x},{y},{z}\n" for n in range(3) for j, (x, y, z) in enumerate(joints[n])),
        "ucla.json": {"skeletons": joints[:2].tolist()},
        "openpose.json": {"people": [{"person_id": [-1], "pose_keypoints_2d": [*pictured("openpose-18")[0].flat]}]},
        "alphapose.json": people,
        "coco.json": {"images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(3)], "annotations": people},
        "mmpose.json": [{"frame_id": n, "instances": [instance]} for n in range(2)],
        "azure.json": {"bone_list": [], "frames": [{"timestamp_usec": n, "bodies": b} for n, b in enumerate(bodies)]},
        "clip.pkl": pickle.dumps({"keypoint": flat[None, :2, :, :2], "keypoint_score": flat[None, :2, :, 2]}),
    }
