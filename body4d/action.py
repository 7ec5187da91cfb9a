"""Recognising actions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from body4d.learning.memory_cache import cache_rows
from body4d.learning.open_set import Calibration
from body4d.learning.recognizer import Member, SequenceRecognizer, choose_members
from body4d.learning.training import Clip
from body4d.learning.views import Views
from body4d.skeleton.hands.measures import hands_of
from body4d.skeleton.hands.views import HandViews, has_hands, is_hands_alone, mirror_differences
from body4d.skeleton.views import SkeletonViews, count_people, shows_objects
from body4d.temporal.representation import Representation, balanced_sample
from sensors.anatomy.layouts import as_layout
from sensors.core.arrays import Array
from sensors.core.errors import InputError
from sensors.pairing import depth_of

POSE = "positions+swing+velocity"
MOTION = "excursion+flow"
UPRIGHT = "heights+speeds"
SYMMETRIC = "symmetric_pose+symmetric_velocity"
CONTACT = "both:reach+both:approach"
TOGETHER = "both:symmetric_pose+both:symmetric_velocity"
HANDLING = "object_distance+object_motion"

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

FINGER_MEMBERS = tuple((view, method) for view in ("fingers", "fingers+velocity") for method in ("covariance", "dtw"))
HAND_MEMBERS: tuple[Member, ...] = (
    ("handshape", "covariance"),
    ("posture", "covariance"),
    ("gesture", "covariance"),
    ("extremes", "covariance"),
    ("gesture", "dtw"),
    ("motion", "dtw"),
)
OBJECT_MEMBERS = ((HANDLING, "covariance"), (HANDLING, "dtw"))

EXTREMITIES = "excursion:extremities+flow:extremities"
SURFACE = f"{EXTREMITIES}+flow:occupancy+excursion:normals"
DEPTH_MEMBERS: tuple[Member, ...] = (
    (SURFACE, "covariance"),
    (SURFACE, "dtw"),
    (EXTREMITIES, "dtw"),
    ("excursion:motion", "covariance"),
    ("extremities+occupancy", "covariance"),
)
_LEAST_SHARE_TO_FUSE = 0.9
_CLIPS_FOR_SIDES = 64


class ActionRecognizer(SequenceRecognizer):
    """Labels clips of bodies, of hands, or of depth. A scikit-learn classifier that needs no settings.

    Args:
        method: `default` fuses DTW and covariance. Or a name in `body4d.temporal.METHODS`, or an estimator of that
            package, to use that family alone.
        view: names in `body4d.skeleton.VIEWS` or `body4d.depth.views.VIEWS` joined by `+`, or a list of such, in place
            of the usual ones.
        joints: the joints to look at. By default, those that the training clips share.
        people: 2 to label what pairs do together, 1 to label each person. By default, what the training clips show.

    Example:
        >>> from sensors.simulation import simulate_actions
        >>> clips = simulate_actions(people=3, takes=1).filter(label=["bow", "kick"])
        >>> ActionRecognizer().fit(clips[:4]).predict(clips[4:]).tolist()
        ['kick', 'bow']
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
        if not self.joints and np.mean(list(map(is_hands_alone, sample))) > 0.5:
            hands = HandViews(vars(self).get("_differs_by", ()))
            return hands, choose_members(self.method, self.view, HAND_MEMBERS, ("gesture",))
        people = self.people or count_people(sample)
        default = DEFAULT_MEMBERS
        alone: tuple[str, ...] = (POSE, MOTION)
        if people > 1:
            default, alone = (*default, *PAIR_MEMBERS), (CONTACT, TOGETHER)
        if shows_objects(sample):
            default, alone = (*default, *OBJECT_MEMBERS), (*alone, HANDLING)
        skeletons = SkeletonViews(self.joints, people)
        if all(map(has_hands, sample)) and hands_of(as_layout(skeletons.fit(sample).joints_)):
            default, alone = (*default, *FINGER_MEMBERS), (*alone, "fingers")
        depth_alone = np.mean([getattr(sequence, "kind", None) == "depth" for sequence in sample]) > 0.5
        if not depth_alone and (people > 1 or np.mean([bool(depth_of(s)) for s in sample]) < _LEAST_SHARE_TO_FUSE):
            return skeletons, choose_members(self.method, self.view, default, alone)

        from body4d.depth.fusion import FusedViews
        from body4d.depth.views import CLIP_VIEWS, DepthViews, is_depth_view

        own, own_alone = ((), ()) if depth_alone else (default, alone)
        members = choose_members(self.method, self.view, (*own, *DEPTH_MEMBERS), (*own_alone, SURFACE))
        for view, _ in members:
            if len({(is_depth_view(name), name.rpartition(":")[2] in CLIP_VIEWS) for name in view.split("+")}) > 1:
                raise InputError(f"the views in {view!r} do not share their frames; give each as a view of its own")
        names = [name for view, _ in members for name in view.split("+")]
        of_depth = list(map(is_depth_view, names))
        if depth_alone or all(of_depth):
            return DepthViews(), members
        return FusedViews(skeletons, names) if any(of_depth) else skeletons, members

    def _fit(self, X: Sequence[Any], codes: Array, groups: Array | None, weights: Array | None) -> None:
        sample = balanced_sample(codes, max(_CLIPS_FOR_SIDES, len(self.classes_)))
        X = cache_rows(X, sample, _condensed)
        clips = [X[place] for place in sample]
        self._differs_by = mirror_differences(clips, codes[sample]) if any(map(is_hands_alone, clips)) else ()
        super()._fit(X, codes, groups, weights)

    def _calibration(self) -> Calibration | None:
        return self.views_.calibration()

    def _condenser(self) -> Callable[[Any], Any]:
        return _condensed

    def _sees(self, view: str, clip: Clip) -> bool:
        """A clip may lack its depth, skeleton, or an object that all examples had. A missing partner is evidence."""
        if isinstance(self.views_, SkeletonViews) and not (view == HANDLING and self.views_.needs_object_):
            return True
        return any(np.isfinite(clip[name]).any() for name in view.split("+"))


def _condensed(sequence: Any) -> Any:
    if depth_of(sequence) is None:
        return sequence
    from body4d.depth.views import condensed

    return condensed(sequence)
