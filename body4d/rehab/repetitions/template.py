"""The template of an exercise, which is enough to find its repetitions and its side."""

from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np

from body4d.rehab.kinematics import MIRRORED_SEGMENTS, REGIONS, SEGMENT_WEIGHTS, SEGMENTS, THIGHS, Motion, mirror_pose
from body4d.rehab.repetitions.candidates import Candidate, without_overlaps
from body4d.rehab.repetitions.cycles import Peak, find_cycles
from body4d.rehab.smoothing import RATE, median_filter
from body4d.temporal.estimator import Estimator
from body4d.temporal.signals import smooth
from sensors.anatomy.joints import SIDES
from sensors.core.arrays import Array, finite_median, lengths, or_zero, unit
from sensors.motion.angles.segments import across, angle_between

# Directions are unit vectors, so these are about radians.
_LEAST_SWING = 0.12
_LEAST_SPREAD = 0.15
# For an arm that helps: its least share of the other's movement, and the least upward part of its direction.
_LEAST_HELP, _HELD_UP = 0.2, -0.7
# Multiples of the references' movement with which a repetition is compared.
_REACHES = np.array([0.15, 0.3, 0.5, 0.75, 1, 1.4, 2, 2.8])
# A share of the references' swing.
_LEAST_HEIGHT = 0.1
# A repetition is at least this many times as high as the median jitter.
_NOISE_MEDIANS = 4.5
_SHORTEST_SECONDS = 0.4


