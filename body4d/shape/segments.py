"""The segments of the body for which volumes and soft-tissue motion are given."""

from functools import lru_cache

import numpy as np

from body4d.shape.fitting.initialisation import LIMBS
from body4d.surface.repair import edges_of, pieces
from sensors.anatomy.joints import SIDES
from sensors.core.arrays import Array
from sensors.core.meshes import mean_by
from sensors.models.rig import BONES, Rig

LIMB_BONES = {"upper_arm": "shoulder", "forearm": "elbow", "thigh": "hip", "shank": "knee"}
# The upper arm begins below the armpit and the thigh below the crotch, at this share of their lengths.
_FIRST_SHARE = {"upper_arm": 0.4, "forearm": 0.0, "thigh": 0.3, "shank": 0.0}
# Shares of the height, between which each part of the trunk lies.
_TRUNK_LEVELS = {"chest": (0.67, 0.83), "abdomen": (0.58, 0.67), "pelvis": (0.0, 0.58)}


@lru_cache(maxsize=4)
def segment_triangles(rig: Rig) -> dict[str, Array]:
    """The triangles of the chest, abdomen and pelvis, and of each upper arm, forearm, thigh and shank."""
    model = rig.model
    centres, trunk, chosen = model.vertices[model.triangles].mean(axis=1), np.ones(len(model.triangles), bool), {}
    for part, bone in LIMB_BONES.items():
        for side in SIDES:
            limb = next(limb for limb in LIMBS if f"{side}_{bone}" in limb)
            start, end = model.joints[BONES.index(f"{side}_{bone}") :][:2]
            along = (centres - start) @ (end - start) / ((end - start) @ (end - start))
            beyond = rig.vertices_of(*limb)[model.triangles[:, 0]] & (along >= _FIRST_SHARE[part])
            chosen[f"{side}_{part}"], trunk = beyond & (along < 1), trunk & ~beyond
    levels = (centres[:, 1] - model.vertices[:, 1].min()) / np.ptp(model.vertices[:, 1])
    parts = {name: trunk & (low <= levels) & (levels < high) for name, (low, high) in _TRUNK_LEVELS.items()}
    return {name: model.triangles[own] for name, own in (parts | chosen).items()}


def volume(vertices: Array, triangles: Array) -> float:
    """The cubic metres inside a part of a mesh, with each open end closed by a fan about its middle."""
    starts, ends = edges_of(triangles)
    is_open = ~np.isin(starts * len(vertices) + ends, ends * len(vertices) + starts)
    starts, ends = starts[is_open], ends[is_open]
    loops = np.unique(pieces(np.stack([starts, ends]), len(vertices))[starts], return_inverse=True)[1]
    middles = mean_by(loops, vertices[starts])[loops]
    corners = np.concatenate([vertices[triangles], np.stack([vertices[starts], vertices[ends], middles], axis=1)])
    return float(np.linalg.det(corners).sum() / 6)
