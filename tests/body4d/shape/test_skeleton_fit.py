import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from body4d.shape import fit_body, measure_body
from body4d.shape.fitting.articulated import take_step
from body4d.shape.fitting.correspondences import sampled
from body4d.shape.fitting.gauss_newton import USUAL_PRIOR, Residuals, _system, fit_pose
from body4d.shape.fitting.inverse_kinematics import Linkage, solve_poses
from body4d.shape.fitting.markers import marker_skin
from body4d.shape.fitting.smoothing import SOLES
from sensors import LAYOUTS, InputError, SkeletonSequence, load_dataset
from sensors.core.arrays import lengths
from sensors.models.animation import rotation_vectors
from sensors.models.rig import HIGHEST, LOWEST, USUAL, free_rig
from sensors.simulation import simulate_action


def test_derivatives_agree_with_differences():
    rng, skin = np.random.default_rng(0), sampled(free_rig(), 0.1)[0]
    values = np.r_[USUAL + rng.normal(0, 0.5, 63), rng.normal(0, 1, 24)]
    chosen, directions = np.arange(len(skin.rest)), rng.normal(0, 1, skin.rest.shape)

    def posed(values):
        return skin.posed(values[:63], skin.shaped(values[63:]))

    differences = [(posed(values + step).points - posed(values - step).points) / 2e-6 for step in 1e-6 * np.eye(87)]
    expected = np.einsum("pni,ni->np", differences, directions)
    np.testing.assert_allclose(skin.rows(posed(values), chosen, directions), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_steps_along_the_tree_are_those_of_the_dense_equations(seed):
    rng, skin = np.random.default_rng(seed), marker_skin(free_rig(), LAYOUTS["kinect-v2"])
    shape = rng.normal(0, 1, skin.basis.shape[2])
    start = np.clip(USUAL + rng.normal(0, 0.3, 63), LOWEST, HIGHEST)
    places = skin.posed(start + rng.normal(0, 0.2, 63), skin.shaped(shape)).points
    places[seed] = np.nan
    seen, leaning = np.delete(np.arange(len(places)), seed), USUAL_PRIOR.towards(start, 0.2)

    def evidence(posed):
        gaps = (places - posed.points)[seen].ravel()
        return Residuals(seen.repeat(3), np.tile(np.eye(3), (len(seen), 1)), gaps, np.full(len(gaps), 0.01**-2))

    spreads, each = np.full((1, len(places)), 0.01), leaning._replace(pose=leaning.pose[None])
    ours = solve_poses(Linkage.of(skin, shape), start[None], places[None], spreads, each)[0]
    np.testing.assert_allclose(ours, fit_pose(skin, skin.shaped(shape), start, evidence, 3, leaning), atol=1e-7)
    matrix, side = _system(skin, skin.shaped(shape), start, evidence)
    take_step(dense := start.copy(), np.linalg.solve(matrix[:63, :63], side[:63]))
    np.testing.assert_allclose(fit_pose(skin, skin.shaped(shape), start, evidence, 1), dense, atol=1e-7)


def test_blocks_on_several_threads_join_without_a_seam(walk, walker, monkeypatch):
    monkeypatch.setattr("body4d.shape.fitting.inverse_kinematics._BLOCK", 35)
    monkeypatch.setenv("BODY4D_THREADS", "2")
    np.testing.assert_allclose(fit_body(walk).skeleton().positions, walker.skeleton().positions, atol=0.003)


def test_rotation_vectors_agree_with_scipy():
    rotations = Rotation.concatenate(
        [Rotation.random(50, 0), Rotation.identity(), Rotation.from_rotvec([0, 3.14159, 0])]
    )
    np.testing.assert_allclose(rotation_vectors(rotations.as_matrix()), rotations.as_rotvec(), atol=1e-7)


@pytest.mark.parametrize("layout", ["kinect-v2", "azure-kinect", "coco", "smpl"])
def test_a_known_body_is_recovered_from_its_joints(layout):
    rig, rng = free_rig(), np.random.default_rng(1)
    skin, shape = marker_skin(rig, LAYOUTS[layout]), rig.shape_for(1.85)
    pose = np.clip(USUAL + rng.normal(0, 0.35, 63), LOWEST, HIGHEST)
    points = skin.posed(pose, skin.shaped(np.pad(shape, (0, skin.basis.shape[2] - 24)))).points
    fit = fit_body(SkeletonSequence(points[None], layout, 30, units="m", up="y"))
    assert fit.distance < 0.01
    assert measure_body(fit)["height"].value == pytest.approx(1.85, abs=0.03)


def test_a_walk_is_followed_smoothly_within_the_limits(walk, walker):
    def jerk(sequence):
        return np.nanmean(lengths(np.diff(sequence.joint("left_wrist"), 3, axis=0)))

    assert walker.distance < 0.03
    assert jerk(walker.skeleton()) < jerk(walk) / 3
    assert ((walker.poses >= LOWEST) & (walker.poses <= HIGHEST)).all()


def test_feet_stand_still_under_a_noisy_wave():
    soles = fit_body(simulate_action("wave_left", noise=0.01)).skeleton().select(SOLES).positions
    assert np.median(lengths(np.diff(soles, axis=0))) < 0.0005


def test_real_kinect_recordings_are_fitted(data):
    recordings = load_dataset(data / "utd-mhad")[[10, 400, 800]]
    assert np.mean([fit_body(recording).distance for recording in recordings]) < 0.025


def test_a_skeleton_only_guesses_girth(walker):
    measures = measure_body(walker)
    assert (measures["height"].basis, measures["waist_girth"].basis) == ("estimated", "guessed")
    assert measures["waist_girth"].margin > 0.1
    assert "says little about girth" in measures["waist_girth"].reason


def test_an_upper_body_has_no_height_or_legs(walk):
    upper = walk.select(joint for joint in walk.joints if not joint.endswith(("knee", "ankle", "foot")))
    measures = measure_body(fit := fit_body(upper[:20]))
    assert "not tracked: the left leg, right leg" in fit.notes[-1]
    assert measures["height"].value is measures["thigh"].value is None
    assert measures["forearm"].value == pytest.approx(0.25, abs=0.05)


def test_a_skeleton_of_no_size_takes_the_height_given(walk):
    sizeless = walk[:20].replace(positions=37 * walk.positions[:20], metric=False)
    assert "--height" in measure_body(fit_body(sizeless))["height"].reason
    assert measure_body(fit_body(sizeless, height=1.9))["height"].value == pytest.approx(1.9, abs=0.02)


def test_empty_frames_are_left_out(walk):
    positions = walk.positions.copy()
    positions[20:50] = np.nan
    fit = fit_body(walk.replace(positions=positions))
    assert len(fit.times) == 45
    assert np.isfinite(fit.poses).all()


def test_points_in_a_picture_give_a_body_of_estimated_size(walk):
    fit = fit_body(walk.replace(positions=300 * walk.positions[..., :2], metric=False))
    assert fit.distance < 0.03
    assert not fit.metric


def test_what_is_no_body_is_refused(walk):
    with pytest.raises(InputError, match="never shows 4 joints"):
        fit_body(walk.select(["head", "neck"]))
    with pytest.raises(InputError, match="in metres"):
        fit_body(walk, height=175)


def test_a_height_corrects_a_tracker_that_mistakes_the_size(walk):
    assert measure_body(fit_body(walk[:10], height=1.5))["height"].value == pytest.approx(1.5, abs=0.02)


def test_scattered_joints_are_refused(walk):
    scattered = np.random.default_rng(0).normal(0, 0.25, walk[:10].positions.shape)
    with pytest.raises(InputError, match="from any body's"):
        fit_body(SkeletonSequence(scattered, walk.joints, 30, units="m", up="y"))


def test_a_second_person_is_mentioned(data):
    assert "choose with --track" in fit_body(data / "sbu" / "s01s03" / "08" / "001" / "skeleton_pos.txt").notes[-1]
