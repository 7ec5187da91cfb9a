"""Comparing heads by the gaps that remain after ICP, where the rigid regions count most."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Self

import numpy as np

from body4d.learning.identity import Template
from body4d.learning.identity.modality import memo_of
from body4d.surface.raster import blurred
from body4d.surface.registration.point_to_plane import residual_rows, solve_step
from body4d.surface.registration.rigid import motion
from face4d.recognition.matchers.pairwise import Pairwise, weighted_mean
from face4d.recognition.spherical_map import (
    COLUMNS,
    DIRECTIONS,
    ROWS,
    STEP,
    completed,
    normals_of,
    rigid_part,
    usual_head,
)
from sensors._runtime.compiling import njit
from sensors._runtime.threads import thread_map
from sensors.core.arrays import Array

# For each round: the metres beyond which a gap counts for little, and every how-manyth point is used.
_ROUNDS = np.array([(0.005, 5), (0.004, 5), (0.003, 3), (0.002, 2)])
# Neighbouring cells miss together, so each counts as if it missed by this much.
_MISFIT = 0.01
_USUAL_TURN, _USUAL_SHIFT = 0.1, 0.008
# The summed trust of the cells that two heads must share: about an eighth of what a frontal view has.
LEAST_SHARED = 120
_WIDEST_GAP = 0.008
# A region is about this many cells in radius, and its mirror image must fit better by this much to be taken.
_REGION, _ASYMMETRY = 4.0, 0.1
_LEAST_MISFIT = 0.05
# How much of each head's log misfit with the usual head is forgiven.
_PROBE_SHARE, _ENROLLED_SHARE = 0.8, 0.4


def gaps_between(radii: Array, trust: Array, heads: Array, places: Array) -> tuple[Array, Array]:
    """The gaps that remain in each of a head's cells, once it is moved and its expression changed to fit each other.

    Args:
        trust: how much each cell counts.
        heads: (heads, rows, columns, 5) float32: radii without gaps, normals and trust.
        places: which of them to fit.

    Returns:
        (places, rows, columns) each: the metres along the normal, and the other head's trust there.
    """
    usual, cells = usual_head(), np.flatnonzero(trust > 0)
    points = (DIRECTIONS * radii[..., None]).reshape(-1, 3)[cells]
    modes = (usual.expressions * usual.slant).reshape(-1, trust.size).T[cells]
    damping = _MISFIT**2 / np.r_[[_USUAL_TURN] * 3, [_USUAL_SHIFT] * 3, np.ones(modes.shape[1])] ** 2
    found = np.zeros((2, len(places), trust.size), np.float32)
    probe = (np.ascontiguousarray(part, np.float32) for part in (points, trust.ravel()[cells], modes))
    _fit(*probe, cells, damping, heads, places, found)
    gaps, other_trust = found.reshape(2, -1, ROWS, COLUMNS)
    return gaps, other_trust


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fit(
    points: Array, trust: Array, modes: Array, cells: Array, damping: Array, heads: Array, places: Array, found: Array
) -> None:
    size, by_mode = len(damping), np.ascontiguousarray(modes.T)
    placed, normals = np.zeros_like(points), np.zeros_like(points)
    gaps, weights = np.zeros_like(trust), np.zeros_like(trust)
    for slot in range(len(places)):
        head, pose, totals = heads[places[slot]], np.eye(4), np.zeros(size)
        for turn in range(len(_ROUNDS) + 1):
            last = turn == len(_ROUNDS)
            scale, stride = (1.0, 1) if last else (_ROUNDS[turn, 0], int(_ROUNDS[turn, 1]))
            changes = modes @ totals[6:].astype(np.float32)
            weights.fill(0)
            for i in range(turn % stride, len(points), stride):
                x = pose[0, 0] * points[i, 0] + pose[0, 1] * points[i, 1] + pose[0, 2] * points[i, 2] + pose[0, 3]
                y = pose[1, 0] * points[i, 0] + pose[1, 1] * points[i, 1] + pose[1, 2] * points[i, 2] + pose[1, 3]
                z = pose[2, 0] * points[i, 0] + pose[2, 1] * points[i, 1] + pose[2, 2] * points[i, 2] + pose[2, 3]
                gap, other, row, column = _counterpart(head, x, y, z)
                gap -= changes[i]
                if last:
                    found[0, slot, cells[i]], found[1, slot, cells[i]] = gap, other
                elif other > 0:
                    inlier = 1 / (1 + (gap / scale) ** 2)
                    weights[i] = stride * 2 * other * trust[i] / (other + trust[i]) * inlier * np.sqrt(inlier)
                    placed[i, 0], placed[i, 1], placed[i, 2], gaps[i] = x, y, z, gap
                    for axis in range(3):
                        normals[i, axis] = head[row, column, 1 + axis]
            if weights.any():
                step = solve_step(residual_rows(placed, normals, gaps, weights, by_mode), damping, totals)
                pose, totals = motion(step) @ pose, totals + step


@njit(inline="always")
def _counterpart(head: Array, x: float, y: float, z: float) -> tuple[float, float, int, int]:
    """The gap along the normal from a point to the head, the trust there, and the nearest cell."""
    radius = np.sqrt(x * x + y * y + z * z) + 1e-9
    scale = 1 / STEP / np.sqrt(max(radius * (radius + z) / 2, 1e-9))
    down = min(max(ROWS // 2 - y * scale, 0), ROWS - 1.001)
    across = min(max(COLUMNS // 2 + x * scale, 0), COLUMNS - 1.001)
    r, c = int(down), int(across)
    down, across = down - r, across - c
    upper = head[r, c, 0] + across * (head[r, c + 1, 0] - head[r, c, 0])
    lower = head[r + 1, c, 0] + across * (head[r + 1, c + 1, 0] - head[r + 1, c, 0])
    trust = min(head[r, c, 4], head[r, c + 1, 4], head[r + 1, c, 4], head[r + 1, c + 1, 4])
    r, c = r + (down > 0.5), c + (across > 0.5)
    slant = max((head[r, c, 1] * x + head[r, c, 2] * y + head[r, c, 3] * z) / radius, 0.3)
    return (upper + down * (lower - upper) - radius) * slant, trust, r, c


def cell_weights(template: Template, rigid: bool = False) -> Array:
    """From 0 to 1, how much each cell counts: less where it was seen aslant, or where expressions move it.

    With `rigid`, the cheeks, the mouth and the jaw count for nothing.
    """
    usual = usual_head()
    rigidity = np.where(usual.face, 0.5 + 0.5 / (1 + (usual.unrest / 0.0015) ** 2), 0.8)
    if rigid:
        rigidity = rigidity * rigid_part()
    return (rigidity * np.clip((template["facing"] - 0.05) / 0.6, 0, 1)).astype(np.float32)


class RegionIcp(Pairwise):
    """How small the gaps are, beside those that each of the two heads leaves with the usual one.

    Noise widens all of a head's gaps, and a head of a common shape fits everyone, so the usual head serves as a cohort.
    Where a camera's shadow or a grimace spoils one side, the other can stand in for it.
    """

    _rigid = False

    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        self.people_, usual = people, usual_head()
        heads = [*templates, {"radii": usual.radii, "facing": usual.compared}]
        self.features_ = np.array([self.features(head) for head in heads], np.float32)
        self.keys_ = np.frombuffer(b"".join(sha256(head).digest()[:8] for head in self.features_), np.int64)
        last = np.array([len(templates)])
        self.unusual_ = np.nan_to_num(np.concatenate(thread_map(lambda t: self._log_misfits(t, last), templates)))
        return self

    def features(self, template: Template) -> Array:
        radii = completed(template["radii"])
        return np.dstack([radii, normals_of(radii), cell_weights(template, self._rigid)])

    def likeness(self, probe: Template, places: Array) -> Array:
        misfits = self._log_misfits(probe, np.r_[places, len(self.people_)])
        return _PROBE_SHARE * misfits[-1] + _ENROLLED_SHARE * self.unusual_[places] - misfits[:-1]

    def _log_misfits(self, probe: Template, places: Array) -> Array:
        radii, own = probe["radii"], cell_weights(probe, self._rigid)
        known, keys = memo_of(probe, type(self)), self.keys_[places].tolist()
        if new := [place for place, key in zip(places, keys, strict=True) if key not in known]:
            known.update(zip(self.keys_[new].tolist(), self._registered(radii, own, np.array(new)), strict=True))
        return np.array([known[key] for key in keys])

    def _registered(self, radii: Array, own: Array, places: Array) -> Array:
        misfits, trust = self._misfits(radii, own, places)
        if not self._rigid:
            mirrored, mirrored_trust = self._misfits(radii[:, ::-1], own[:, ::-1], places)
            mirrored = np.where(mirrored_trust > 0, blurred(mirrored, mirrored_trust, _REGION)[0] + _ASYMMETRY, np.inf)
            misfits = np.minimum(blurred(misfits, trust, _REGION)[0], mirrored[..., ::-1])
        return np.log(weighted_mean(misfits, trust, LEAST_SHARED) + _LEAST_MISFIT)

    def _misfits(self, radii: Array, own: Array, places: Array) -> tuple[Array, Array]:
        """(places, rows, columns) each: how badly a cell fits, and how much it counts.

        Gaps a cell wide are mostly noise, and are left out. Detail about a centimetre wide counts double.
        """
        gaps, other = gaps_between(radii, own, self.features_, places)
        gaps, trust = gaps.clip(-_WIDEST_GAP, _WIDEST_GAP), 2 * own * other / (own + other + 1e-9)
        fine, form = (blurred(gaps, trust, width)[0] for width in (0.9, 2.5))
        return (2 * np.log(1 + ((fine - form) / 0.0007) ** 2) + np.log(1 + (form / 0.001) ** 2)) / 3, trust


class RigidIcp(RegionIcp):
    """The same in the part of the head that a smile leaves alone (Chang, Bowyer and Flynn, 2006)."""

    _rigid = True
