from dataclasses import replace

import numpy as np
import pytest

from body4d.surface.raster import grid_mesh
from face4d import FaceGallery, FaceWatcher, find_face
from face4d.detection.pictures import ScanPicture
from face4d.detection.scan_colour import render_colour
from face4d.recognition.colour import ColourAccumulator
from sensors import Camera, DepthSequence, InputError, Surface, SurfaceSequence, load, save
from sensors.core.colour import ColourPicture, Texture
from sensors.core.sequence import LazyFrames
from sensors.core.stream import Frame
from sensors.simulation.rendering import render


@pytest.fixture(scope="module")
def takes(data):
    folder = data / "rap3df-colour/v1"
    return {name: [folder / name / str(take) for take in (0, 3)] for name in ("p00", "p04", "p08", "p12", "p16")}


@pytest.fixture(scope="module")
def gallery(takes, tmp_path_factory):
    gallery = FaceGallery(tmp_path_factory.mktemp("colour") / "faces.gallery")
    gallery.add((name, gallery.modality.enrolment(own[0])) for name, own in takes.items() if name != "p16")
    return gallery


def test_colour_supports_the_right_person_and_speaks_against_a_stranger(gallery, takes):
    known, stranger = load(takes["p04"][1]), load(takes["p16"][1])
    assert gallery.identify(known).subject == "p04"
    assert gallery.identify(known).score > gallery.identify(known.replace(colours=None)).score + 0.3
    assert gallery.identify(stranger).subject is None
    assert gallery.identify(stranger).score < gallery.identify(stranger.replace(colours=None)).score


@pytest.mark.parametrize("spoil", [lambda picture: picture // 20, lambda picture: picture[::-1]])
def test_a_dark_or_unregistered_picture_falls_back_on_the_shape(gallery, takes, spoil):
    take = load(takes["p04"][1])
    match = gallery.identify(take.replace(colours=spoil(take.colour())[None]))
    assert match.ranking == gallery.identify(take.replace(colours=None)).ranking
    assert "only the shape" in match.notes[0]


def test_someone_who_was_enrolled_without_colour_is_judged_by_shape_alone(takes, tmp_path):
    mixed, probe = FaceGallery(tmp_path / "mixed.gallery"), load(takes["p04"][1])
    mixed.enroll("p04", load(takes["p04"][0]).replace(colours=None))
    mixed.add((name, mixed.modality.enrolment(takes[name][0])) for name in ("p00", "p08"))
    assert mixed.identify(probe).ranking == mixed.identify(probe.replace(colours=None)).ranking


def test_colour_may_be_finer_than_the_depth(gallery, takes):
    take = load(takes["p04"][1])
    finer = take.replace(colours=take.colour().repeat(3, axis=0).repeat(3, axis=1)[None])
    assert gallery.identify(finer).score == pytest.approx(gallery.identify(take).score, abs=0.3)


def test_a_photograph_is_no_face(gallery, takes):
    take = load(takes["p04"][0])
    with pytest.raises(InputError, match="face"):
        gallery.identify(DepthSequence(np.full(take.size, 0.8), take.camera, colours=take.colour()))


def test_the_watcher_takes_the_colour_of_frames(gallery, takes):
    take, watcher = load(takes["p04"][1]), FaceWatcher(gallery)
    watcher.push(Frame(0.0, colour=take.colour(), depth=take.replace(colours=None)))
    assert watcher.finish()[0].score == pytest.approx(gallery.identify(take).score, abs=0.2)


def test_a_gallery_says_that_it_holds_colour_and_holds_no_picture(gallery, cli):
    assert gallery.templates("p00")[0]["colour"].shape == (128,)
    assert "no pictures, for 4" in cli("face", "list", gallery.path).stdout


def scan_of(take):
    """A mesh of a take's depth, with its picture as the texture."""
    points = take.points()
    cells, triangles = grid_mesh(points, 0.03)
    rows, columns = np.unravel_index(cells, take.size)
    places = np.c_[(columns + 0.5) / take.size[1], 1 - (rows + 0.5) / take.size[0]]
    texture = Texture((take.colour_picture(),), places[triangles], np.zeros(len(triangles), int))
    return SurfaceSequence([Surface(points.reshape(-1, 3)[cells], triangles)], colours=[texture])


def colour_of(sequence):
    colours = ColourAccumulator()
    colours.add(find_face(sequence), sequence, 0)
    return colours.cues().get("colour")


@pytest.mark.parametrize("name", ["textured.obj", "coloured.ply", "cloud.ply"])
def test_a_scan_has_the_descriptor_of_the_take_that_it_was_made_from(gallery, takes, tmp_path, name):
    take = load(takes["p04"][0])
    save(take if name == "cloud.ply" else scan_of(take), tmp_path / name)
    own, other = (gallery.templates(subject)[0]["colour"] for subject in ("p04", "p08"))
    found = colour_of(load(tmp_path / name))
    assert np.linalg.norm(found - own) < 0.3 < 0.55 < np.linalg.norm(found - other)


@pytest.mark.parametrize("bend", [0, 6])
def test_a_sheet_with_a_face_s_texture_is_no_face(gallery, takes, bend):
    take = load(takes["p04"][0])
    x, _, z = np.moveaxis(take.camera.rays * 0.6, -1, 0)
    sheet = DepthSequence(bend * x**2 - z, take.camera, colours=take.colour())
    with pytest.raises(InputError, match="no face"):
        gallery.identify(scan_of(sheet))


def test_colour_from_a_camera_beside_the_depth_is_registered_through_its_pose(gallery, takes):
    take, beside = load(takes["p04"][0]), Camera.nominal(640, 480, 40).placed([0.05, 0, 0])
    scan = scan_of(take)
    depth = render(scan.surface(), beside)[0]
    picture = render_colour(scan.surface(), scan.colour(), ScanPicture(depth, beside, 1.0))[0].astype(np.uint8)
    found = colour_of(take.replace(colours=[ColourPicture(picture, beside)]))
    assert np.linalg.norm(found - gallery.templates("p04")[0]["colour"]) < 0.3
    assert colour_of(take.replace(colours=[ColourPicture(picture, beside.placed([0, 0, 0]))])) is None


def test_only_the_best_frames_of_a_long_take_are_read_and_a_dark_one_is_passed_over(takes):
    take, read = load(takes["p04"][0]), []
    face, long = find_face(take), DepthSequence.joined(take.replace(times=[time]) for time in range(80))

    def picture(frame):
        read.append(frame)
        return take.colour() // (20 if frame == 75 else 1)

    long, colours = long.replace(colours=LazyFrames.read_by(picture, 80)), ColourAccumulator()
    for frame in range(80):
        confidence = {75: 1, 74: 0.9, 33: 0.8, 5: 0.7}.get(frame, 0.5)
        colours.add(replace(face, time=frame, confidence=confidence), long, frame)
    assert "colour" in colours.cues() and read == [75, 33, 5]
