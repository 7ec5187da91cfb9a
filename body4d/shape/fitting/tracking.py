"""Following a body from cloud to cloud."""

from dataclasses import replace

import numpy as np

from body4d.shape.fitting.body_fit import BodyFit
from body4d.shape.fitting.clouds import COARSE, Cloud
from body4d.shape.fitting.correspondences import Correspondences, sampled
from body4d.shape.fitting.gauss_newton import USUAL_PRIOR, fit_shape
from body4d.shape.fitting.initialisation import PoseHypothesis, best_of, initialise_pose
from body4d.skeleton.cleaning import LONGEST_FILLED_GAP
from sensors.core.arrays import Array
from sensors.models.rig import Rig

_MOST_KEYS = 24
# The misfit above which a cloud is taken to be no body, and the share of it that may be a lost limb.
_NO_BODY, _STRAY_LIMB = 0.7, 0.005
# The counts of frames after which the shape is fitted again.
_SHAPE_UPDATES = (4, 12, 30, 80, 200, 500)
# Seconds between searches for the whole body. They are slow, so each one that fails doubles the wait.
_SHORTEST_WAIT, _LONGEST_WAIT = 0.25, 8.0


class BodyTracker:
    """Each frame starts from the last. Where that is in doubt, the guide's pose, each limb afresh and at last the
    whole body afresh are tried.

    Attributes:
        times, poses: of the frames that showed a body.
        keys: the clouds and poses of some of them, evenly spread.
        last: the latest fit, with the shape so far.
    """

    def __init__(self, rig: Rig, guide: BodyFit | None = None) -> None:
        self.times: list[float] = []
        self.poses: list[Array] = []
        self.keys: list[tuple[Cloud, Array]] = []
        self.last: PoseHypothesis | None = None
        self._skin, self._guide = sampled(rig, COARSE)[0], guide
        self._usual_cost, self._stride = 0.0, 1
        self._next_search, self._wait = -np.inf, _SHORTEST_WAIT

    def add(self, time: float, cloud: Cloud) -> None:
        coarse, best = cloud.coarser(), None
        if self.last and time - self.times[-1] <= LONGEST_FILLED_GAP:
            best = self._continued(replace(self.last, cloud=coarse))
        if best and best.cost < 1.2 * self._usual_cost + 0.03 and best.far < _STRAY_LIMB:
            self._usual_cost += 0.1 * (best.cost - self._usual_cost)
        elif best := self._recovered(time, coarse, [best] if best else []):
            self._usual_cost = best.cost
        if best and best.misfit <= _NO_BODY:
            self._keep(time, cloud, best)

    def _continued(self, last: PoseHypothesis) -> PoseHypothesis:
        """The trunk keeps its speed, and the limbs their angles."""
        pose, change = last.pose.copy(), last.pose[:6] - self.poses[-2:][0][:6]
        if np.abs(change).max() < 0.5:
            pose[:6] += 0.7 * change
        return replace(last, pose=pose).refined(0.06, 0.03, 0.02, prior=USUAL_PRIOR.towards(last.pose, 0.2))

    def _recovered(self, time: float, cloud: Cloud, hypotheses: list[PoseHypothesis]) -> PoseHypothesis | None:
        shape = self.last.shape if self.last else None
        if guide := self._guide:
            hint = guide.poses[np.abs(guide.times - time).argmin()]
            start = PoseHypothesis(self._skin, cloud, guide.shape if shape is None else shape, hint)
            start = start.refined(0.08, 0.05, 0.03, prior=USUAL_PRIOR.towards(hint, 0.2))
            hypotheses.append(start.with_shape_fitted(0.04, 3) if shape is None else start)
        if hypotheses:
            hypotheses.append(best_of(*hypotheses).with_limbs_searched())
        lost = not hypotheses or best_of(*hypotheses).misfit > min(_NO_BODY, 2 * (self._usual_cost or 1) + 0.1)
        if lost and (time >= self._next_search or cloud.camera is None):
            hypotheses.append(initialise_pose(self._skin.rig, cloud, shape))
            self._wait = _SHORTEST_WAIT if hypotheses[-1].misfit <= _NO_BODY else min(2 * self._wait, _LONGEST_WAIT)
            self._next_search = time + self._wait
        return best_of(*hypotheses) if hypotheses else None

    def _keep(self, time: float, cloud: Cloud, hypothesis: PoseHypothesis) -> None:
        if len(self.poses) % self._stride == 0:
            self.keys.append((cloud, hypothesis.pose))
            if len(self.keys) > _MOST_KEYS:
                self.keys, self._stride = self.keys[::2], 2 * self._stride
        self.times.append(time)
        self.poses.append(hypothesis.pose)
        self.last = hypothesis
        if len(self.poses) in _SHAPE_UPDATES:
            clouds, poses = zip(*self.keys[:: len(self.keys) // 6 + 1], strict=True)
            matches = [Correspondences(key.coarser(), 0.03) for key in clouds]
            shape = fit_shape(self._skin, hypothesis.shape, np.array(poses), matches, 2)[0]
            self.last = replace(hypothesis, shape=shape)
