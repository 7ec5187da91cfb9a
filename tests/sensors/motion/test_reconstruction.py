from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensors import Camera, InputError, SkeletonSequence
from sensors.anatomy.joints import both_sides
from sensors.core.arrays import lengths, unit
from sensors.core.rotations import rotation_matrices, turn_between
from sensors.core.stream import Frame
from sensors.motion import ESTIMATED_SIZE, TRAVEL_UNKNOWN, LiveReconstruction, project, reconstruct
from sensors.motion.fit.banded import solve_path
from sensors.motion.size import height_of
from sensors.simulation import simulate_action, simulate_walk

LEGS = both_sides("knee", "ankle", "heel", "foot")


@cache
def walk(style="normal", seconds=4):
    """A clean walk along x, which a camera on the z axis sees from the side."""
    moved = simulate_walk(style, seed=1000, seconds=seconds, noise=0, heading=90, heels=True)
    return moved.replace(positions=moved.positions - moved.positions.mean(axis=(0, 1)) * [1, 0, 1])


def filmed(truth, yaws=0.0, followed=True, distance=5):
    """The track that a video would give, with a centimetre of noise and a tracker's flattened depth."""
    points = np.random.default_rng(0).normal(truth.positions, 0.01)
    turns = Rotation.from_rotvec(np.broadcast_to(yaws, len(truth))[:, None] * [0, 1, 0])
    local, camera = (points - [0, 1, distance]) @ turns.as_matrix(), Camera.nominal(1280, 720)
    about_hips = local - local[:, truth.layout.indices(both_sides("hip"))].mean(axis=1, keepdims=True)
    viewpoints = np.c_[turns.as_rotvec(), np.zeros((len(truth), 3))] if followed else None
    pixels = camera.project(local)[0]
    return truth.replace(
        positions=about_hips * [1, 1, 0.7], centred=True, pixels=pixels, camera=camera, viewpoints=viewpoints
    )


def flexion(sequence, side="left"):
    hip, knee, ankle = (sequence.joint(f"{side}_{part}") for part in ("hip", "knee", "ankle"))
    return np.degrees(np.arccos((unit(knee - hip) * unit(ankle - knee)).sum(axis=1)))


def speed(sequence):
    return lengths(sequence.joint("pelvis")[-1] - sequence.joint("pelvis")[0]) / sequence.duration


def test_a_video_gives_angles_travel_and_a_floor():
    truth, seen = walk(), filmed(walk())
    fitted = reconstruct(seen, height_of(truth))
    assert np.abs(flexion(fitted) - flexion(truth)).mean() < 5
    assert speed(fitted) == pytest.approx(speed(truth), rel=0.05)
    assert np.median(fitted.select(LEGS).positions[..., 1].min(axis=1)) == pytest.approx(0.02, abs=0.03)
    assert np.ptp(lengths(fitted.joint("left_knee") - fitted.joint("left_hip"))) < 0.005
    assert np.median(lengths(project(fitted) - seen.pixels)) < 5
    assert not fitted.centred
    assert ESTIMATED_SIZE not in fitted.notes


def test_a_keypoint_file_is_lifted_to_an_adult_of_estimated_size():
    flat = SkeletonSequence(filmed(walk()).pixels, walk().joints, 30, units="none", up="-y")
    fitted = reconstruct(flat)
    assert np.abs(flexion(fitted) - flexion(walk())).mean() < 5
    assert height_of(fitted) == pytest.approx(1.7, abs=0.05)
    assert ESTIMATED_SIZE in fitted.notes


def test_a_side_view_in_metres_keeps_its_size():
    fitted = reconstruct(walk().replace(positions=0.7 * walk().positions[..., :2]))
    assert speed(fitted) == pytest.approx(0.7 * speed(walk()), rel=0.01)
    assert np.abs(flexion(fitted) - flexion(walk())).mean() < 5
    assert ESTIMATED_SIZE not in fitted.notes


def test_a_reconstruction_is_only_rescaled_and_can_be_fitted_again():
    fitted = reconstruct(filmed(walk()))
    assert reconstruct(fitted) is fitted
    child = reconstruct(fitted, 1.2)
    assert height_of(child) == pytest.approx(1.2)
    np.testing.assert_allclose(project(child), project(fitted))
    np.testing.assert_array_equal(fitted.as_tracked().positions, filmed(walk()).positions)
    assert np.abs(flexion(reconstruct(fitted.as_tracked())) - flexion(fitted)).mean() < 1


def test_clean_joints_stay_where_they_are():
    assert lengths(reconstruct(walk()).positions - walk().positions).mean() < 0.001


