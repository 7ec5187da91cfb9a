"""Any body model as the same twenty bones, with anatomical axes and limits."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from sensors._runtime.compiling import njit
from sensors.anatomy.joints import SIDES, both_sides
from sensors.core.arrays import Array, unit
from sensors.core.rotations import turn_between
from sensors.models.body import BodyModel, free_body
from sensors.models.normals import vertex_normals

# Each bone's name in MakeHuman, and the degrees through which it turns about x, y and z: least, usual and most.
# They count from a T pose with the palms down. The right side mirrors the left.
_BACK, _NECK = ((-15, 0, 35), (-20, 0, 20), (-18, 0, 18)), ((-35, 0, 40), (-40, 0, 40), (-25, 0, 25))
_MIDDLE = {
    "pelvis": ("root", ((-1e9, 0, 1e9),) * 3),
    "lower_spine": ("spine04", _BACK),
    "spine": ("spine02", _BACK),
    "chest": ("spine01", _BACK),
    "neck": ("neck01", _NECK),
    "head": ("head", _NECK),
}
_LEFT = {
    "clavicle": ("clavicle", ((-5, 0, 5), (-25, 0, 20), (-15, 0, 35))),
    "shoulder": ("upperarm01", ((-125, 0, 110), (-135, -10, 70), (-120, -60, 105))),
    "elbow": ("lowerarm01", ((-2, 0, 2), (-155, -25, 8), (-5, 0, 5))),
    "wrist": ("wrist", ((-90, 0, 90), (-30, 0, 30), (-70, 0, 70))),
    "hip": ("upperleg01", ((-135, -5, 35), (-50, 0, 55), (-35, 2, 65))),
    "knee": ("lowerleg01", ((-8, 10, 155), (-10, 0, 10), (-5, 0, 5))),
    "ankle": ("foot", ((-40, 0, 55), (-30, 0, 30), (-25, 0, 25))),
}
BONES = (*_MIDDLE, *(f"{side}_{bone}" for side in SIDES for bone in _LEFT))
_MAKEHUMAN = [name for name, _ in _MIDDLE.values()] + [f"{name}.{s}" for s in "LR" for name, _ in _LEFT.values()]
_ranges = np.radians([ranges for _, ranges in (*_MIDDLE.values(), *_LEFT.values())])
_ranges = np.concatenate([[[[-1e9, 0, 1e9]] * 3], _ranges, _ranges[len(_MIDDLE) :] * [[1], [-1], [-1]]])
# A pose is where the pelvis is, and then a rotation vector for each bone, relative to its parent.
LOWEST, USUAL, HIGHEST = np.sort(_ranges).reshape(-1, 3).T.copy()
_INFLUENCES = 4


def angles_of(*bones: str) -> Array:
    """Where these bones' rotation vectors are in a pose."""
    return np.array([3 + 3 * BONES.index(bone) + axis for bone in bones for axis in range(3)])