class MovementTemplate(Estimator):
    """The pose at rest and the swing from it to the turning point, each with its spread among the references."""

    def fit(self, rests: Array, swings: Array) -> Self:
        """Learn from (examples, segments, 3) arrays that are all on one side."""
        # From the side, the far limb shows in a few examples at most, and cannot be asked for.
        rare = np.isnan(swings).mean(axis=0) > 0.5
        rests, swings = np.where(rare, np.nan, rests), np.where(rare, np.nan, swings)
        self._average(rests, swings)
        working = _working(_shares(self.swing_, self.swing_spread_), self.rest_, self.swing_)
        swing = or_zero(self.swing_) * (working | working[MIRRORED_SEGMENTS] | (REGIONS == "trunk"))[:, None]
        mirror = mirror_pose(swing)
        moving = or_zero(lengths(swing) + lengths(mirror))[:, None]
        stance = (self.rest_ - mirror_pose(self.rest_)) * np.minimum(moving, 1)
        self.two_sided_ = bool(swing_size(swing - mirror) + swing_size(stance) < 0.6 * swing_size(swing))
        self.opposed_ = bool(cosine(swing, mirror) < -0.15)
        if self.two_sided_:
            self._average(*(np.concatenate([values, mirror_pose(values)]) for values in (rests, swings)))
        return self

    def _average(self, rests: Array, swings: Array) -> None:
        self.rest_, self.swing_ = finite_median(rests), finite_median(swings)
        self.rest_spread_, self.swing_spread_ = (
            np.hypot(1.3 * finite_median(lengths(values - centre)), _LEAST_SPREAD)
            for values, centre in ((rests, self.rest_), (swings, self.swing_))
        )

    @cached_property
    def weights(self) -> Array:
        """(segments, 1): how much each counts in finding repetitions. Limbs that do not work count for nothing."""
        return (_weights(self.swing_spread_) * (self.working | (REGIONS == "trunk")))[:, None]

    @cached_property
    def working_weights(self) -> Array:
        """`weights` without a trunk that does no work."""
        return self.weights * self.working[:, None]

    @cached_property
    def shares(self) -> Array:
        """(segments,): each one's share of the movement."""
        return _shares(self.swing_, self.swing_spread_)

    @cached_property
    def needed(self) -> Array:
        """The places of the segments without which the exercise cannot be judged."""
        return _needed(self.shares)

    @cached_property
    def working(self) -> Array:
        """(segments,): those in the regions of the body that do the exercise."""
        return _working(self.shares, self.rest_, self.swing_)

    @cached_property
    def bends_both_legs(self) -> bool:
        return self.two_sided_ and bool(self.working[THIGHS].all())

    @cached_property
    def _arcs(self) -> Array:
        """(`_REACHES`, segments, 3) swings. A limb moves on an arc, so a short range points another way than a full."""
        rest, turn = unit(self.rest_), unit(self.rest_ + self.swing_)
        radians = np.minimum(_REACHES[:, None] * np.radians(angle_between(rest, turn)), np.pi)[..., None]
        return (np.cos(radians) - 1) * rest + np.sin(radians) * across(turn, rest)

    @property
    def turn(self) -> str:
        """Whether the turning point is at the `bottom`, at the `top`, or just the `furthest`."""
        rise = dict(zip(SEGMENTS, or_zero(self.swing_[:, 1]), strict=True))
        legs = [rise[f"{side}_thigh"] + rise[f"{side}_shank"] for side in SIDES]
        thighs = rise["left_thigh"] + rise["right_thigh"]
        # When both legs fold, the thighs point higher and yet the body goes down.
        both_legs = legs[0] * legs[1] > 0 and min(np.abs(legs)) > 0.08 and abs(thighs) > 0.15
        lift = -np.sign(thighs) if both_legs else rise[SEGMENTS[int(np.argmax(self.shares))]]
        return "top" if lift > 0.25 else "bottom" if lift < -0.25 else "furthest"

    @property
    def sides(self) -> tuple[bool, ...]:
        """Whether to mirror a recording, for each way that the exercise can be done."""
        return (False,) if self.two_sided_ else (False, True)

    def side(self, mirrored: bool) -> str | None:
        """The limb that does the work, or the way the trunk or head goes; None if both sides work alike."""
        if self.two_sided_:
            return None
        lead = int(np.argmax(self.shares))
        limb, (left, _, ahead) = SEGMENTS[lead].partition("_")[0], self.swing_[lead]
        right = limb == "right" if limb in SIDES else ahead > 0 if limb == "shoulders" else left < 0
        return SIDES[bool(right) != mirrored]

    def candidates(self, motion: Motion, mirrored: bool) -> list[Candidate]:
        """Every out and back along this exercise's swing, however little else about it fits."""
        motion = motion.mirrored if mirrored else motion
        seen = np.isfinite(motion.whole_pose[0])
        if not seen[self.needed].all():
            return []
        axis = (self._axis * seen).ravel()
        rest, swing = or_zero(self._distribution[0]).reshape(2, -1) @ axis
        progress, jitter = motion.flat_pose_and_jitter @ (axis / swing)
        progress -= rest / swing
        # Smoothing shortens a flank that the recording ends in, so standing on for a while would change the count.
        first, last = progress[0] + jitter[0], progress[-1] + jitter[-1]
        progress = smooth(median_filter(progress, 2), 1.5)
        progress[0], progress[-1] = min(first, progress[0]), min(last, progress[-1])
        if self.opposed_:
            progress = np.maximum(progress, _middle(progress))
        # Frames that a tracker repeats say nothing of its noise.
        jitter = np.abs(jitter)
        least = max(self._least_height, _NOISE_MEDIANS * float(finite_median(jitter[jitter >= 1e-6 * jitter.max()])))
        peaks = [peak for peak in find_cycles(progress, least) if peak.end - peak.start >= _SHORTEST_SECONDS * RATE]
        return [self._candidate(motion, peak, mirrored, progress[peak.frames]) for peak in peaks]

    def best_candidates(self, motion: Motion) -> list[Candidate]:
        """The candidates in order, each on the side that fits it best."""
        candidates = [candidate for mirrored in self.sides for candidate in self.candidates(motion, mirrored)]
        return [
            candidates[place] for place in without_overlaps(candidates, [a.cost - a.similarity for a in candidates])
        ]

    def whole(self, motion: Motion) -> Candidate:
        """All of a recording as one candidate that hardly left the rest."""
        peak = Peak(0, len(motion) // 2, len(motion) - 1, _LEAST_HEIGHT, _LEAST_HEIGHT)
        return self._candidate(motion, peak, False, _LEAST_HEIGHT * np.sin(np.linspace(0, np.pi, len(motion))))

    def _candidate(self, motion: Motion, peak: Peak, mirrored: bool, progress: Array) -> Candidate:
        own = rest_and_swing(motion.whole_pose[peak.frames], progress)
        (rest, swing), (centres, spreads) = own, self._distribution
        # The negative log-likelihood of a Student's t distribution, over the segments that were seen.
        costs = 2 * np.log1p((lengths(own - centres) / spreads) ** 2 / 2) + np.log(spreads / _LEAST_SPREAD)
        cost = (or_zero(costs) @ SEGMENT_WEIGHTS).sum() / max((np.isfinite(costs) @ SEGMENT_WEIGHTS).sum(), 1e-9)
        misses = or_zero((self._arcs - swing) * self.working_weights).reshape(len(_REACHES), -1)
        arc = self._arcs[np.vecdot(misses, misses).argmin()]
        similarity = cosine(swing, np.array([self.swing_, arc]), self.working_weights).max()
        return Candidate(motion, peak, mirrored, progress, rest, swing, arc, float(similarity), float(cost))

    @cached_property
    def _distribution(self) -> tuple[Array, Array]:
        return np.array([self.rest_, self.swing_]), np.array([self.rest_spread_, self.swing_spread_])

    @cached_property
    def _axis(self) -> Array:
        """(segments, 3): the direction on which a pose is projected to give its progress."""
        # Where one side's repetition is the other's opposite, only the difference between the two tells them apart.
        swing = (self.swing_ - mirror_pose(self.swing_)) / 2 if self.opposed_ else self.swing_
        return or_zero(self.weights**2 * swing)

    @cached_property
    def _least_height(self) -> float:
        return max(_LEAST_HEIGHT, _LEAST_SWING / np.nanmax(lengths(self.swing_[self.needed])))


def _weights(spread: Array) -> Array:
    return or_zero(SEGMENT_WEIGHTS * _LEAST_SPREAD / spread)


def _shares(swing: Array, spread: Array) -> Array:
    energy = or_zero(_weights(spread) * lengths(swing)) ** 2
    return energy / energy.sum()


def _needed(shares: Array) -> Array:
    return np.flatnonzero(shares >= 0.6 * shares.max())


def _working(shares: Array, rest: Array, swing: Array) -> Array:
    """The regions that move most, and the other arm too if it is held up and moves with the first."""
    leading = np.isin(REGIONS, REGIONS[_needed(shares)])
    raised = np.char.endswith(SEGMENTS, "upper_arm") & (np.minimum(rest, rest + swing)[:, 1] > _HELD_UP)
    helping = raised & leading[MIRRORED_SEGMENTS] & (shares >= _LEAST_HELP * shares.max())
    return leading | np.isin(REGIONS, REGIONS[helping])


def _middle(progress: Array) -> float:
    """The resting level of someone who goes to both sides in turn. The other side would pass for a deep rest."""
    low, high = progress.min(), progress.max()
    return float(np.clip((low + high) / 2, -0.15, 0.15)) if low < -0.4 * high else -np.inf


def rest_and_swing(pose: Array, progress: Array, average: Callable[[Array], Array] | None = None) -> Array:
    """(2, segments, 3): the mean or other `average` pose near the lowest progress, and the change to the highest."""
    low, high = progress.min(), progress.max()
    rest, turn = (
        average(poses) if average else poses.sum(axis=0) / len(poses)
        for poses in (pose[progress <= low + 0.1 * (high - low)], pose[progress >= low + 0.8 * (high - low)])
    )
    return np.array([rest, turn - rest])


def moves(swing: Array, least: float = _LEAST_SWING) -> bool:
    return bool(or_zero(lengths(swing) * np.minimum(2 * SEGMENT_WEIGHTS, 1)).max() >= least)


def cosine(first: Array, second: Array, weights: Array = SEGMENT_WEIGHTS[:, None]) -> Array:
    """Between (..., segments, 3) swings, over the segments that both have."""
    both = np.isfinite(first + second)
    a, b = (np.where(both, each * weights, 0).reshape(*both.shape[:-2], -1) for each in (first, second))
    return np.vecdot(a, b) / np.maximum(np.sqrt(np.vecdot(a, a) * np.vecdot(b, b)), 1e-12)


def swing_size(swing: Array) -> Array:
    """The weighted length of (..., segments, 3) swings."""
    return np.sqrt(np.nansum((swing * SEGMENT_WEIGHTS[:, None]) ** 2, axis=(-2, -1)))