def test_a_tilted_noisy_tracker_is_levelled_and_steadied():
    points = np.random.default_rng(0).normal(walk().positions, 0.02) @ Rotation.from_euler("z", 0.2).as_matrix()
    fitted = reconstruct(walk().replace(positions=points - [0, 1, 0]))
    errors = fitted.positions - walk().positions
    assert np.abs(errors[..., 1]).mean() < 0.03
    assert np.abs(flexion(fitted) - flexion(walk())).mean() < 4


@pytest.mark.parametrize("first", range(30, 60, 6))
def test_swapped_legs_are_put_back(first):
    seen, places = filmed(walk()), walk().layout.indices(LEGS)
    pixels, positions = seen.pixels.copy(), seen.positions.copy()
    for values in (pixels, positions):
        values[first : first + 6, places] = values[first : first + 6, np.roll(places, 4)]
    fitted = reconstruct(seen.replace(pixels=pixels, positions=positions))
    assert np.abs(flexion(fitted) - flexion(walk()))[first : first + 6].mean() < 8


@pytest.mark.parametrize("style", ["stiff_left_knee", "crouch", "toe_walking", "short_left_step"])
def test_the_prior_does_not_heal_the_patient(style):
    def signs(sequence):
        sole, lead = (
            sequence.joint("left_foot") - sequence.joint("left_heel"),
            sequence.joint("left_ankle") - sequence.joint("right_ankle"),
        )
        pitch = np.degrees(np.arcsin(unit(sole)[:, 1]))
        return [*np.percentile(flexion(sequence), [5, 95]), np.median(pitch), *np.percentile(100 * lead[:, 0], [2, 98])]

    truth = walk(style)
    np.testing.assert_allclose(signs(reconstruct(filmed(truth), height_of(truth))), signs(truth), atol=7)


def test_legs_out_of_the_picture_are_marked_as_guesses():
    seen, places = filmed(walk()), walk().layout.indices(LEGS)
    pixels, positions = seen.pixels.copy(), seen.positions.copy()
    pixels[:, places] = positions[:, places] = np.nan
    fitted = reconstruct(seen.replace(pixels=pixels, positions=positions))
    assert fitted.select(LEGS).uncertainty.min() > 0.15
    assert np.median(fitted.select(["left_shoulder"]).uncertainty) < 0.06


def test_frames_without_a_body_stay_empty():
    positions = np.random.default_rng(0).normal(walk().positions, 0.01)
    positions[20:23] = positions[50:100] = np.nan
    fitted = reconstruct(walk().replace(positions=positions))
    assert fitted.seen[20:23].all()
    assert not fitted.seen[62:88].any()


def test_a_followed_pan_gives_the_true_speed_and_an_unknown_one_gives_none():
    yaws = -np.arctan2(walk().joint("pelvis")[:, 0], 5)
    fitted = reconstruct(seen := filmed(walk(), yaws), height_of(walk()))
    assert speed(fitted) == pytest.approx(speed(walk()), rel=0.07)
    unknown = reconstruct(filmed(walk(), yaws, followed=False))
    assert unknown.centred
    assert TRAVEL_UNKNOWN in unknown.notes
    for each in (fitted, unknown):
        assert np.median(lengths(project(each) - seen.pixels)) < 5


def test_a_treadmill_before_a_still_background_is_walked_on_the_spot():
    fitted = reconstruct(
        filmed(simulate_walk(seed=1000, seconds=3, noise=0, heading=90, heels=True, treadmill=True), distance=7)
    )
    assert not fitted.centred
    assert speed(fitted) < 0.1


def test_no_travel_is_made_up_across_a_cut():
    seen = filmed(walk())
    fitted = reconstruct(
        SkeletonSequence.joined([seen[60:].replace(times=seen.times[:60]), seen[:60].replace(times=seen.times[60:])])
    )
    assert not fitted.seen[55:65].any()
    assert speed(fitted[:45]) == pytest.approx(speed(fitted[75:]), rel=0.1)
    assert "cut, at 2.0 s" in fitted.notes[-1]


def test_five_frames_a_second_are_enough():
    fitted = reconstruct(filmed(walk())[::6], height_of(walk()))
    assert np.abs(flexion(fitted) - flexion(walk())[::6]).mean() < 7
    assert speed(fitted) == pytest.approx(speed(walk()[::6]), rel=0.1)


