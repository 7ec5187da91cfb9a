"""The views of a face, and the fitted object that gives them to a recogniser."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from body4d.learning.online.views import LiveViews
from body4d.learning.views import Views
from face4d.expression.clip import FaceClip, geometry_for
from face4d.expression.clip_views import ClipViews
from face4d.expression.geometry.base import Geometry
from face4d.expression.geometry.landmarks import mean_template
from face4d.expression.live import LiveFaceViews
from face4d.expression.measurement.motion import FaceMotion, check_alike, scheme_of
from face4d.expression.measurement.reader import measure_face
from face4d.expression.measurement.schemes import DENSE
from sensors.core.arrays import Array, finite_mean
from sensors.core.errors import InputError

_CLIPS_FOR_TYPICAL_FACE = 64
_BLINKS_AND_GAZE = ("AU43", "AU45", "eyeBlink", "eyeLook", "gaze")


class FaceViews(Views):
    """Views of landmarks, or of depth and meshes. `fit` settles on which, and on a typical face.

    Args:
        magnify: whether each clip's movement is scaled to one size. How large it was stays in `activity`.
        held: whether clips hold one expression throughout, so that they show no neutral face.
        head: whether the online detector watches the head's movement too.
    """

    # A still face's noise is magnified like any movement, and would otherwise get a confident label.
    moving: ClassVar[Mapping[str, float]] = {"stirring": 1.0}

    def __init__(self, magnify: bool = True, held: bool = False, head: bool = True) -> None:
        self.magnify = magnify
        self.held = held
        self.head = head

    def fit(self, sequences: Sequence[Any]) -> Self:
        motions = faces_among(sequences[:: len(sequences) // _CLIPS_FOR_TYPICAL_FACE + 1])
        self.scheme_ = motions[0].scheme
        named = Counter(
            name for motion in motions for name in motion.action_names if not name.startswith(_BLINKS_AND_GAZE)
        )
        self.action_names_ = [name for name, count in named.items() if count >= len(motions) / 2]
        first_faces = np.array([motion.points[motion.seen.argmax()] for motion in motions])
        self.template_ = None if self.scheme_ == DENSE else mean_template(first_faces)
        vars(self).pop("geometry", None)
        self.typical_ = finite_mean(np.array([FaceClip(motion, self.geometry).neutral for motion in motions]))
        self.neutral_: dict[str, Any] | None = None
        return self

    def with_neutral(self, recording: Any) -> Self:
        check_alike(recording, self.scheme_, "the model")
        if self.held:
            raise InputError(
                "the model learned from faces that never rest, and has no use for a neutral one; leave it out, "
                "or train again with a `neutral` column in the manifest"
            )
        personal = copy(self)
        personal.neutral_ = dict(vars(measure_face(recording).replace(neutral=None, source=None)))
        vars(personal).pop("given", None)
        return personal

    @cached_property
    def given(self) -> FaceMotion | None:
        """The neutral face of the one person whom these views are for."""
        return FaceMotion.restored(**self.neutral_) if self.neutral_ else None

    @cached_property
    def geometry(self) -> Geometry:
        return geometry_for(self.template_)

    @property
    def kind(self) -> str:  # type: ignore[override]
        return "depth" if self.scheme_ == DENSE else "face"

    def measured(self, sequence: Any) -> FaceMotion:
        check_alike(sequence, self.scheme_, "the model")
        return measure_face(sequence, getattr(sequence, "neutral", None) or self.given)

    def of(self, sequence: Any) -> ClipViews:
        clip = FaceClip(self.measured(sequence), self.geometry, self.typical_, self.held)
        return ClipViews(clip, self.typical_, self.action_names_, self.magnify)

    def notes(self, sequence: Any) -> Sequence[str]:
        return [note for note in self.measured(sequence).notes if note not in sequence.notes]

    def compute(self, sequence: Any, names: Iterable[str]) -> dict[str, Array]:
        views = self.of(sequence)
        found = {name: views.stirring(self.head) if name in self.moving else views.named(name) for name in names}
        return {name: view.reshape(len(view), -1) for name, view in found.items()}

    def live(self) -> LiveViews:
        return LiveFaceViews(self)


def faces_among(sequences: Sequence[Any]) -> list[FaceMotion]:
    """The faces of the commonest scheme. Without any, the first recording's error is raised."""
    motions = []
    for sequence in sequences:
        with suppress(InputError):
            motions.append(measure_face(sequence))
    scheme = Counter(map(scheme_of, motions or [measure_face(sequences[0])])).most_common(1)[0][0]
    return [motion for motion in motions if motion.scheme == scheme]
