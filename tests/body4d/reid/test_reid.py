import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from body4d import Gallery
from body4d.reid import GaitModality, evaluate_reid, features
from body4d.reid.features import gait_template
from body4d.temporal import METHODS
from sensors import InputError, MissingJointsError, SkeletonSequence, load_dataset
from sensors.anatomy.proportions import middle
from sensors.simulation import simulate_walk, simulate_walks
from sensors.simulation.body import rotation

STEADY = ("proportions", "give", "posture", "angles", "motion")


@pytest.fixture(scope="module")
def walks():
    return simulate_walks(people=5, takes=2, styles=("normal",), seconds=5)


@pytest.fixture(scope="module")
def gallery(walks, tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("reid") / "people")
    gallery.enroll_dataset(walks[:8:2])
    return gallery


def centred(walk):
    return SkeletonSequence(walk.positions - middle(walk.positions, walk.layout, "hip")[:, None], walk.joints, 30)


def test_one_walk_each_is_enough(gallery, walks):
    assert [gallery.identify(walk).subject for walk in walks[1::2]] == [*walks.subjects[:8:2], None]


def test_a_stranger_is_not_named_together_with_one_walk_of_someone_enrolled(gallery, walks):
    # The first person is left out, since the stranger resembles them.
    assert [gallery.identify([walk, walks[8], walks[9]]).subject for walk in walks[3:8:2]] == [None] * 3
    assert "in 1 of 2 recordings, the walk is too short" in gallery.identify([walks[1], walks[1][:60]]).notes[0]


def test_units_heading_place_and_side_do_not_matter(walks):
    walk = walks[0]
    moved = SkeletonSequence(1000 * (walk.positions @ rotation(1, np.array([130]))[0] + [3, 0, 2]), walk.joints, 30)
    for other in (moved, walk.mirrored()):
        for cue in STEADY:
            np.testing.assert_allclose(gait_template(other)[cue], gait_template(walk)[cue], atol=0.02)


def test_a_long_recording_is_taken_in_parts_and_keeps_its_few_strides(monkeypatch):
    walk = simulate_walk(seconds=8, seed=1)
    standing = np.repeat(walk.positions[:1], 1500, axis=0)
    recording = SkeletonSequence(np.concatenate([standing, walk.positions]), walk.joints, 30)
    whole = gait_template(recording)
    monkeypatch.setattr(features, "_CHUNK", 1400)
    in_parts = gait_template(recording)
    assert in_parts.keys() == whole.keys()
    for cue in ("proportions", "posture", "cycle"):
        np.testing.assert_allclose(in_parts[cue].mean(axis=0), whole[cue].mean(axis=0), atol=0.02)


def test_lengths_are_not_taken_from_video(walks):
    for video in (centred(walks[0]), walks[0].replace(metric=False)):
        assert set(gait_template(video)) == {"posture", "angles", "motion", "cycle", "strides"}
    with pytest.raises(InputError, match="2D"):
        gait_template(SkeletonSequence(walks[0].positions[..., :2], walks[0].joints, 30))


def test_video_can_be_enrolled_and_says_what_it_lacks(walks, tmp_path):
    gallery = Gallery(tmp_path / "video")
    for place in (0, 2, 4):
        gallery.enroll(walks.subjects[place], centred(walks[place]))
    match = gallery.identify(centred(walks[3]))
    assert match.ranking[0][0] == walks.subjects[3] and "limb lengths were not used" in match.notes[0]


def test_badly_tracked_joints_count_less(walks):
    walk = walks[0]
    positions, confidence = walk.positions.copy(), np.ones(walk.seen.shape)
    (knee,) = walk.layout.indices(["left_knee"])
    positions[40:100, knee, 1] += 0.15
    confidence[40:100, knee] = 0.25

    def error(**fields):
        spoiled = gait_template(walk.replace(positions=positions, **fields))["proportions"].mean(axis=0)
        return np.abs(spoiled - gait_template(walk)["proportions"].mean(axis=0)).max()

    assert error(confidence=confidence) < 0.5 * error()


