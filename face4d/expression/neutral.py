"""Finding the frames in which a face is at rest."""

import numpy as np

from body4d.temporal.clips import squared_distances
from sensors.arrays import Array, finite_mean

# A recording of more seconds than this is at rest in its commonest shape, and a shorter one at its start or end.
LONG = 8.0
_END_SECONDS = 0.1
_COMMON_SHARE, _CANDIDATES, _STRAIN_WEIGHT = 0.25, 200, 0.5
_NEAR_SHARE = 0.08
# The strain by which the end must be below the start, to be preferred.
_CLEARLY_LESS = 1.5


def resting_frames(times: Array, change: Array, strain: Array) -> Array:
    """Which frames show the face at rest.

    Args:
        change: (frames, channels) millimetres from any one shape.
        strain: (frames,) squared millimetres by which each seems, taken alone, to be away from rest.
    """
    change = np.nan_to_num(change - finite_mean(change))
    if times[-1] - times[0] > LONG:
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
