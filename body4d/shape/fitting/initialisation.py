"""Finding a body's pose in a cloud with no first guess: the trunk from many starts, and then limb by limb."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from body4d.shape.fitting.clouds import COARSE, Cloud
from body4d.shape.fitting.correspondences import MISS, Correspondences, sampled
from body4d.shape.fitting.gauss_newton import PRIOR_PRECISION, USUAL_PRIOR, PosePrior, fit_pose, fit_shape, standing
from body4d.shape.fitting.skin import Skin
from body4d.surface.repair import surface_area
from sensors._runtime.compiling import njit
from sensors.anatomy.joints import SIDES
from sensors.core.arrays import Array, lengths, unit
from sensors.models.rig import BONES, HIGHEST, LOWEST, USUAL, Rig, angles_of

_UP = np.array([0.0, 1, 0])
_MOST_TRUNKS = 8
# A misfit under which no other start is tried.
_GOOD = 0.3
# The metres by which a second guess at the shape is stouter all round.
_STOUT = 0.02
_BACK_TURNED = 0.2
LIMBS = tuple(
    tuple(f"{side}_{bone}" for bone in limb)
    for limb in (("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist"))
    for side in SIDES
)
_SAMPLES, _MOST_POINTS = 2500, 250
# Metres, on the mean body: the radii of each limb's three parts, and how near to one a point must lie to count.
_RADII, _NEAR = {"hip": (0.075, 0.05, 0.035), "shoulder": (0.045, 0.035, 0.02)}, 0.08
_EXPLAINED = 0.03


@dataclass(frozen=True, eq=False)
class PoseHypothesis:
    """A pose and shape on a coarse cloud. `misfit` and `far` are those of `Correspondences.misfit`."""

    skin: Skin
    cloud: Cloud
    shape: Array
    pose: Array
    misfit: float = np.inf
    far: float = 0.0

    @property
    def cost(self) -> float:
        """An arm laid along a wide coat lowers the misfit, so what is left far off counts besides."""
        return self.misfit + 3 * self.far + 3e-4 * float((self.pose - USUAL) ** 2 @ PRIOR_PRECISION)

    def refined(self, *reaches: float, prior: PosePrior = USUAL_PRIOR) -> "PoseHypothesis":
        """After a step of ICP at each reach."""
        pose, shaped = self.pose, self.skin.shaped(self.shape)
        for reach in reaches:
            pose = fit_pose(self.skin, shaped, pose, Correspondences(self.cloud, reach), 1, prior)
        misfit, far = Correspondences(self.cloud, MISS).misfit(self.skin.posed(pose, shaped))
        return replace(self, pose=pose, misfit=misfit, far=far)

    def with_shape_fitted(self, reach: float, steps: int) -> "PoseHypothesis":
        shape, poses, _ = fit_shape(
            self.skin, self.shape, self.pose[None], [Correspondences(self.cloud, reach)], steps, 0.3
        )
        return replace(self, shape=shape, pose=poses[0]).refined()

    def with_limbs_searched(self) -> "PoseHypothesis":
        """With each limb that fits badly searched for afresh, where that helps."""
        best, shaped = self, self.skin.shaped(self.shape)
        for limb in LIMBS:
            pose = with_limb_found(self.skin, shaped, best.pose, self.cloud, limb, ~part_of(self.skin, limb))
            moves = self.skin.posed(pose, shaped).points - self.skin.posed(best.pose, shaped).points
            if lengths(moves).max() > 0.15:
                best = best_of(best, replace(best, pose=pose).refined(0.08, 0.05, 0.05, 0.03))
        return best


def best_of(*hypotheses: PoseHypothesis) -> PoseHypothesis:
    return min(hypotheses, key=lambda hypothesis: hypothesis.cost)


def initialise_pose(rig: Rig, cloud: Cloud, shape: Array | None = None) -> PoseHypothesis:
    """The best pose found, with the given shape or else a rough one."""
    skin = sampled(rig, COARSE)[0]
    if shape is not None:
        return _search(skin, cloud, [shape], reshape=False)
    shapes = [rig.shape_for(height) for height in _heights(rig, cloud)]
    found = _search(skin, cloud, shapes, reshape=True)
    if found.cost < _GOOD:
        return found
    # A usual trunk rattles about in a stout one, and fits as well upside down.
    stout = _search(skin, cloud, [each + _STOUT * rig.thickening for each in shapes], reshape=True)
    reshaped = found.with_shape_fitted(0.06, 3).refined(0.05, 0.03).with_limbs_searched()
    return min(found, reshaped, stout, key=_total_cost)


def _search(skin: Skin, cloud: Cloud, shapes: list[Array], reshape: bool) -> PoseHypothesis:
    trunks = [
        _trunk(PoseHypothesis(skin, cloud, each, pose)) for each in shapes for pose in _starts(skin.rig, cloud, each)
    ]
    trunks.sort(key=lambda trunk: trunk.cost)
    tried: list[PoseHypothesis] = []
    found: list[PoseHypothesis] = []
    while trunks and len(tried) < _MOST_TRUNKS and not (found and found[0].cost < _GOOD and len(tried) > 1):
        trunk = trunks.pop(0)
        if any(_alike(trunk, other) for other in tried):
            continue
        tried.append(trunk)
        whole = _with_limbs(trunk).refined(0.1, 0.08, 0.05)
        whole = (whole.with_shape_fitted(0.05, 3) if reshape else whole).refined(0.03, 0.03)
        found = sorted([*found, whole], key=_total_cost)
        if found[0] is whole:
            # A trunk fits almost as well back to front, and only the whole body tells.
            trunks.insert(0, _trunk(replace(trunk, pose=_turned_round(whole))))
    return min((each.with_limbs_searched() for each in found[:2] if each.cost < 2 * found[0].cost), key=_total_cost)


def _total_cost(hypothesis: PoseHypothesis) -> float:
    """In loose clothes a front looks like a back, and most people begin by facing the camera."""
    if (camera := hypothesis.cloud.camera) is None:
        return hypothesis.cost
    ahead = hypothesis.skin.rig.rotations(hypothesis.pose)[0, :, 2]
    faces_away = ahead @ unit(hypothesis.pose[:3] - camera.position) > 0.3
    return hypothesis.cost * (1 + _BACK_TURNED if faces_away else 1)


def _turned_round(hypothesis: PoseHypothesis) -> Array:
    turns, places, _ = hypothesis.skin.rig.chain(hypothesis.pose, hypothesis.skin.shaped(hypothesis.shape)[1])
    up = unit(places[BONES.index("neck")] - places[0])
    left = unit(np.cross(turns[0][:, 2], up))
    return standing(places[0], np.c_[left, up, np.cross(left, up)])


def _heights(rig: Rig, cloud: Cloud) -> list[float]:
    """A scan's area tells its size. In one view, the person may be whole and upright, or not."""
    usual = float(np.ptp(rig.model.vertices[:, 1]))
    if cloud.camera is None:
        cells = 1.3 * surface_area(rig.model.vertices, rig.model.triangles) / cloud.spacing**2
        return [float(np.clip(usual * np.sqrt(len(cloud.points) / cells), 1.0, 2.1))]
    extent = float(np.ptp(cloud.points @ _up(cloud))) + 0.05
    return [usual, extent] if 1 < extent < usual - 0.15 else [extent if 1 < extent < 2 else usual]


