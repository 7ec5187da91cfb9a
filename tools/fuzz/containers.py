"""Small valid files of the formats that a library parses for us, all of noise or of plain shapes."""

import io
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import av
import numpy as np
import openpyxl
import trimesh
from PIL import ExifTags, Image
from scipy.io import savemat
from trimesh.exchange.gltf import export_gltf

from sensors.formats.meshes.gltf import write_animation
from sensors.models.animation import Animation
from sensors.models.face import FaceModel
from sensors.simulation import simulate_action

_VIDEOS = {"mp4": "libx264", "mov": "mpeg4", "avi": "mjpeg", "webm": "libvpx", "mts": "mpeg2video"}


def write_containers(root: Path) -> Iterator[tuple[Path, Path]]:
    """Each file to damage, twice, since it is also the file to open."""
    rng, box = np.random.default_rng(0), trimesh.creation.box([0.1, 0.2, 0.15])
    depth, colour = rng.integers(500, 3000, (3, 16, 20), np.uint16), rng.integers(0, 255, (32, 48, 3), np.uint8)
    for name, kind in {"a.stl": "stl", "text.stl": "stl_ascii", "a.off": "off", "a.glb": "glb"}.items():
        box.export(root / name, kind)
    skinned = box.copy()
    skinned.visual = trimesh.visual.TextureVisuals(rng.random((8, 2)), image=Image.fromarray(colour[:4, :4]))
    skinned.export(root / "textured.glb")
    (root / "textured.gltf").write_bytes(export_gltf(skinned, embed_buffers=True)["model.gltf"])
    for suffix in ("tif", "pgm"):
        Image.fromarray(depth[0]).save(root / f"depth.{suffix}")
    Image.fromarray(colour[..., 0]).save(root / "Clean_0001_001_20050913115022_Range.png")
    np.savez_compressed(root / "depth.npz", depth=depth)
    savemat(root / "depth.mat", {"depth": depth.transpose(1, 2, 0), "facts": {"who": "nobody"}})
    savemat(root / "packed.mat", {"depth": depth.transpose(1, 2, 0)}, do_compression=True)
    savemat(root / "a1_s1_t1_skeleton.mat", {"d_skel": simulate_action("bow").positions[:2].transpose(1, 2, 0)})
    moves, corners = rng.random((2, 8, 3)) / 100, {"front": np.arange(8) < 4}
    FaceModel(box.vertices, box.faces, moves, moves, ("a", "b"), {"nose": 1}, corners).save(root / "face-model.npz")
    skin = box.vertices, box.faces, np.zeros((8, 4), int), np.full((8, 4), 0.25)
    motion = np.arange(2.0), np.zeros((2, 3)), np.tile(np.eye(3), (2, 2, 1, 1))
    write_animation(Animation(*skin, ("a", "b"), np.array([-1, 0]), np.eye(3)[:2], *motion), root / "fitted.glb")
    for suffix, codec in _VIDEOS.items():
        options = {"movflags": "use_metadata_tags"} if suffix == "mov" else {}
        with av.open(str(root / f"pictures.{suffix}"), "w", options=options) as container:
            container.metadata["com.apple.quicktime.camera.focal_length.35mm_equivalent"] = "26"
            _add_stream(container, codec, "yuvj420p" if codec == "mjpeg" else "yuv420p", colour, "rgb24")
    (turned := Image.Exif())[ExifTags.Base.Orientation] = 6
    for suffix in ("jpg", "png", "webp", "tif", "bmp"):
        Image.fromarray(colour).save(root / f"photograph.{suffix}", exif=turned)
    book = openpyxl.Workbook()
    for row in (["time", "head_x", "head_y", "head_z"], [0, 1, 2, 3], [0.1, 2, 3, 5]):
        book.active.append(row)
    book.save(root / "book.xlsx")
    _write_azure(root / "azure.mkv")
    _write_realsense(root / "realsense.db3", depth)
    yield from ((path, path) for path in sorted(root.iterdir()))


def _add_stream(container: Any, codec: str, pixels: str, picture: Any, given: str, title: str = "") -> None:
    stream = container.add_stream(codec, 25, width=picture.shape[1], height=picture.shape[0], pix_fmt=pixels)
    stream.metadata["title"] = title
    for frame in [*(av.VideoFrame.from_ndarray(picture, given) for _ in range(5)), None]:
        container.mux(stream.encode(frame))


def _write_azure(path: Path) -> None:
    lens = {"Intrinsics": {"ModelParameters": [0.5] * 4 + [0.01] * 10}}
    calibration = json.dumps({"CalibrationInformation": {"Cameras": [lens, lens]}})
    with av.open(str(path), "w", options={"write_crc32": "0"}) as container:
        container.metadata["K4A_START_OFFSET_NS"] = "500000000"
        container.add_attachment("calibration.json", "application/octet-stream", calibration.encode())
        _add_stream(container, "ffv1", "gray16le", np.full((288, 320), 1000, np.uint16), "gray16le", "DEPTH")


def _write_realsense(path: Path, depth: Any) -> None:
    """The tables and topics that we read of what the SDK records."""
    lens = "width=20;height=16;fx=20;fy=20;ppx=10;ppy=8;model=Brown Conrady;coeffs=0.1,0,0,0,0"
    texts = [("option/Depth_Units/value", "0.001"), ("Depth_0/info", "fps=30"), ("Depth_0/camera_info", lens)]
    texts += [("Depth_0/image/metadata", f"timestamp={33 * frame}") for frame in range(len(depth))]
    messages = [(topic, bytes(8) + text.encode()) for topic, text in texts]
    for picture in depth:
        Image.fromarray(picture).save(packed := io.BytesIO(), "PNG")
        messages.append(("Depth_0/image/data/compressed", packed.getvalue()))
    topics = list(dict(messages))
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "PRAGMA page_size = 512; CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type);"
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, data)"
        )
        named = [(number, f"/device_0/sensor_0/{topic}") for number, topic in enumerate(topics)]
        database.executemany("INSERT INTO topics VALUES (?, ?, 'sensor_msgs/msg/CompressedImage')", named)
        database.executemany("INSERT INTO messages VALUES (NULL, ?, ?)", [(topics.index(t), d) for t, d in messages])
