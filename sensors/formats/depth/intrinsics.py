"""`intrinsics.json`: the camera, depth unit and frame rate of depth files that do not carry them."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sensors.core.camera import Camera
from sensors.core.depth import DepthSequence
from sensors.core.errors import InputError, error_context
from sensors.formats.common.text import read_json

NAME = "intrinsics.json"
_SYNONYMS = {"ppx": "cx", "ppy": "cy", "coeffs": "distortion", "rate": "fps", "w": "width", "h": "height"}
_SYNONYMS |= {
    "k": "intrinsic_matrix",
    "camera_matrix": "intrinsic_matrix",
    "d": "distortion",
    "dist_coeffs": "distortion",
}
# The others are what Open3D's recorders write.
_NAMES = (NAME, "intrinsic.json", "camera_intrinsic.json")
_FORM = 'write it as {"fx": 525, "fy": 525, "cx": 319.5, "cy": 239.5}, in pixels'


@dataclass(frozen=True)
class Intrinsics:
    """What the file says. `units` is a name or the metres in one unit."""

    camera: Camera | None = None
    units: str | float | None = None
    rate: float | None = None

    @property
    def notes(self) -> list[str]:
        return [] if self.camera else [f"there are no camera intrinsics; put {NAME} with fx, fy, cx, cy beside it"]


def find_intrinsics(path: Path) -> Path | None:
    """The nearest such file: in a folder of frames, beside the recording, or in the folder above."""
    path = path.resolve() if ".." in path.parts else path.absolute()
    folders = [path, *path.parents[:2]] if path.is_dir() else path.parents[:2]
    return next((file for folder in folders for name in _NAMES if (file := folder / name).is_file()), None)


def read_intrinsics(file: Path | None, size: tuple[int, ...]) -> Intrinsics:
    """The intrinsics of frames of this (height, width)."""
    if file is None:
        return Intrinsics()
    with error_context(file):
        content = read_json(file)
        try:
            facts = {_SYNONYMS.get(key := name.strip().lower(), key): value for name, value in content.items()}
            rate = float(facts["fps"]) if facts.get("fps") else None
            if rate is not None and not 0 < rate < np.inf:
                raise InputError("fps must be a positive number")
            intrinsics = Intrinsics(_camera(facts, size), _units(facts), rate)
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            cause = f"lacks {error}" if isinstance(error, KeyError) else "holds something else where numbers belong"
            raise InputError(f"{cause}; {_FORM}") from error
        if intrinsics == Intrinsics():
            raise InputError(f"names no fx, fy, cx and cy; {_FORM}")
        return intrinsics


def read_colour_camera(folder: Path) -> Camera | None:
    """The camera of a folder of colour pictures. Unless it has a `pose`, they are registered to the depth."""
    if not (file := folder / NAME).is_file():
        return None
    with error_context(file):
        if not isinstance(facts := read_json(file), dict) or not facts.get("pose"):
            return None
        if not facts.keys() >= {"width", "height"}:
            raise InputError("has a pose, so it needs the width and height of its pictures too")
    return read_intrinsics(file, (0, 0)).camera


def write_intrinsics(sequence: DepthSequence, scale: float, folder: Path) -> None:
    _write(sequence.camera, {"depth_scale": round(1 / scale, 6)} if sequence.metric else {"units": "none"}, folder)


def write_colour_camera(camera: Camera, folder: Path) -> None:
    _write(camera, {"pose": camera.pose or np.eye(4).tolist()}, folder)


def _write(camera: Camera | None, more: dict[str, Any], folder: Path) -> None:
    facts = {name: value for name, value in (asdict(camera) if camera else {}).items() if value not in ((), None)}
    (folder / NAME).write_text(json.dumps(facts | more, indent=1), encoding="utf-8")


def _camera(facts: dict[str, Any], size: tuple[int, ...]) -> Camera | None:
    if "intrinsic_matrix" in facts:
        # Open3D lists the matrix by columns. Written by rows, the centre is in the opposite corner.
        matrix = np.array(facts["intrinsic_matrix"], dtype=float).reshape(3, 3)
        facts |= {"fx": matrix[0, 0], "fy": matrix[1, 1]}
        facts |= {"cx": matrix[2, 0] + matrix[0, 2], "cy": matrix[2, 1] + matrix[1, 2]}
    if not facts.keys() & {"fx", "fy", "cx", "cy"}:
        return None
    fx, fy, cx, cy = (float(facts[name]) for name in ("fx", "fy", "cx", "cy"))
    width, height = int(facts.get("width", size[1])), int(facts.get("height", size[0]))
    if 0 < fx < width / 20:
        raise InputError(f"fx = {fx:g} cannot be in pixels; {_FORM}")
    if "width" not in facts and not (0 <= cx <= width and 0 <= cy <= height):
        raise InputError(f"cx and cy lie outside frames of {width} x {height}; for a crop, add its width and height")
    return Camera(width, height, fx, fy, cx, cy, tuple(np.ravel(facts.get("distortion") or ())), facts.get("pose"))


def _units(facts: dict[str, Any]) -> str | float | None:
    """Open3D's `depth_scale` counts units in a metre (1000), and RealSense's metres in a unit (0.001)."""
    if "units" in facts:
        return str(facts["units"])
    scale = float(facts.get("depth_scale", 1))
    if not 0 < scale < np.inf:
        raise InputError("depth_scale must be the number of units in a metre, such as 1000")
    return None if scale == 1 else min(scale, 1 / scale)
