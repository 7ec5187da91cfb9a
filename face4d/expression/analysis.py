"""What a face does over time: its action units, expressions, head pose, gaze, intensity and events."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from body4d.learning.online.events import Event
from body4d.temporal.signals import interpolate_gaps, runs, smooth
from face4d.expression.clip import LONG, FaceClip, clip_of
from face4d.expression.coding.events import FaceEvents
from face4d.expression.coding.head import MOST_TURN, turned_away
from face4d.expression.coding.prototypes import expression_probabilities
from face4d.expression.coding.units import ACTION_UNITS, FaceCoder, FaceCoding
from face4d.expression.measurement.motion import FaceMotion
from face4d.expression.measurement.reader import measure_face
from face4d.expression.measurement.schemes import DENSE
from face4d.geometry.face import head_angles
from sensors.core.arrays import Array, finite_mean
from sensors.core.reporting import Reportable
from sensors.motion.angles.segments import angle_between

_SMOOTHING_SECONDS, _MARGIN = 0.05, 0.25
# An episode rises by this multiple of the noise and this share of the strongest, and lasts these seconds.
_FAINTEST, _FAINTEST_SHARE, _SHORTEST = 2.5, 0.15, 0.25
# It starts and ends at this share of its height above the level around it.
_FOOT = 0.1
# What a face and head do later in a long episode says less of which it is than its beginning does.
_LABELLED_SECONDS = 3.0
# The degrees by which a head may turn before the drift counts.
_FREE_TURN = 5.0


class Episode(NamedTuple):
    """The seconds at which an expression begins, is strongest and ends, and its intensity then."""

    onset: float
    apex: float
    offset: float
    intensity: float


@dataclass(frozen=True)
class ExpressionCurves(Reportable):
    """Values for each frame of one face, NaN where they were not seen. An expression is not a feeling.

    Attributes:
        times: (frames,) seconds.
        intensity: the root mean square of the millimetres moved from rest, less the eyelids, which blink.
        episodes: the rises and falls of the intensity.
        units: the strength of each action unit that the source shows, from 0 at rest to 1.
        blendshapes: the strength of each ARKit blendshape that the source shows, from 0 to 1.
        expressions: the probability of each of the six basic expressions, and of `neutral`.
        pose: (frames, 4, 4) from the head's axes to the camera's.
        gaze: (frames, 2) degrees to the person's left and upwards, in the camera's axes.
        events: the expressions, nods, shakes and blinks, in the order of their starts.
        absent: for each unit or other output that has no value in any frame, the reason.
        clip, change: the frames that were seen, and the millimetres by which their points are away from rest.
    """

    _reporter = "face4d.reports.expression"

    times: Array
    intensity: Array
    episodes: list[Episode]
    units: dict[str, Array]
    blendshapes: dict[str, Array]
    expressions: dict[str, Array]
    pose: Array
    gaze: Array
    events: list[Event]
    absent: dict[str, str]
    notes: tuple[str, ...]
    clip: FaceClip
    change: Array

    @property
    def track(self) -> int:
        return self.clip.motion.track

    @property
    def head(self) -> Array:
        """(frames, 3) degrees of yaw to the person's left, pitch upwards, and roll to their right."""
        return head_angles(self.pose)

    def named(self, frames: Any) -> tuple[str | None, float]:
        """The likeliest expression over the frames that an index picks, and its probability; None if none was seen."""
        chances = {label: float(finite_mean(np.atleast_1d(own[frames]))) for label, own in self.expressions.items()}
        label = max(chances, key=chances.__getitem__, default=None)
        return (label, chances[label]) if label and np.isfinite(chances[label]) else (None, np.nan)

    def frame_labels(self) -> tuple[list[str | None], Array]:
        """The likeliest expression in each frame, and its (frames,) probabilities; None and NaN where it is unknown."""
        names, chances = [*self.expressions], np.transpose([*self.expressions.values()] or [self.times * np.nan])
        best = chances.max(axis=1)
        return [
            names[place] if known else None
            for place, known in zip(chances.argmax(axis=1), np.isfinite(best), strict=True)
        ], best

    def episode_labels(self) -> list[tuple[str | None, float]]:
        """The expression of each episode, and its probability, from the frames of at least half its intensity."""
        return [
            self.named((self.times >= onset) & (self.times <= offset) & (self.intensity >= intensity / 2))
            for onset, _, offset, intensity in self.episodes
        ]

    def episode_clips(self) -> list[FaceMotion]:
        """Each episode as a clip like those that a recogniser learned from: a few seconds, from the face just before.

        Of one that was under way as the recording began, it is the last seconds instead.
        """
        spans = [
            (onset - _MARGIN, min(offset + _MARGIN, onset + _LABELLED_SECONDS))
            if onset > self.clip.times[0]
            else (offset + 2 * _MARGIN - LONG, offset + _MARGIN)
            for onset, _, offset, _ in self.episodes
        ]
        return [self.clip.motion.between(*span) for span in spans]


