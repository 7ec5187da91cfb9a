"""Finding a body's pose in a cloud with no first guess: the trunk from many starts, and then limb by limb."""

from dataclasses import dataclass, replace

import numpy as np

from body4d.shape.clouds import COARSE, Cloud
from body4d.shape.limbs import LIMBS, part_of, with_limb_found
from body4d.shape.matching import MISS, Match, sampled
from body4d.shape.skin import Skin
from body4d.shape.solving import RELAXED, SUPPLENESS, Leaning, fit_pose, fit_shape, standing
from sensors.arrays import Array, lengths, unit
from sensors.meshes import area_vectors
from sensors.models.rig import BONES, USUAL, Rig

_UP = np.array([0.0, 1, 0])
_MOST_TRUNKS = 8
# A misfit under which no other start is tried.
_GOOD = 0.3
# The metres by which a second guess at the shape is stouter all round.
_STOUT = 0.02
_BACK_TURNED = 0.2


@dataclass(frozen=True, eq=False)
class Placed:
    """A pose and shape on a coarse cloud. `misfit` and `far` are those of `Match.misfit`."""

    skin: Skin
    cloud: Cloud
    shape: Array
    pose: Array
    misfit: float = np.inf
    far: float = 0.0

    @property
    def cost(self) -> float:
        """An arm laid along a wide coat lowers the misfit, so what is left far off counts besides."""
        return self.misfit + 3 * self.far + 3e-4 * float((self.pose - USUAL) ** 2 @ SUPPLENESS)

    def settled(self, *reaches: float, leaning: Leaning = RELAXED) -> "Placed":
        """After a step of ICP at each reach."""
        pose, shaped = self.pose, self.skin.shaped(self.shape)
        for reach in reaches:
            pose = fit_pose(self.skin, shaped, pose, Match(self.cloud, reach), 1, leaning)
        misfit, far = Match(self.cloud, MISS).misfit(self.skin.posed(pose, shaped))
        return replace(self, pose=pose, misfit=misfit, far=far)

    def reshaped(self, reach: float, steps: int) -> "Placed":
        shape, poses, _ = fit_shape(self.skin, self.shape, self.pose[None], [Match(self.cloud, reach)], steps, 0.3)
        return replace(self, shape=shape, pose=poses[0]).settled()

    def mended(self) -> "Placed":
        """With each limb that fits badly searched for afresh, where that helps."""
        best, shaped = self, self.skin.shaped(self.shape)
        for limb in LIMBS:
            pose = with_limb_found(self.skin, shaped, best.pose, self.cloud, limb, ~part_of(self.skin, limb))
            moves = self.skin.posed(pose, shaped).points - self.skin.posed(best.pose, shaped).points
            if lengths(moves).max() > 0.15:
                best = better(best, replace(best, pose=pose).settled(0.08, 0.05, 0.05, 0.03))
        return best


def better(*tries: Placed) -> Placed:
    return min(tries, key=lambda placed: placed.cost)


def place_body(rig: Rig, cloud: Cloud, shape: Array | None = None) -> Placed:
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
    return min(found, found.reshaped(0.06, 3).settled(0.05, 0.03).mended(), stout, key=_doubt)


def _search(skin: Skin, cloud: Cloud, shapes: list[Array], reshape: bool) -> Placed:
    trunks = [_trunk(Placed(skin, cloud, each, pose)) for each in shapes for pose in _starts(skin.rig, cloud, each)]
    trunks.sort(key=lambda trunk: trunk.cost)
    tried: list[Placed] = []
    found: list[Placed] = []
    while trunks and len(tried) < _MOST_TRUNKS and not (found and found[0].cost < _GOOD and len(tried) > 1):
        trunk = trunks.pop(0)
        if any(_alike(trunk, other) for other in tried):
            continue
        tried.append(trunk)
        whole = _with_limbs(trunk).settled(0.1, 0.08, 0.05)
        whole = (whole.reshaped(0.05, 3) if reshape else whole).settled(0.03, 0.03)
        found = sorted([*found, whole], key=_doubt)
        if found[0] is whole:
            # A trunk fits almost as well back to front, and only the whole body tells.
            trunks.insert(0, _trunk(replace(trunk, pose=_about_turn(whole))))
    return min((placed.mended() for placed in found[:2] if placed.cost < 2 * found[0].cost), key=_doubt)


def _doubt(placed: Placed) -> float:
    """In loose clothes a front looks like a back, and most people begin by facing the camera."""
    if (camera := placed.cloud.camera) is None:
        return placed.cost
    ahead = placed.skin.rig.rotations(placed.pose)[0, :, 2]
    return placed.cost * (1 + _BACK_TURNED * bool(ahead @ unit(placed.pose[:3] - camera.position) > 0.3))


def _about_turn(placed: Placed) -> Array:
    turns, places, _ = placed.skin.rig.chain(placed.pose, placed.skin.shaped(placed.shape)[1])
    up = unit(places[BONES.index("neck")] - places[0])
    left = unit(np.cross(turns[0][:, 2], up))
    return standing(places[0], np.c_[left, up, np.cross(left, up)])


def _heights(rig: Rig, cloud: Cloud) -> list[float]:
    """A scan's area tells its size. In one view, the person may be whole and upright, or not."""
    usual = float(np.ptp(rig.model.vertices[:, 1]))
    if cloud.camera is None:
        cells = 1.3 * lengths(area_vectors(rig.model.vertices, rig.model.triangles)).sum() / cloud.spacing**2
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


def _trunk(start: Placed) -> Placed:
    skin, pose = start.skin, start.pose
    part, shaped = ~part_of(skin, *LIMBS), skin.shaped(start.shape)
    thin = replace(start.cloud, points=start.cloud.points[::2], normals=start.cloud.normals[::2], floor=None)
    for reach in (0.12, 0.1, 0.08, 0.06, 0.05, 0.04, 0.03):
        pose = fit_pose(skin, shaped, pose, Match(thin, reach, part, 4.0), 1, RELAXED.towards(USUAL, 0.2))
    return replace(start, pose=pose, misfit=Match(start.cloud, MISS, part).misfit(skin.posed(pose, shaped))[0])


def _alike(one: Placed, other: Placed) -> bool:
    joints = one.skin.rig.model.joints
    turns = [placed.skin.rig.chain(placed.pose, joints)[0][0] for placed in (one, other)]
    near = lengths(one.pose[:3] - other.pose[:3]) < 0.1 and one.shape is other.shape
    return bool(near and np.trace(turns[0].T @ turns[1]) > 2.7)


def _with_limbs(trunk: Placed) -> Placed:
    skin, pose = trunk.skin, trunk.pose
    placed, shaped = ~part_of(skin, *LIMBS), skin.shaped(trunk.shape)
    for limb in LIMBS:
        pose = with_limb_found(skin, shaped, pose, trunk.cloud, limb, placed)
        placed = placed | part_of(skin, limb)
    return replace(trunk, pose=pose)
