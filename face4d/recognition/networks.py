"""Two small networks that turn a head into a vector, whose cosine with another compares two people.

`tools/face_networks/train.py` trains them on heads drawn from the free face model alone. The same functions run in
NumPy here and in torch there.

References:
    Mu et al. (2019), "Led3D: a lightweight and efficient deep approach to recognizing low-quality 3D faces", CVPR.
    Qi et al. (2017), "PointNet: deep learning on point sets for 3D classification and segmentation", CVPR.
"""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from body4d.learning.identity import Template
from body4d.surface.raster import blurred
from face4d.recognition.spherical_map import COLUMNS, DIRECTIONS, ROWS, usual_head
from sensors.core.arrays import Array, unit

# The metres that count as 1 in a map: of depth, and of its change from cell to cell.
_DEPTH, _SLOPE = 0.006, 0.001
# Three halvings must divide the sides of the maps.
_PADDING = ((0, 0), (0, 0), (0, -ROWS % 8), (0, -COLUMNS % 8))


def head_maps(radii: Array, facing: Array) -> Array:
    """(heads, 4, rows, columns): how depth and normal depart from the usual head's, and how well they are seen."""
    usual, seen = usual_head(), (np.isfinite(radii) & (facing > 0)).astype(np.float32)
    depth = blurred(((radii - usual.radii) * usual.slant).astype(np.float32), seen, 0.6)[0]
    slopes = np.gradient(depth / _SLOPE, axis=(1, 2))
    maps = np.stack([depth / _DEPTH, *slopes, 2 * facing], axis=1, dtype=np.float32)
    return maps.clip(-4, 4) * seen[:, None]


class _NumPy:
    """What the networks need of `torch.nn.functional`."""

    @staticmethod
    def conv2d(maps: Array, kernels: Array, bias: Array, stride: int, padding: int) -> Array:
        padded = np.pad(maps, ((0, 0), (0, 0), (padding, padding), (padding, padding)))
        patches = sliding_window_view(padded, kernels.shape[2:], (2, 3))[:, :, ::stride, ::stride]
        return np.moveaxis(np.tensordot(patches, kernels, ((1, 4, 5), (1, 2, 3))) + bias, 3, 1)

    @staticmethod
    def linear(values: Array, weights: Array, bias: Array | float = 0) -> Array:
        return values @ weights.T + bias

    @staticmethod
    def relu(values: Array) -> Array:
        return np.maximum(values, 0)


def led3d_input(maps: Array) -> Array:
    return np.pad(maps, _PADDING)


def led3d(weights: Mapping[str, Any], maps: Any, nn: Any = _NumPy) -> Any:
    """Three convolutions, whose outputs are fused on the coarsest grid and then weighed cell by cell."""
    fused: Any = 0
    for layer in range(3):
        maps = nn.relu(nn.conv2d(maps, weights[f"kernels{layer}"], weights[f"bias{layer}"], 2, 1))
        fused = fused + nn.conv2d(maps, weights[f"fusion{layer}"], weights[f"fusion_bias{layer}"], 4 >> layer, 0)
    return nn.linear(nn.relu(fused).reshape(len(maps), -1), weights["output"])


def pointnet_input(maps: Array) -> Array:
    """(heads, points, features): waves over the direction of every other cell, and its four maps."""
    cells = usual_head().compared & (np.indices((ROWS, COLUMNS)) % 2 == 0).all(axis=0) & (DIRECTIONS[..., 2] > 0.2)
    # A perceptron tells places apart far better by such waves than by their coordinates (Tancik et al., 2020).
    phases = (DIRECTIONS[cells][:, :2, None] * (2, 5, 11)).reshape(-1, 6)
    places = np.broadcast_to(np.c_[np.sin(phases), np.cos(phases)], (len(maps), len(phases), 12))
    return np.concatenate([places, maps[:, :, cells].swapaxes(1, 2)], axis=2, dtype=np.float32)


def pointnet(weights: Mapping[str, Any], points: Any, nn: Any = _NumPy) -> Any:
    """One perceptron for every point, the mean over the points, and another perceptron."""
    for layer in range(2):
        points = nn.relu(nn.linear(points, weights[f"points{layer}"], weights[f"bias{layer}"]))
    pooled = points.sum(1) / points.shape[1] ** 0.5
    return nn.linear(nn.relu(nn.linear(pooled, weights["hidden"], weights["bias2"])), weights["output"])


NETWORKS: dict[str, tuple[Callable[[Array], Array], Callable[..., Any]]] = {
    "led3d": (led3d_input, led3d),
    "pointnet": (pointnet_input, pointnet),
}


def embedding(network: str, template: Template) -> Array:
    """The unit vector that one of `NETWORKS` gives to a head."""
    prepare, run = NETWORKS[network]
    return unit(run(_weights(network), prepare(head_maps(template["radii"][None], template["facing"][None])))[0])


def weights_file(network: str) -> Path:
    return Path(__file__).with_name(f"{network}.npz")


@cache
def _weights(network: str) -> dict[str, Array]:
    with np.load(weights_file(network), allow_pickle=False) as file:
        return {name: file[name].astype(np.float32) for name in file}
