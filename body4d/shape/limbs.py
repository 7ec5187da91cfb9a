"""Finding where a limb is, by trying many of its poses against the points that nothing else explains."""

from functools import lru_cache

import numpy as np

from body4d.shape.clouds import Cloud
from body4d.shape.matching import Match
from body4d.shape.skin import Skin
from body4d.shape.solving import SUPPLENESS
from sensors.arrays import Array, lengths
from sensors.compiling import njit
from sensors.joints import SIDES
from sensors.models.rig import BONES, HIGHEST, LOWEST, USUAL, Rig, angles_of

LIMBS = tuple(
    tuple(f"{side}_{bone}" for bone in limb)
    for limb in (("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist"))
    for side in SIDES
)
_TRIES, _MOST_POINTS = 2500, 250
# Metres, on the mean body: the radii of each limb's three parts, and how near to one a point must lie to count.
_RADII, _NEAR = {"hip": (0.075, 0.05, 0.035), "shoulder": (0.045, 0.035, 0.02)}, 0.08
_EXPLAINED = 0.03


def part_of(skin: Skin, *limbs: tuple[str, ...]) -> Array:
    """Which of a skin's points are on these limbs."""
    return np.isin(skin.influences[:, 0], [BONES.index(bone) for limb in limbs for bone in limb])


def with_limb_found(
    skin: Skin, shaped: tuple[Array, Array], pose: Array, cloud: Cloud, limb: tuple[str, ...], placed: Array
) -> Array:
    """The pose with the limb over as much as it can be of what the `placed` points of the skin leave."""
    posed, root = skin.posed(pose, shaped), BONES.index(limb[0])
    poses, chains = _tries(skin.rig)
    size = np.ptp(shaped[1][:, 1]) / np.ptp(skin.rig.model.joints[:, 1])
    turn = posed.turns[skin.rig.model.parents[root]]
    points, normals = (cloud.points - posed.places[root]) @ turn / size, cloud.normals @ turn
    misses = np.sqrt(Match(cloud, 1, placed).from_cloud(posed)[3])
    free = np.flatnonzero((misses > _EXPLAINED) & (lengths(points) < 1.05))
    free = free[:: len(free) // _MOST_POINTS + 1]
    axes = points[free].T - np.multiply.outer(_RADII[limb[0].partition("_")[2]], normals[free].T)
    angles = angles_of(*limb)
    strain = (poses - USUAL)[:, angles] ** 2 @ SUPPLENESS[angles]
    worth = np.minimum(misses[free] / 0.1, 2).astype(np.float32)
    scores = _covered(chains[LIMBS.index(limb)], np.ascontiguousarray(axes, np.float32), worth) - 0.15 * strain
    found = pose.copy()
    found[angles] = poses[scores.argmax(), angles]
    return found


@lru_cache(maxsize=4)
def _tries(rig: Rig) -> tuple[Array, Array]:
    """Random poses of the limbs, and (limbs, poses, 4, 3): their joints and tips from where they begin."""
    rng, poses = np.random.default_rng(0), np.tile(USUAL, (_TRIES, 1))
    moved = angles_of(*(bone for limb in LIMBS for bone in limb[:2]))
    anywhere = rng.uniform(LOWEST[moved], HIGHEST[moved], (_TRIES, len(moved)))
    poses[:, moved] += (anywhere - USUAL[moved]) * np.linspace(0, 3, _TRIES).clip(max=1)[:, None] ** 0.5
    turns, places, _ = map(np.array, zip(*(rig.chain(pose, rig.model.joints) for pose in poses), strict=True))
    chains = []
    for limb in LIMBS:
        first, _, last = bones = [BONES.index(bone) for bone in limb]
        tip = 1.3 * (rig.model.vertices[rig.vertices_of(limb[2])].mean(axis=0) - rig.model.joints[last])
        ends = places[:, last] + turns[:, last] @ tip
        chains.append(np.concatenate([places[:, bones], ends[:, None]], axis=1) - places[:, first, None])
    return poses, np.array(chains, np.float32)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _covered(chains: Array, axes: Array, worth: Array) -> Array:
    """For each chain, the worth of the points near it. `axes` is (parts, 3, points), moved in by each radius."""
    zero, one, sharpness = np.float32(0), np.float32(1), np.float32(_NEAR**-2)
    scores, best = np.zeros(len(chains)), np.empty(axes.shape[2], np.float32)
    for number in range(len(chains)):
        best[:] = 0
        for part in range(3):
            ax, ay, az = chains[number, part, 0], chains[number, part, 1], chains[number, part, 2]
            dx, dy, dz = (
                chains[number, part + 1, 0] - ax,
                chains[number, part + 1, 1] - ay,
                chains[number, part + 1, 2] - az,
            )
            inverse = one / (dx * dx + dy * dy + dz * dz)
            for n in range(len(best)):
                x, y, z = axes[part, 0, n] - ax, axes[part, 1, n] - ay, axes[part, 2, n] - az
                along = min(max((x * dx + y * dy + z * dz) * inverse, zero), one)
                x, y, z = x - along * dx, y - along * dy, z - along * dz
                best[n] = max(best[n], one - sharpness * (x * x + y * y + z * z))
        scores[number] = (best * worth).sum()
    return scores
