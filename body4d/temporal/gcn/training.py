"""Training a graph network with torch."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from body4d.temporal.gcn.network import EPSILON, Weights, forward
from body4d.temporal.torch_device import torch_device
from sensors.core.arrays import Array
from sensors.core.errors import require

_LEARNING_RATE, _WEIGHT_DECAY, _WARM_UP = 6e-3, 0.1, 0.1


class Trainer:
    """AdamW under a cosine schedule of so many `steps`, which may be taken in several calls."""

    def __init__(self, weights: Weights, steps: int, device: str) -> None:
        self._torch = torch = require("torch", "lstm")
        self._device = torch_device(device)
        self._tensors = {name: torch.tensor(array, device=self._device) for name, array in weights.items()}
        learned = [
            each.requires_grad_() for name, each in self._tensors.items() if not name.endswith(("mean", "variance"))
        ]
        self._optimiser = torch.optim.AdamW(learned, weight_decay=_WEIGHT_DECAY, fused=True)
        progress = (np.arange(steps) + 0.5) / steps
        self._rates = iter(_LEARNING_RATE * np.minimum(progress / _WARM_UP, 1) * np.cos(progress * np.pi / 2) ** 2)

    def train(self, batches: Iterable[tuple[Array, Array]]) -> Weights:
        """Take a step for each batch of clips and classes, and return the weights so far."""
        torch = self._torch
        # A network this small gains little from a second thread. torch sets its count at a thread's first call.
        torch.get_num_threads()
        with threadpool_limits(1, "openmp"):
            for batch in batches:
                clips, codes = (torch.as_tensor(array, device=self._device) for array in batch)
                self._optimiser.param_groups[0]["lr"] = float(next(self._rates))
                self._optimiser.zero_grad()
                logits = forward(self._tensors, clips, torch, self._activate)
                torch.nn.functional.cross_entropy(logits, codes.long(), label_smoothing=0.1).backward()
                self._optimiser.step()
        return {name: tensor.detach().cpu().numpy().copy() for name, tensor in self._tensors.items()}

    def _activate(self, name: str, x: Any) -> Any:
        state = (self._tensors[f"{name}.{part}"] for part in ("mean", "variance", "scale", "shift"))
        rows = self._torch.nn.functional.batch_norm(x.flatten(0, 2), *state, training=True, eps=EPSILON)
        return rows.relu_().view(x.shape)
