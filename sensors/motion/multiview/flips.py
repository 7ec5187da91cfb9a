"""Frames in which a tracker took a person's back for their front, and so exchanged every left and right."""

from typing import Any

import numpy as np

from sensors.anatomy.joints import both_sides, opposite
from sensors.core.arrays import finite_mean, lengths, radius
from sensors.motion.swaps import viterbi_of_two

# What a second of flipped frames costs, in leaps of every joint by the body's radius.
_COST_A_SECOND = 0.3
# Shoulders closer than this share of the radius are seen from the side, where limbs cross and continuity tells nothing.
_NARROW = 0.25


def without_flips(track: Any) -> Any:
    """The track with its pixels on the sides that make them continuous, by the Viterbi algorithm.

    A flipped frame's own guess at depth is wrong too, so it has no positions.
    """
    mirror = track.layout.indices(
        opposite(joint) if opposite(joint) in track.layout else joint for joint in track.joints
    )
    pixels, size = track.pixels, np.maximum(radius(track.pixels), 1)[1:]
    stay, change = (
        np.nan_to_num(finite_mean(lengths(pixels[1:] - before), axis=1) / size)
        for before in (pixels[:-1], pixels[:-1, mirror])
    )
    left, right = track.layout.indices(both_sides("shoulder"))
    is_wide = lengths(pixels[:, left] - pixels[:, right]) > _NARROW * radius(pixels)
    flipped = viterbi_of_two(-np.where(is_wide, _COST_A_SECOND / (track.rate or 1), 0.1), change - stay)[:, None]
    if not flipped.any():
        return track
    return track.replace(
        pixels=np.where(flipped[..., None], pixels[:, mirror], pixels),
        positions=np.where(flipped[..., None], np.nan, track.positions),
        confidence=None
        if track.confidence is None
        else np.where(flipped, track.confidence[:, mirror], track.confidence),
    )
