import numpy as np
import pytest

from body4d.surface.registration.rigid import motion, moved
from face4d.recognition.gallery import MATCHERS, FaceModality
from face4d.recognition.grid import spread_into_gaps, usual_grid
from face4d.recognition.lstm import GridLstm
from face4d.recognition.matchers.cascade import Cascade
from face4d.recognition.matchers.region_icp import RegionIcp, RigidIcp, cell_weights, gaps_between
from face4d.recognition.networks import NETWORKS, embedding, head_maps, weights_file
from face4d.recognition.spherical_map import drawn, usual_head
from sensors import Surface, SurfaceSequence
from sensors.models import free_face

PEOPLE = np.arange(5)


@pytest.fixture(scope="module")
def probes(film):
    return [FaceModality().template(film(person, [12, 18, 24], 9, {"mouthSmile": 0.4})) for person in PEOPLE]


@pytest.mark.parametrize("method", ["default", *(name for name in MATCHERS if name != "colour")])
def test_each_method_tells_people_apart(enrolled, probes, method):
    scores = FaceModality().comparison(method).fit(enrolled, PEOPLE).scores([*enrolled, *probes, {}])
    assert (scores[:5].argmax(axis=1) == PEOPLE).all()
    assert (scores[5:10].argmax(axis=1) == PEOPLE).sum() >= (5 if method in ("default", "icp", "lda") else 3)
    assert np.isnan(scores[10]).all()


def test_a_hand_and_a_turn_do_not_hide_who_it_is(enrolled, film):
    takes = [film(1, [0, 5], cover="mouth"), film(2, [50]), film(3, [-10, -5], cover="eye")]
    scores = (
        FaceModality().comparison("default").fit(enrolled, PEOPLE).scores(list(map(FaceModality().template, takes)))
    )
    assert scores.argmax(axis=1).tolist() == [1, 2, 3]


def test_the_rigid_part_decides_where_a_smile_raises_the_cheeks():
    def scan(person, smile):
        someone = free_face().random_person(person)
        points = someone.points(actions=someone.weights({"mouthSmile": smile}))
        cheeks = np.exp(-((np.abs(points[:, 0]) - 0.045) ** 2 + points[:, 1] ** 2) / 0.022**2) * (points[:, 2] > -0.08)
        surface = Surface(points + np.outer(smile * cheeks, [0, 0.002, 0.009]), someone.triangles)
        return FaceModality().template(SurfaceSequence([surface]))

    neutral, smiles = ([scan(person, smile) for person in PEOPLE] for smile in (0, 1))
    comparisons = (RegionIcp(), RigidIcp(), FaceModality().comparison("default"))
    whole, rigid, default = (comparison.fit(neutral, PEOPLE).scores(smiles) for comparison in comparisons)
    assert (default.argmax(axis=1) == PEOPLE).all()
    assert np.diag(rigid).mean() > np.diag(whole).mean() + 0.3


def test_a_short_list_ranks_everyone_and_takes_each_persons_best_template(enrolled, probes):
    cascade = Cascade([(0.5, MATCHERS["lda"])], [(1.0, MATCHERS["icp"])], kept=2)
    scores = cascade.fit(enrolled, np.array([0, 1, 2, 3, 0])).scores(probes)
    assert np.isfinite(scores).all()
    assert scores.argmax(axis=1).tolist() == [0, 1, 2, 3, 0]


@pytest.mark.parametrize("network", list(NETWORKS))
def test_a_network_gives_in_numpy_what_it_gave_in_torch(enrolled, network):
    torch = pytest.importorskip("torch")
    (prepare, run), head = NETWORKS[network], enrolled[0]
    weights = {name: torch.tensor(values).float() for name, values in np.load(weights_file(network)).items()}
    inputs = torch.tensor(prepare(head_maps(head["radii"][None], head["facing"][None])))
    vector = run(weights, inputs, torch.nn.functional)[0].numpy()
    np.testing.assert_allclose(embedding(network, head), vector / np.linalg.norm(vector), atol=1e-4)


def test_registration_undoes_a_known_motion():
    person = free_face().random_person(0)
    still, shifted = (
        drawn(
            moved(person.neutral, motion(size * np.array([0.03, -0.04, 0.02, 0.002, 0.003, -0.002]))), person.triangles
        )[0]
        for size in (0, 1)
    )
    template = {"radii": still, "facing": 1.0 * (usual_head().face & np.isfinite(still + shifted))}
    gaps, trust = gaps_between(
        shifted, cell_weights(template), RegionIcp().fit([template], PEOPLE[:1]).features_, PEOPLE[:1]
    )
    assert np.median(np.abs(gaps[trust > 0])) < 0.0002 < 0.001 < np.median(np.abs(still - shifted)[trust[0] > 0])


def test_frames_add_up_to_less_noise_and_a_clearer_answer(film):
    modality = FaceModality()
    reference, one, many = (modality.template(film(0, [0] * count, seed=count)) for count in (9, 1, 8))
    assert np.median(many["noise"][many["facing"] > 0.5]) < 0.2 * np.median(one["noise"][one["facing"] > 0.5])
    few, more = RegionIcp().fit([reference], PEOPLE[:1]).scores([one, many])[:, 0]
    assert more > few


def test_the_lstm_remembers_what_a_hand_now_hides(enrolled):
    grid, lstm = enrolled[0]["grid"], GridLstm()
    hidden = grid.copy()
    hidden[20:40, 8:32] = np.nan
    for frame in [grid] * 4 + [hidden] * 4:
        lstm.step(frame)
    gap, filled = np.isnan(hidden) & np.isfinite(grid) & (usual_grid().trust > 0), lstm.filled(hidden)
    assert np.abs(filled - grid)[gap].mean() < min(0.002, np.abs(spread_into_gaps(hidden) - grid)[gap].mean() / 2)
    assert np.array_equal(filled[np.isfinite(hidden)], hidden[np.isfinite(hidden)])
