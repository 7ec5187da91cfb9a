"""The views and members that suit facial expressions."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from body4d.learning.memory_cache import cache_rows
from body4d.learning.moments import MomentClassifier
from body4d.learning.online.scorer import WindowScorer
from body4d.learning.recognizer import Member, SequenceRecognizer, choose_members
from body4d.learning.views import Views
from body4d.temporal.representation import Representation, balanced_sample
from face4d.expression.datasets import in_context
from face4d.expression.measurement.reader import measure_face
from face4d.expression.measurement.schemes import DENSE
from face4d.expression.view_selection import select_views
from face4d.expression.views import FaceViews, faces_among
from sensors.core.arrays import Array
from sensors.core.dataset import OnError, SequenceDataset

HEAD = "activity+head+head_energy"
LANDMARK_MEMBERS: tuple[Member, ...] = (
    (f"symmetric+{HEAD}", "dtw"),
    (f"symmetric+{HEAD}", "covariance"),
    (f"deformation+distances+gram+{HEAD}", MomentClassifier()),
)
UNIT_MEMBERS: tuple[Member, ...] = ((f"actions+{HEAD}", "dtw"), (f"actions+{HEAD}", "covariance"))
DENSE_MEMBERS: tuple[Member, ...] = (
    ("action_change", "dtw"),
    ("symmetric+action_change", "covariance"),
    ("deformation+field", MomentClassifier()),
    (f"symmetric+{HEAD}", "covariance"),
)
HELD_MEMBERS: tuple[Member, ...] = (("shape", MomentClassifier()), ("symmetric", MomentClassifier()))
_RESTING_LABELS = ("neutral", "rest", "none")
_CLIPS_FOR_VIEW_SELECTION = 120
# A face at rest is far from any expression, so it can do with a lower threshold than a body.
_THRESHOLD_FACTOR, _HIGHEST_THRESHOLD = 0.8, 0.38
# The course of a natural expression lies this much further from posed takes than they lie from each other.
_SPONTANEOUS_DISTANCE = 1.75


class ExpressionRecognizer(SequenceRecognizer):
    """Labels what faces and heads do, from landmarks, depth or meshes. A scikit-learn classifier.

    Args:
        method: `default` fuses several. Or a name in `body4d.temporal.METHODS`, or an estimator of that package, to use
            that family alone.
        view: names of views joined by `+`, or a list of such, in place of the usual ones.
        magnify: whether each clip's movement is scaled to one size, so that a faint expression looks like a full one.
    """

    views_: FaceViews

    def __init__(
        self, method: str | Representation = "default", view: str | Sequence[str] | None = None, magnify: bool = True
    ) -> None:
        self.method = method
        self.view = view
        self.magnify = magnify

    def with_neutral(self, recording: Any) -> Self:
        """A copy of the fitted model for one person, whose face at rest is in this recording."""
        self._require("weights_")
        self.window_scorer()
        personal = copy(self)
        personal.views_ = self.views_.with_neutral(recording)
        return personal

    def prepared(self, dataset: SequenceDataset, on_error: OnError | None = None) -> SequenceDataset:
        return super().prepared(in_context(dataset), on_error)

    def window_scorer(self) -> WindowScorer:
        """A class called `neutral` teaches what is no event."""
        if "scorer_" not in vars(self):
            scorer = super().window_scorer()
            resting = [str(label).strip().lower() in _RESTING_LABELS for label in self.classes_]
            scorer.coefficients_ = scorer.coefficients_ * ~np.tile(resting, 2)
            scorer.threshold_ = min(_THRESHOLD_FACTOR * scorer.threshold_, _HIGHEST_THRESHOLD)
            if self.views_.scheme_ != DENSE:
                scorer.usual_ = _SPONTANEOUS_DISTANCE * scorer.usual_
        return self.scorer_

    def _plan(self, sample: Sequence[Any]) -> tuple[Views, Sequence[Member]]:
        faces = faces_among(sample)
        default, alone = LANDMARK_MEMBERS, [f"symmetric+{HEAD}", "deformation+distances"]
        if faces[0].scheme == DENSE:
            default, alone = DENSE_MEMBERS, [f"symmetric+{HEAD}", "field+action_change"]
        elif np.mean([bool(face.action_names) for face in faces]) >= 0.9:
            default, alone = (*default, *UNIT_MEMBERS), [*alone, f"actions+{HEAD}"]
        views = FaceViews(self.magnify, **vars(self).get("_view_settings", {}))
        if views.held:
            default, alone = (*default, *HELD_MEMBERS), [*alone, "shape"]
        return views, choose_members(self.method, self.view, default, alone)

    def _condenser(self) -> Callable[[Any], Any]:
        return measure_face

    def _fit(self, X: Sequence[Any], codes: Array, groups: Array | None, weights: Array | None) -> None:
        sample = balanced_sample(codes, max(_CLIPS_FOR_VIEW_SELECTION, len(self.classes_)))
        faces = cache_rows(in_context(X), sample, measure_face)
        self._view_settings = select_views([faces[place] for place in sample], codes[sample])
        super()._fit(faces, codes, groups, weights)

    def _in_batches(self, function: Callable[[Any], Any], X: Sequence[Any]) -> list[Any]:
        return super()._in_batches(function, in_context(X))

    def _sees(self, view: str, clip: dict[str, Array]) -> bool:
        """A clip without action units, as from a webcam, is left to the members that need none."""
        return not any("action" in name and np.isnan(clip[name]).all() for name in view.split("+"))
