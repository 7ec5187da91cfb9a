import sys

import numpy as np
import pytest
import torch

from body4d.temporal import CausalLstm, LstmClassifier, initial_weights, train_lstm
from sensors import InputError


def ramps(seed):
    """Clips that rise or fall, and differ in nothing but order."""
    rng = np.random.default_rng(seed)
    labels = ["up", "down"] * 10
    lines = [np.linspace(-1, 1, rng.integers(30, 50))[:: 1 if label == "up" else -1] for label in labels]
    return [line[:, None] + rng.normal(0, 0.1, (len(line), 2)) for line in lines], labels


@pytest.fixture(scope="module")
def causal():
    return LstmClassifier(hidden=16, frames=10, epochs=6, networks=1, causal=True).fit(*ramps(0))


def test_it_computes_what_torch_does_and_keeps_its_state():
    layers = torch.nn.ModuleDict({"lstm": torch.nn.LSTM(3, 5), "readout": torch.nn.Linear(5, 2)})
    frames = np.random.default_rng(0).normal(size=(12, 4, 3)).astype(np.float32)
    expected = layers.readout(layers.lstm(torch.tensor(frames))[0]).detach().numpy()
    network = CausalLstm({name: value.numpy() for name, value in layers.state_dict().items()})
    np.testing.assert_allclose([*network.run(frames[:7]), *map(network.step, frames[7:])], expected, atol=1e-6)
    network.reset()
    np.testing.assert_allclose(network.run(frames[:, 1]), expected[:, 1], atol=1e-6)


def test_a_stream_ends_where_the_whole_clip_does(causal):
    clips, labels = ramps(1)
    assert causal.score(clips, labels) == 1
    stream = causal.stream()
    np.testing.assert_allclose([stream.push(frame) for frame in clips[0]][-1], causal.predict_proba(clips)[0], 1e-4)


def test_only_training_needs_torch(causal, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert causal.score(*ramps(1)) == 1
    with pytest.raises(InputError, match=r"pip install .*\[lstm\]"):
        LstmClassifier().fit(*ramps(0))


def squared_error(outputs, mask, targets):
    return ((outputs - targets) ** 2)[mask].mean()


def echoes(rng, sign=1):
    """The target is the frame before."""
    frames = rng.normal(size=(8, 32, 1)).astype(np.float32)
    return list(frames.swapaxes(0, 1)), sign * np.concatenate([0 * frames[:1], frames[:-1]])


def test_any_loss_can_be_trained_and_global_state_is_left_alone():
    rng, before = np.random.default_rng(0), (torch.get_rng_state(), torch.get_num_threads())
    weights = train_lstm(initial_weights(1, 16, 1, rng), [(echoes(rng) for _ in range(250))], squared_error)
    assert CausalLstm(weights).run([[1], [-1], [0.5], [0]]).ravel() == pytest.approx([0, 1, -1, 0.5], abs=0.2)
    assert torch.equal(before[0], torch.get_rng_state())
    assert before[1] == torch.get_num_threads()


def test_training_stops_when_held_out_clips_get_no_better():
    rng = np.random.default_rng(0)
    epochs = ([echoes(rng)] * 3 for _ in range(50))
    train_lstm(initial_weights(1, 8, 1, rng), epochs, squared_error, echoes(rng, sign=-1), patience=3)
    assert len(list(epochs)) > 40


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="device"):
        LstmClassifier(device="abacus").fit(*ramps(0))
