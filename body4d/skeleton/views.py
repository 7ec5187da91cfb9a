"""The table of skeleton views, and the fitted object that gives them to a recogniser."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np

from body4d.learning.views import Views
from body4d.skeleton import motion_views
from body4d.skeleton.body import Body
from body4d.skeleton.cleaning import filter_by_confidence
from body4d.skeleton.matching import match_joints
from sensors.arrays import Array
from sensors.errors import InputError
from sensors.joints import joint_names
from sensors.skeleton import SkeletonSequence

VIEWS: dict[str, Callable[[Body], Array]] = {
    "positions": motion_views.positions,
    "bones": motion_views.bones,
    "swing": motion_views.swing,
    "velocity": motion_views.velocity,
    "excursion": motion_views.excursion,
    "flow": motion_views.flow,
    "heights": motion_views.heights,
    "speeds": motion_views.speeds,
    "symmetric_pose": motion_views.symmetric_pose,
    "symmetric_velocity": motion_views.symmetric_velocity,
}


class SkeletonViews(Views):
    """Views of skeletons. `fit` settles on the joints, unless they are named, and on 2D or 3D."""

    def __init__(self, joints: Sequence[str] | None = None) -> None:
        self.joints = joints

    def fit(self, sequences: Sequence[Any]) -> Self:
        skeletons = [sequence for sequence in sequences if isinstance(sequence, SkeletonSequence)]
        if not skeletons:
            raise InputError("expected skeletons; load them with sensors.load, or wrap arrays in SkeletonSequence")
        self.dimensions_ = Counter(skeleton.dimensions for skeleton in skeletons).most_common(1)[0][0]
        skeletons = [skeleton for skeleton in skeletons if skeleton.dimensions == self.dimensions_]
        self.joints_ = joint_names(list(self.joints)) if self.joints else _shared_joints(skeletons)
        # If some recordings cannot show travel, its absence would tell their source and not their action.
        self.travel_ = bool(np.mean([skeleton.centred for skeleton in skeletons]) < 0.1)
        return self

    def body(self, sequence: SkeletonSequence) -> Body:
        """The sequence in the fitted joints, ready for any view."""
        if not isinstance(sequence, SkeletonSequence):
            raise InputError(f"the model takes skeletons, not a {type(sequence).__name__}")
        if sequence.dimensions != self.dimensions_:
            raise InputError(
                f"the recording is {sequence.dimensions}D and the model is {self.dimensions_}D; "
                "train on recordings of the same kind"
            )
        return Body.of(match_joints(sequence, self.joints_, "the model"), self.travel_)

    def compute(self, sequence: SkeletonSequence, names: Iterable[str]) -> dict[str, Array]:
        body = self.body(sequence)
        views = {}
        for name in names:
            if name not in VIEWS:
                raise InputError(f"unknown view {name!r}; choose from {', '.join(VIEWS)}")
            views[name] = VIEWS[name](body).reshape(len(body.positions), -1)
        return views


def _shared_joints(skeletons: list[SkeletonSequence]) -> tuple[str, ...]:
    """The joints that nearly all recordings name and at least half of them tracked."""
    named = Counter(joint for skeleton in skeletons for joint in skeleton.joints)
    tracked: Counter[str] = Counter()
    for skeleton in skeletons:
        tracked.update(np.array(skeleton.joints)[filter_by_confidence(skeleton).seen.any(axis=0)].tolist())
    joints = tuple(j for j in named if named[j] >= 0.9 * len(skeletons) and tracked[j] >= 0.5 * len(skeletons))
    if not joints:
        raise InputError("the recordings share no tracked joints; train on recordings that name their joints alike")
    return joints
