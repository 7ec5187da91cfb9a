import numpy as np
import pytest

from body4d.summaries import summarise
from sensors import DepthSequence, SurfaceSequence, save
from sensors.simulation import simulate_action

RNG = np.random.default_rng(0)
STILL = simulate_action("bow")[[0] * 200].replace(times=np.arange(200) / 30)


def test_jitter_gaps_and_unsteady_bones_are_measured(tmp_path, cli):
    positions = STILL.positions + RNG.normal(0, 0.004, STILL.positions.shape)
    wrist, elbow = STILL.layout.indices(["left_wrist", "left_elbow"])
    positions[100:, wrist] += 0.5 * (positions[100:, wrist] - positions[100:, elbow])
    positions[30:59, 0] = np.nan
    save(STILL.replace(positions=positions)[np.r_[:150, 153:200]], tmp_path / "a.csv")
    facts = cli("info", tmp_path / "a.csv", "--json").records[0]
    assert facts["jitter"] == pytest.approx(0.004, rel=0.1)
    assert (facts["gaps"], facts["longest_gap"], facts["dropped_frames"]) == (2, pytest.approx(1), 3)
    assert facts["unsteady_bones"] == ["left_elbow-left_wrist"]
    assert "left_elbow-left_wrist" in cli("info", tmp_path / "a.csv").stdout


def test_depth_and_faces():
    frames = RNG.normal(2, 0.01, (6, 40, 60))
    frames[:, :10] = 0
    depth = summarise(DepthSequence(frames, rate=30))
    assert (depth["size"], depth["missing"], depth["jitter"]) == ((60, 40), 0.25, pytest.approx(0.01, rel=0.2))
    face = summarise(SurfaceSequence(landmarks=RNG.normal(0, 0.001, (30, 68, 3)), rate=30))
    assert (face["kind"], face["points"], face["jitter"]) == ("face", 68, pytest.approx(0.001, rel=0.1))
