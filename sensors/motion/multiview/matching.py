"""Which track in each video is the same person, when, and from where."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sensors.anatomy.proportions import stature
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.camera import Camera
from sensors.core.errors import InputError
from sensors.motion.body import AVERAGE_HEIGHT
from sensors.motion.multiview.bundle_adjustment import adjusted, initial_rig
from sensors.motion.multiview.flips import without_flips
from sensors.motion.multiview.rig import Rig, shared_times
from sensors.motion.multiview.synchronisation import LEAST_OVERLAP_SECONDS, likely_offsets
from sensors.motion.multiview.views import KEY_JOINTS, sampled, steadied

# Reprojection errors, as shares of the body's radius. Two real views of one movement leave 0.01 to 0.017. A given
# calibration leaves more, since it cannot absorb the tracker's own bias.
_SAME_MOVEMENT, _RIGHT_CALIBRATION = 0.023, 0.08
# Two views of one take gain up to 0.07 from warping time, if each lasts these seconds and do not agree almost exactly.
_SAME_TIMING, _RHYTHM_SECONDS, _EXACT = 0.09, 2.5, 0.005
# A match needs movement: limbs that clearly move together, or frames that fit much worse in random order.
_AMPLE_EVIDENCE, _LEAST_GAIN_OVER_CHANCE = 1.0, 1.5
_CLEARLY = 1.3
# Closer than this, the tracker's errors decide where the cameras are put.
_LEAST_PARALLAX_DEGREES = 20
_SAME_LINE = "sees the person along nearly the same line as the first video; film 30 to 120 degrees apart"
_MOST_CANDIDATES = 4
_METRES_PER_UNIT = np.array([1, 0.01, 0.001])


class _Match(NamedTuple):
    track: Any
    rig: Rig


def matched_tracks(
    people: Sequence[Sequence[SkeletonSequence]], cameras: Sequence[Camera] | None = None
) -> tuple[list[SkeletonSequence], Rig]:
    """Find the first video's main person in the others, with the cameras' places and clocks.

    Args:
        people: for each video its tracks, the main one first, with `pixels`, a `camera` and hip-centred positions.
        cameras: a calibration, in metres, centimetres or millimetres. Cameras without a pose give their lenses alone.

    Returns:
        That person's track in each video, and the cameras in metres, in about the first one's axes.
    """
    people = [[_prepared(track, cameras and cameras[v]) for track in tracks] for v, tracks in enumerate(people)]
    given = Rig(tuple(cameras), (0.0,) * len(cameras)) if cameras and all(one.pose for one in cameras) else None
    first = _candidates(people[0][:1])[0]
    matches = [
        _best_match(first, _candidates(tracks), given and given.of(0, place), lenses=not cameras)
        for place, tracks in enumerate(people[1:], 1)
    ]
    tracks = [first, *(match.track for match in matches)]
    rig = Rig(
        (matches[0].rig.cameras[0], *(match.rig.cameras[1] for match in matches)),
        (0.0, *(match.rig.offsets[1] for match in matches)),
    )
    keys = list(map(_key_joints, tracks))
    if given:
        rig = _calibrated(replace(given, offsets=rig.offsets), keys)
    elif len(tracks) > 2:
        rig = adjusted(rig, keys, lenses=not cameras)
    if not given and rig.parallax(keys) < _LEAST_PARALLAX_DEGREES:
        raise InputError(_SAME_LINE, tracks[1].source)
    for place, others in enumerate(people):
        partner = 0 if place else 1
        tracks[place] = _with_other_visits(tracks[place], others, tracks[partner], rig.of(place, partner))
    return tracks, rig


def _prepared(track: SkeletonSequence, camera: Any) -> SkeletonSequence:
    lens = camera or track.camera
    assert lens is not None
    return without_flips(steadied(track.replace(camera=replace(lens, pose=None), others=())))


def _key_joints(track: SkeletonSequence) -> SkeletonSequence:
    return track.select(joint for joint in KEY_JOINTS if joint in track.layout)


def _candidates(tracks: Sequence[SkeletonSequence]) -> list[SkeletonSequence]:
    if not (long := [track for track in tracks if track.duration >= LEAST_OVERLAP_SECONDS]):
        raise InputError("shows the person for under a second, which is too short to match", tracks[0].source)
    return long[:_MOST_CANDIDATES]


def _best_match(first: SkeletonSequence, candidates: list[SkeletonSequence], given: Rig | None, lenses: bool) -> _Match:
    """The track and the offset at which two views are best explained. `given` is the calibration of the two."""
    ours = _key_joints(first)
    peaks = [(offset, track) for track in candidates for offset in likely_offsets(ours, _key_joints(track))]
    # In a repeated movement the neighbouring cycles correlate too, and only the geometry tells them apart.
    most = max((offset.evidence for offset, _ in peaks), default=0)
    peaks = sorted((peak for peak in peaks if peak[0].evidence > most / 3), key=lambda peak: -peak[0].evidence)
    matches, too_still = [], False
    for offset, track in peaks[:_MOST_CANDIDATES]:
        pair = [ours, _key_joints(track)]
        rig = initial_rig(pair[0], pair[1], offset.seconds)
        # Copies of one video have no baseline, and adjusting them gives anything.
        if rig.parallax(pair) < 1:
            raise InputError(_SAME_LINE, track.source)
        rig = adjusted(rig, pair, lenses)
        error = rig.error(pair)
        if error > _SAME_MOVEMENT or (error > _EXACT and _rhythms_differ(rig, pair, lenses)):
            continue
        if given:
            matches.append((replace(given, offsets=rig.offsets).error(pair), _Match(track, rig)))
        elif offset.evidence >= _AMPLE_EVIDENCE or rig.error(pair, shuffled=True) >= _LEAST_GAIN_OVER_CHANCE * error:
            matches.append((error, _Match(track, rig)))
        else:
            too_still = True
    if matches:
        # A short overlap is easier to fit, so the order of the evidence stands unless a later one fits clearly better.
        least = min(error for error, _ in matches)
        return next(match for error, match in matches if error <= _CLEARLY * least)
    if too_still:
        reason = "shares too little movement with the first video to be matched; let the person take a few steps"
    else:
        reason = "does not show the same movement as the first video; give videos of one event, from still cameras"
    raise InputError(reason, candidates[0].source)


def _rhythms_differ(rig: Rig, pair: list[SkeletonSequence], lenses: bool) -> bool:
    """Whether two views run ahead of each other and behind. `lenses` says whether the rig's were adjusted."""
    if min(track.duration for track in pair) < _RHYTHM_SECONDS:
        return False
    # A stated lens cannot absorb the tracker's bias, which changes along a walk and would pass for a change of timing.
    return (rig if lenses else adjusted(rig, pair, lenses=True)).gain_from_warping(pair) > _SAME_TIMING


