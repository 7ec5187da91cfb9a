"""Fitting a morphable model to a face: who it is, and what it is doing."""

import re
from dataclasses import dataclass

import numpy as np

from body4d.surface.registration.rigid import inverse, motion, moved
from face4d.geometry.face import Face, face_mask
from face4d.geometry.mask import Mask, mask_of
from face4d.morphable.gauss_newton import fit_picture, normal_equations
from sensors import Surface
from sensors._runtime.compiling import njit
from sensors.core.arrays import Array
from sensors.models import FaceModel, free_face

# Depth does not show these.
_UNSEEN = "eyeLook|tongue"
# The prior on each action: a Gaussian's precision, and the slope that keeps most of them at 0.
_STIFFNESS, _SPARSENESS = 4.0, 0.5
_FIRST_SCALES, _NEXT_SCALES = (0.02, 0.015, 0.012, 0.009, 0.007, 0.005, 0.004), (0.007, 0.004)


class ExpressionFitter:
    """Gives the strengths of the model's actions, from 0 to 1, that turn a person's neutral face into each frame's.

    Args:
        neutral: the person at rest; best a fused face.
        mask: the points of the model to fit. By default, those of the free face.

    Attributes:
        names: of the actions.
        pose: of the latest face, as refined beside its expression.
        points: the mask's points as fitted to the latest face.
    """

    def __init__(self, neutral: Face, mask: Mask | None = None) -> None:
        self._mask = mask or face_mask()
        self.names = self._mask.model.action_names
        self._free = np.flatnonzero([not re.match(_UNSEEN, name) for name in self.names])
        self._actions = np.ascontiguousarray(self._mask.actions[self._free])
        self._neutral, self._weights, self._time = neutral.shape, np.zeros(len(self._free)), -np.inf
        self.pose, self.points = neutral.pose, neutral.shape

    def __call__(self, face: Face) -> Array:
        """(actions,) strengths. A frame that closely follows the last starts from its result."""
        mask, following = self._mask, 0 < face.time - self._time < 0.15
        pose, weights = face.pose, self._weights if following else np.zeros_like(self._weights)
        for scale in _NEXT_SCALES if following else _FIRST_SCALES:
            points = self._shaped(weights)
            normals = mask.normals(points)
            found = face.image.match(points, normals, pose, scale, 0.003)
            trust = mask.face * found.weights * found.facing
            information, gradient = normal_equations(points, normals, self._actions, found.offsets, trust)
            # The pose is free, so it is solved for in terms of the actions.
            follows = np.linalg.solve(information[:6, :6], np.c_[information[:6, 6:], gradient[:6]])
            reduced = np.c_[information[6:, 6:], gradient[6:]] - information[6:, :6] @ follows
            wanted = reduced[:, -1] + reduced[:, :-1] @ weights - _SPARSENESS
            solved = _bounded(reduced[:, :-1] + _STIFFNESS * np.eye(len(weights)), wanted, weights)
            pose, weights = pose @ motion(follows[:, -1] - follows[:, :-1] @ (solved - weights)), solved
        self.pose, self.points, self._weights, self._time = pose, self._shaped(weights), weights, face.time
        strengths = np.zeros(len(self.names))
        strengths[self._free] = weights
        return strengths

    def _shaped(self, weights: Array) -> Array:
        return self._neutral + np.tensordot(weights.astype(np.float32), self._actions, 1)


@njit(cache=True, nogil=True)
def _bounded(matrix: Array, wanted: Array, start: Array) -> Array:
    """The least of x'Mx / 2 - w'x with each x from 0 to 1, by coordinate descent."""
    x = start.copy()
    for _ in range(40):
        for i in range(len(x)):
            slope = -wanted[i]
            for j in range(len(x)):
                slope += matrix[i, j] * x[j]
            x[i] = min(max(x[i] - slope / matrix[i, i], 0.0), 1.0)
    return x


@dataclass(frozen=True, eq=False)
class FaceFit:
    """A model's weights for one face.

    Attributes:
        identity: in standard deviations of the model's components.
        actions: from 0 to 1, named by the model's `action_names`.
        surface: the model's mesh with those weights, in the frame of the face's own `surface`.
        error: the median metres between it and the measured face.
    """

    identity: Array
    actions: Array
    surface: Surface
    error: float


def fit_face(face: Face, model: FaceModel | None = None) -> FaceFit:
    """Fit the identity and expression of a morphable model to a face.

    Args:
        face: a found or fused face.
        model: the `FaceModel`. By default, the free one.

    Returns:
        The weights of the components and actions, the fitted mesh, and the error in metres.

    References:
        Blanz and Vetter (1999), SIGGRAPH.
    """
    mask = mask_of(model or free_face())
    pose, weights = fit_picture(mask, face.image, face.pose, bends=False)
    identity = mask.identity(weights)
    neutral = mask.sample(mask.model.points(identity))
    fitter = ExpressionFitter(Face(pose, face.confidence, face.image, weights, neutral), mask)
    actions = fitter(Face(pose, face.confidence, face.image, weights, neutral))
    found = face.image.match(fitter.points, mask.normals(fitter.points), fitter.pose, 0.005, 0.002)
    error = float(np.median(np.abs(found.offsets[mask.face & (found.weights > 0.02)])))
    placed = moved(mask.model.points(identity, actions), inverse(face.pose) @ fitter.pose)
    return FaceFit(identity, actions, Surface(placed, mask.model.triangles), error)
