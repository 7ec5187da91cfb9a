import json
import shutil
import struct

import numpy as np
import pytest
import trimesh
from PIL import Image

from sensors import Camera, DepthSequence, InputError, SurfaceSequence, load, save
from sensors.converting import convert
from sensors.core.colour import ColourPicture, Texture
from sensors.formats.b4d.blocks import START

RNG = np.random.default_rng(0)
SQUARE = np.array([[0, 0, 0], [0.2, 0, 0], [0.2, 0.2, 0], [0, 0.2, 0]])
TRIANGLES, PLACES = [[0, 1, 2], [0, 2, 3]], np.array([[0.25, 0.25], [0.75, 0.25], [0.75, 0.75], [0.25, 0.75]])
COLOURS = np.array([[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 0]], np.uint8)
PICTURE = COLOURS[[[3, 2], [0, 1]]]
PACKED = COLOURS.astype(np.uint32) @ np.array([2**16, 2**8, 1], np.uint32)


def rows(*tables, start=""):
    return "".join(start + " ".join(f"{value:.9g}" for value in row) + "\n" for row in np.column_stack(tables))


def ply(vertex, body, face="", corners="", comment=""):
    properties = "".join(f"property {each}\n" for each in ("float x", "float y", "float z", *vertex))
    faces = f"element face 1\nproperty list uchar int vertex_indices\n{face}"
    return (
        f"ply\nformat ascii 1.0\n{comment}element vertex 4\n{properties}{faces}end_header\n{body}4 0 1 2 3{corners}\n"
    )


OBJ = "mtllib a b.mtl\n" + rows(SQUARE, start="v ") + rows(PLACES[::-1], start="vt ")
TEXTURED = "comment TextureFile skin 1.png\n"
PCD = "FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nWIDTH 5\nHEIGHT 1\nDATA {}\n"
FILES = {
    "texture.obj": OBJ + "usemtl skin\nf 1/4 2/3 3/2 4/1\n",
    "backwards.obj": OBJ + "f 1/-1/1 2/-2/1 3/-3/1\nf 1/4 3/2 4/1\n",
    "shares.obj": rows(SQUARE, COLOURS / 255, start="v ") + "f 1 2 3 4\n",
    "bytes.ply": ply(["uchar red", "uchar green", "uchar blue"], rows(SQUARE, COLOURS)),
    "floats.ply": ply([f"float diffuse_{name}" for name in ("red", "green", "blue")], rows(SQUARE, COLOURS / 255)),
    "vertices.ply": ply(["float s", "float t"], rows(SQUARE, PLACES), comment=TEXTURED),
    "corners.ply": ply(
        [], rows(SQUARE), "property list uchar float texcoord\n", " 8 " + rows(*PLACES.flat).strip(), TEXTURED
    ),
    "integers.pcd": PCD.format("ascii") + "nan nan nan 0\n" + rows(SQUARE, PACKED),
    "floats.pcd": PCD.format("ascii") + "nan nan nan 0\n" + rows(SQUARE, PACKED.view(np.float32)),
    "binary.pcd": PCD.format("binary").encode()
    + b"".join(
        struct.pack("<3fI", *point, bits) for point, bits in zip([[np.nan] * 3, *SQUARE], [0, *PACKED], strict=True)
    ),
    "plain.xyz": rows(SQUARE, COLOURS),
    "named.asc": "//X Y Z Intensity R G B\n" + rows(SQUARE, np.ones(4), COLOURS),
    "scanner.wrl": 'texture ImageTexture { url "skin 1.png" } IndexedFaceSet { coord Coordinate { point ['
    f"{rows(SQUARE)}] }} texCoord TextureCoordinate {{ point [{rows(PLACES[::-1])}] }}"
    "coordIndex [0 1 2 3 -1] texCoordIndex [3 2 1 0 -1] }",
}


@pytest.fixture
def folder(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "skin 1.png")
    (tmp_path / "a b.mtl").write_text("newmtl skin\r\nKd 1 1 1\r\nmap_Kd -s 1 1 1 C:\\Scans\\skin 1.png\r\n")
    return tmp_path


def vertex_colours(path):
    scan = load(path)
    colour, surface = scan.colour(), scan.surface()
    return colour.at_vertices(surface.triangles, len(surface.points)) if isinstance(colour, Texture) else colour


@pytest.mark.parametrize("name", FILES)
def test_the_colour_of_a_scan_is_read_and_written_again(folder, name):
    content = FILES[name]
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    np.testing.assert_array_equal(vertex_colours(folder / name), COLOURS)
    for output in (folder / "out.ply", folder / "out.obj", folder / "frames"):
        convert(folder / name, output)
        np.testing.assert_array_equal(vertex_colours(output), COLOURS)
    np.testing.assert_array_equal(trimesh.load(folder / "out.ply", process=False).visual.vertex_colors[:, :3], COLOURS)


