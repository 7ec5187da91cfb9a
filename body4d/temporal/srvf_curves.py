"""Curves as square-root velocity functions, and their alignment over warp, rotation and starting point."""

from typing import NamedTuple

import numpy as np

from body4d.temporal.clips import evenly, interpolate
from body4d.temporal.srvf_batch import best_matches, best_products
from sensors.arrays import Array, lengths

_ROTATION_ROUNDS = 4
_COARSE_STARTS = 16
_VALUES_A_BATCH = 2**21
# Below this share of the two lengths, float32's rounding would show in a squared distance's third digit.
_FLOAT32_FLOOR = 1e-3


class Invariances(NamedTuple):
    """What is ignored besides position and speed. A closed curve returns to its first point, which may be any."""

    closed: bool = False
    remove_scale: bool = False
    remove_rotation: bool = False


class Alignments(NamedTuple):
    """`Matches` of second curves that were first turned, as `curve @ rotation`, and started `shifts` steps on."""

    roots: Array
    warps: Array
    rotations: Array
    shifts: Array


def to_roots(points: Array) -> Array:
    """(..., steps, channels): each step of (..., points, channels) polygons over the root of its length."""
    steps = points[..., 1:, :] - points[..., :-1, :]
    return steps / np.sqrt(np.maximum(lengths(steps), 1e-300))[..., None]


def from_roots(roots: Array) -> Array:
    """The reverse of `to_roots`, from the origin."""
    steps = roots * lengths(roots)[..., None]
    return np.concatenate([np.zeros_like(steps[..., :1, :]), steps.cumsum(axis=-2)], axis=-2)


def inner(a: Array, b: Array) -> Array:
    """L2 inner products of roots. That of a curve with itself is its length."""
    return np.einsum("...ij,...ij->...", a, b)


def unit_length(roots: Array) -> Array:
    """Curves scaled to a length of 1, unless they have none."""
    return roots / np.sqrt(np.maximum(inner(roots, roots), 1e-300))[..., None, None]


def traverse(curve: Array, closed: bool) -> tuple[Array, Array]:
    """A curve's frames in the order of travel, and the share of its length that lies before each.

    A loop starts and ends at its point farthest from its centre, wherever it was cut.
    """
    order = np.arange(len(curve))
    if closed:
        following = np.roll(curve, -1, axis=0)
        centre = np.average((curve + following) / 2, axis=0, weights=lengths(following - curve) + 1e-300)
        order = (lengths(curve - centre).argmax() + np.arange(len(curve) + 1)) % len(curve)
        curve = curve[order]
    sizes, progress = lengths(curve[1:] - curve[:-1]), np.zeros(len(curve))
    # A pause takes a sliver of the way, so that its frames stay in order.
    (sizes + (1e-12 * sizes.sum() or 1.0) / len(curve)).cumsum(out=progress[1:])
    return order, progress / (progress[-1] or 1.0)


def even_polygon(curve: Array, steps: int, closed: bool) -> Array:
    """`steps` + 1 points at equal distances along a curve."""
    order, progress = traverse(curve, closed)
    return interpolate(curve[order], np.interp(evenly(1, steps + 1), progress, np.arange(len(order))))


def close_up(roots: Array) -> Array:
    """The nearest roots whose curve ends where it starts, by Newton's method (Srivastava and others, 2011)."""
    for _ in range(30):
        sizes = lengths(roots)[:, None]
        gap, directions = (roots * sizes).sum(axis=0), roots / np.maximum(sizes, 1e-300)
        if lengths(gap) <= 1e-12 * inner(roots, roots):
            break
        pull = np.linalg.solve(inner(roots, roots) * np.eye(len(gap)) + 3 * roots.T @ roots, gap)
        roots = roots - sizes * pull - roots * (directions @ pull)[:, None]
    return roots


def elastic_squares(a: Array, b: Array, rows: Array, columns: Array, kind: Invariances) -> Array:
    """The squared distance of each `a[row]` from `b[column]` at its best alignment."""
    own, other = inner(a, a)[rows], inner(b, b)[columns]
    sizes, total = np.sqrt(own * other), own + other
    a, b = (unit_length(a),) * 2 if a is b else (unit_length(a), unit_length(b))
    squares = np.zeros(len(rows))
    if not (kind.closed or kind.remove_rotation):
        squares = total - 2 * sizes * best_products(a, b, rows, columns)
    doubtful = np.flatnonzero(squares < _FLOAT32_FLOOR * total)
    size = _VALUES_A_BATCH // (a.shape[2] * max(a.shape[1:]) * (_COARSE_STARTS if kind.closed else 1)) + 1
    for part in (doubtful[start : start + size] for start in range(0, len(doubtful), size)):
        first = a[rows[part]]
        squares[part] = total[part] - 2 * sizes[part] * inner(first, align(first, b[columns[part]], kind).roots)
    return np.where(squares > 1e-14 * total, squares, 0)


def align(a: Array, b: Array, kind: Invariances) -> Alignments:
    """Each of the roots `b` laid along its partner in `a`. Rotation and warp are refined in turn."""
    pairs, size = np.arange(len(a)), np.sqrt(inner(b, b))[:, None, None]
    a, b = unit_length(a), unit_length(b)
    shifts = _best_shifts(a, b, kind.remove_rotation) if kind.closed else np.zeros(len(a), np.intp)
    b = roots = _shifted(b, shifts[:, None])[:, 0] if kind.closed else b
    rotations = np.broadcast_to(np.eye(a.shape[2]), (len(a), a.shape[2], a.shape[2]))
    for _ in range(_ROTATION_ROUNDS if kind.remove_rotation else 1):
        if kind.remove_rotation:
            turns = _procrustes(a, roots)
            b, rotations = b @ turns, rotations @ turns
        roots, warps = best_matches(a, b, pairs, pairs)
    return Alignments(roots * size, warps, rotations, shifts)


def _procrustes(a: Array, b: Array) -> Array:
    """The rotations, never reflections, that bring `b` nearest to `a`."""
    left, _, right = np.linalg.svd(b.swapaxes(-1, -2) @ a)
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def _shifted(roots: Array, shifts: Array) -> Array:
    """(pairs, shifts, steps, channels)."""
    steps = roots.shape[1]
    return roots[np.arange(len(roots))[:, None, None], (shifts[..., None] + np.arange(steps)) % steps]


def _best_shifts(a: Array, b: Array, rotate: bool) -> Array:
    """Starting points are tried all round the loop, and then ever closer around the best."""
    steps, best = a.shape[1], np.zeros(len(a), np.intp)
    spacing = -(-steps // _COARSE_STARTS)
    offsets = np.arange(0, steps, spacing)
    while True:
        shifts = (best[:, None] + offsets) % steps
        trials = _shifted(b, shifts)
        trials = trials @ _procrustes(a[:, None], trials) if rotate else trials
        places = np.arange(shifts.size)
        products = best_products(a, trials.reshape(-1, *a.shape[1:]), places // len(offsets), places)
        best = shifts[np.arange(len(a)), products.reshape(shifts.shape).argmax(axis=1)]
        if spacing == 1:
            return best
        spacing = -(-spacing // 4)
        offsets = spacing * np.array([0, -1, 1, -2, 2, -3, 3])
