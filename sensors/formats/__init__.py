"""File formats, one module each.

A module has `read(path, options)`, which returns the file's tracks with the main person first, or None when
the file is of another format. It raises `InputError` when the file is its own but is broken. A format that
can be written also has `write(sequence, path, overwrite)`, or `write_tracks(tracks, path, overwrite)` if one
file can hold several.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property, partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from sensors._runtime.files import visible_entries, visible_names
from sensors._runtime.workers import register_everywhere
from sensors.core.errors import InputError
from sensors.formats.common.plausibility import checked
from sensors.formats.common.text import remembering
from sensors.formats.options import KINDS, ReadOptions
from sensors.formats.tables.manifest import read_manifest

MANIFEST, MANIFEST_WORKBOOK = "manifest.csv", "manifest.xlsx"
_DIGITS = re.compile(r"\d+")
_SURELY_FRAMES = 25
_NOT_FRAMES = "is a folder, but not of numbered frames; name a recording in it"
_COMPANIONS = re.compile(
    r"(readme|notes|licen[cs]e)(\.\w+|.*\.txt)?|intrinsics\.json|(camera_)?intrinsic\.json|times\.txt|body4d\.json|manifest\.(csv|xlsx)",
    re.IGNORECASE,
)


class DataSetError(InputError):
    """A data set was given in place of a recording."""


@dataclass(frozen=True)
class Format:
    """A format's name, the module that reads it, and the lower-case file names that may hold it.

    Attributes:
        kinds: what can be asked of it with `--as`.
        folders: whether a folder of such files is one recording. `read` is then also given folders.
        writes: the suffixes for which `save` uses this module.
        named_only: whether such a file is a recording only when it is named, and not when it lies in a folder.
    """

    name: str
    module: str
    patterns: tuple[str, ...]
    kinds: tuple[str, ...] = ("skeleton",)
    folders: bool = False
    writes: tuple[str, ...] = ()
    reader: Any = None
    named_only: bool = False

    def load(self) -> Any:
        """The module, or the `reader` that stands in for one."""
        return self.reader or import_module(self.module)

    def matches(self, name: str) -> bool:
        return bool(self._expression.match(name))

    def matches_any(self, names: list[str]) -> bool:
        return any(map(self._expression.match, names))

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self.patterns)), re.IGNORECASE)


_VIDEOS = tuple(f"*.{end}" for end in "mp4 mov m4v 3gp avi mkv webm mpg mpeg mts m2ts wmv flv ogv".split())
_SCANS = ("*.obj", "*.ply", "*.pcd", "*.stl", "*.off", "*.glb", "*.gltf", "*.xyz", "*.asc", "*.wrl", "*.bnt")
_PICTURES = ("*.png", "*.tif", "*.tiff", "*.pgm")
_PHOTOGRAPHS = ("*.jpg", "*.jpeg", "*.png", "*.tif", "*.tiff", "*.bmp", "*.webp")
_TABLES = ("*.csv", "*.tsv", "*.txt", "*.xlsx", "*.xlsm")
# Files that users often have, and what to open in their place.
_REMEDIES = {
    **dict.fromkeys((".xls", ".ods", ".numbers"), "is a workbook; save it as .xlsx, or its sheet as CSV"),
    **dict.fromkeys((".mot", ".sto"), "holds OpenSim's angles or forces, and no positions; use the trial's .trc"),
    ".mvn": "is Xsens's own format; export it as MVNX or BVH",
    ".qtm": "is Qualisys's own format; export it as C3D or TSV",
    ".tak": "is Motive's own format; export it as C3D, CSV or BVH",
    ".fbx": "is FBX, which body4d does not read; export the motion as BVH",
}

_HOLISTIC = Format(
    "MediaPipe Holistic", "sensors.formats.keypoints.holistic", ("*.npy",), ("skeleton", "hands", "face")
)

# Tried in order. Modules are imported on first use, so a format's library costs only those who read it.
FORMATS = [
    Format("body4d", "sensors.formats.b4d", ("*.b4d",), KINDS, writes=(".b4d",)),
    Format("Azure Kinect", "sensors.formats.depth.azure_mkv", ("*.mkv",), KINDS),
    Format("RealSense", "sensors.formats.depth.realsense_bag", ("*.bag",), KINDS),
    Format("RealSense", "sensors.formats.depth.realsense_db3", ("*.db3",), KINDS),
    Format("Texas 3D", "sensors.datasets.texas", ("clean_*_range.png",), ("face",)),
    Format("Lock3DFace", "sensors.datasets.lock3dface", ("*_kinect_*depth.raw",), ("depth",)),
    Format("Lock3DFace", "sensors.datasets.lock3dface", ("01.png",), ("depth",), folders=True),
    Format("FRGC", "sensors.datasets.frgc", ("*.abs", "*.abs.gz"), ("face",)),
    Format("EURECOM", "sensors.datasets.eurecom", ("depth_????_s?_*.txt",), ("depth",)),
    Format("depth picture", "sensors.formats.depth.pictures", _PICTURES, ("depth",), folders=True, writes=("",)),
    Format("Biwi", "sensors.formats.depth.biwi", ("*_depth.bin",), ("depth",), folders=True),
    Format("mesh or cloud", "sensors.formats.meshes", _SCANS, ("face", "depth"), True, (".ply", ".obj", "")),
    Format("LJSON", "sensors.formats.keypoints.ljson", ("*.ljson",), ("face",)),
    Format(
        "face landmarks",
        "sensors.formats.keypoints.face_landmarks",
        ("*.bnd", "*.landmark", "*.lm3"),
        ("face",),
        folders=True,
    ),
    Format("MSR Action3D", "sensors.datasets.msr_action3d", ("*_skeleton3d.txt",)),
    Format("UTKinect", "sensors.datasets.utkinect", ("joints_s??_e??.txt",)),
    Format("SBU", "sensors.datasets.sbu", ("skeleton_pos*.txt",)),
    Format("UI-PRMD", "sensors.datasets.ui_prmd", ("m??_s??_e??_positions*.txt",)),
    Format("C3D", "sensors.formats.mocap.c3d", ("*.c3d",), writes=(".c3d",)),
    Format("TRC", "sensors.formats.mocap.trc", ("*.trc",), writes=(".trc",)),
    Format("BVH", "sensors.formats.mocap.bvh", ("*.bvh",), writes=(".bvh",)),
    Format("MVNX", "sensors.formats.mocap.mvnx", ("*.mvnx",)),
    Format("NTU", "sensors.datasets.ntu", ("*.skeleton",)),
    Format("PYSKL", "sensors.formats.keypoints.pyskl", ("*.pkl", "*.pickle")),
    Format("AMASS", "sensors.formats.mocap.amass", ("*.npz",)),
    _HOLISTIC,
    Format("NumPy skeleton", "sensors.formats.keypoints.numpy_arrays", ("*.npy", "*.npz"), ("skeleton", "hands")),
    Format("keypoint JSON", "sensors.formats.keypoints.pose_json", ("*.json",), ("skeleton", "hands"), folders=True),
    Format("Azure body tracking", "sensors.formats.keypoints.azure_json", ("*.json",)),
    Format("depth volume", "sensors.formats.depth.volume", ("*.mat", "*.npy", "*.npz"), ("depth",)),
    Format("UTD-MHAD", "sensors.datasets.utd_mhad", ("*.mat",)),
    Format("N-UCLA", "sensors.datasets.n_ucla", ("*.json",)),
    Format("OpenFace", "sensors.formats.tables.openface", _TABLES, ("face",), writes=(".csv",)),
    Format("KGBD", "sensors.datasets.kgbd", ("*.txt",)),
    Format("laboratory table", "sensors.formats.mocap.exports", _TABLES),
    Format("plain CSV", "sensors.formats.tables.plain_csv", _TABLES, ("skeleton", "hands"), writes=(".csv",)),
    Format("video", "sensors.formats.video.reader", _VIDEOS, kinds=("skeleton", "hands", "face")),
    Format("photograph", "sensors.formats.video.photographs", _PHOTOGRAPHS, ("face",), named_only=True),
]


def register_format(name: str, patterns: str | Sequence[str], read: Callable[[Path, ReadOptions], Any]) -> None:
    """Teach `load` and its kin a file format of your own. It is tried before the built-in ones.

    Args:
        name: the format's name in messages. Registering a name again replaces the earlier one.
        patterns: the file names that may hold it, such as `*.mocap`, in any letter case.
        read: takes the path and the `ReadOptions`. It returns a list of sequences with the main person first, or None
            if the file is of another format.

    Example:
        >>> import numpy as np
        >>> from sensors import SkeletonSequence
        >>> def read(path, options):
        ...     return [SkeletonSequence(np.fromfile(path).reshape(-1, 20, 3), "kinect-v1", options.rate or 30)]
        >>> register_format("doubles", "*.f64", read)
    """
    patterns = (patterns,) if isinstance(patterns, str) else tuple(patterns)
    register_everywhere(partial(_add, Format(name, "", patterns, KINDS, reader=SimpleNamespace(read=read))))


def _add(added: Format) -> None:
    FORMATS[:] = [added, *(entry for entry in FORMATS if not (entry.reader and entry.name == added.name))]


def candidates(path: Path) -> list[Format]:
    """The formats that a file of this name, or a folder of such frames, may hold."""
    if not path.is_dir():
        name = path.name
        return [entry for entry in FORMATS if entry.matches(name)]
    names = visible_names(path)
    if any(name.lower() in (MANIFEST, MANIFEST_WORKBOOK) for name in names):
        return []
    if inner := depth_folder(path):
        names += [file.name for file in visible_entries(inner) if f"*{file.suffix.lower()}" in _PICTURES]
    names = [name for name in names if not _COMPANIONS.fullmatch(name)]
    if _are_vectors(path, names):
        return [_HOLISTIC]
    possible = [entry for entry in FORMATS if entry.folders and entry.matches_any(names)]
    return [entry for entry in possible if inner or _are_frames(entry, names)]


def _are_vectors(folder: Path, names: list[str]) -> bool:
    """Whether a folder's arrays are frames, and not a clip each. Their names do not tell, but their shape does."""
    if (first := next(filter(_HOLISTIC.matches, names), None)) is None or not _DIGITS.search(first):
        return False
    with suppress(OSError), open(folder / first, "rb") as file:
        return bool(re.search(rb"'shape': \(\d{3,4},\)", file.read(256)))
    return False


