"""Logarithms of many well-conditioned SPD matrices, 16 at a time and with no eigenvectors.

log X is the integral over t from 0 to 1 of (X - I)(t X + (1 - t) I)⁻¹, and a Gauss-Legendre rule turns that into
a short sum of inverses (Higham, 2008). Inverses have no branches, so they suit SIMD.
"""

from functools import cache

import numpy as np

from body4d.temporal._kernels.simd import LANES, aligned_zeros, load, splat, store
from sensors._runtime.compiling import njit
from sensors.core.arrays import Array

# The rule's error is about exp(-4 nodes / condition^¼), which this brings to 1e-6.
_NODES_FACTOR = 3.5


def fill_logarithms(stack: Array, chosen: Array, ceilings: Array, floor: float, result: Array) -> None:
    """Fill the `chosen` rows of `result`, for matrices whose eigenvalues lie between `floor` and their `ceilings`."""
    # Each matrix has its own rule, so the others in the batch cannot change its result. Alike ones go together.
    order = chosen[np.argsort(ceilings[chosen])]
    counts = (_NODES_FACTOR * (ceilings / floor) ** 0.25).astype(np.intp) + 1
    work, pivots = aligned_zeros((3, result.shape[1], LANES)), aligned_zeros((stack.shape[1], LANES))
    levels = np.sqrt(ceilings * floor)
    for start in range(0, len(order), LANES):
        members = order[start : start + LANES]
        rules = np.zeros((2, counts[members[-1]], LANES), np.float32)
        for lane, count in enumerate(counts[members].tolist()):
            rules[:, :count, lane] = _rule(count)
        _logarithms(stack, members, levels, rules, work, pivots, result)


@cache
def _rule(count: int) -> Array:
    """The nodes t, and the weights over t."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return np.array([(nodes + 1) / 2, weights / (nodes + 1)])


@njit(nogil=True, cache=True)
def _logarithms(
    stack: Array, members: Array, levels: Array, rules: Array, work: Array, pivots: Array, result: Array
) -> None:
    """Upper triangles are packed by rows: `work` holds the matrices, one inverse, and the weighted sum."""
    size, cells, nodes = stack.shape[1], work.shape[1], rules.shape[1]
    for lane in range(LANES):
        cell, member = 0, members[min(lane, len(members) - 1)]
        for row in range(size):
            for column in range(row, size):
                work[0, cell, lane] = stack[member, row, column] / levels[member]
                work[2, cell, lane] = 0
                cell += 1
    for place in range(nodes):
        node, share = load(rules, place), load(rules, nodes + place)
        for cell in range(cells):
            store(work, cells + cell, load(work, cell) * node)
        diagonal = cells
        for row in range(size):
            store(work, diagonal, load(work, diagonal) + (splat(1.0) - node))
            diagonal += size - row
        _negated_inverse(work[1], pivots)
        for cell in range(cells):
            store(work, 2 * cells + cell, load(work, 2 * cells + cell) + load(work, cells + cell) * share)
    for lane in range(len(members)):
        # The integrand is (I - the inverse) / t.
        cell, constant = 0, np.log(levels[members[lane]])
        for place in range(nodes):
            constant += rules[1, place, lane]
        for row in range(size):
            result[members[lane], cell] = work[2, cell, lane] + constant
            for offset in range(1, size - row):
                result[members[lane], cell + offset] = work[2, cell + offset, lane] * np.sqrt(2)
            cell += size - row


@njit(nogil=True, cache=True)
def _negated_inverse(triangle: Array, pivots: Array) -> None:
    """In place, by the symmetric sweep operator (Goodnight, 1979)."""
    size = len(pivots)
    for pivot in range(size):
        for other in range(size):
            store(pivots, other, load(triangle, _cell(pivot, other, size)))
        reciprocal = splat(1.0) / load(pivots, pivot)
        start = 0
        for row in range(size):
            factor = load(pivots, row) * reciprocal
            for column in range(row, size):
                store(triangle, start + column, load(triangle, start + column) - factor * load(pivots, column))
            start += size - row - 1
        for other in range(size):
            store(triangle, _cell(pivot, other, size), load(pivots, other) * reciprocal)
        store(triangle, _cell(pivot, pivot, size), splat(0.0) - reciprocal)


@njit(cache=True)
def _cell(first: int, second: int, size: int) -> int:
    row, column = min(first, second), max(first, second)
    return row * (2 * size - row - 1) // 2 + column
