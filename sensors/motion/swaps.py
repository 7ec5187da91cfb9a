"""Finding the frames in which a tracker took left for right."""

import numpy as np

from sensors.core.arrays import Array, finite_median, lengths, or_zero

# Seconds over which log odds count once, the most that they count, and a lean towards leaving things be.
_EVIDENCE_SECONDS, _SUREST, _RELUCTANCE = 0.08, 4.0, 0.1
# The cost of any change of state, and the longest step over which a path tells anything.
_SWITCH, _LONGEST_STEP = 1.0, 0.2


def swapped_frames(times: Array, points: Array, log_odds: Array | float = 0.0) -> Array:
    """(frames,) where the sides of some joints were exchanged: the Viterbi path of a hidden Markov model.

    An exchange turns the vector from right to left around at once, while limbs that pass each other turn it smoothly.
    So a change of state costs the acceleration that it adds, in multiples of the usual one.

    Args:
        times: (frames,) seconds.
        points: (frames, joints, axes), the left joints and then the right ones.
        log_odds: (frames,) what else is known about each frame by itself.
    """
    across = points[:, : points.shape[1] // 2] - points[:, points.shape[1] // 2 :]
    frames, odds = np.flatnonzero(~np.isnan(across[..., 0]).all(axis=1)), np.full(len(times), log_odds)
    # Where only one side was seen, there is no path to go by.
    swapped = odds > _SWITCH
    if len(frames) < 8:
        return swapped
    steps = np.diff(times[frames])
    switches = _SWITCH + np.where(steps < _LONGEST_STEP, _added_acceleration(across[frames], steps), 0)
    gains = (odds[frames].clip(-_SUREST, _SUREST) - _RELUCTANCE) * finite_median(steps) / _EVIDENCE_SECONDS
    if switches.min() >= 0 and gains.max() <= 0:
        return swapped
    swapped[frames] = viterbi_of_two(gains, switches, _SWITCH)
    return swapped


def viterbi_of_two(gains: Array, switches: Array, at_ends: float = 0.0) -> Array:
    """(frames,) where the best path through two states is in the second.

    Args:
        gains: (frames,) what the second state gains over the first.
        switches: (frames - 1,) the cost of a change of state after each frame.
        at_ends: the cost of beginning in the second state, and that of ending in it.
    """
    # Only the lead of one state over the other need be carried forward.
    leads, costs = gains.tolist(), switches.tolist()
    leads[0] -= at_ends
    for frame, cost in enumerate(costs):
        leads[frame + 1] += max(leads[frame], -cost) - max(leads[frame] - cost, 0)
    states = [leads[-1] > at_ends]
    for lead, cost in zip(leads[-2::-1], costs[::-1], strict=True):
        states.append(lead > (-cost if states[-1] else cost))
    return np.array(states[::-1])


def _added_acceleration(across: Array, steps: Array) -> Array:
    steps = steps[:, None, None] + 1e-6
    velocities = np.zeros((len(across) + 1, *across.shape[1:]))
    velocities[1:-1] = (across[1:] - across[:-1]) / steps
    before, after = across[:-1] + steps * velocities[:-2], across[1:] - steps * velocities[2:]
    seen, expected = np.array([across[1:], across[:-1]]), np.array([before, after])
    kept, turned = or_zero(lengths(np.array([seen - expected, seen + expected])).sum(axis=1)).sum(axis=2)
    # Accelerations have a long tail, so their cost grows only as a logarithm.
    usual = 2 * finite_median(kept) + 0.02 * finite_median(turned) + 1e-12
    return 3 * (np.log1p(turned / usual) - np.log1p(kept / usual))