def _up(cloud: Cloud) -> Array:
    return _UP if cloud.floor is None else cloud.floor[:3]


def _starts(rig: Rig, cloud: Cloud, shape: Array) -> list[Array]:
    top, points, up = rig.model.rest(shape)[0][:, 1].max(), cloud.points, _up(cloud)
    if cloud.camera is None:
        middle = points[np.argsort(lengths(points - cloud.centre))[: len(points) // 2]]
        along = np.linalg.eigh(np.cov(middle.T))[1][:, 2]
        axes = (up, -up) if abs(along @ up) > 0.9 else (up, along, -along)
        trunks = [(middle.mean(axis=0) - drop * top * axis, axis) for axis in axes for drop in (0, 0.25)]
    else:
        # The top of the head is the highest point over the middle, and the middle is behind the skin.
        centre = np.median(points, axis=0) + 0.08 * unit(cloud.centre - cloud.camera.position)
        over = np.argsort(lengths(np.cross(points - centre, up)))[: len(points) // 2]
        trunks = [(centre + up * (((points[over] - centre) @ up).max() - top), up)]
    starts = []
    for pelvis, axis in trunks:
        near = points[np.argsort(lengths(points - pelvis - 0.35 * top * axis))[: len(points) // 3]]
        across = np.linalg.eigh(np.cov(np.cross(near, axis).T))[1][:, 2]
        for ahead in (across, -across, np.cross(across, axis), np.cross(axis, across)):
            starts.append(standing(pelvis, np.c_[np.cross(axis, ahead), axis, ahead]))
    return starts


def _trunk(start: PoseHypothesis) -> PoseHypothesis:
    skin, pose = start.skin, start.pose
    part, shaped = ~part_of(skin, *LIMBS), skin.shaped(start.shape)
    thin = replace(start.cloud, points=start.cloud.points[::2], normals=start.cloud.normals[::2], floor=None)
    for reach in (0.12, 0.1, 0.08, 0.06, 0.05, 0.04, 0.03):
        pose = fit_pose(skin, shaped, pose, Correspondences(thin, reach, part, 4.0), 1, USUAL_PRIOR.towards(USUAL, 0.2))
    return replace(
        start, pose=pose, misfit=Correspondences(start.cloud, MISS, part).misfit(skin.posed(pose, shaped))[0]
    )


def _alike(one: PoseHypothesis, other: PoseHypothesis) -> bool:
    joints = one.skin.rig.model.joints
    turns = [hypothesis.skin.rig.chain(hypothesis.pose, joints)[0][0] for hypothesis in (one, other)]
    near = lengths(one.pose[:3] - other.pose[:3]) < 0.1 and one.shape is other.shape
    return bool(near and np.trace(turns[0].T @ turns[1]) > 2.7)


def _with_limbs(trunk: PoseHypothesis) -> PoseHypothesis:
    skin, pose = trunk.skin, trunk.pose
    placed, shaped = ~part_of(skin, *LIMBS), skin.shaped(trunk.shape)
    for limb in LIMBS:
        pose = with_limb_found(skin, shaped, pose, trunk.cloud, limb, placed)
        placed = placed | part_of(skin, limb)
    return replace(trunk, pose=pose)


def part_of(skin: Skin, *limbs: tuple[str, ...]) -> Array:
    """Which of a skin's points are on these limbs."""
    return np.isin(skin.influences[:, 0], [BONES.index(bone) for limb in limbs for bone in limb])


def with_limb_found(
    skin: Skin, shaped: tuple[Array, Array], pose: Array, cloud: Cloud, limb: tuple[str, ...], placed: Array
) -> Array:
    """The pose with the limb over as much as it can be of what the `placed` points of the skin leave."""
    posed, root = skin.posed(pose, shaped), BONES.index(limb[0])
    poses, chains = _limb_samples(skin.rig)
    size = np.ptp(shaped[1][:, 1]) / np.ptp(skin.rig.model.joints[:, 1])
    turn = posed.turns[skin.rig.model.parents[root]]
    points, normals = (cloud.points - posed.places[root]) @ turn / size, cloud.normals @ turn
    misses = np.sqrt(Correspondences(cloud, 1, placed).from_cloud(posed)[3])
    free = np.flatnonzero((misses > _EXPLAINED) & (lengths(points) < 1.05))
    free = free[:: len(free) // _MOST_POINTS + 1]
    axes = points[free].T - np.multiply.outer(_RADII[limb[0].partition("_")[2]], normals[free].T)
    angles = angles_of(*limb)
    strain = (poses - USUAL)[:, angles] ** 2 @ PRIOR_PRECISION[angles]
    worth = np.minimum(misses[free] / 0.1, 2).astype(np.float32)
    scores = _covered(chains[LIMBS.index(limb)], np.ascontiguousarray(axes, np.float32), worth) - 0.15 * strain
    found = pose.copy()
    found[angles] = poses[scores.argmax(), angles]
    return found


@lru_cache(maxsize=4)
def _limb_samples(rig: Rig) -> tuple[Array, Array]:
    """Random poses of the limbs, and (limbs, poses, 4, 3): their joints and tips from where they begin."""
    rng, poses = np.random.default_rng(0), np.tile(USUAL, (_SAMPLES, 1))
    moved = angles_of(*(bone for limb in LIMBS for bone in limb[:2]))
    anywhere = rng.uniform(LOWEST[moved], HIGHEST[moved], (_SAMPLES, len(moved)))
    poses[:, moved] += (anywhere - USUAL[moved]) * np.linspace(0, 3, _SAMPLES).clip(max=1)[:, None] ** 0.5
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
