"""Model files: a zip of `model.json` and the arrays that it names. Opening one runs no code from it."""

import json
import os
import re
import zipfile
import zlib
from pkgutil import resolve_name
from typing import Any, BinaryIO

import numpy as np

from body4d.temporal.estimator import Estimator
from body4d.temporal.families import METHODS
from sensors.arrays import Array
from sensors.errors import InputError, blaming, refusing
from sensors.files import PathLike, atomic_path

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 4 * 1024**3
_MAX_JSON_BYTES = 64 * 1024**2

# The only classes that a file can name. A file holds the bare class name, so classes may move between modules.
_CLASSES = {
    target.partition(":")[2]: target
    for target in (
        *METHODS.values(),
        "body4d.learning.recognizer:SequenceRecognizer",
        "body4d.skeleton.views:SkeletonViews",
        "body4d.action:ActionRecognizer",
        "body4d.rehab.scorer:ExerciseScorer",
        "body4d.rehab.reference:Reference",
        "body4d.rehab.judge:Judge",
        "body4d.learning.identity.matcher:Matcher",
        "body4d.learning.identity.comparisons:Fusion",
        "body4d.learning.identity.comparisons:SequenceComparison",
        "body4d.learning.identity.vectors:Discriminant",
        "body4d.learning.identity.vectors:Closeness",
        "body4d.emotion.recognizer:EmotionRecognizer",
        "body4d.rehab.pattern:Pattern",
        "body4d.rehab.alignment:Aligner",
        "body4d.rehab.band:Band",
        "body4d.rehab.limits:Limits",
        "body4d.learning.online.scorer:WindowScorer",
        "body4d.gait.recognizer:GaitRecognizer",
        "body4d.gait.recognizer:CycleViews",
        "body4d.emotion.recognizer:EmotionViews",
        "body4d.learning.moments:MomentClassifier",
        "face4d.expression.recognizer:ExpressionRecognizer",
        "face4d.expression.views:FaceViews",
        "body4d.depth.views:DepthViews",
        "body4d.depth.fusion:FusedViews",
        "face4d.recognition.shortlist:Shortlist",
        "face4d.recognition.cautious:SameFace",
        "face4d.recognition.subspaces:Subspace",
        "face4d.recognition.regions:RegionIcp",
        "face4d.recognition.grid:GridDistance",
        "face4d.recognition.patterns:CurvatureMaps",
        "face4d.recognition.patterns:LocalPatterns",
        "face4d.recognition.elastic:ElasticCurves",
    )
}


def save_model(model: Estimator, path: PathLike) -> None:
    """Write an estimator's parameters and what it has learned, atomically and for its owner's eyes only."""
    check_model_path(path)
    with atomic_path(path) as partial, partial.open("wb") as file:
        write_model(model, file)


def check_model_path(path: PathLike) -> None:
    """Refuse a name that anything but a model has taken. Call it before a long training."""
    with blaming(path):
        if _is_other_file(path):
            raise InputError("already exists and is not a model; choose another name")


def load_model(path: PathLike) -> Any:
    """The fitted estimator in a model file."""
    with blaming(path), open(path, "rb") as file:
        return read_model(file)


def write_model(model: Estimator, file: BinaryIO) -> None:
    arrays: list[Array] = []
    content = {"format": "body4d model", "version": FORMAT_VERSION, "model": _encode(model, arrays)}
    with zipfile.ZipFile(file, "w") as archive:
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        content["checksum"] = _checksum(content["model"], archive)
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(content))


def read_model(file: BinaryIO) -> Any:
    reason = "is not a body4d model, or is damaged; make one with `train` or `rehab fit`"
    with refusing(reason), zipfile.ZipFile(file) as archive:
        return _read(archive)


def _is_other_file(path: PathLike) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "model.json" not in archive.namelist()
    except zipfile.BadZipFile:
        return os.path.getsize(path) > 0
    except FileNotFoundError:
        return False


def _read(archive: zipfile.ZipFile) -> Estimator:
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_MODEL_BYTES or archive.getinfo("model.json").file_size > _MAX_JSON_BYTES:
        raise InputError(f"unpacks to more than a model may hold ({MAX_MODEL_BYTES >> 30} GB)")
    content = json.loads(archive.read("model.json"))
    if content["version"] > FORMAT_VERSION:
        raise InputError(f"has format version {content['version']}, from a newer body4d; upgrade to open it")
    model = _decode(content["model"], archive, {})
    if not isinstance(model, Estimator):
        raise TypeError("the file holds no estimator")
    # Nothing else checks that the parts fit together. A file that states no checksum is taken on trust.
    if content.get("checksum", found := _checksum(content["model"], archive)) != found:
        raise InputError("was changed after it was saved; use the original, or train again")
    return model


def _checksum(model: Any, archive: zipfile.ZipFile) -> int:
    """Of the description and the arrays together. The zip's own checksums are made anew by whoever edits it."""
    arrays = {
        member.filename: member.CRC for member in archive.infolist() if re.fullmatch(r"\d+\.npy", member.filename)
    }
    return zlib.crc32(json.dumps([model, sorted(arrays.items())]).encode())


def _encode(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, Estimator):
        name = type(value).__name__
        if name not in _CLASSES or resolve_name(_CLASSES[name]) is not type(value):
            raise InputError(f"a {name} cannot be saved, since model files hold only body4d's own classes")
        learned = {key: item for key, item in vars(value).items() if _is_learned(key)}
        return {
            "class": name,
            "params": _encode(value.get_params(deep=False), arrays),
            "learned": _encode(learned, arrays),
        }
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": f"{len(arrays) - 1}.npy"}
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise TypeError("a saved dict must have strings as keys")
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        items = [_encode(item, arrays) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, archive: zipfile.ZipFile, opened: dict[str, Array]) -> Any:
    match value:
        case {"class": name, "params": params, "learned": learned}:
            if name not in _CLASSES:
                raise InputError(f"holds a {str(name)[:60]!r}, which this body4d does not know; upgrade or train again")
            model = resolve_name(_CLASSES[name])(**_decode(params, archive, opened))
            vars(model).update({k: item for k, item in _decode(learned, archive, opened).items() if _is_learned(k)})
            return model
        case {"array": name}:
            if name not in opened:
                with archive.open(name) as member:
                    opened[name] = np.lib.format.read_array(member, allow_pickle=False)
            return opened[name]
        case {"dict": items}:
            return {key: _decode(item, archive, opened) for key, item in items.items()}
        case {"tuple": items}:
            return tuple(_decode(item, archive, opened) for item in items)
        case list():
            return [_decode(item, archive, opened) for item in value]
    return value


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
