"""One body fitted to the evidence, by iteratively reweighted Gauss-Newton steps over all frames at once.

The terms are the observations, the prior's bones, fixed lengths, joint limits, smoothness and resting feet.
"""

import numpy as np

from sensors.anatomy.joints import SIDES
from sensors.core.arrays import Array, lengths, unit
from sensors.motion.body import FROM_BONES, JOINTS, LINKS_OF_BONES, SOLES, TO_BONES, TO_LINKS, bones, joints
from sensors.motion.fit.banded import solve_path
from sensors.motion.fit.calibration import FLOOR_SD, SOLE_HEIGHT, Calibration
from sensors.motion.fit.evidence import FOOT_SPEED, HIP_ACCELERATION, Evidence, hip_path

_STEPS = 3
# Metres by which a rigid link or a joint limit gives way.
_LINK_SD = 0.003
# An observation counts half when it is this many standard deviations out.
_REACH = 2.0
# The prior has smoothed the observations already. Taking them for a little better than they are undoes its blur.
_OBSERVATION_FACTOR = 0.7
_ACCELERATIONS = np.full(len(JOINTS), 1.5 * HIP_ACCELERATION)
_ACCELERATIONS[joints("knee", "elbow")], _ACCELERATIONS[joints("ankle", "heel", "foot", "wrist")] = 20, 35

# Three joints in a row, and the least angle at the middle one.
_HINGES = [
    ([JOINTS.index(f"{side}_{part}") for part in parts.split()], np.radians(degrees))
    for parts, degrees in (("hip knee ankle", 15), ("shoulder elbow wrist", 20), ("knee ankle foot", 45))
    for side in SIDES
]
_HIPS, _KNEES, _ANKLES = (np.eye(len(JOINTS))[joints(part)] for part in ("hip", "knee", "ankle"))
# Metres by which a knee may lie behind the line from hip to ankle: 20 degrees of hyperextension.
_KNEE_BEHIND = 0.07


def with_fixed_lengths(pose: Array, links: Array) -> Array:
    """Poses about the hips, with each rigid bone keeping its direction and taking its length from `links`."""
    vectors, rigid = TO_BONES @ pose, list(LINKS_OF_BONES)
    vectors[:, rigid] = unit(vectors[:, rigid]) * links[list(LINKS_OF_BONES.values()), None]
    return FROM_BONES @ vectors


def fit(evidence: Evidence, constants: Calibration, travels: bool) -> Array:
    """The (frames, joints, 3) joints, in the evidence's axes. Feet are held only if the source `travels`."""
    grounded, frames = travels and not constants.sliding, len(evidence.times)
    pose = with_fixed_lengths(evidence.pose, constants.links)
    points = pose + hip_path(evidence, pose, grounded)[:, None]
    resting = evidence.resting() if grounded else np.zeros((frames - 1, len(SOLES)))
    prior = evidence.axes[:, None] / evidence.bone_sd[:, :, None] ** 2 @ evidence.axes[:, None].mT
    expected, wander = TO_BONES @ pose, evidence.roughness * _wander(evidence, pose)
    for step in range(_STEPS):
        system = _System(frames)
        # A good observation may lie far from the prior's pose, so none is doubted for that alone.
        misses = lengths(evidence.misses(points)) if step else 0
        sd = np.hypot(_OBSERVATION_FACTOR * evidence.noise, misses / _REACH)
        system.observe(evidence.precisions(sd), evidence.places, wander)
        system.add(TO_BONES, prior, expected)
        system.add_along(TO_LINKS, unit(TO_LINKS @ points), constants.links, _LINK_SD**-2)
        _add_limits(system, points)
        if constants.floor is not None and grounded:
            level = constants.floor + SOLE_HEIGHT
            weights = (
                np.pad(resting, [(0, 1), (0, 0)]) / (FLOOR_SD**2 + (points[:, SOLES] @ constants.up - level) ** 2) ** 2
            )
            up = np.broadcast_to(constants.up, (frames, len(SOLES), 3))
            system.add_along(np.eye(len(JOINTS))[SOLES], up, level, weights * FLOOR_SD**2)
        # A trace of stillness everywhere settles what nothing else does.
        stillness = np.full((frames - 1, len(JOINTS)), 1e-3)
        speeds = lengths(np.diff(points[:, SOLES], axis=0)) / np.diff(evidence.times)[:, None]
        stillness[:, SOLES] += resting / (FOOT_SPEED**2 + (speeds / _REACH) ** 2)
        points = system.solve(evidence.times, points, stillness)
    return points


