"""Logarithms of many SPD matrices."""

import numpy as np

from body4d.temporal.spd.geometry import flatten, matrix_function
from sensors._runtime.brief import is_brief
from sensors.core.arrays import Array

# Past this, the kernel's float32 would show in the fourth decimal.
_MAX_CONDITION = 1e4


def flat_logarithms(matrices: Array, floor: float) -> Array:
    """`flatten` of the logarithm of (..., size, size) matrices with no eigenvalue below `floor`, to 1e-4."""
    size = matrices.shape[-1]
    stack = matrices.reshape(-1, size, size)
    ceilings = np.sqrt(np.einsum("nij,nij->n", stack, stack))
    compiled = (ceilings < _MAX_CONDITION * floor) & (not is_brief())
    result = np.empty((len(stack), size * (size + 1) // 2))
    if not compiled.all():
        # Beside a huge eigenvalue, rounding can take the least ones below 0.
        result[~compiled] = flatten(matrix_function(stack[~compiled], lambda values: np.log(values.clip(floor))))
    if compiled.any():
        from body4d.temporal._kernels.spd_logarithms import fill_logarithms

        fill_logarithms(stack, np.flatnonzero(compiled), ceilings, floor, result)
    return result.reshape(*matrices.shape[:-2], -1)
