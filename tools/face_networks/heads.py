"""Random people from the free face model, and what a camera or a scanner makes of them, as spherical maps."""

from functools import cache

import numpy as np

from body4d.surface.raster import blurred
from face4d.geometry.mask import CENTRE
from face4d.recognition.spherical_map import COLUMNS, DIRECTIONS, ROWS, STEP, drawn, normals_of, rigid_part, usual_head
from sensors.core.arrays import Array, unit
from sensors.models import free_face

SMILE = {"mouthSmile": 1.2, "cheekSquint": 1.0, "eyeSquint": 0.6, "mouthUpperUp": 0.6, "mouthLowerDown": 0.6}
USUAL = usual_head()
X, Y, Z = np.moveaxis(CENTRE + DIRECTIONS * USUAL.radii[..., None], -1, 0).astype(np.float32)
NORMALS = normals_of(USUAL.radii).astype(np.float32)
OFF_THE_FACE = 1 - blurred(USUAL.face.astype(np.float32), np.ones_like(X), 1.5)[0]
SOFT = ((1 - rigid_part()) * (1 - OFF_THE_FACE)).astype(np.float32)
CHEEKS = np.exp(-((np.abs(X) - 0.042) ** 2 + (Y - 0.002) ** 2) / 0.025**2).round(4) * (Z > -0.08)


class Heads:
    """Draws `count` heads at a time. Every array is (count, rows, columns)."""

    def __init__(self, count: int, seed: int) -> None:
        self.count, self.rng = count, np.random.default_rng(seed)

    def people(self) -> Array:
        """Radii. Real faces vary in more ways than the model, so its features also shift and swell, mostly in pairs."""
        down, across = np.gradient(USUAL.radii.astype(np.float32))
        shifts = down * _mirrored(self.field(3.0)) + across * _mirrored(self.field(3.0), -1)
        swellings = _mirrored(0.0012 * self.field(4.0) + 0.0006 * self.field(2.0) + 0.0003 * self.field(1.0))
        modelled = self.mixed(USUAL.identity, 0.8) + 0.015 * USUAL.radii.astype(np.float32) * self.normal()
        own = modelled + 0.25 * shifts + swellings + 0.0004 * self.field(3.0)
        # The people of one draw resemble each other, or coarse features would be enough to tell them apart.
        angle = self.rng.uniform(0.3, 0.9)
        return (USUAL.radii + np.cos(angle) * own.sum(axis=0) / self.count**0.5 + np.sin(angle) * own).astype(
            np.float32
        )

    def recorded(self, people: Array) -> tuple[Array, Array]:
        """The radii and the facing of a template of each."""
        roughness, facing = self.uniform(0.05, 1), self.facing()
        radii = self.misplaced(people + self.expressions(), self.uniform(0.4, 2))
        # Hair and ears change, a time-of-flight camera bends what it sees, and a coarse mesh flattens it.
        radii += OFF_THE_FACE * self.uniform(0, 0.005) * self.field(2.5)
        radii += self.uniform(-0.01, 0.025).clip(0) * ((Y - self.uniform(0.065, 0.11)) / 0.015).clip(0, 1)
        radii += roughness * (0.001 * self.field(5.0) + 0.004 * self.normal() * (facing - 0.7))
        radii += self.uniform(0, 1) * (blurred(radii, np.ones_like(X), 0.9)[0] - radii)
        noise = 0.0014 * self.field(0.5) + 0.0006 * self.field(1.3)
        radii += roughness**1.5 * noise / np.sqrt(facing + 0.1)
        seen = self.seen(facing)
        return np.where(seen, radii, np.nan), facing * seen

    def expressions(self) -> Array:
        """Half are at rest. The model's actions are the same for everyone and hardly lift the cheeks, so they vary."""
        changes, smiles = _expressions()
        chosen, strength = self.rng.integers(len(changes), size=self.count), self.uniform(-1.2, 1.3).clip(0.05)
        lift = smiles[chosen, None, None] * self.uniform(0, 0.009) * CHEEKS
        change = (changes[chosen] + lift) * (1 + 0.3 * _mirrored(self.field(4.0)))
        return strength * (change + SOFT * _mirrored(0.003 * self.field(2.5) + 0.001 * self.field(1.2)))

    def misplaced(self, radii: Array, size: Array) -> Array:
        """After a small turn and shift, to first order."""
        down, across = np.gradient(radii, axis=(1, 2))
        lifts, rows, columns = _motions()
        amounts = self.rng.standard_normal((self.count, 6), np.float32) * size[:, 0]
        lift, by_row, by_column = (np.tensordot(amounts, modes, 1) for modes in (lifts, rows, columns))
        return radii + lift - down * by_row - across * by_column

    def facing(self) -> Array:
        """From one direction, up to the profile, or from several as the head turns."""
        yaw, pitch = self.uniform(-1, 1) ** 3 * 1.4, 0.25 * self.normal()
        towards = np.c_[np.sin(yaw)[:, 0], np.sin(pitch)[:, 0], np.cos(yaw)[:, 0]]
        cosines = np.tensordot(unit(towards), NORMALS, (1, 2)) + 0.05 * self.field(1.5)
        return (cosines + self.uniform(-0.6, 0.3).clip(0) * (1 - cosines)).clip(0, 1).astype(np.float32)

    def seen(self, facing: Array) -> Array:
        """Without steep parts, holes, what lies beyond a ragged edge, and now and then what a hand hides."""
        ragged = self.field(2.0)
        seen = USUAL.compared & (facing > self.uniform(0.05, 0.35) + 0.07 * ragged) & (ragged > self.uniform(-4, -1.5))
        seen &= (Y + 0.006 * ragged < self.uniform(0.06, 0.2)) & (Z + 0.006 * ragged > self.uniform(-0.2, -0.06))
        hand = np.hypot(X - self.uniform(-0.05, 0.05), Y - self.uniform(-0.06, 0.06))
        return seen & (hand > self.uniform(-0.2, 0.05))

    def field(self, width: float) -> Array:
        """Smooth noise of variance 1, whose features are `width` cells wide."""
        down, across = (_smoothing(size, width) for size in (ROWS, COLUMNS))
        return down @ self.rng.standard_normal((self.count, down.shape[1], across.shape[1]), np.float32) @ across.T

    def mixed(self, modes: Array, size: float) -> Array:
        return np.tensordot(size * self.rng.standard_normal((self.count, len(modes)), np.float32), np.float32(modes), 1)

    def normal(self) -> Array:
        return self.rng.standard_normal((self.count, 1, 1), np.float32)

    def uniform(self, low: float, high: float) -> Array:
        return self.rng.uniform(low, high, (self.count, 1, 1)).astype(np.float32)


