"""Training an LSTM with torch, for any loss."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from body4d.temporal.lstm.network import Weights, padded
from body4d.temporal.torch_device import torch_device
from sensors.core.arrays import Array
from sensors.core.errors import require

# Clips of any lengths, and what the loss compares the outputs with.
Batch = tuple[list[Array], Array]
# Of tensors: (frames, clips, outputs), the (frames, clips) mask of real frames, and the batch's targets.
Loss = Callable[[Any, Any, Any], Any]

_LEARNING_RATE = 5e-3
_WEIGHT_DECAY = 0.05
# The weights that are kept are a running mean over about this many steps.
_AVERAGED_STEPS = 30
_LEAST_GAIN = 0.01


def initial_weights(channels: int, hidden: int, outputs: int, rng: np.random.Generator) -> Weights:
    """Draw small random weights for an LSTM, with its forget gates open.

    Args:
        channels: the number of inputs.
        hidden: the number of hidden units.
        outputs: the number of outputs.
        rng: a NumPy random generator.

    Returns:
        The arrays by name, for `train_lstm`.
    """
    shapes = {
        "lstm.weight_ih_l0": (4 * hidden, channels),
        "lstm.weight_hh_l0": (4 * hidden, hidden),
        "readout.weight": (outputs, hidden),
    }
    weights = {name: rng.uniform(-1, 1, shape) / np.sqrt(shape[1]) for name, shape in shapes.items()}
    biases = {"lstm.bias_ih_l0": np.repeat([0, 1, 0, 0], hidden), "lstm.bias_hh_l0": np.zeros(4 * hidden)}
    return {name: w.astype(np.float32) for name, w in (weights | biases | {"readout.bias": np.zeros(outputs)}).items()}


def train_lstm(
    weights: Weights,
    epochs: Iterable[Iterable[Batch]],
    loss: Loss,
    held_out: Batch | None = None,
    patience: int = 8,
    device: str = "auto",
) -> Weights:
    """Train an LSTM by AdamW, under any loss. It needs torch, and uses no global random state.

    Args:
        weights: those to start from, as from `initial_weights`.
        epochs: the batches of each epoch. A batch is a list of (frames, channels) clips, and their targets.
        loss: takes the (frames, clips, outputs) outputs, the (frames, clips) mask of real frames and the targets, as
            tensors, and returns a scalar tensor.
        held_out: a batch to stop early on. The weights that did best on it are returned.
        patience: training stops after this many epochs in which the held-out loss has not fallen by 1%.
        device: a torch device. `auto` takes a CUDA GPU if there is one.

    Returns:
        The trained arrays by name, for `CausalLstm`.
    """
    torch = require("torch", "lstm")
    network = _network(torch, weights, device)
    average, place = deepcopy(network), network.readout.bias.device
    optimiser = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True)

    def measure(model: Any, batch: Batch) -> Any:
        frames, mask, targets = (torch.as_tensor(array, device=place) for array in (*padded(batch[0]), batch[1]))
        return loss(model.readout(model.lstm(frames)[0]), mask, targets)

    steps, best, waited = 0, np.inf, 0
    # A network this small gains nothing from a second thread. torch sets its count at a thread's first call.
    torch.get_num_threads()
    with threadpool_limits(1, "openmp"):
        for epoch in epochs:
            for batch in epoch:
                optimiser.zero_grad()
                measure(network, batch).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
                steps += 1
                for mean, value in zip(average.parameters(), network.parameters(), strict=True):
                    mean.data.lerp_(value.data, 1 / min(1 + steps / 4, _AVERAGED_STEPS))
            with torch.no_grad():
                error = -steps if held_out is None else float(measure(average, held_out))
            waited = 0 if held_out is None or error < best * (1 - _LEAST_GAIN) else waited + 1
            if not waited:
                weights, best = {name: w.cpu().numpy().copy() for name, w in average.state_dict().items()}, error
            elif waited >= patience:
                break
    return weights


def _network(torch: Any, weights: Weights, device: str) -> Any:
    (outputs, hidden), channels = weights["readout.weight"].shape, weights["lstm.weight_ih_l0"].shape[1]
    layers = {
        "lstm": torch.nn.LSTM(channels, hidden, device="meta"),
        "readout": torch.nn.Linear(hidden, outputs, device="meta"),
    }
    network = torch.nn.ModuleDict(layers).to_empty(device=torch_device(device))
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network