def analyse_expression(recording: Any, neutral: Any = None, depth: Any = None) -> ExpressionCurves:
    """Measure a face's action units, expressions, head pose and events over time. No model is needed.

    Args:
        recording: face landmarks, depth frames or meshes. Read a video or a photograph with `load(path, kind="face")`.
        neutral: a recording of the same person at rest. By default, rest is found in the recording itself.
        depth: depth frames taken with the colour pictures of `recording`. They add the units that colour lacks.

    Returns:
        The values for each frame, the episodes and the events.

    Example:
        >>> from sensors.models import free_face
        >>> from sensors.simulation import perform
        >>> curves = analyse_expression(perform(free_face(), ["happiness"]).depth)
        >>> len(curves.episodes), curves.events[0].label
        (1, 'happiness')
    """
    clip = clip_of(motion := measure_face(recording, neutral))
    geometry, (coding, reason) = clip.geometry, _coded(clip)
    if depth is not None:
        coding = _completed(coding, motion.times, clip_of(measure_face(depth)))
    change = _smoothed(geometry.deformation(clip.shapes, clip.neutral), clip.times, motion.rate)
    intensity = np.full(len(motion), np.nan)
    # One scan alone differs from its fitted model whatever it shows. One frame of landmarks has no rest at all.
    alone = motion.neutral is None and len(clip.times) == 1
    if not alone or motion.scheme == DENSE:
        intensity[clip.seen] = geometry.intensity(geometry.coarse(change))
    found = episodes(clip.times, intensity[clip.seen], geometry.noise, geometry.drift * _turn_from_rest(clip))
    expressions, detector = expression_probabilities(coding.presence), FaceEvents(motion.track)
    events = detector.push(motion.times, expressions, coding.units.get("AU45"), coding.pose) + detector.finish()
    return ExpressionCurves(
        motion.times,
        intensity,
        [] if alone else found,
        coding.units,
        coding.blendshapes,
        expressions,
        coding.pose,
        coding.gaze,
        sorted(events, key=lambda event: event.start),
        _absent(coding, reason, motion),
        (*motion.notes, *_unread_notes(coding, motion)),
        clip,
        change,
    )


def _smoothed(values: Array, times: Array, rate: float | None) -> Array:
    blurred = smooth(interpolate_gaps(values, times), _SMOOTHING_SECONDS * min(rate or 0, 240))
    return np.where(np.isnan(values), np.nan, blurred)


def _coded(clip: FaceClip) -> tuple[FaceCoding, str]:
    """The coding of every frame, and why it lacks what it lacks. Depth is smoothed first, since it is noisy."""
    coder, motion = FaceCoder(clip), clip.motion
    if motion.scheme == DENSE:
        motion = motion.replace(
            **{name: _smoothed(getattr(motion, name), motion.times, motion.rate) for name in ("points", "actions")}
        )
    return coder.code(motion), coder.reason