def _are_frames(entry: Format, names: list[str]) -> bool:
    """A plot or a fitted body beside someone's recordings does not make their folder a recording."""
    frames = len(list(islice(filter(entry.matches, names), _SURELY_FRAMES)))
    return frames == _SURELY_FRAMES or frames > 2 * sum(map(is_whole, names))


def is_whole(name: str) -> bool:
    """Whether a file of this name is a recording by itself, and neither a frame nor likely to be a note."""
    formats = [entry for entry in FORMATS if entry.matches(name) and not entry.named_only]
    return bool(formats) and not any(entry.folders for entry in formats) and not name.lower().endswith(".txt")


def depth_folder(take: Path) -> Path | None:
    """Most recorders keep a take's depth pictures in a folder beside its colour ones."""
    return next((take / name for name in ("depth", "Depth") if (take / name).is_dir()), None)


def is_recording(path: Path) -> bool:
    """Whether a file or folder looks, by names alone, like one recording."""
    return not _COMPANIONS.fullmatch(path.name) and any(not entry.named_only for entry in candidates(path))


def is_video(path: Path) -> bool:
    """Whether a file is plain colour video. It is opened, since a depth camera's file can have the same suffix."""
    return any(entry.name == "video" and entry.load().captures(path, ReadOptions()) for entry in candidates(path))


