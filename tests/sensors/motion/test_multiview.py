"""Simulated tracks of known movements, before any body is fitted to them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensors import InputError
from sensors.anatomy.joints import both_sides
from sensors.core.arrays import best_rotation
from sensors.motion.multiview.flips import without_flips
from sensors.motion.multiview.fusion import triangulated
from sensors.motion.multiview.matching import matched_tracks
from sensors.motion.multiview.rig import Rig
from sensors.motion.multiview.triangulation import intersect_rays
from sensors.motion.multiview.views import steadied
from sensors.simulation import simulate_action, simulate_walk
from sensors.simulation.filming import camera_facing, filmed

OFFSET = 0.71


def in_the_middle(body):
    return body.replace(positions=body.positions - body.positions.mean(axis=(0, 1)) * [1, 0, 1])


@pytest.fixture(scope="module")
def walk():
    return in_the_middle(simulate_walk(seconds=3, noise=0))


@pytest.fixture(scope="module")
def bystander(walk, cameras):
    return filmed(in_the_middle(simulate_action("squat", noise=0)).select(walk.joints), cameras[1])


@pytest.fixture(scope="module")
def cameras():
    return [
        camera_facing(np.array([0, 1, 0]), degrees, 6, lens=lens) for degrees, lens in ((-30, 64), (45, 76), (120, 70))
    ]


@pytest.fixture(scope="module")
def tracks(walk, cameras):
    later = walk.replace(times=walk.times + OFFSET)
    return [
        filmed(body, camera, seed)
        for seed, (body, camera) in enumerate(zip((walk, later[5:], walk), cameras, strict=True))
    ]


def error(view, truth, rescale=True):
    ours, true = (points.reshape(-1, 3) for points in (view.positions, truth.between(*view.times[[0, -1]]).positions))
    seen = ~np.isnan(ours[:, 0])
    ours, true = ours[seen] - ours[seen].mean(axis=0), true[seen] - true[seen].mean(axis=0)
    scale = np.linalg.norm(true) / np.linalg.norm(ours) if rescale else 1
    return np.linalg.norm(scale * ours @ best_rotation(ours, true) - true, axis=1).mean()


def test_exact_pixels_give_exact_points_through_a_distorting_lens_and_one_camera_gives_none(cameras):
    lenses = [replace(camera, distortion=(0.2, -0.6, 0.001, 0.001, 0.5)) for camera in cameras]
    points = np.random.default_rng(0).uniform(-0.5, 1.5, (20, 3))
    pixels = np.stack([camera.project(points)[0] for camera in lenses])
    pixels[0, :2], pixels[1, 0] = np.nan, np.nan
    found = intersect_rays(lenses, pixels, np.ones((3, 20)))
    assert np.isnan(found[0]).all()
    np.testing.assert_allclose(found[1:], points[1:], atol=1e-4)


@pytest.mark.parametrize("count", [2, 3])
def test_the_clocks_and_the_cameras_come_from_the_movement(walk, tracks, count):
    views, rig = matched_tracks([[track] for track in tracks[:count]])
    np.testing.assert_allclose(rig.offsets, [0, OFFSET, 0][:count], atol=0.015)
    assert error(triangulated(views, rig), walk) < 0.04


@pytest.mark.parametrize("unit", [1, 1000])
def test_a_calibration_in_any_unit_gives_true_metres(walk, tracks, cameras, unit):
    stated = [camera.placed(camera.position * unit, np.array(camera.pose)[:3, :3]) for camera in cameras]
    assert error(triangulated(*matched_tracks([[track] for track in tracks], stated)), walk, rescale=False) < 0.04


def test_a_calibration_of_other_cameras_is_refused(tracks, cameras):
    with pytest.raises(InputError, match="does not fit the calibration"):
        matched_tracks([[track] for track in tracks[:2]], cameras[1::-1])


def test_the_person_is_found_behind_a_bystander_and_under_a_second_number(walk, tracks, bystander):
    visits = tracks[1][:55].replace(track=1), tracks[1][60:].replace(track=2)
    views, rig = matched_tracks([tracks[:1], [bystander, *visits]])
    assert views[1].track == 1 and len(views[1]) == len(tracks[1]) - 5 and error(triangulated(views, rig), walk) < 0.05


def test_frames_with_left_and_right_exchanged_are_put_back_and_a_side_view_is_left_alone(tracks):
    assert all(without_flips(track) is track for track in tracks)
    true = tracks[1]
    wrong = true.pixels.copy()
    sides = {"left": "right", "right": "left"}
    exchanged = true.layout.indices("_".join(sides.get(w, w) for w in joint.split("_")) for joint in true.joints)
    for frames in (slice(0, 3), slice(10, 20), slice(25, 26)):
        wrong[frames] = true.pixels[frames][:, exchanged]
    np.testing.assert_array_equal(without_flips(true.replace(pixels=wrong)).pixels, true.pixels)


@pytest.mark.parametrize("cause", ["same movement", "same line", "too little movement", "under a second"])
def test_videos_that_cannot_be_triangulated_are_refused_with_the_cause(walk, tracks, cameras, bystander, cause):
    still = walk.replace(positions=walk.positions[[45] * len(walk)])
    cases = {
        "same movement": [tracks[0], bystander],
        "same line": [tracks[0], tracks[0]],
        "too little movement": [filmed(still, camera, seed) for seed, camera in enumerate(cameras[:2])],
        "under a second": [tracks[0], tracks[1][:10]],
    }
    with pytest.raises(InputError, match=cause):
        matched_tracks([[track] for track in cases[cause]])


def test_another_take_with_a_slightly_different_rhythm_is_refused(walk, tracks, cameras):
    again = walk.replace(times=walk.times + 0.05 * np.sin(3 * walk.times))
    with pytest.raises(InputError, match="same movement"):
        matched_tracks([tracks[:1], [filmed(again, cameras[1], 1)]])


def test_exchanged_legs_and_a_stray_joint_in_one_view_do_not_move_the_joints(walk, cameras):
    tracks = [filmed(walk, camera, noise=0) for camera in cameras]
    wrong, legs = tracks[2].pixels.copy(), walk.layout.indices(both_sides("knee", "ankle", "foot"))
    wrong[20:60, legs] = wrong[20:60, np.roll(legs, 3)]
    wrong[70:, walk.joints.index("left_elbow")] += 80
    found = triangulated([*tracks[:2], tracks[2].replace(pixels=wrong)], Rig(tuple(cameras), (0, 0, 0)))
    assert np.nanpercentile(np.linalg.norm(found.positions - walk.positions, axis=2), 99) < 0.06


def test_a_camera_that_pans_is_turned_back_to_its_first_frame(walk, cameras):
    still, pan = filmed(walk, cameras[1], noise=0), np.linspace(0, 0.2, len(walk))[:, None] * [0.2, 1, 0]
    lens = replace(cameras[1], pose=None)
    pixels = lens.project(cameras[1].from_scene(walk.positions) @ Rotation.from_rotvec(pan).as_matrix())[0]
    panned = still.replace(pixels=pixels, camera=lens, viewpoints=np.c_[pan, 0 * pan])
    np.testing.assert_allclose(steadied(panned).pixels, still.pixels, atol=1e-6)
