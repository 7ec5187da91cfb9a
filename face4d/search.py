"""Guesses at where faces are and how they are turned, by a small network that reads patches of depth.

`tools/train_face_finder.py` trains it, on simulated scenes alone.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from body4d.surface.range_image import RangeImage
from face4d.patches import anchors_of, patch_axes, patches_of
from sensors.arrays import Array, lengths, unit

WEIGHTS = Path(__file__).with_name("finder.npz")
# The point of the face frame that the network looks for. It stays within the outline as the head turns.
MIDDLE = np.array([0.0, 0.02, -0.045])
# The metres in one unit of the network's offset.
OFFSET_UNIT = 0.03
_MOST_ANCHORS, _BATCH, _MOST_GUESSES, _LEAST_ODDS = 20_000, 128, 40, -3.0


def guesses(image: RangeImage, roll: float = 0.0) -> tuple[Array, Array]:
    """(n, 4, 4) poses and their log odds, best first. A head may lean about 50 degrees either way from `roll`."""
    anchors = anchors_of(image)
    anchors = anchors[np.argsort(-anchors[:, 2], kind="stable")[:_MOST_ANCHORS]]
    poses, odds = _read(image, anchors, patch_axes(anchors, roll))
    best = np.argsort(-odds, kind="stable")[: min(_MOST_GUESSES, int((odds > _LEAST_ODDS).sum()))]
    poses, odds = second_look(image, poses[best])
    order = np.argsort(-odds, kind="stable")
    return poses[order], odds[order]


def second_look(image: RangeImage, poses: Array) -> tuple[Array, Array]:
    """The network's poses and log odds from patches that are centred on these poses, and stand as they do."""
    local = image.from_scene @ poses
    middles = local[:, :3, :3] @ MIDDLE + local[:, :3, 3]
    # The skin lies about this far in front of the middle.
    anchors = middles - 0.035 * unit(middles)
    up = np.einsum("nij,ni->nj", patch_axes(anchors), local[:, :3, 1])
    return _read(image, anchors, patch_axes(anchors, np.degrees(np.arctan2(-up[:, 0], up[:, 1]))))


def _read(image: RangeImage, anchors: Array, axes: Array) -> tuple[Array, Array]:
    outputs = np.empty((len(anchors), 10))
    for start in range(0, len(anchors), _BATCH):
        batch = slice(start, start + _BATCH)
        outputs[batch] = _network(patches_of(image, anchors[batch], axes[batch]))
    ahead = unit(outputs[:, 4:7])
    left = unit(np.cross(outputs[:, 7:10], ahead))
    poses = np.tile(np.eye(4), (len(anchors), 1, 1))
    poses[:, :3, :3] = axes @ np.stack([left, np.cross(ahead, left), ahead], axis=2)
    poses[:, :3, 3] = anchors + np.einsum("nij,nj->ni", axes, OFFSET_UNIT * outputs[:, 1:4]) - poses[:, :3, :3] @ MIDDLE
    return image.to_scene @ poses, np.where(lengths(left) > 0.5, outputs[:, 0], -np.inf)


def _network(values: Array) -> Array:
    """Convolutions of stride 2, then dense layers. Out come the log odds, the offset, and the face's z and y axes."""
    layers = _layers()
    for place, (weights, bias) in enumerate(layers):
        if weights.ndim == 4:
            padded = np.zeros(np.add(values.shape, (0, 2, 2, 0)), np.float32)
            padded[:, 1:-1, 1:-1] = values
            windows = sliding_window_view(padded, (1, *weights.shape[:3]))[:, ::2, ::2, 0, 0]
            values = np.tensordot(windows, weights, 3) + bias
        else:
            values = values.reshape(len(values), -1) @ weights + bias
        if place < len(layers) - 1:
            np.maximum(values, 0, out=values)
    return values


@cache
def _layers() -> list[tuple[Array, Array]]:
    with np.load(WEIGHTS, allow_pickle=False) as file:
        arrays = [file[f"arr_{place}"].astype(np.float32) for place in range(len(file))]
    return list(zip(arrays[::2], arrays[1::2], strict=True))
