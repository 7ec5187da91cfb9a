from dataclasses import replace

import numpy as np
import pytest
import trimesh

from body4d.reid.gallery import GaitModality
from body4d.shape import ShapeIndex, fit_body, measure_body
from body4d.shape.fitting.ground import without_ground
from body4d.shape.measures import tape
from body4d.surface import samples
from sensors import Camera, DepthSequence, InputError, Surface, SurfaceSequence
from sensors.core.arrays import lengths
from sensors.models.rig import USUAL, angles_of, free_rig
from sensors.pairing import paired
from sensors.simulation import DepthCamera, Figure, flesh, room
from sensors.simulation.rooms import merged

SITTING = USUAL.copy()
SITTING[4], SITTING[angles_of("left_hip", "right_hip", "left_knee", "right_knee")[::3]] = 2, (-1.4, -1.2, 1.5, 1.2)
SITTING[angles_of("left_shoulder")] = 0, -0.5, 1


def truth(figure):
    return tape(free_rig(), figure.body.vertices, figure.body.joints[free_rig().kept])


def test_the_tape_agrees_with_a_section_by_trimesh():
    from scipy.spatial import ConvexHull

    model = free_rig().model
    level = model.vertices[:, 1].min() + 0.62 * np.ptp(model.vertices[:, 1])
    mesh = trimesh.Trimesh(model.vertices, model.triangles, process=False)
    cut = trimesh.intersections.mesh_plane(mesh, [0, 1, 0], [0, level, 0]).reshape(-1, 3)
    waist = ConvexHull(cut[np.abs(cut[:, 0]) < 0.25][:, ::2]).area
    assert tape(free_rig(), model.vertices, model.joints)["waist_girth"] == pytest.approx(waist, rel=0.002)


def test_one_turn_gives_height_and_waist(figure, turn):
    measures = measure_body(fit_body(turn))
    for name, limit in (("height", 0.03), ("waist_girth", 0.04)):
        assert measures[name].value == pytest.approx(truth(figure)[name], abs=limit)
        assert measures[name].basis == "measured"


def test_one_side_only_estimates_girth(turn):
    assert "one whole turn" in measure_body(fit_body(turn[0]))["waist_girth"].reason


def test_depth_of_an_upper_body_gives_no_height(turn):
    upper = DepthSequence(turn.raw(0)[:165], replace(turn.camera, height=165))
    measures = measure_body(fit_body(upper))
    assert measures["height"].basis == measures["shank"].basis == "absent"
    assert 0.6 < measures["chest_girth"].value < 1.3


def test_depth_of_nobody_is_refused(turn, walk):
    empty = DepthCamera(turn.camera).record(SurfaceSequence([room()] * 2, 30))
    with pytest.raises(InputError, match="nobody"):
        fit_body(empty)
    with pytest.raises(InputError, match="no depth"):
        fit_body(DepthSequence(np.zeros((2, 288, 320)), turn.camera, 30))
    with pytest.raises(InputError, match="not calibrated"):
        fit_body(DepthSequence(turn.raw(0)))
    assert "only the skeleton" in fit_body(paired(walk[:2], empty)).notes[-1]


def test_depth_adds_shape_to_a_walk(walk):
    whole = walk[np.isfinite(walk.positions).all(axis=(1, 2))][:40]
    camera = Camera.nominal(320, 288).placed(whole.joint("pelvis").mean(axis=0) + np.array([0, 0, 3]))
    thin, stout, again = (
        GaitModality().template(paired(whole, DepthCamera(camera).record(flesh(whole, girth), seed)))["shape"]
        for girth, seed in ((0.9, 0), (1.2, 0), (0.9, 1))
    )
    assert lengths(thin - again) < lengths(thin - stout) / 2


@pytest.mark.parametrize("form", ["mesh", "cloud", "inside out", "lying"])
def test_a_seated_scan_is_measured_despite_holes_and_scraps(figure, form):
    scan = figure.scan(SITTING)
    points = scan.points[:, [1, 2, 0]] if form == "lying" else scan.points
    triangles = {"cloud": (), "inside out": scan.triangles[:, ::-1]}.get(form, scan.triangles)
    measures = measure_body(fit_body(SurfaceSequence([Surface(points, triangles)])))
    assert measures["height"].value == pytest.approx(truth(figure)["height"], abs=0.04)


def test_the_same_person_is_found_in_another_pose(figure):
    index = ShapeIndex()
    for name, person in (("other", Figure.random(2002)), ("same", figure), ("third", Figure.random(2003))):
        index.add(name, person.scan(USUAL, 1))
    first, second, _ = index.search(figure.scan(SITTING, 2))
    assert first.name == "same"
    assert first.distance < 0.7 * second.distance


@pytest.mark.parametrize("thing", [trimesh.creation.icosphere(3, 0.1), trimesh.creation.box((0.9, 1.7, 0.8))])
def test_a_scan_of_something_else_is_refused(thing):
    with pytest.raises(InputError, match="body"):
        fit_body(SurfaceSequence([Surface(thing.vertices, thing.faces)]))