@pytest.mark.parametrize("frames", [12, 20])
def test_a_walk_with_no_cycle_is_still_ranked(gallery, walks, frames):
    match = gallery.identify(walks[3][:frames])
    assert match.ranking[0][0] == walks.subjects[3] and "no gait cycle" in match.notes[-1]


def test_fewer_joints_give_what_they_can(gallery, walks):
    upper = [joint for joint in walks[3].joints if not joint.endswith(("knee", "ankle", "foot", "hand"))]
    assert gallery.identify(walks[3].select(upper)).ranking[0][0] == walks.subjects[3]
    with pytest.raises(MissingJointsError, match="left_knee"):
        gallery.identify(walks[3].select(["head", "neck"]))


@pytest.mark.parametrize("method", [method for method in METHODS if method != "gcn"])
def test_every_method_is_kept_with_the_gallery(walks, tmp_path, method):
    (first := Gallery(tmp_path / "people", method)).enroll_dataset(walks[:6:2])
    match = Gallery(tmp_path / "people").identify(walks[3])
    assert match == first.identify(walks[3]) and match.ranking[0][0] == walks.subjects[3]
    assert match.ranking != Gallery(tmp_path / "people", "default").identify(walks[3]).ranking


def test_real_walks(data):
    kgbd = load_dataset(data / "kgbd")
    assert (len(kgbd), len(set(kgbd.subjects))) == (821, 164)
    np.testing.assert_array_equal(kgbd[0].joint("pelvis")[0], [-0.0024, 0.1206, 2.3233])
    result = evaluate_reid(kgbd.filter(lambda row: 20 < int(row["subject"][-3:]) <= 44))
    assert result.trials.rank1 > 0.93 and result.trials.rank1 >= max(cue.rank1 for cue in result.cues.values())
    assert result.open_set.calibrated and result.open_set.false_accepts <= 0.03 and result.open_set.true_accepts > 0.5


def tilted(walk, degrees):
    return walk.replace(positions=walk.positions @ Rotation.from_euler("x", degrees, degrees=True).as_matrix())


def test_the_tilt_of_the_camera_does_not_change_a_template():
    walk, modality = simulate_walk(seconds=5), GaitModality()
    level, other = modality.template(walk), modality.template(tilted(walk, 20))
    for cue in ("proportions", "posture", "motion"):
        np.testing.assert_allclose(other[cue].mean(axis=0), level[cue].mean(axis=0), atol=0.02)


def test_a_released_template_from_a_tilted_camera_is_levelled_when_it_is_read(tmp_path, monkeypatch):
    walk = simulate_walk(seconds=5)
    heading = np.diff(walk.joint("pelvis")[[0, -1]], axis=0)[0]
    walk = walk.replace(positions=walk.positions @ Rotation.from_euler("y", np.arctan2(*heading[::2])).as_matrix())
    with monkeypatch.context() as released:
        released.setattr(GaitModality, "version", 1)
        released.setattr(features, "levelling_rotation", lambda *_: np.eye(3))
        released.setattr(features, "upright", dict)
        Gallery(tmp_path / "people").enroll("ann", tilted(walk, 20))
    gallery = Gallery(tmp_path / "people")
    stored, level = gallery.templates("ann")[0], GaitModality().template(walk)
    np.testing.assert_allclose(stored["posture"].mean(axis=0), level["posture"].mean(axis=0), atol=0.03)
    assert gallery.identify(walk).subject == "ann"


def test_a_walk_that_is_too_short_says_so(tmp_path):
    walk, gallery = simulate_walk(seconds=6), Gallery(tmp_path / "people")
    gallery.enroll("ann", walk)
    assert "too short" in gallery.identify(walk.between(0, 2)).notes[0] and not gallery.identify(walk).notes
