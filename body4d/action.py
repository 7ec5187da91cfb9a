"""Recognising actions."""

from collections.abc import Sequence
from typing import Any

from body4d.learning.recognizer import Member, SequenceRecognizer
from body4d.learning.views import Views
from body4d.skeleton.views import SkeletonViews
from body4d.temporal.representation import Representation

POSE = "positions+swing+velocity"
MOTION = "excursion+flow"
UPRIGHT = "heights+speeds"
SYMMETRIC = "symmetric_pose+symmetric_velocity"

DEFAULT_MEMBERS: tuple[Member, ...] = (
    (POSE, "covariance"),
    (MOTION, "covariance"),
    (UPRIGHT, "covariance"),
    (SYMMETRIC, "covariance"),
    (MOTION, "dtw"),
    (UPRIGHT, "dtw"),
    ("velocity", "dtw"),
)


class ActionRecognizer(SequenceRecognizer):
    """Labels skeleton clips. A scikit-learn classifier that needs no settings.

    Args:
        method: `default` fuses DTW and covariance. Or a name in `body4d.temporal.METHODS`, or an estimator of
            that package, to use that family alone.
        view: names in `body4d.skeleton.VIEWS` joined by `+`, or a list of such, in place of the usual ones.
        joints: the joints to look at. By default, those that the training clips share.
    """

    def __init__(
        self,
        method: str | Representation = "default",
        view: str | Sequence[str] | None = None,
        joints: Sequence[str] | None = None,
    ) -> None:
        self.method = method
        self.view = view
        self.joints = joints

    def _plan(self, sample: Sequence[Any]) -> tuple[Views, Sequence[Member]]:
        views = [self.view] if isinstance(self.view, str) else self.view
        if self.method != "default":
            members: Sequence[Member] = [(view, self.method) for view in views or (POSE, MOTION)]
        elif views:
            members = [(view, method) for view in views for method in dict.fromkeys(m for _, m in DEFAULT_MEMBERS)]
        else:
            members = DEFAULT_MEMBERS
        return SkeletonViews(self.joints), members