def test_a_real_head_and_shoulders_is_no_small_body(data):
    with pytest.raises(InputError, match="nothing that a body fits"):
        fit_body(data / "head-scans" / "meshmonk" / "DemoFace_10K.obj")
    with pytest.raises(InputError, match=r"no body.*read in mm"):
        fit_body(data / "head-scans" / "menpo-james" / "james.obj")


def test_a_whole_scan_of_a_child_is_measured_all_round():
    scan = Figure.random(11).scan(USUAL, 1)
    fit = fit_body(SurfaceSequence([Surface(0.7 * scan.points, scan.triangles)], notes=["read in cm"]), height=1.5)
    assert measure_body(fit)["waist_girth"].basis == "measured"
    assert fit.notes == ("read in cm", "the height given was not used, since the size comes from the scan")


def test_depth_is_fitted_when_its_skeleton_cannot_be(turn, walk):
    assert fit_body(paired(walk[:1].select(["left_knee", "right_knee"]), turn[0])).evidence == "depth"


def test_a_height_without_feet_or_floor_is_only_estimated(figure):
    scan = figure.scan(USUAL)
    above = scan.points[:, 1] > np.percentile(scan.points[:, 1], 1) + 0.25
    cut = Surface(scan.points, scan.triangles[above[scan.triangles].all(axis=1)])
    height = measure_body(fit_body(SurfaceSequence([cut])))["height"]
    assert height.basis == "estimated"
    assert height.value == pytest.approx(truth(figure)["height"], abs=height.margin)


@pytest.mark.parametrize("setting", ["mat", "turntable", "corner", "noisy cloud"])
def test_a_scan_is_cut_from_its_ground(figure, setting):
    scan, floor = figure.scan(USUAL), figure.posed(USUAL).points[:, 1].min()
    disc = trimesh.creation.cylinder(0.4, 0.08)
    corner = room(floor, -0.7)
    ground = {
        "turntable": Surface(disc.vertices[:, [1, 2, 0]] + [0, floor - 0.04, 0], disc.faces),
        "corner": Surface(corner.points.clip(-1.2, 1.2), corner.triangles),
    }.get(setting, Surface([(x, floor, z) for x in (-0.3, 0.3) for z in (-0.3, 0.3)], [(0, 1, 3), (0, 3, 2)]))
    scan = merged([scan, ground])
    if setting == "noisy cloud":
        scan = Surface(np.random.default_rng(0).normal(samples(scan.points, scan.triangles, 150_000)[0], 0.003))
    measures = measure_body(fit_body(SurfaceSequence([scan])))
    for name in ("height", "waist_girth"):
        assert measures[name].value == pytest.approx(truth(figure)[name], abs=0.03)


def test_no_part_of_a_body_is_taken_for_the_ground():
    for person in range(12):
        assert not without_ground(Figure.random(person).posed(SITTING if person % 2 else USUAL))[1]


def test_a_stout_person_is_fitted_the_right_way_up():
    stout = Figure.random(1004).dressed(0.004)
    fit = fit_body(SurfaceSequence([stout.scan(USUAL)]))
    assert fit.distance < 0.005
    assert fit.rig.rotations(fit.poses[0])[0, 1, 1] > 0.9


@pytest.mark.parametrize("setting", ["scales", "against a wall", "room", "lying"])
def test_every_flat_thing_is_cut_and_the_body_is_left(figure, setting):
    body = figure.posed(np.r_[0, 0, 0, -np.pi / 2 * (setting == "lying"), USUAL[4:]])
    low, high = body.points.min(axis=0), body.points.max(axis=0)
    body = Surface(body.points - [0, low[1], low[2]], body.triangles)
    floor = [(-1, -0.04, -0.5), (1, -0.04, 2)]
    boxes = {
        "scales": [floor, [(-0.2, -0.04, 0), (0.2, 0, 0.3)]],
        "against a wall": [floor, [(-0.5, 0, -0.001), (0.5, 2, 0)]],
        "room": [[(-2, 0, -2), (2, 2.5, 2)]],
        "lying": [[(-1, -0.01, -0.5), (1, 0, 2)]],
    }[setting]
    props = (trimesh.creation.box(bounds=bounds) for bounds in boxes)
    left = without_ground(merged([body, *(Surface(box.vertices, box.faces) for box in props)]))[0]
    assert np.ptp(left.points, axis=0) == pytest.approx(high - low, abs=0.02)


def test_a_scan_that_was_scaled_to_a_side_of_one_is_measured_only_with_a_height(figure):
    scan = figure.scan(USUAL)
    scans = SurfaceSequence([Surface(scan.points / np.ptp(scan.points, axis=0).max(), scan.triangles)])
    assert measure_body(fit_body(scans))["waist_girth"].basis == "absent"
    true = truth(figure)
    measures = measure_body(fit_body(scans, height=true["height"]))
    assert measures["waist_girth"].value == pytest.approx(true["waist_girth"], abs=0.03)
