import numpy as np
import pytest

from body4d import OnlineRecognizer
from face4d import ExpressionRecognizer, FaceEventDetector, analyse_expression, measure_face
from face4d.expression.analysis import episodes
from face4d.expression.geometry.dense import dense_geometry
from face4d.expression.measurement.height_map import cell_places, mean_heights, used_cells
from sensors import DepthSequence, InputError, Surface, SurfaceSequence, load
from sensors.models import free_face


@pytest.fixture(scope="module")
def smile(act):
    return act("happiness")


def test_a_stream_gives_its_episodes_units_and_events(act, depth_model):
    take = act("surprise", "neutral", "happiness", pause=(0.6, 0.9))
    spans = [span for span in take.spans if span[0] != "neutral"]
    curves = analyse_expression(take.depth)
    np.testing.assert_allclose([(e.onset, e.offset) for e in curves.episodes], [span[1:] for span in spans], atol=0.2)
    assert depth_model.predict(curves.episode_clips()).tolist() == ["surprise", "happiness"]
    for unit, action in (("AU12", "mouthSmileLeft"), ("AU26", "jawOpen")):
        true = take.scene.actions[:, take.scene.action_names.index(action)]
        assert np.corrcoef(curves.units[unit], true)[0, 1] > 0.9
    assert [event.label for event in OnlineRecognizer(depth_model).detect(take.depth)] == ["surprise", "happiness"]


def test_a_mannequin_that_turns_from_profile_makes_no_expression(data):
    frames = load(data / "mannequin" / "depth")[::2]
    assert analyse_expression(frames).episodes == analyse_expression(frames[28:29]).episodes == []


def test_a_faint_expression_is_magnified(act, depth_model):
    assert depth_model.predict([act("happiness", intensity=0.3).depth]) == "happiness"


def test_a_hand_over_the_mouth_is_reported_and_is_no_expression(act, depth_model):
    hidden = act("surprise", cover="mouth").depth
    assert depth_model.predict([hidden]) == "surprise"
    assert "the mouth was hidden" in depth_model.views_.notes(hidden)[-1]
    assert np.isnan(analyse_expression(hidden).units["AU12"]).all()
    passing = measure_face(act("neutral", "neutral", cover="passing").depth)
    assert list(OnlineRecognizer(depth_model).detect(passing)) == []


def test_blank_frames_are_lost_and_a_blank_clip_has_no_face(smile, depth_model):
    frames = np.array([smile.depth.raw(frame) for frame in range(0, len(smile.depth), 2)])
    frames[[9, 10]] = 0
    broken = DepthSequence(frames, smile.depth.camera, 15)
    assert depth_model.predict([broken]) == "happiness"
    assert depth_model.views_.notes(broken) == [f"the face was lost in 2 of {len(frames)} frames"]
    with pytest.raises(InputError, match="no face"):
        depth_model.predict([broken[9:11]])


def test_a_given_neutral_face_serves_a_clip_of_the_apex_alone(smile, act, depth_model):
    middle = np.mean(smile.spans[0][1:])
    apex, rest = smile.depth.between(middle - 0.1, middle + 0.1), act("neutral", seed=1).depth[:8]
    assert depth_model.with_neutral(rest).predict([apex]) == "happiness"
    assert analyse_expression(apex, rest).units["AU12"].min() > 0.4


def test_meshes_need_no_correspondence(smile, depth_model):
    person, rng, meshes = free_face().random_person(3), np.random.default_rng(0), []
    for actions in smile.scene.actions[::6]:
        order = rng.permutation(len(person.neutral))
        meshes.append(Surface(person.points(actions=actions)[order], np.argsort(order)[person.triangles]))
    assert depth_model.predict([SurfaceSequence(meshes, 5)]) == "happiness"


def test_single_scans_are_learned(depth_clips, smile):
    model = ExpressionRecognizer().fit([clip[len(clip) // 2] for clip in depth_clips], depth_clips.labels)
    assert model.predict([smile.depth[len(smile.depth) // 2]]) == "happiness"


def test_the_scalar_field_is_zero_at_rest_and_lies_where_the_face_moved():
    geometry, rest = dense_geometry(), 1000 * np.nan_to_num(mean_heights()[used_cells()])[:, None]
    bump = 3 * np.exp(-np.square((cell_places() - (0, -0.04)) / 0.008).sum(axis=1))[:, None]
    field = geometry.scalar_field(np.array([rest, rest + 5, rest + bump]), rest)
    assert field[:2].max() < 0.01
    # The curves start upwards and go round, so those across the mouth are in the middle.
    assert field[2].max() > 1
    assert field[2].argmax() / field.shape[1] == pytest.approx(0.5, abs=0.1)


def test_episodes_of_a_known_curve():
    times = np.arange(300) / 30
    curve = np.interp(times, [1, 2, 3, 5, 5.5, 7, 8, 8.05, 8.1], [0, 4, 0, 0, 2, 0, 0, 3, 0])
    np.testing.assert_allclose(episodes(times, curve, 0.1), [(1.1, 2, 2.9, 4), (5.05, 5.5, 6.85, 2)], atol=0.05)
    assert episodes(times, curve / 50, 0.1) == []


def test_a_real_head_that_is_first_seen_in_profile_is_not_fitted_with_a_smile(data):
    motion = measure_face(load(data / "mannequin/depth")[:56:2])
    assert motion.actions[-6:, motion.action_names.index("mouthSmileLeft")].max() < 0.25
    assert list(FaceEventDetector().follow(load(data / "mannequin/depth")[:56:2])) == []


@pytest.mark.parametrize("frames", [slice(0, 40), slice(30, 90)])
def test_a_real_head_that_only_turns_has_no_episode(data, frames):
    assert analyse_expression(load(data / "mannequin/depth")[frames]).episodes == []