def frame_files(folder: Path, *suffixes: str) -> list[Path]:
    """A folder's files with these lower-case suffixes, in the order of their numbers."""
    names = [n for n in visible_names(folder) if n.lower().endswith(suffixes) and not _COMPANIONS.fullmatch(n)]
    return [folder / name for name in sorted(names, key=counting_order)]


def counting_order(name: str) -> str:
    """A key for sorting names, by which 2 comes before 10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(24), name.lower())


def read_tracks(path: Path, options: ReadOptions) -> list[Any]:
    """The tracks in a file, or a folder of frames, of any format that we know. `DataSetError` if it is a data set."""
    with remembering(), _absurd_numbers():
        try:
            return with_others(_first_reading(path, options))
        except InputError as error:
            if path.is_dir() and candidates(path) != [_HOLISTIC] and _holds_several(path):
                raise DataSetError(_NOT_FRAMES) from error
            raise


def _first_reading(path: Path, options: ReadOptions) -> list[Any]:
    if not path.is_dir() and path.stat().st_size == 0:
        raise InputError("is empty; record or export it again")
    possible = candidates(path)
    tried = [entry for entry in possible if options.kind in (None, *entry.kinds)]
    for entry in tried:
        if tracks := entry.load().read(path, options):
            if tracks[0].kind != "skeleton":
                return tracks
            return checked([t.with_handed(options.handed) for t in tracks] if options.handed else tracks, options)
    if options.kind and len(tried) < len(possible):
        raise InputError(f"holds no {options.kind} recording; leave out --as to read what it has")
    if path.is_dir():
        raise DataSetError(_NOT_FRAMES)
    if f"*{path.suffix.lower()}" in _TABLES and read_manifest(path):
        raise DataSetError("is a manifest, and not a recording; name the recordings that it lists")
    if path.suffix.lower() in (".eaf", ".boris"):
        raise DataSetError("holds labels, and not a recording; name the recordings that it links")
    if remedy := _REMEDIES.get(path.suffix.lower()):
        raise InputError(remedy)
    names = "skeleton or face" if f"*{path.suffix.lower()}" in _TABLES else " or ".join(each.name for each in tried)
    cause = f"holds no {names} recording" if tried else "is not a kind of file that body4d reads"
    raise InputError(f"{cause}; a CSV with the header time,<joint>_x,<joint>_y,<joint>_z always works")


def _holds_several(folder: Path) -> bool:
    """Whether a folder holds anything that cannot be a frame, so that pictures or JSON in it lie beside recordings."""
    return not depth_folder(folder) and any(
        entry.is_dir() or (is_recording(entry) and not any(kind.folders for kind in candidates(entry)))
        for entry in visible_entries(folder)
    )


@contextmanager
def _absurd_numbers() -> Iterator[None]:
    """A float that overflows becomes a missing point or a refused time, so NumPy need not warn. An integer raises."""
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            yield
    except OverflowError as error:
        raise InputError("holds a number that is too large for any recording; export it again") from error


def with_others(tracks: list[Any]) -> list[Any]:
    """The tracks, each with the rest as its `others`."""
    if len(tracks) == 1:
        return tracks
    return [track.replace(others=tuple(other for other in tracks if other is not track)) for track in tracks]
