"""One recording of a face, set against the same face at rest."""

from functools import cached_property

import numpy as np

from body4d.temporal.clips import squared_distances
from body4d.temporal.signals import interpolate_gaps, resample, smooth, without_absences
from face4d.expression.geometry.base import Geometry, head_motion, size
from face4d.expression.geometry.landmarks import LandmarkGeometry, mean_template
from face4d.expression.measurement.blendshapes import relaxed
from face4d.expression.measurement.motion import FaceMotion
from face4d.expression.measurement.schemes import DENSE
from sensors.core.arrays import Array, finite_mean
from sensors.core.errors import InputError

RATE = 30
_LONGEST_GAP = 0.5
_SMOOTHING_FRAMES = 1.0
# The share of the best view of the face that a frame must show, to stand for the face at rest.
_WELL_SEEN = 0.75
# A recording of more seconds than this is at rest in its commonest shape, and a shorter one at its start or end.
LONG = 8.0
_END_SECONDS = 0.1
_COMMON_SHARE, _CANDIDATES, _STRAIN_WEIGHT = 0.25, 200, 0.5
_NEAR_SHARE = 0.08
# The strain by which the end must be below the start, to be preferred.
_CLEARLY_LESS = 1.5
# A frame at rest has little more effort than the calmest few. The very calmest may be between two expressions.
_CALMEST_SHARE, _EFFORT_MARGIN = 0.05, 0.1
# Live, in seconds: how often a frame is remembered, how often rest is found anew, and when a face is forgotten.
SAMPLING, UPDATE_SECONDS, FORGETTING = 0.2, 1.0, 3.0
HISTORY_FRAMES = 150


class FaceClip:
    """The frames in which the face was seen.

    Args:
        typical: a neutral shape of people in general.
        held: whether the face never rests, so that it is set against the geometry's `guess`, as a single frame is.

    Attributes:
        shapes: (frames, points, axes) millimetres.
        neutral, neutral_actions: given with the motion, or else found in it.
        at_rest: the frames that those come from, if any.
    """

    def __init__(
        self, motion: FaceMotion, geometry: Geometry, typical: Array | None = None, held: bool = False
    ) -> None:
        self.geometry, self.motion = geometry, motion
        shapes, poses = geometry.steadied(motion)
        self.seen = motion.seen & np.isfinite(poses[:, 0, 0])
        if not self.seen.any():
            raise InputError("has no frame in which a face was tracked; check that one was in view", motion.source)
        self.times, self.shapes, self.poses = motion.times[self.seen], shapes[self.seen], poses[self.seen]
        self.actions = motion.actions[self.seen]
        guess = geometry.guess(motion, typical)
        self.at_rest = None if held else motion.neutral
        if self.at_rest is not None:
            self.neutral, self.neutral_actions = given_rest(self.at_rest, geometry, motion.action_names)
        elif (held or len(self.times) == 1) and guess is not None:
            self.neutral, self.neutral_actions = guess, np.zeros(self.actions.shape[1])
        else:
            undone, effort = (values[self.seen] for values in relaxed(motion, shapes))
            resting = find_rest(geometry, self.times, undone, effort, guess)
            self.at_rest = motion[np.flatnonzero(self.seen)[resting]]
            self.neutral, self.neutral_actions = (rest_of(each, resting) for each in (undone, self.actions))

    @cached_property
    def head(self) -> Array:
        return head_motion(self.poses, self.poses[0], self.shapes.shape[2] == 2)

    def steady(self, values: Array) -> Array:
        """Values of the frames at `RATE` a second, smoothed, with gaps bridged and long ones cut short."""
        clock = without_absences(self.times, _LONGEST_GAP)
        return smooth(resample(interpolate_gaps(values, clock), clock, RATE), _SMOOTHING_FRAMES)


def clip_of(motion: FaceMotion) -> FaceClip:
    """The clip of a face for which there is no model, and so no typical face."""
    template = None if motion.scheme == DENSE else mean_template(motion.points[motion.seen][:1])
    return FaceClip(motion, geometry_for(template))


def geometry_for(template: Array | None) -> Geometry:
    """That of landmarks like these; without any, the dense one."""
    if template is not None:
        return LandmarkGeometry(template)
    from face4d.expression.geometry.dense import dense_geometry

    return dense_geometry()


def find_rest(geometry: Geometry, times: Array, shapes: Array, effort: Array, guess: Array | None) -> Array:
    """Which frames are at rest, whatever the eyelids do. Those in profile or behind a hand are passed over.

    Args:
        effort: (frames,) how far from rest each frame is by its blendshapes, where it has any.
    """
    shown = np.isfinite(shapes[..., 0]).mean(axis=1)
    resting = shown >= _WELL_SEEN * shown.max()
    resting &= effort <= np.quantile(effort[resting], _CALMEST_SHARE, method="lower") + _EFFORT_MARGIN
    long, times, shapes = times[-1] - times[0] > LONG, times[resting], shapes[resting]
    both = shapes if guess is None else np.concatenate([shapes, guess[None]])
    change = geometry.coarse(geometry.deformation(both, finite_mean(shapes)))
    change = np.delete(change, geometry.eyelids, axis=1).reshape(len(both), -1)
    strain = geometry.strain(shapes)
    if guess is not None:
        strain = strain + np.nan_to_num(size(change[:-1] - change[-1])) ** 2
    resting[resting] = resting_frames(times, change[: len(shapes)], strain, long)
    return resting


def rest_of(values: Array, resting: Array) -> Array:
    """The mean over the resting frames, or over all for what those do not show."""
    rest = finite_mean(values[resting])
    return np.where(np.isnan(rest), finite_mean(values), rest)


def given_rest(neutral: FaceMotion, geometry: Geometry, action_names: tuple[str, ...]) -> tuple[Array, Array]:
    """The shape in a recording that is all at rest, and the strengths of these actions."""
    strengths = dict(zip(neutral.action_names, finite_mean(neutral.actions), strict=True))
    return finite_mean(geometry.steadied(neutral)[0]), np.array([strengths.get(name, 0.0) for name in action_names])


def resting_frames(times: Array, change: Array, strain: Array, long: bool) -> Array:
    """Which frames show the face at rest.

    Args:
        change: (frames, channels) millimetres from any one shape.
        strain: (frames,) squared millimetres by which each seems, taken alone, to be away from rest.
        long: whether the recording that these frames are picked from lasts more than `LONG`.
    """
    change = np.nan_to_num(change - finite_mean(change))
    if long:
        step = len(change) // _CANDIDATES + 1
        distances = squared_distances(change[::step], change) / change.shape[1]
        nearest, reach = np.quantile(distances, [_NEAR_SHARE, _COMMON_SHARE], axis=1)
        spread = np.mean(distances, axis=1, where=distances <= reach[:, None])
        best = np.argmin(spread + _STRAIN_WEIGHT * strain[::step])
        return distances[best] <= min(reach[best], 2 * nearest[best])
    first, last = times <= times[0] + _END_SECONDS, times >= times[-1] - _END_SECONDS
    chosen = last if strain[first].mean() - strain[last].mean() > _CLEARLY_LESS else first
    # Other frames that lie as far along the main movement average the noise away.
    farthest = change[np.square(change - change[chosen].mean(axis=0)).sum(axis=1).argmax()]
    along = change @ (change.T @ (change @ farthest))
    return chosen | (np.abs(along - along[chosen].mean()) <= _NEAR_SHARE * np.ptp(along))
