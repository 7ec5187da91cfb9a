"""The views and members that suit emotion."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from body4d.action import SYMMETRIC
from body4d.gait.recognizer import mean_cycle
from body4d.learning.moments import MomentClassifier
from body4d.learning.recognizer import Member, choose_members
from body4d.learning.views import Views
from body4d.skeleton.body import Body
from body4d.skeleton.recognizer import SkeletonRecognizer
from body4d.skeleton.views import SkeletonViews
from sensors.arrays import Array
from sensors.errors import InputError
from sensors.layouts import as_layout
from sensors.skeleton import SkeletonSequence

DEFAULT_MEMBERS: tuple[Member, ...] = (
    ("manner+rhythm", MomentClassifier()),
    (SYMMETRIC, MomentClassifier()),
    ("speeds", "dtw"),
    ("velocity", "covariance"),
)
_HARMONICS = np.array([1, 2])


class EmotionRecognizer(SkeletonRecognizer):
    """Labels skeleton clips by how the person stands and moves. They need not walk.

    It takes the settings of `SkeletonRecognizer`. The default fuses named cues of posture and movement with DTW
    and covariance, and `rhythm` is one more view.
    """

    def _plan(self, sample: Sequence[Any]) -> tuple[Views, Sequence[Member]]:
        alone = ("speeds+manner", "symmetric_velocity+rhythm")
        return EmotionViews(self.joints, people=1), choose_members(self.method, self.view, DEFAULT_MEMBERS, alone)


class EmotionViews(SkeletonViews):
    """The views of a skeleton, and `rhythm`, which is the same in every frame."""

    def compute(self, sequence: SkeletonSequence, names: Iterable[str]) -> dict[str, Array]:
        names = list(names)
        views = super().compute(sequence, [name for name in names if name != "rhythm"])
        if "rhythm" in names:
            views["rhythm"] = np.tile(self.rhythm(sequence), (max(map(len, views.values()), default=1), 1))
        return views

    def rhythm(self, sequence: SkeletonSequence) -> Array:
        """The time of a stride, and each joint's first harmonics over the mean one, with left and right averaged.

        It is NaN throughout for a clip in which nobody walks.
        """
        try:
            stride = mean_cycle(self._matched(sequence))
            body, seconds = Body.of(stride, travel=False), stride.duration
        except InputError:
            body, seconds = Body(np.full((8, len(self.joints_), 3), np.nan), as_layout(self.joints_)), np.nan
        waves = np.fft.rfft(body.positions[:-1], axis=0, norm="forward")[_HARMONICS]
        left, right = (waves[:, joints] for joints in body.pairs)
        # The right side is the mirror image of the left, half a stride later. A picture shows both from the side.
        reflection = [-1 if sequence.dimensions == 3 else 1, 1, 1]
        waves = (left + right * reflection * (-1) ** _HARMONICS[:, None, None]).ravel()
        return np.concatenate([[np.log(seconds)], waves.real, waves.imag, np.sqrt(np.abs(waves))])