def _calibrated(rig: Rig, tracks: list[SkeletonSequence]) -> Rig:
    """The given cameras in the first one's axes, and in the unit that gives the body a human height."""
    to_first = np.linalg.inv(np.array(rig.cameras[0].pose))
    poses = [to_first @ np.array(camera.pose) for camera in rig.cameras]

    def scaled(unit: float) -> Rig:
        moved = (one.placed(pose[:3, 3] * unit, pose[:3, :3]) for one, pose in zip(rig.cameras, poses, strict=True))
        return Rig(tuple(moved), rig.offsets)

    height = stature(scaled(1).points(tracks, shared_times(tracks, rig.offsets)), tracks[0].layout) or AVERAGE_HEIGHT
    rig = scaled(_METRES_PER_UNIT[np.argmin(np.abs(np.log(_METRES_PER_UNIT * height / AVERAGE_HEIGHT)))])
    for place, track in enumerate(tracks[1:], 1):
        if rig.of(0, place).error([tracks[0], track]) > _RIGHT_CALIBRATION:
            remedy = "check the order of the videos and that no camera has moved, or leave the calibration out"
            raise InputError(f"does not fit the calibration beside the first video; {remedy}", track.source)
    return rig


def _with_other_visits(track: Any, others: Sequence[Any], partner: Any, rig: Rig) -> SkeletonSequence:
    """The track with those under other numbers that the partner's camera shows to be the same person."""
    for other in others:
        unseen = np.isnan(sampled(track.times, track.times, other.times))
        if unseen.sum() > 1 and rig.error([_key_joints(other[unseen]), _key_joints(partner)]) <= 2 * _SAME_MOVEMENT:
            both = [track, other[unseen]]
            order = np.argsort(times := np.concatenate([part.times for part in both]))
            fields = ("positions", "pixels", "confidence")
            track = track.replace(
                times=times[order],
                **{name: np.concatenate([vars(part)[name] for part in both])[order] for name in fields},
            )
    return track
