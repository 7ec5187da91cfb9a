"""The feet as a 3D tracker saw them, placed on the fitted body.

Fitting rounds off the moments at which a foot starts and stops, which lengthens every swing. So events are timed on
what was observed, while the fit says which leg is which, which way is up, and what to put in place of a glitch.
"""

import numpy as np

from body4d.gait.walk import foot_parts
from body4d.temporal.signals import interpolate_gaps, smooth
from sensors.anatomy.joints import both_sides
from sensors.anatomy.proportions import middle, stature
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, best_rotation, finite_mean, lengths

# Statures from the fit at which an observation is a glitch.
_GLITCH = 0.15
_PATH_SECONDS = 0.5


def with_observed_feet(fitted: SkeletonSequence, observed: SkeletonSequence) -> SkeletonSequence:
    """`fitted`, which `reconstruct` made of `observed`, with the observed feet where those were measured in 3D."""
    hips = [middle(each.positions, each.layout, "hip", "pelvis") for each in (fitted, observed)]
    sizes = [stature(each.positions, each.layout) for each in (fitted, observed)]
    measured = observed.dimensions == 3 and not observed.filmed and not observed.reconstructed
    if not measured or hips[0] is None or hips[1] is None or not (sizes[0] and sizes[1]):
        return fitted
    own, seen = fitted.positions - hips[0][:, None], (observed.positions - hips[1][:, None]) * sizes[0] / sizes[1]
    both = np.isfinite(own + seen)[..., 0]
    turn, joints = best_rotation(seen[both], own[both]), fitted.layout.indices(both_sides(*foot_parts(observed)))
    own, seen = own[:, joints], seen[:, joints] @ turn
    swapped = np.roll(seen, len(joints) // 2, axis=1)
    as_named, as_swapped = (finite_mean(lengths(each - own), axis=1) for each in (seen, swapped))
    misses = np.where((as_swapped < as_named)[:, None, None], swapped, seen) - own
    # The path of the hips is rounded off too, and the feet are placed from there.
    shifts = hips[1] @ turn * sizes[0] / sizes[1] - hips[0]
    shifts -= smooth(interpolate_gaps(shifts, fitted.times), _PATH_SECONDS * (fitted.rate or 1))
    positions = fitted.positions + _unless_glitch(shifts, sizes[0])[:, None]
    positions[:, joints] += _unless_glitch(misses, sizes[0])
    positions[~observed.seen.any(axis=1)] = np.nan
    return fitted.replace(positions=positions)


def _unless_glitch(misses: Array, size: float) -> Array:
    return np.where(lengths(misses)[..., None] < _GLITCH * size, misses, 0)
