"""Any recording of a face as points that correspond from frame to frame."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from face4d.expression.schemes import DENSE, MEDIAPIPE_68
from sensors.arrays import Array
from sensors.errors import InputError, blaming
from sensors.sequence import TimeSequence

_MOUTH_ACTION = re.compile("mouth|jaw|cheekPuff")
# The share of the mouth that must be seen for its actions to be known.
_ENOUGH_MOUTH = 0.5
_measured: WeakKeyDictionary[Any, "FaceMotion"] = WeakKeyDictionary()


@dataclass(frozen=True, init=False, repr=False, eq=False)
class FaceMotion(TimeSequence):
    """A measured face. It is small, so training reads each depth frame or mesh only once.

    Attributes:
        scheme: `dense`, or the name of the landmarks' order.
        points: (frames, points, 2 or 3) landmarks, or (frames, cells, 1) heights of the face seen from in front.
        pose: (frames, 4, 4) of the head, for a dense face. Landmarks carry their own.
        actions: (frames, units) strengths, named by `action_names`: the source's own, or those of the fitted model.
        reference: for a dense face, the fitted model at rest, which sets the face frame.
        neutral: the same person at rest, where that was given.
    """

    scheme: str
    points: Array
    pose: Array | None
    actions: Array
    action_names: tuple[str, ...]
    reference: Array | None
    neutral: "FaceMotion | None"

    _per_frame = ("times", "points", "pose", "actions")
    _alike = ("scheme", "action_names")

    @classmethod
    def of(cls, recording: Any, **fields: Any) -> Self:
        facts = {name: getattr(recording, name) for name in ("times", "timed", "metric", "track", "source", "notes")}
        return cls.restored(**facts | {"others": (), "pose": None, "reference": None, "neutral": None} | fields)

    def __repr__(self) -> str:
        return f"FaceMotion({len(self)} frames, {self.scheme}, {self.duration:.2f} s)"

    @property
    def kind(self) -> str:
        return "face motion"

    @property
    def seen(self) -> Array:
        """Which frames show enough of the face."""
        return np.isfinite(self.points[..., 0]).mean(axis=1) > 0.3

    def _faults(self) -> list[str]:
        return []


def measure_face(recording: Any, neutral: Any = None) -> FaceMotion:
    """Measure landmarks, depth frames or meshes of a face. `neutral` is a recording of the same person at rest."""
    if neutral is not None:
        neutral = measure_face(neutral)
        check_alike(recording, neutral.scheme, "the neutral face")
    if isinstance(recording, FaceMotion):
        return recording if neutral is None else recording.replace(neutral=neutral)
    scheme_of(recording)
    if recording not in _measured or _measured[recording].neutral is not neutral:
        with blaming(recording.source):
            motion = FaceReader(neutral and neutral.reference).read(recording, one_person=True)
            _measured[recording] = _with_notes(motion, recording).replace(neutral=neutral)
    return _measured[recording]


def scheme_of(recording: Any) -> str:
    """The scheme that a recording is measured in. What is no face raises `InputError`."""
    kind = getattr(recording, "kind", None)
    if isinstance(recording, FaceMotion):
        return recording.scheme
    if kind in ("depth", "surface"):
        return DENSE
    if kind != "face":
        holds = "the joints of a body or of hands" if kind == "skeleton" else f"a {type(recording).__name__}"
        remedy = "give face landmarks, or depth, meshes or video of a face"
        raise InputError(f"holds {holds}, not a face; {remedy}", getattr(recording, "source", None))
    _, count, axes = recording.landmarks.shape
    return f"{68 if recording.scheme.startswith('mediapipe') else count} landmarks in {axes}D"


def check_alike(recording: Any, scheme: str, owner: str) -> None:
    if (own := scheme_of(recording)) != scheme:
        held, wanted = ("depth or meshes" if name == DENSE else name for name in (own, scheme))
        raise InputError(f"holds {held}, but {owner} has {wanted}; use one kind of recording", recording.source)


class FaceReader:
    """Measures one track's frames as they come. A frame's result never depends on later ones.

    Attributes:
        people: for each frame last read, a number that changes when someone else is taken up; -1 for nobody.
    """

    def __init__(self, reference: Array | None = None) -> None:
        self._given = reference
        self._tracker: Any = None
        self._fitters: dict[int, tuple[Any, Array]] = {}
        self.people = np.zeros(0, int)

    def read(self, recording: Any, one_person: bool = False) -> FaceMotion:
        """With `one_person`, only whoever was seen longest is kept."""
        if (scheme := scheme_of(recording)) == DENSE and not isinstance(recording, FaceMotion):
            return self._read_dense(recording, one_person)
        self.people = np.zeros(len(recording), int)
        if isinstance(recording, FaceMotion):
            return recording
        points = recording.landmarks[:, MEDIAPIPE_68 if recording.scheme.startswith("mediapipe") else slice(None)]
        points = np.where(np.isfinite(points).all(axis=2, keepdims=True), points, np.nan)
        # A tracker that lost the face may write zeros.
        points[~(np.abs(points - points[:, :1]) > 0).any(axis=(1, 2)) & np.isfinite(points[:, 0, 0])] = np.nan
        # OpenFace says of each unit both how strong it is and whether it is there.
        used = [place for place, name in enumerate(recording.action_names) if not name.endswith("_c")]
        actions = recording.actions[:, used] if used else np.empty((len(points), 0))
        names = tuple(recording.action_names[place] for place in used)
        return FaceMotion.of(recording, scheme=scheme, points=points, actions=actions, action_names=names)

    def _read_dense(self, recording: Any, one_person: bool) -> FaceMotion:
        from face4d.expression.relief import heights_of, measure_heights, used_cells
        from face4d.face import face_mask
        from face4d.tracking import FaceTracker

        self._tracker, names = self._tracker or FaceTracker(), face_mask().model.action_names
        heights, poses, actions = (
            np.full((len(recording), *shape), np.nan) for shape in ((used_cells().sum(), 1), (4, 4), (len(names),))
        )
        self.people, references = np.full(len(recording), -1), {}
        for frame in range(len(recording)):
            if face := self._tracker.update(recording, frame):
                fitter, references[face.track] = self._fitter(face)
                actions[frame], poses[frame], self.people[frame] = fitter(face), fitter.pose, face.track
                heights[frame, :, 0] = measure_heights(face.image, fitter.pose, heights_of(fitter.points))
        main = max(references, key=Counter(self.people.tolist()).__getitem__, default=-1)
        for values in (heights, poses, actions) if one_person else ():
            values[self.people != main] = np.nan
        actions[np.ix_(_mouth_hidden(heights), np.array([bool(_MOUTH_ACTION.match(name)) for name in names]))] = np.nan
        fields = {"points": heights, "pose": poses, "actions": actions, "reference": references.get(main)}
        return FaceMotion.of(recording, scheme=DENSE, action_names=names, **fields)

    def _fitter(self, face: Any) -> tuple[Any, Array]:
        from dataclasses import replace

        from face4d.face import face_mask
        from face4d.fitting import ExpressionFitter

        if face.track not in self._fitters:
            mask = face_mask()
            reference = mask.shaped(face.weights[: len(mask.shapes)]) if self._given is None else self._given
            self._fitters = {face.track: (ExpressionFitter(replace(face, shape=reference)), reference)}
        return self._fitters[face.track]


@cache
def _mouth_cells() -> Array:
    from face4d.expression.relief import cell_places

    x, y = cell_places().T
    return (np.abs(x) < 0.03) & (y < -0.015) & (y > -0.055)


def _mouth_hidden(heights: Array) -> Array:
    return np.isfinite(heights[:, _mouth_cells(), 0]).mean(axis=1) < _ENOUGH_MOUTH


def _with_notes(motion: FaceMotion, recording: Any) -> FaceMotion:
    seen, notes = motion.seen, []
    if not seen.any():
        if motion.scheme != DENSE:
            raise InputError("has no frame in which a face was tracked; check that one was in view")
        from face4d.finding import no_face

        raise no_face(recording, len(recording) // 2)
    if not seen.all():
        notes.append(f"the face was lost in {(~seen).sum()} of {len(seen)} frames")
    if motion.scheme == DENSE and (hidden := (seen & _mouth_hidden(motion.points)).sum()):
        notes.append(f"the mouth was hidden in {hidden} of {len(seen)} frames")
    return motion.replace(notes=(*motion.notes, *notes))