def _mirrored(field: Array, sign: int = 1) -> Array:
    return (field + sign * field[..., ::-1]) / np.float32(2**0.5)


@cache
def _smoothing(size: int, width: float) -> Array:
    kernels = np.exp(-0.5 * (np.subtract.outer(np.arange(size), np.arange(0, size, max(width, 1))) / width) ** 2)
    return unit(kernels.round(4)).astype(np.float32)


@cache
def _motions() -> Array:
    """(3, 6, rows, columns): how far a usual turn or shift moves each cell outwards, down and across."""
    spokes = DIRECTIONS * USUAL.radii[..., None]
    moves = np.r_[
        [0.03 * np.cross(axis, spokes - [0, 0, 0.06]) for axis in np.eye(3)],
        0 * spokes + 0.0015 * np.eye(3)[:, None, None],
    ]
    tangents = np.gradient(DIRECTIONS, axis=(0, 1))
    along = [(moves * t).sum(axis=-1) / USUAL.radii / np.maximum((t * t).sum(axis=-1), STEP**2 / 4) for t in tangents]
    return np.array([(moves * DIRECTIONS).sum(axis=-1), *along], np.float32)


@cache
def _expressions(count: int = 600) -> tuple[Array, Array]:
    """Changes in radius, and which of them are smiles."""
    model, rng = free_face(), np.random.default_rng(0)
    smiles, changes = np.arange(count) % 2 == 0, []
    for smile in smiles:
        named = (
            SMILE
            if smile
            else {name.removesuffix("Left").removesuffix("Right"): 1 for name in rng.choice(model.action_names, 4)}
        )
        actions = model.weights({name: most * rng.uniform(0.2, 1) for name, most in named.items()})
        actions += model.weights({"jawOpen": max(rng.uniform(-0.5, 0.4), 0)})
        changes.append(np.nan_to_num(drawn(model.points(actions=actions), model.triangles)[0] - USUAL.radii))
    return np.clip(changes, -0.02, 0.02).astype(np.float32), smiles
