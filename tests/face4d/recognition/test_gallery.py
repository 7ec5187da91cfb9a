import numpy as np
import pytest

from body4d.learning.identity.matcher import Matcher
from face4d import FaceGallery, FaceWatcher, evaluate_faces
from face4d.recognition.gallery import FaceModality
from sensors import DepthSequence, InputError, SurfaceSequence, load_dataset, save
from sensors.models import free_face

NAMES = ["ann", "bo", "cy"]


@pytest.fixture
def gallery(tmp_path, enrolled):
    gallery = FaceGallery(tmp_path / "faces.gallery")
    gallery.add(zip(NAMES, enrolled, strict=False))
    return gallery


def joined(*takes):
    return DepthSequence([take.raw(frame) for take in takes for frame in range(len(take))], takes[0].camera, 10)


def watched(watcher, stream):
    sightings = [sighting for frame in range(len(stream)) for sighting in watcher.push(stream, frame)]
    return [(sighting.event, sighting.subject) for sighting in sightings + watcher.finish()]


def test_depth_and_scans_are_named_and_strangers_are_not(gallery, film):
    reopened, turned = FaceGallery(gallery.path), film(1, [20], 7)
    assert reopened.identify(turned).subject == "bo"
    assert reopened.identify(SurfaceSequence([free_face().random_person(2).surface()])).subject == "cy"
    assert reopened.verify("Bo", turned)
    assert not reopened.verify("ann", turned)
    reopened.forget("bo")
    assert reopened.identify(turned).subject is None


def test_a_gallery_of_one_keeps_strangers_out(tmp_path, enrolled, film):
    gallery = FaceGallery(tmp_path / "one.gallery")
    gallery.add([("ann", enrolled[0])])
    assert [gallery.search(template).subject for template in enrolled[1:]] == [None] * 4
    assert gallery.identify(film(0, [15], 7)).subject == "ann"


def test_a_full_gallery_refuses_more_and_stays_as_it_was(gallery, enrolled):
    gallery.modality.most_templates = 4
    with pytest.raises(InputError, match="limit of 4 recordings"):
        gallery.add(zip(["di", "ed"], enrolled[3:], strict=True))
    assert len(gallery.people()) == 3


def test_bad_input_is_named(gallery, film):
    still = film(0, [0])
    photograph = np.where(still.raw() > 0, 1000, 0)
    for recording, cause in (
        (DepthSequence(still.raw()), "intrinsics"),
        (DepthSequence(still.raw() // 10, still.camera), "--units"),
        (DepthSequence(photograph, still.camera), "no face"),
        (DepthSequence(0 * photograph, still.camera), "no face"),
    ):
        with pytest.raises(InputError, match=cause):
            gallery.identify(recording)
    with pytest.raises(InputError, match="choose from default, lda"):
        FaceGallery(gallery.path, "dtw")


def test_two_faces_are_not_enrolled_and_the_nearer_is_identified(gallery, film):
    near, far = film(0, [0], 5), film(1, [0], 6).raw()
    camera = type(near.camera)(360, 180, 500, 500, 130, 90)
    both = DepthSequence(np.hstack([near.raw(), far + 40 * (far > 0)]), camera)
    match = gallery.identify(both)
    assert match.ranking[0][0] == "ann"
    assert "several faces" in match.notes[0]
    with pytest.raises(InputError, match="two faces"):
        gallery.enroll("di", both)


def test_stills_that_are_given_as_one_recording_are_remarked_on(gallery, film):
    stills, turn = (film(0, yaws).replace(timed=False) for yaws in ([-25, 0, 25], [-4, 0, 4]))
    assert "separate stills" in gallery.identify(stills).notes[0]
    assert gallery.identify(turn).notes == []


def test_nobody_is_verified_on_the_strength_of_anothers_likeness(enrolled, film):
    matcher = Matcher.of(modality := FaceModality(), "default").fit(enrolled, np.arange(5))
    (scores,) = matcher.scores([modality.template(film(2, [5], 3))])
    assert np.delete(scores, 2).max() < matcher.claim_threshold < 0 < scores[2]


def test_another_method_never_raises_the_best_score(gallery, enrolled):
    for template in enrolled[2:]:
        assert FaceGallery(gallery.path, "grid").search(template).score < gallery.search(template).score + 0.01


def test_watching_learns_the_known_and_never_a_stranger_who_takes_their_place(gallery, film):
    stream = joined(film(0, np.r_[[0] * 6, 5:50:5, [45] * 8], 7), film(4, np.r_[45:-45:-6], 8))
    events = watched(FaceWatcher(gallery, learn=True), stream)
    assert events == [("seen", "ann"), ("learned", "ann"), ("left", "ann"), ("seen", None), ("left", None)]
    assert [person.recordings > 1 for person in gallery.people()] == [True, False, False]
    assert gallery.identify(film(4, [40], 9)).subject is None


def test_watching_learns_only_when_asked(gallery, film):
    assert watched(FaceWatcher(gallery), joined(film(0, np.r_[0:50:3], 7))) == [("seen", "ann"), ("left", "ann")]
    assert gallery.people()[0].recordings == 1


def test_the_commands(cli, tmp_path, film):
    people, gallery = tmp_path / "people", tmp_path / "faces.gallery"
    for person, name in enumerate(NAMES[:2]):
        for take in (0, 1):
            (people / name).mkdir(parents=True, exist_ok=True)
            save(film(person, [15 * take], take), people / name / f"{take}.b4d")
    save(film(1, [-10, -8, -6], 7), visitor := tmp_path / "visitor")
    assert cli("face", "enroll", gallery, people, "--json").records[0]["people"] == 2
    result = cli("face", "identify", gallery, tmp_path / "absent.png", visitor, "--json")
    assert (result.exit_code, "error" in result.records[0], result.records[1]["subject"]) == (1, True, "bo")
    assert cli("face", "verify", gallery, "bo", visitor, "--method", "curves", "--json").records[0]["accepted"]
    seen, left = cli("face", "watch", gallery, visitor, "--json").records
    assert (seen["event"], seen["subject"], left["event"]) == ("seen", "bo", "left")
    (record,) = cli("face", "evaluate", people, "--report", tmp_path / "page.html", "--json").records
    assert (record["rank1"], record["map"], len(record["cues"])) == (1, 1, 4)
    assert "CMC" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_forgetting_several_people_learns_once(cli, gallery, enrolled, monkeypatch):
    fit, sizes = Matcher.fit, []
    monkeypatch.setattr(Matcher, "fit", lambda *given: (sizes.append(len(given[1])), fit(*given))[1])
    result = cli("face", "forget", gallery.path, "ann", "Bo", "nobody", "bo", "--json")
    assert [record.get("recordings") for record in result.records] == [1, 1, None, None]
    assert FaceGallery(gallery.path).search(enrolled[2]).subject == "cy"
    assert sizes == [1]


def test_real_faces(data):
    faces = load_dataset(data / "rap3df" / "v1")
    some = faces.filter(lambda row: row["subject"] in sorted(set(faces.subjects))[:16:2])
    assert evaluate_faces(some, method="icp", open_set=False).trials.rank1 > 0.8
