import struct

import numpy as np
import pytest
import trimesh

from sensors import Camera, DepthSequence, InputError, Surface, SurfaceSequence, load
from sensors.saving import save

BALL = trimesh.creation.icosphere(1, 0.1)
CORNERS = np.array([[0, 0, 0], [0.1, 0, 0], [0.1, 0.1, 0], [0, 0.1, 0], [0, 0, 0.1]])
QUAD_AND_TRIANGLE = [[0, 1, 2], [0, 2, 3], [0, 1, 4]]
VERTICES = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS)
PLY = (
    "ply\nformat {} 1.0\nelement vertex 5\nproperty double x\nproperty float64 y\nproperty double z\n"
    "element face 2\nproperty list uchar int vertex_index\nproperty uchar red\nend_header\n"
)
PCD = "VERSION .7\nFIELDS rgb x y z\nSIZE 4 8 8 8\nTYPE U F F F\nWIDTH 2\nHEIGHT 1\nDATA {}\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.obj", (VERTICES + "vt 0 0\nf 1/1 2/1 3/1 4/1\nf 1//1 2//1 5//1 # last").replace("\n", "\r\n").encode()),
        ("a.OBJ", (VERTICES + "f -5 -4 -3 -2\n  f\t1 2 \\\n-1\n").encode()),
        ("a.obj", (VERTICES[: VERTICES.rindex("v")] + "f -4 -3 -2 -1\nusemtl b\nv 0 0 0.1\nf 1/3 2/1 -1/2").encode()),
        (
            "a.ply",
            PLY.format("binary_little_endian").replace("ply\n", "ply\ncomment \xe9\n\n").encode("latin-1")
            + struct.pack("<15dB4iBB3iB", *CORNERS.flat, 4, 0, 1, 2, 3, 9, 3, 0, 1, 4, 9)
            + b"\n",
        ),
        ("a.ply", (PLY.format("ascii") + VERTICES.replace("v ", "") + "4 0 1 2 3 9\n3 0 1 4 9\n").encode()),
        (
            "a.ply",
            PLY.format("binary_big_endian").encode()
            + struct.pack(">15dB4iBB3iB", *CORNERS.flat, 4, 0, 1, 2, 3, 9, 3, 0, 1, 4, 9),
        ),
    ],
)
def test_polygons_become_triangles_and_vertices_keep_their_order(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    surface = load(tmp_path / name).surface()
    assert (surface.points.tolist(), surface.triangles.tolist()) == (CORNERS.tolist(), QUAD_AND_TRIANGLE)


@pytest.mark.parametrize("suffix", ["obj", "ply", "stl", "off", "glb"])
def test_meshes_that_trimesh_wrote_are_read_and_refused_when_cut(tmp_path, suffix):
    BALL.export(path := tmp_path / f"ball.{suffix}")
    surface = load(path).surface()
    np.testing.assert_allclose(surface.points[surface.triangles], BALL.triangles, atol=1e-6)
    if suffix in ("ply", "stl", "glb"):
        path.write_bytes(path.read_bytes()[:-99])
        with pytest.raises(InputError, match=r"cut short|no points"):
            load(path)


@pytest.mark.parametrize(
    "content",
    [
        (PCD.format("ascii") + "7 0.1 0.2 1\n7 nan nan nan\n").encode(),
        PCD.format("binary").encode() + struct.pack("<I3dI3d", 7, 0.1, 0.2, 1, 7, *[np.nan] * 3),
    ],
)
def test_a_cameras_pcd_is_turned_upright(tmp_path, content):
    (tmp_path / "a.pcd").write_bytes(content)
    assert load(tmp_path / "a.pcd").surface().points.tolist() == [[0.1, -0.2, -1]]


@pytest.mark.parametrize("factor", [1, 100, 1000])
@pytest.mark.parametrize(
    ("sizes", "height"), [((0.16, 0.22, 0.19), 0.22), ((0.5, 1.7, 0.25), 1.7), ((0.5, 0.25, 1.7), 1.7)]
)
def test_units_and_up_are_read_from_the_shape(tmp_path, sizes, height, factor):
    trimesh.Trimesh(BALL.vertices * sizes * 5 * factor, BALL.faces).export(tmp_path / "a.ply")
    assert np.ptp(load(tmp_path / "a.ply").surface().points[:, 1]) == pytest.approx(height)


def test_a_far_scrap_does_not_change_the_units(tmp_path):
    trimesh.PointCloud([*BALL.vertices * (2.5, 8.5, 1.25), (9, 0, 0)]).export(tmp_path / "a.ply")
    assert np.ptp(load(tmp_path / "a.ply").surface().points[:, 1]) == pytest.approx(1.7)


def test_stray_pieces_with_a_twelfth_of_the_points_do_not_change_the_units(tmp_path):
    head = BALL.vertices * (800, 1100, 950)
    trimesh.PointCloud([*head, *head[::12] / 10 + (0, 0, -900)]).export(tmp_path / "a.ply")
    assert np.ptp(load(tmp_path / "a.ply").surface().points[: len(head), 1]) == pytest.approx(0.22)


def test_written_scans_come_back_unguessed(tmp_path):
    meshes = SurfaceSequence([Surface(BALL.vertices * size, BALL.faces) for size in (200, 300)], times=[1, 1.04])
    save(meshes, tmp_path / "take")
    read = load(tmp_path / "take")
    assert (read.times.tolist(), read.metric) == ([1, 1.04], True)
    for name in ("one.obj", "one.ply"):
        save(read[1], tmp_path / name)
        np.testing.assert_allclose(load(tmp_path / name).surface().points, BALL.vertices * 300, atol=1e-5)
        np.testing.assert_array_equal(trimesh.load(tmp_path / name, process=False).faces, BALL.faces)
    with pytest.raises(InputError, match="folder"):
        save(meshes, tmp_path / "two.ply")
    save(depth := DepthSequence(np.full((3, 4), 2.0), Camera.nominal(4, 3)), tmp_path / "cloud.ply")
    np.testing.assert_array_equal(load(tmp_path / "cloud.ply").surface().points, depth.cloud())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", "hello", "no points"),
        ("a.obj", VERTICES + "f 1 2 9", "not there"),
        ("a.obj", VERTICES + "f 1 2", "three corners"),
        ("a.ply", PLY.format("ascii") + "0 0 0", "1 of 5"),
        ("a.ply", PLY.format("ascii") + VERTICES.replace("v ", "") + "4 0 1 2 3 9", "6 of 7"),
        ("a.ply", PLY.format("ascii") + VERTICES.replace("v ", "") + "4 0 1 2 3 9\n3 0 1", "cut short"),
        ("a.obj", VERTICES + "v 1 2", "three coordinates"),
        ("a.pcd", PCD.format("binary").replace("WIDTH 2", "WIDTH 900000000"), "limit"),
        ("a.pcd", PCD.format("binary_compressed") + "\2\0\0\0\x38\0\0\0\x7f\x7f", "do not unpack"),
    ],
)
def test_broken_scans_are_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        load(tmp_path / name)