def _completed(coding: FaceCoding, times: Array, depth: FaceClip) -> FaceCoding:
    """The coding of colour pictures, with whatever only the depth beside them shows."""
    other = _coded(depth)[0]
    nearest = np.rint(np.interp(times, depth.motion.times, np.arange(len(depth.motion)))).astype(int)
    fields: dict[str, Any] = {}
    for field in ("units", "presence", "blendshapes"):
        added = {name: values[nearest] for name, values in getattr(other, field).items()}
        fields[field] = dict(sorted((added | getattr(coding, field)).items()))
    return replace(coding, **fields)


def _absent(coding: FaceCoding, reason: str, motion: FaceMotion) -> dict[str, str]:
    absent = {unit: reason for unit in ACTION_UNITS if unit not in coding.units}
    hidden = "the face was turned too far away" if turned_away(coding.pose)[motion.seen].all() else "it was covered"
    absent |= {unit: hidden for unit, values in coding.units.items() if np.isnan(values).all()}
    absent |= {name: absent[unit] for name, unit in (("expression", "AU12"), ("blinks", "AU45")) if unit in absent}
    if np.isnan(coding.pose[:, 0, 0]).all():
        absent["head"] = reason
    if np.isnan(coding.gaze).all():
        has_eyes = motion.scheme != DENSE and any(name.startswith(("gaze", "eyeLook")) for name in motion.action_names)
        absent["gaze"] = hidden if has_eyes else "the source does not show where the eyes look"
    return absent


def _unread_notes(coding: FaceCoding, motion: FaceMotion) -> list[str]:
    turned = motion.seen & turned_away(coding.pose)
    counts = {f"the face was turned by more than {MOST_TURN:g} degrees": turned.sum()}
    if "AU12" in coding.units and motion.scheme != DENSE:
        counts["the mouth was hidden"] = (motion.seen & ~turned & np.isnan(coding.units["AU12"])).sum()
    return [f"{what} in {count} of {len(motion)} frames" for what, count in counts.items() if count]


def _turn_from_rest(clip: FaceClip) -> Array | float:
    """The degrees between the directions from which each frame and the neutral face were seen, less the free ones."""
    if clip.at_rest is None or clip.at_rest.pose is None or clip.motion.pose is None:
        return 0.0
    turns = angle_between(clip.motion.pose[clip.seen, 2, :3], finite_mean(clip.at_rest.pose)[2, :3])
    return (turns - _FREE_TURN).clip(min=0)


def episodes(times: Array, intensity: Array, noise: float, drift: Array | float = 0.0) -> list[Episode]:
    """The peaks of an intensity curve, beyond the `drift` that no expression caused."""
    level = np.nan_to_num(intensity)
    # A face that never rests in the recording was set against a neutral one from elsewhere.
    base = min(np.quantile(level, 0.1), 2 * _FAINTEST * noise)
    level = np.maximum(level - drift, np.minimum(level, base))
    height = max(_FAINTEST * noise, _FAINTEST_SHARE * (level.max() - base))
    peaks = [
        (first, after) for first, after in runs(level > base + height / 2) if level[first:after].max() > base + height
    ]
    found = []
    for first, after in peaks:
        apex = first + int(level[first:after].argmax())
        foot = base + _FOOT * (level[apex] - base)
        onset, offset = _foot(level, apex, first, -1, foot), _foot(level, apex, after - 1, 1, foot)
        if times[offset] - times[onset] >= min(_SHORTEST, times[-1] - times[0]):
            found.append(Episode(*map(float, (times[onset], times[apex], times[offset], intensity[apex]))))
    return found


def _foot(level: Array, apex: int, edge: int, step: int, foot: float) -> int:
    """Downhill from a peak's edge, to where the curve is low enough or turns up again."""
    while edge != apex and level[edge - step] < foot:
        edge -= step
    while 0 <= edge + step < len(level) and level[edge] > foot and level[edge + step] < level[edge]:
        edge += step
    return edge
