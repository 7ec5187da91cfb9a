import numpy as np
import pytest

from body4d.depth.finder import DepthFinder
from body4d.depth.person import isolate
from sensors import Camera, DepthSequence, InputError, SurfaceSequence, load
from sensors.simulation.depth_camera import DepthCamera
from sensors.simulation.rooms import furnished_room, set_in_room


def overlaps(scene, alone):
    finder = DepthFinder.primed(scene)
    for frame in range(len(scene)):
        found = finder.find(scene, frame).mask(scene.depth(frame))
        true = (alone.raw(frame) > 0) & (scene.raw(frame) > 0)
        yield (found & true).sum() / (found | true).sum()


@pytest.mark.parametrize(("action", "room", "size"), [("squat", 0, (640, 576)), ("punch", 1, (320, 240))])
def test_the_person_is_found_among_furniture_with_or_without_calibration(act, film, action, room, size):
    skeleton = act(action, rate=3)
    scene, alone = film(skeleton, room, size), film(skeleton, size=size)
    assert min(overlaps(scene, alone)) > 0.9
    assert min(overlaps(scene.replace(camera=None, metric=False, scale=37.0), alone)) > 0.9


def test_the_floor_is_found_under_someone_who_stands_still(act, film):
    scene = film(act("bow")[0], 2, (320, 240))
    assert DepthFinder(scene).find(scene).floor == pytest.approx([0, 1, 0, 1], abs=0.02)


def test_a_real_person_is_kept_whole_and_found_again_in_a_room(data):
    alone = load(data / "msr-action3d-depth/Depth/a20_s01_e01_sdepth.mat")[::4]
    assert min(overlaps(alone, alone)) > 0.99
    assert min(overlaps(set_in_room(alone), alone)) > 0.9


@pytest.mark.parametrize("name", ["azure-kinect/recording.mkv", "realsense/single_depth_color_640x480.bag"])
def test_real_rooms_show_nobody(data, name):
    with pytest.raises(InputError, match="nobody was found"):
        isolate(load(data / "format-samples/sensors" / name, kind="depth"))


def test_furniture_is_nobody():
    with pytest.raises(InputError, match="nobody was found"):
        isolate(DepthCamera().record(SurfaceSequence([furnished_room()])))


@pytest.mark.parametrize("size", [(1, 1), (5, 700), (48, 64)])
def test_pictures_of_nothing_of_one_wall_and_of_noise(size):
    with pytest.raises(InputError, match="no depth in any frame"):
        isolate(DepthSequence(np.zeros((3, *size)), rate=30))
    for volume in (np.ones((3, *size)), np.random.default_rng(0).uniform(0.5, 8, (3, *size))):
        with pytest.raises(InputError, match="nobody was found"):
            isolate(DepthSequence(volume, rate=30))


def test_the_isolated_person_stays_where_they_were(act, film):
    alone = film(act("clap")[0], size=(640, 480))
    moved = alone.replace(camera=Camera.nominal(640, 480, 60).placed([1, 2, 3]))
    points = isolate(moved).cloud()
    assert len(points) < 4000
    assert points.mean(axis=0) == pytest.approx(moved.cloud().mean(axis=0), abs=0.03)
