"""Train the networks of `face4d.recognition.networks`, on heads drawn from the free face model and on nothing else.

Run `python -m tools.face_networks.train NETWORK`. It takes about ten minutes on one core. Every batch has two
recordings each of new people, and the loss is the cross-entropy of matching them (van den Oord et al., 2018).
Run `tools/fit_identity.py` afterwards. Its new coefficients also make galleries compute their vectors again.
"""

import argparse

import numpy as np
import torch
from torch.nn import functional

from face4d.recognition.networks import NETWORKS, head_maps, weights_file
from tools.face_networks.heads import Heads

PEOPLE, AT_ONCE, TEMPERATURE = 128, 16, 0.05
STEPS = {"led3d": 2500, "pointnet": 1200}
CHANNELS, FUSED, DIMENSIONS = (4, 16, 32, 64), 32, 128
# Each weight's shape. Those of one dimension are biases.
SHAPES = {
    "led3d": {
        **{f"kernels{n}": (CHANNELS[n + 1], CHANNELS[n], 3, 3) for n in range(3)},
        **{f"bias{n}": (CHANNELS[n + 1],) for n in range(3)},
        **{f"fusion{n}": (FUSED, CHANNELS[n + 1], 4 >> n, 4 >> n) for n in range(3)},
        **{f"fusion_bias{n}": (FUSED,) for n in range(3)},
        "output": (DIMENSIONS, FUSED * 7 * 8),
    },
    "pointnet": {
        "points0": (64, 16),
        "bias0": (64,),
        "points1": (128, 64),
        "bias1": (128,),
        "hidden": (256, 128),
        "bias2": (256,),
        "output": (DIMENSIONS, 256),
    },
}


def initial(shape: tuple[int, ...]) -> torch.Tensor:
    return (torch.randn(shape) / np.prod(shape[1:]) ** 0.5 if shape[1:] else torch.zeros(shape)).requires_grad_()


def batch(heads: Heads) -> np.ndarray:
    """(2 * people, 4, rows, columns). Drawing a few at a time keeps the arrays in the processor's cache."""
    groups = [heads.people() for _ in range(PEOPLE // AT_ONCE)]
    return np.concatenate([head_maps(*heads.recorded(people)) for people in 2 * groups])


def main(network: str) -> None:
    torch.manual_seed(0)
    steps = STEPS[network]
    heads, truth = Heads(AT_ONCE, seed=0), torch.arange(2 * PEOPLE).roll(PEOPLE)
    (prepare, run), weights = NETWORKS[network], {name: initial(shape) for name, shape in SHAPES[network].items()}
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps, pct_start=0.05)
    for step in range(1, steps + 1):
        inputs = torch.from_numpy(prepare(batch(heads)))
        with torch.autocast("cpu", torch.bfloat16):
            vectors = run(
                weights, inputs.to(memory_format=torch.channels_last) if inputs.ndim == 4 else inputs, functional
            )
        vectors = functional.normalize(vectors.float())
        cosines = (vectors @ vectors.T).fill_diagonal_(-torch.inf)
        (loss := functional.cross_entropy(cosines / TEMPERATURE, truth)).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 100 == 0:
            print(f"step {step}: loss {loss.item():.2f}", flush=True)
    np.savez_compressed(weights_file(network), **{name: w.detach().half().numpy() for name, w in weights.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("network", choices=list(NETWORKS))
    main(**vars(parser.parse_args()))