def test_real_scans_are_life_size(data, tmp_path):
    scans = data / "head-scans"
    for name, height in {"mediapipe/canonical_face_model.obj": 0.177, "meshmonk/Template.obj": 0.162}.items():
        assert np.ptp(load(scans / name).surface().points[:, 1]) == pytest.approx(height, abs=0.005)
    assert not load(scans / "lee-perry-smith/head.obj").metric
    mesh, landmarks = load(scans / "menpo-james/james.obj").surface(), load(scans / "menpo-james/james.ljson").landmarks
    assert np.linalg.norm(mesh.points - landmarks[0, 30], axis=1).min() < 0.003
    pixels = Camera(640, 480, 525, 525, 319.5, 239.5).project(load(scans / "pcl-person/person.pcd").surface().points)[0]
    assert np.abs(pixels - pixels.round()).max() < 0.01
    assert (np.diff(pixels[:, 1].round()) >= 0).all()
    for scan in (scans / "meshmonk").glob("*.obj"):
        (tmp_path / scan.name).write_bytes(scan.read_bytes())
    with pytest.raises(InputError, match="not frames of one series"):
        load(tmp_path)


@pytest.mark.parametrize("top", ["", "//X Y Z R G B\n", "5\n"])
@pytest.mark.parametrize(
    ("separator", "point"), [(" ", "."), (",", "."), (", ", "."), ("  ", ","), (";", ","), ("\t", ",")]
)
def test_a_text_cloud_as_scanners_and_spreadsheets_save_it(tmp_path, top, separator, point):
    lines = (separator.join(f"{value:.3f}".replace(".", point) for value in (*corner, 1, 1, 1)) for corner in CORNERS)
    (tmp_path / "a.xyz").write_text(top + "\n".join(lines))
    np.testing.assert_allclose(load(tmp_path / "a.xyz").surface().points, CORNERS)


def test_a_body_that_was_scanned_with_its_floor_is_life_size(tmp_path):
    random = np.random.default_rng(0)
    floor, body = random.uniform(-1, 1, (600, 3)) * [1, 0.005, 1], random.random((900, 3)) * [0.4, 1.7, 0.25]
    np.savetxt(tmp_path / "booth.xyz", np.r_[floor, body] * 1000)
    assert np.ptp(load(tmp_path / "booth.xyz").surface().points[:, 1]) == pytest.approx(1.7, abs=0.02)


def test_the_columns_of_a_text_cloud_go_by_their_names(tmp_path):
    np.savetxt(tmp_path / "a.asc", np.c_[range(5), CORNERS[:, ::-1]], delimiter=",", header="ID,Z,Y,X")
    np.testing.assert_allclose(load(tmp_path / "a.asc").surface().points, CORNERS)
