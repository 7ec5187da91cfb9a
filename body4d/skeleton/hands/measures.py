"""Numbers for the shape, orientation and place of the hands in each frame, alike for a left hand and a right one."""

from functools import lru_cache

import numpy as np

from sensors.anatomy.joints import HAND_JOINTS, SIDES, side_of, unsided
from sensors.anatomy.layouts import Layout
from sensors.core.arrays import Array, finite_mean, lengths, or_zero, unit
from sensors.motion.angles.segments import in_3d

_FINGERS = ("thumb", "index", "middle", "ring", "pinky")
# A hand is its root, and then the knuckle, the middle joint and the tip of each finger.
_ROOT, _KNUCKLES, _MIDDLES, _TIPS = np.zeros(5, dtype=int), *np.arange(1, 16).reshape(5, 3).T
_SPANS = np.array(
    [
        np.r_[_TIPS, _TIPS, _MIDDLES, _TIPS[1:-1], np.full(6, _TIPS[0])],
        np.r_[_ROOT, _KNUCKLES, _ROOT, _TIPS[2:], _TIPS[1:], _KNUCKLES[[1, 4]]],
    ]
)
# The columns of `measure_hands`. All but the last two are in palm lengths, or are directions.
SHAPE, ORIENTATION, POINTING, SIDE = slice(24), slice(24, 37), slice(37, 40), slice(40, 41)
OTHER_HAND, PLACE, SIZE = slice(41, 67), slice(67, 70), 70
_ORIENTATION_WEIGHT, _SECOND_HAND_WEIGHT = 0.5, 1.5
# In palm lengths: fingers that lie this far to one side of the palm tell which hand it is.
_CLEARLY_CURLED = 0.1
_FURTHEST_APART = 4.0


@lru_cache(maxsize=64)
def hands_of(layout: Layout) -> dict[str, list[int]]:
    """The 16 joints of each hand in a layout, under `left`, `right`, or an empty name if it does not say which."""
    hands = {}
    for side in (*SIDES, ""):
        own = [name for name in layout.joints if (side_of(name) or "") == side]
        names = list(map(unsided, own))
        roots = [name for name in ("wrist", "palm", "hand") if name in names]
        fingers = [_chain(names, finger) for finger in _FINGERS]
        if roots and all(len(finger) > 1 for finger in fingers):
            picked = [roots[0], *(finger[place] for finger in fingers for place in (0, (len(finger) - 1) // 2, -1))]
            hands[side] = layout.indices(own[names.index(name)] for name in picked)
    return hands


def _chain(names: list[str], finger: str) -> list[str]:
    """A finger's joints from the knuckle out: by their names if those are known, and else as they are listed."""
    starts = (f"{finger}_", "little_") if finger == "pinky" else (f"{finger}_",)
    listed = [name for name in names if name.startswith(starts)]
    return [name for name in HAND_JOINTS if name in listed] if set(listed) <= set(HAND_JOINTS) else listed


def measure_hands(positions: Array, layout: Layout, both: bool) -> Array:
    """(frames, 71) measures, with NaN for a frame that shows no hand.

    With `both`, they are the mean over the hands in view, and `OTHER_HAND` says how two differ. Otherwise they are
    of the higher hand.
    """
    sides = hands_of(layout)
    points = in_3d(positions)[:, list(sides.values())]
    sizes = lengths(points[:, :, _KNUCKLES[1:]] - points[:, :, :1]).mean(axis=2, keepdims=True)
    seen = np.isfinite(points).all(axis=(2, 3)) & (sizes[..., 0] > 0)
    if not both:
        seen &= np.arange(len(sides)) == np.where(seen, points[:, :, 0, 1], -np.inf).argmax(axis=1)[:, None]
    sizes = np.where(seen[..., None], sizes, np.nan)

    shapes = lengths(points[:, :, _SPANS[0]] - points[:, :, _SPANS[1]]) / sizes
    orientations, pointing, chirality = _directions((points - points[:, :, :1]) / sizes[..., None])
    named = np.array([{"left": -1, "right": 1}.get(side, 0) for side in sides])[:, None]
    places = points[:, :, [0, *_KNUCKLES[1:]]].mean(axis=2)
    each = np.dstack([shapes, orientations, pointing, np.where(named, named, chirality), places, sizes])
    mean = finite_mean(np.where(seen[..., None], each, np.nan), axis=1)

    two = seen.sum(axis=1, keepdims=True) > 1
    apart = np.minimum(lengths(places[:, :1] - places[:, -1:]) / sizes[:, 0] / _FURTHEST_APART, 1)
    other = np.hstack([np.abs(shapes[:, 0] - shapes[:, -1]) / 2, apart, np.full(two.shape, _SECOND_HAND_WEIGHT)])
    other = np.where(np.isnan(mean[:, :1]), np.nan, np.where(two, or_zero(other), 0))
    return np.hstack([mean[:, : SIDE.stop], other, mean[:, SIDE.stop :]])


def _directions(hands: Array) -> tuple[Array, Array, Array]:
    """What a mirror leaves of the directions of palm, thumb and index; what it reverses; and 1 for a right hand."""
    along, across = unit(hands[:, :, _KNUCKLES[2]]), unit(hands[:, :, _KNUCKLES[1]] - hands[:, :, _KNUCKLES[4]])
    normal = np.cross(across, along)
    # The fingers and the thumb bend towards the palm, whatever a tracker calls the hand.
    chirality = np.tanh((hands[:, :, _TIPS].mean(axis=2) * normal).sum(axis=2, keepdims=True) / _CLEARLY_CURLED)
    thumb, index = (unit(hands[:, :, _TIPS[finger]] - hands[:, :, _KNUCKLES[finger]]) for finger in (0, 1))
    vectors = np.stack([along, thumb, index, across, normal * chirality], axis=2) * _ORIENTATION_WEIGHT
    sideways = vectors[..., :3, 0]
    return np.dstack([vectors[..., 1], vectors[..., 2], np.abs(sideways)]), 2 * sideways, chirality