def _wander(evidence: Evidence, pose: Array) -> Array:
    """The standard deviations by which a 3D tracker's whole body jumps about, along each axis."""
    if evidence.blind.any() or len(pose) < 5:
        return np.zeros(3)
    weights = (evidence.noise**-2 + 1e-12)[..., None]
    path = (weights * (evidence.places - pose)).sum(axis=1) / weights.sum(axis=1)
    own = (weights * evidence.places).sum(axis=1) / weights.sum(axis=1)
    return np.minimum(*(np.median(np.abs(np.diff(each, 3, axis=0)), axis=0) for each in (path, own))) / 2


def _add_limits(system: "_System", points: Array) -> None:
    """Each limit is a term only in the frames that pass it."""
    one = np.eye(len(JOINTS))
    for (start, middle, end), least in _HINGES:
        a, b = (lengths(points[:, joint] - points[:, middle]) for joint in (start, end))
        shortest, across = (
            np.sqrt(a**2 + b**2 - 2 * a * b * np.cos(least))[:, None],
            points[:, [end]] - points[:, [start]],
        )
        system.add_along(
            one[[end]] - one[[start]], unit(across), shortest, np.where(lengths(across) < shortest, _LINK_SD**-2, 0)
        )
    ahead = unit(np.cross((_ANKLES - _HIPS) @ points, TO_BONES[bones("pelvis")] @ points))
    bend = _KNEES - (_HIPS + _ANKLES) / 2
    behind = (bend @ points * ahead).sum(axis=2) < -_KNEE_BEHIND
    system.add_along(bend, ahead, -_KNEE_BEHIND, np.where(behind, _LINK_SD**-2, 0))


class _System:
    """The normal equations of each frame's joints, gathered term by term."""

    def __init__(self, frames: int) -> None:
        self._terms: list[tuple[Array, Array]] = []
        self._sides = np.zeros((frames, len(JOINTS), 3))
        self._shared: tuple[Array, Array] | None = None

    def add(self, rows: Array, precisions: Array, targets: Array) -> None:
        """Ask `rows @ joints` to be (frames, rows, 3) targets, with (frames, rows, 3, 3) precisions."""
        self._terms.append((rows, precisions))
        self._sides += rows.T @ (precisions @ targets[..., None])[..., 0]

    def add_along(self, rows: Array, directions: Array, targets: Array | float, weights: Array | float) -> None:
        """Ask the same of only the components along unit `directions`."""
        if np.any(weights):
            outer = directions[..., None] * (directions * np.asarray(weights)[..., None])[..., None, :]
            self.add(rows, outer, directions * np.asarray(targets)[..., None])

    def observe(self, precisions: Array, places: Array, wander: Array) -> None:
        """Observations that share a shift with these standard deviations. It is eliminated by the Schur complement."""
        self.add(np.eye(len(JOINTS)), precisions, places)
        if wander.any():
            stacked = precisions.reshape(len(places), -1, 3)
            gains = stacked @ np.linalg.inv(precisions.sum(axis=1) + np.diag((wander + 1e-9) ** -2))
            self._sides -= (gains @ (stacked.mT @ places.reshape(len(places), -1, 1))).reshape(places.shape)
            self._shared = gains, stacked

    def solve(self, times: Array, start: Array, stillness: Array) -> Array:
        frames, count = start.shape[:2]
        self.add(np.eye(count), np.broadcast_to(1e-2 * np.eye(3), (frames, count, 3, 3)), start)
        rows, precisions = np.concatenate([rows for rows, _ in self._terms]), [each for _, each in self._terms]
        size = 3 * count
        blocks = np.zeros((frames, size, size)) if self._shared is None else -self._shared[0] @ self._shared[1].mT
        # Few pairs of joints share a term, and only the upper triangle is read.
        first, second = np.nonzero(np.triu(np.abs(rows.T) @ np.abs(rows)))
        sums = (rows[:, first] * rows[:, second]).T @ np.concatenate(precisions, axis=1).reshape(frames, len(rows), 9)
        places = np.arange(size**2).reshape(count, 3, count, 3)[first, :, second].ravel()
        blocks.reshape(frames, -1)[:, places] += sums.reshape(frames, -1)
        smoothness, stillness = _ACCELERATIONS.repeat(3) ** -2, stillness.repeat(3, axis=1)
        return solve_path(times, blocks, self._sides.reshape(frames, -1), smoothness, stillness).reshape(start.shape)
