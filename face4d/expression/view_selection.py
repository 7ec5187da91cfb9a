"""Choosing the views from what labelled clips show of how they were recorded."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from face4d.expression.geometry.base import size
from face4d.expression.views import FaceViews
from sensors.core.arrays import Array

# The head matters when its energy differs between classes by this share of its variance within them, and by more.
_HEAD_VARIANCE_RATIO, _HEAD_NOISE = 0.7, 0.3


def select_views(sequences: Sequence[Any], codes: Array) -> dict[str, bool]:
    """`held` and `head`, for `FaceViews`. Clips are held where they move less than their classes start apart."""
    views = FaceViews().fit(sequences)
    clips, geometry = list(map(views.of, sequences)), views.geometry
    between, within = _between_and_within(np.array([clip.head_energy().mean(axis=0) for clip in clips]), codes)
    head = bool((between > _HEAD_VARIANCE_RATIO * within + _HEAD_NOISE**2).any())
    if any(each.clip.motion.neutral for each in clips):
        return {"held": False, "head": head}
    rests = geometry.coarse(geometry.deformation(np.array([each.clip.neutral for each in clips]), views.typical_))
    apart = np.sqrt(_between_and_within(np.nan_to_num(rests).reshape(len(clips), -1), codes)[0].mean())
    moved = np.median([np.fmax.reduce(size(clip.change)) for clip in clips])
    stills = np.mean([len(each.clip.times) == 1 for each in clips]) > 0.5
    return {"held": bool(stills or apart > moved), "head": head}


def _between_and_within(values: Array, codes: Array) -> tuple[Array, Array]:
    """Each column's variance between classes, less what chance gives, and within them."""
    members = np.eye(codes.max() + 1)[codes]
    means = members @ (members.T @ values / members.sum(axis=0)[:, None])
    within = ((values - means) ** 2).sum(axis=0) / max(len(values) - members.shape[1], 1)
    return np.maximum(means.var(axis=0) - within * (members.shape[1] - 1) / len(values), 0), within
