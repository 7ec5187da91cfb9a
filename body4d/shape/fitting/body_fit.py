"""A body fitted to a recording."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from body4d.shape.fitting.inverse_kinematics import Linkage, forward_kinematics
from body4d.shape.fitting.markers import marker_skin
from sensors._runtime.files import PathLike, atomic_path
from sensors.anatomy.joints import both_sides
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array
from sensors.core.errors import InputError
from sensors.core.reporting import Reportable
from sensors.core.sequence import LazyFrames
from sensors.core.surface import Surface, SurfaceSequence
from sensors.formats.meshes import gltf
from sensors.formats.mocap.bvh.animation import write_animation
from sensors.models.animation import Animation, rotation_vectors
from sensors.models.rig import BONES, Rig

SUFFIXES = (".glb", ".bvh", ".npz")
_ENDS = ("nose", "head_top", *both_sides("hand", "heel", "foot"))
_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class BodyFit(Reportable):
    """One shape, and a pose for each frame in which the person was seen.

    Attributes:
        rig: the body model, with the bones that pose it.
        shape: weights of the model's components, in standard deviations; `covariance` says how sure they are.
        covariance: (components, components) of `shape`.
        poses: (frames, 63): where the pelvis is, and a rotation vector for each of `BONES`, from the T pose.
        times: (frames,) seconds.
        evidence: `skeleton`, `depth`, `scan`, or `parameters` for a file that gave them.
        distance: the mean metres from the recording's joints, or from its surface, to the body's.
        seen: for each of `BONES`, whether the recording shows it.
        covered: for each of `BONES`, the share of its skin that was seen.
        detail: for each vertex, the metres by which the surface seen lies outside the model's.
        metric: whether the size is the person's own.
        notes: what a user should know about the result.
        grounded: false for a surface that shows neither the feet nor the floor.
        scale: the factor by which a scan with no true size was enlarged.
    """

    _reporter = "body4d.reports.shape.fit"

    rig: Rig
    shape: Array
    covariance: Array
    poses: Array
    times: Array
    evidence: str
    distance: float
    seen: Array
    covered: Array
    detail: Array | None = None
    metric: bool = True
    notes: tuple[str, ...] = ()
    grounded: bool = True
    scale: float = 1.0

    def __repr__(self) -> str:
        return f"BodyFit({len(self.poses)} frames, {100 * self.distance:.1f} cm from the {self.evidence})"

    def surface(self) -> SurfaceSequence:
        """The model's mesh in each frame."""
        return SurfaceSequence(LazyFrames.read_by(self._mesh, len(self.poses)), times=self.times, metric=self.metric)

    def skeleton(self) -> SkeletonSequence:
        """The model's own joints in each frame, with the tips of the head, hands and feet."""
        linkage = Linkage.of(marker_skin(self.rig, _ENDS), self.shape)
        # A bone's own joint is a point that rides on it.
        points, bones = np.r_[linkage.joints, linkage.points], np.r_[np.arange(len(BONES)), linkage.bones]
        frames = forward_kinematics(linkage._replace(points=points, bones=bones), self.poses)
        units = "m" if self.metric else "none"
        return SkeletonSequence(frames, (*BONES, *_ENDS), times=self.times, units=units, up="y", handed="right")

    def animation(self) -> Animation:
        """The skinned mesh and its motion, as glTF and BVH hold them."""
        rig, (vertices, joints) = self.rig, self.rig.model.rest(self.shape)
        rotations = rig.rotations(self.poses)
        mesh = vertices, rig.model.triangles, rig.influences, rig.weights
        return Animation(*mesh, BONES, rig.model.parents, joints, self.times, self.poses[:, :3], rotations)

    def parameters(self) -> dict[str, Array]:
        """Named arrays. For a SMPL model, `betas`, `global_orient`, `body_pose` and `transl` are smplx's."""
        animation, skeleton, whole = self.animation(), self.skeleton(), self.rig.whole
        vectors = rotation_vectors(animation.rotations)
        arrays = {"version": _VERSION, "model": whole.name, "shape": self.shape, "times": self.times}
        arrays |= {"bone_names": BONES, "rotations": vectors, "pelvis": animation.path}
        arrays |= {"joint_names": skeleton.joints, "positions": skeleton.positions}
        arrays |= {"units": skeleton.source_units, "up": "y", "handed": "right"}
        if whole.is_smpl:
            every = np.zeros((len(vectors), 24 if whole.name == "SMPL" else 22, 3))
            every[:, self.rig.kept] = vectors
            arrays |= {"betas": self.shape[None], "transl": animation.path - animation.joints[0]}
            arrays |= {"global_orient": every[:, 0], "body_pose": every[:, 1:].reshape(len(every), -1)}
        return {name: np.asarray(values) for name, values in arrays.items()}

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write an animated `.glb`, a `.bvh`, or the `parameters` as `.npz`."""
        suffix = output_suffix(path)
        if suffix == ".npz":
            with atomic_path(path, overwrite) as partial, partial.open("wb") as file:
                np.savez_compressed(file, allow_pickle=False, **self.parameters())
        else:
            (gltf.write_animation if suffix == ".glb" else write_animation)(self.animation(), path, overwrite)

    def _mesh(self, frame: int) -> Surface:
        pose, model = self.poses[frame], self.rig.model
        vertices, joints = model.posed(self.rig.rotations(pose), self.shape)
        return Surface(vertices + pose[:3] - joints[0], model.triangles)


def output_suffix(path: PathLike) -> str:
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise InputError("cannot hold a body; end the name in .glb, .bvh or .npz", path)
    return suffix
