"""Local dynamic stability: how fast nearly equal states of the hips drift apart."""

from itertools import groupby

import numpy as np

from body4d.gait.strides import Span
from body4d.gait.walk import RATE, UP, Walk
from body4d.temporal.clips import interpolate
from body4d.temporal.lyapunov import lyapunov_exponent
from body4d.temporal.signals import derivative, smooth

# The exponent grows with the length of the series, so every estimate is made from the same number of strides.
BLOCK_STRIDES = 25
_FRAMES_A_STRIDE = 100
_SMOOTHING_SECONDS = 0.02


def local_divergence(walk: Walk, spans: list[Span]) -> float | None:
    """The short-term Lyapunov exponent of the hips' velocity, per stride, averaged over blocks of steady strides."""
    blocks = []
    for steady, run in groupby((span for span in spans if span.side == 0), key=lambda span: not span.left_out):
        strides = list(run) if steady else []
        firsts, lasts = strides[::BLOCK_STRIDES], strides[BLOCK_STRIDES - 1 :: BLOCK_STRIDES]
        blocks += [(first.start, last.end) for first, last in zip(firsts, lasts, strict=False)]
    if not blocks:
        return None
    velocity = derivative(smooth(walk.hips, _SMOOTHING_SECONDS * RATE), RATE)
    own = np.column_stack([np.sum(velocity * axis, axis=1) for axis in (walk.forward, UP, np.cross(UP, walk.forward))])
    series = (interpolate(own, np.linspace(*block, BLOCK_STRIDES * _FRAMES_A_STRIDE)) for block in blocks)
    settings = {"rate": _FRAMES_A_STRIDE, "dimension": 5, "delay": 10, "separation": 50}
    return float(np.mean([lyapunov_exponent(block, span=(0, 50), **settings) for block in series]))