def test_someone_lying_is_not_stood_up():
    wave = simulate_action("wave_left", noise=0)
    points = wave.positions - wave.joint("pelvis")[0]
    points = points @ Rotation.align_vectors([[0, 1, 0], [1, 0, 0]], [[1, 0, 0], [0, 0, 1]])[0].as_matrix().T
    lying = wave.replace(positions=np.random.default_rng(0).normal(points + np.array([0, 0.2, 0]), 0.01))
    for source in (lying, filmed(lying, distance=3)):
        fitted = reconstruct(source)
        assert abs(unit(fitted.joint("neck") - fitted.joint("pelvis"))[:, 1].mean()) < 0.35


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_a_few_frames_give_a_body(frames):
    for source in (walk(), filmed(walk())):
        assert np.abs(flexion(reconstruct(source[:frames])) - flexion(walk()[:frames])).max() < 15


def test_chunks_join_without_a_seam(monkeypatch):
    whole = reconstruct(seen := filmed(walk(seconds=6), distance=8))
    monkeypatch.setattr("sensors.motion.reconstruction._CHUNK", 70)
    np.testing.assert_allclose(reconstruct(seen).positions, whole.positions, atol=0.005)


def test_what_is_no_body_is_refused():
    with pytest.raises(InputError, match="never shows 4 joints"):
        reconstruct(walk().select(["head", "neck"]))
    with pytest.raises(InputError, match="never shows 4 joints"):
        reconstruct(walk().replace(positions=np.ones(walk().positions.shape)))
    with pytest.raises(InputError, match="in metres"):
        reconstruct(walk(), 175)


def test_live_frames_come_back_soon_and_owe_nothing_to_the_future():
    seen, stream, given = filmed(walk()), LiveReconstruction(height_of(walk())), []
    for one in seen:
        given += stream.push(one)
        assert one.times[0] - (given[-1].time if given else 0) < 0.1
    fitted = SkeletonSequence.joined(frame.tracks[0] for frame in given + stream.finish())
    assert np.abs(flexion(fitted) - flexion(walk())).mean() < 6
    assert speed(fitted) == pytest.approx(speed(walk()), rel=0.08)
    assert np.median(lengths(project(fitted) - seen.pixels)) < 6
    early = list(LiveReconstruction(height_of(walk())).follow(seen[:20]))
    np.testing.assert_array_equal(early[15].tracks[0].positions, given[15].tracks[0].positions)


def test_live_passes_empty_frames_and_hands_through():
    hand = SkeletonSequence(np.random.default_rng(0).random((1, 21, 3)), "mediapipe-hand", 30, units="m", up="y")
    frames = list(LiveReconstruction().follow([Frame(0.0), Frame(1.0, {0: hand})]))
    assert [dict(frame.tracks) for frame in frames] == [{}, {0: hand}]


def test_the_banded_solver_agrees_with_dense_least_squares():
    rng, frames = np.random.default_rng(0), 7
    times, roots, targets = (
        np.cumsum(rng.uniform(0.5, 1, frames)),
        rng.normal(size=(frames, 2, 2)),
        rng.normal(size=(frames, 2)),
    )
    smoothness, stillness, velocities = rng.random(2), rng.random((frames - 1, 2)), rng.normal(size=(frames - 1, 2))

    def residuals(path):
        speeds = np.diff(path, axis=0) / np.diff(times)[:, None]
        accelerations = 2 * np.diff(speeds, axis=0) / (times[2:] - times[:-2])[:, None]
        data = np.einsum("fij,fj->fi", roots, path - targets)
        return np.concatenate([data, stillness**0.5 * (speeds - velocities), smoothness**0.5 * accelerations]).ravel()

    offset = residuals(np.zeros((frames, 2)))
    design = np.array([residuals(step.reshape(frames, 2)) - offset for step in np.eye(2 * frames)]).T
    blocks = roots.mT @ roots
    ours = solve_path(times, blocks, np.einsum("fij,fj->fi", blocks, targets), smoothness, stillness, velocities)
    np.testing.assert_allclose(ours.ravel(), np.linalg.lstsq(design, -offset)[0], atol=1e-9)


def test_rotations_agree_with_scipy():
    turns, start = Rotation.random(20, rng=0), np.array([0.0, 0.6, 0.8])
    np.testing.assert_allclose(rotation_matrices(turns.as_rotvec()), turns.as_matrix(), atol=1e-12)
    least = [Rotation.align_vectors([end], [start])[0].as_matrix() for end in turns.apply(start)]
    np.testing.assert_allclose(turn_between(start, turns.apply(start)), least, atol=1e-9)


@pytest.mark.parametrize("step", [0, 1e-4, 100])
def test_any_clock_gives_a_body(step):
    for source in (walk()[:20], filmed(walk())[:20]):
        assert reconstruct(source.replace(times=step * np.arange(20))).seen.all()
