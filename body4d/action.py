"""Recognising actions."""

from collections.abc import Sequence
from typing import Any

from body4d.learning.recognizer import Member, SequenceRecognizer, choose_members
from body4d.learning.views import Views
from body4d.skeleton.views import SkeletonViews, count_people
from body4d.temporal.representation import Representation

POSE = "positions+swing+velocity"
MOTION = "excursion+flow"
UPRIGHT = "heights+speeds"
SYMMETRIC = "symmetric_pose+symmetric_velocity"
CONTACT = "both:reach+both:approach"
TOGETHER = "both:symmetric_pose+both:symmetric_velocity"

DEFAULT_MEMBERS: tuple[Member, ...] = (
    (POSE, "covariance"),
    (MOTION, "covariance"),
    (UPRIGHT, "covariance"),
    (SYMMETRIC, "covariance"),
    (MOTION, "dtw"),
    (UPRIGHT, "dtw"),
    ("velocity", "dtw"),
)
PAIR_MEMBERS = tuple((view, method) for view in (CONTACT, TOGETHER) for method in ("covariance", "dtw"))


class ActionRecognizer(SequenceRecognizer):
    """Labels skeleton clips. A scikit-learn classifier that needs no settings.

    Args:
        method: `default` fuses DTW and covariance. Or a name in `body4d.temporal.METHODS`, or an estimator of
            that package, to use that family alone.
        view: names in `body4d.skeleton.VIEWS` joined by `+`, or a list of such, in place of the usual ones.
        joints: the joints to look at. By default, those that the training clips share.
        people: 2 to label what pairs do together, 1 to label each person. By default, what the training clips show.
    """

    def __init__(
        self,
        method: str | Representation = "default",
        view: str | Sequence[str] | None = None,
        joints: Sequence[str] | None = None,
        people: int | None = None,
    ) -> None:
        self.method = method
        self.view = view
        self.joints = joints
        self.people = people

    def _plan(self, sample: Sequence[Any]) -> tuple[Views, Sequence[Member]]:
        people = self.people or count_people(sample)
        default, alone = DEFAULT_MEMBERS, (POSE, MOTION)
        if people > 1:
            default, alone = (*default, *PAIR_MEMBERS), (CONTACT, TOGETHER)
        return SkeletonViews(self.joints, people), choose_members(self.method, self.view, default, alone)