class Rig:
    """A body model that is posed through `BONES`. Its other bones, such as the fingers', stay as they rest.

    Attributes:
        whole: the model as it was given.
        model: the same with only `BONES`, and at most four of them to a vertex.
        kept: where each of `BONES` is among the whole model's.
        straightening: (bones, 3, 3), which turns each bone from rest into the T pose.
        influences, weights: (vertices, 4) bones and their shares, the greatest first.
    """

    def __init__(self, whole: BodyModel) -> None:
        self.whole = whole
        self.kept = np.array([whole.bone_names.index(name) for name in (BONES if whole.is_smpl else _MAKEHUMAN)])
        heirs = np.zeros(len(whole.parents), int)
        for bone, parent in enumerate(whole.parents):
            heirs[bone] = np.argmax(self.kept == bone) if bone in self.kept else heirs[parent]
        merged = whole.weights @ np.eye(len(BONES), dtype=np.float32)[heirs]
        self.influences = np.ascontiguousarray(np.argsort(-merged, axis=1)[:, :_INFLUENCES])
        self.weights = np.take_along_axis(merged, self.influences, 1).astype(float)
        self.weights /= self.weights.sum(axis=1, keepdims=True)
        merged[:] = 0
        np.put_along_axis(merged, self.influences, self.weights, 1)
        self.model = replace(
            whole,
            joints=whole.joints[self.kept],
            joint_shapes=whole.joint_shapes[:, self.kept],
            bone_names=BONES,
            parents=np.r_[-1, heirs[whole.parents[self.kept[1:]]]],
            weights=merged,
            pose_shapes=None if whole.pose_shapes is None else whole.pose_shapes[self.kept[1:] - 1],
        )
        self.straightening = _straightening(self.model.joints)

    def __repr__(self) -> str:
        return f"Rig({self.whole.name})"

    def chain(self, pose: Array, joints: Array) -> tuple[Array, Array, Array]:
        """For each bone of a body with these joints at rest: its turn from rest, the place of its joint, and the
        axes (as rows) about which the three parts of its rotation vector turn it."""
        return chain(pose, joints, self.model.parents, self.straightening)

    def rotations(self, poses: Array) -> Array:
        """(..., bones, 3, 3) as `BodyModel.posed` takes them, for one pose or many."""
        turns = np.empty((*poses.shape[:-1], len(BONES), 3, 3))
        for frame in np.ndindex(poses.shape[:-1]):
            turns[frame] = self.chain(poses[frame], self.model.joints)[0]
        for bone in range(len(BONES) - 1, 0, -1):
            turns[..., bone, :, :] = turns[..., self.model.parents[bone], :, :].mT @ turns[..., bone, :, :]
        return turns

    def vertices_of(self, *bones: str) -> Array:
        """Which vertices follow these bones more than any other."""
        return np.isin(self.influences[:, 0], [BONES.index(bone) for bone in bones])

    def shape_for(self, height: float) -> Array:
        """The likeliest shape of someone this tall."""
        levels = self.model.vertices[:, 1]
        slopes = self.model.shapes[:, levels.argmax(), 1] - self.model.shapes[:, levels.argmin(), 1].astype(float)
        return slopes * (height - np.ptp(levels)) / (slopes @ slopes)

    @cached_property
    def clothed(self) -> Array:
        """For each vertex, 1 where clothes lie and 0 on the head, hands and feet."""
        bare = ("head", "neck", *both_sides("wrist", "ankle"))
        return 1 - self.model.weights[:, np.isin(BONES, bare)].sum(axis=1)

    @cached_property
    def thickening(self) -> Array:
        """The change of shape that best imitates a metre of fat or cloth."""
        swelling = np.einsum("cvi,vi->vc", self.model.shapes, vertex_normals(self.model.vertices, self.model.triangles))
        return np.linalg.lstsq(swelling, self.clothed)[0]


@cache
def free_rig() -> Rig:
    return Rig(free_body())


def _straightening(joints: Array) -> Array:
    turns = np.tile(np.eye(3), (len(BONES), 1, 1))
    for side, outward in zip(SIDES, (1, -1), strict=True):
        shoulder, hip = BONES.index(f"{side}_shoulder"), BONES.index(f"{side}_hip")
        for first, direction in ((shoulder, (outward, 0, 0)), (hip, (0, -1, 0))):
            turn = np.eye(3)
            for bone in (first, first + 1):
                along = unit(turn @ (joints[bone + 1] - joints[bone]))
                turns[bone] = turn = turn_between(along, np.array(direction)) @ turn
        turns[shoulder + 2] = turns[shoulder + 1]
    return turns


@njit(cache=True, nogil=True)
def chain(pose: Array, joints: Array, parents: Array, straightening: Array) -> tuple[Array, Array, Array]:
    """`Rig.chain`, for compiled code."""
    count = len(parents)
    frames, turns, axes = np.zeros((count, 3, 3)), np.zeros((count, 3, 3)), np.zeros((count, 3, 3))
    places, local, rates = np.zeros((count, 3)), np.empty((3, 3)), np.empty((3, 3))
    for bone in range(count):
        at, parent = 3 + 3 * bone, parents[bone]
        angle = np.sqrt(pose[at] ** 2 + pose[at + 1] ** 2 + pose[at + 2] ** 2 + 1e-10)
        sine, versine = np.sin(angle) / angle, 2 * (np.sin(angle / 2) / angle) ** 2
        # Rodrigues' formula, and its left Jacobian.
        for matrix, first, second in ((local, sine, versine), (rates, versine, (1 - sine) / angle**2)):
            for i in range(3):
                j, k = (i + 1) % 3, (i + 2) % 3
                outer, skew = second * pose[at + i] * pose[at + j], first * pose[at + k]
                matrix[i, i] = 1 - second * (pose[at + j] ** 2 + pose[at + k] ** 2)
                matrix[i, j], matrix[j, i] = outer - skew, outer + skew
        for i in range(3):
            places[bone, i] = places[parent, i] if bone else pose[i]
            for k in range(3):
                above = frames[parent, i, k] if bone else 1.0 * (i == k)
                if bone:
                    places[bone, i] += turns[parent, i, k] * (joints[bone, k] - joints[parent, k])
                for j in range(3):
                    frames[bone, i, j] += above * local[k, j]
                    axes[bone, j, i] += above * rates[k, j]
            for k in range(3):
                for j in range(3):
                    turns[bone, i, j] += frames[bone, i, k] * straightening[bone, k, j]
    return turns, places, axes