def test_gltf_that_trimesh_wrote_and_an_obj_that_it_reads(tmp_path):
    texture = trimesh.visual.TextureVisuals(
        PLACES, trimesh.visual.material.PBRMaterial(baseColorTexture=Image.fromarray(PICTURE))
    )
    trimesh.Trimesh(SQUARE, TRIANGLES, visual=texture, process=False).export(tmp_path / "a.glb")
    trimesh.Trimesh(SQUARE, TRIANGLES, vertex_colors=[[255, 55, 0]] * 4).export(tmp_path / "linear.glb")
    np.testing.assert_array_equal(vertex_colours(tmp_path / "a.glb"), COLOURS)
    np.testing.assert_array_equal(vertex_colours(tmp_path / "linear.glb")[0], [255, 128, 0])
    for name, content in trimesh.exchange.gltf.export_gltf(trimesh.load(tmp_path / "a.glb")).items():
        (tmp_path / name).write_bytes(content)
    np.testing.assert_array_equal(vertex_colours(tmp_path / "model.gltf"), COLOURS)
    convert(tmp_path / "a.glb", tmp_path / "a.obj")
    theirs = trimesh.load(tmp_path / "a.obj", process=False).visual
    np.testing.assert_array_equal(theirs.uv, PLACES)
    np.testing.assert_array_equal(theirs.material.image, PICTURE)


def test_a_texture_is_not_taken_from_outside_the_scan_s_folder_and_its_loss_is_told(folder):
    (inner := folder / "inner").mkdir()
    (inner / "a.obj").write_text(FILES["texture.obj"])
    for name in ("../skin 1.png", folder / "skin 1.png"):
        (inner / "a b.mtl").write_text(f"newmtl skin\nmap_Kd {name}")
        with pytest.raises(InputError, match=r"texture .*skin 1\.png is missing"):
            load(inner / "a.obj").colour()
    assert "is missing" in convert(inner / "a.obj", inner / "a.ply").notes[-1]
    assert load(inner / "a.ply").colours is None


def test_normals_are_not_colours_and_scans_with_and_without_colour_can_be_joined(tmp_path):
    (tmp_path / "a.xyz").write_text(rows(SQUARE, [[0, 0, 1]] * 4))
    plain = load(tmp_path / "a.xyz")
    both = SurfaceSequence.joined([plain, plain.replace(colours=[COLOURS])])
    assert plain.colours is None and both.colour(0) is None and (both.colour(1) == COLOURS).all()
    with pytest.raises(InputError, match="does not fit"):
        plain.replace(colours=[COLOURS[:3]]).colour()


BESIDE = Camera.nominal(40, 30).placed([0.03, 0, 0])
PICTURES = RNG.integers(0, 256, (3, 30, 40, 3), np.uint8)
TAKE = DepthSequence(np.full((3, 18, 20), 900), Camera.nominal(20, 18), 30)


@pytest.mark.parametrize("name", ["take.b4d", "take"])
@pytest.mark.parametrize("camera", [None, BESIDE])
def test_depth_keeps_its_colour_exactly_unless_it_is_to_be_left_out(tmp_path, cli, name, camera):
    take = TAKE.replace(colours=[None, *(ColourPicture(picture, camera) for picture in PICTURES[1:])])
    save(take, tmp_path / "first.b4d")
    assert "colour was kept" in cli("convert", tmp_path / "first.b4d", tmp_path / name).stdout
    read = load(tmp_path / name)
    assert read.colour(0) is None and read.colour_picture(2).camera == camera
    np.testing.assert_array_equal(read.colour_picture(2).rgb(), PICTURES[2], strict=True)
    cli("convert", tmp_path / name, tmp_path / "bare.b4d", "--no-colour")
    cli("record", tmp_path / name, "-o", tmp_path / "recorded.b4d", "--as", "depth")
    for bare in (tmp_path / "bare.b4d", tmp_path / "recorded.b4d"):
        assert load(bare).colours is None and START.unpack_from(bare.read_bytes())[1] == 1


def test_a_colour_camera_beside_the_depth_shifts_its_picture_by_the_disparity():
    camera, ramp = Camera(40, 30, 50, 50, 19.5, 14.5), np.dstack([np.indices((30, 40))[1] * 5] * 3).astype(np.uint8)
    take = DepthSequence(np.full((30, 40), 0.5), camera, colours=[ColourPicture(ramp, camera.placed([0.03, 0, 0]))])
    np.testing.assert_array_equal(take.colour()[:, 3:], ramp[:, :-3])
    assert not take.colour()[:, :3].any()
    # A post at 0.15 m is shifted by ten pixels, and so hides the seven to its left.
    post = DepthSequence(np.where(np.indices((30, 40))[1] // 10 == 2, 0.15, 0.5), camera, colours=take.colours)
    assert not post.colour()[:, 13:20].any() and (post.colour()[:, 20:30] == ramp[:, 10:20]).all()


def test_a_take_s_pictures_pair_up_by_number_or_in_order_and_otherwise_a_note_says_so(tmp_path):
    save(TAKE, tmp_path / "take/depth")
    for numbers, expected in (((0, 2), [0, None, 2]), ((1, 2, 3), [1, 2, 3]), ((7, 8), None)):
        shutil.rmtree(colour := tmp_path / "take/color", ignore_errors=True)
        colour.mkdir()
        (colour / "intrinsics.json").write_text(json.dumps({"fx": 9, "fy": 9, "cx": 1, "cy": 1}))
        for number in numbers:
            Image.new("RGB", (4, 4), (number, 0, 0)).save(colour / f"c{number}.png")
        take = load(tmp_path / "take")
        if expected:
            assert [None if one.colour() is None else one.colour()[0, 0, 0] for one in take] == expected
    assert take.colours is None and "do not pair up" in take.notes[-1]
