import numpy as np
import pytest

from body4d import ActionRecognizer, load_model
from sensors import DepthSequence, InputError, load, load_dataset, save
from sensors.pairing import depth_of, paired

LABELS = ("wave_right", "kick", "squat")


@pytest.fixture(scope="module")
def folder(act, film, tmp_path_factory):
    """Each take as a skeleton, as depth and as both, with a manifest of each. The last person is in a room."""
    root = tmp_path_factory.mktemp("takes")
    rows = []
    for person in range(4):
        for label in LABELS:
            name, skeleton = f"{label}{person}", act(label, person)
            depth = film(skeleton, room=0 if person == 3 else None)
            save(skeleton, root / f"{name}.csv")
            save(depth, root / f"{name}.b4d")
            save([skeleton, depth], root / f"{name}-both.b4d")
            rows.append((name, f"{label},{person},{'test' if person == 3 else 'train'}"))
    for manifest, header, files in (("depth", "path", "{0}.b4d"), ("two", "path,depth", "{0}.csv,{0}.b4d")):
        lines = [f"{header},label,subject,split", *(f"{files.format(name)},{rest}" for name, rest in rows)]
        (root / f"{manifest}.csv").write_text("\n".join(lines))
    return root


@pytest.fixture(scope="module")
def depth_model(cli, folder):
    assert cli("train", folder / "depth.csv", "-o", folder / "depth.model").exit_code == 0
    return folder / "depth.model"


def test_predict_takes_depth_and_names_what_it_cannot_take(cli, folder, depth_model):
    np.save(folder / "empty.npy", np.zeros((20, 120, 160), np.uint16))
    paths = [folder / name for name in ("kick3.b4d", "squat3-both.b4d", "kick3.csv", "empty.npy")]
    kick, squat, skeleton, empty = cli("predict", depth_model, *paths, "--json").records
    assert (kick["label"], squat["label"]) == ("kick", "squat")
    assert "the model takes depth, and this is a skeleton" in skeleton["error"]
    assert "no depth in any frame" in empty["error"]


def test_a_skeleton_model_refuses_depth(model, folder):
    with pytest.raises(InputError, match="takes skeletons, not depth"):
        model.predict([load(folder / "kick3.b4d")])


def test_evaluate_compares_methods_on_depth(cli, folder):
    page = folder / "report.html"
    (record,) = cli("evaluate", folder / "depth.csv", "--method", "default,srvf", "--report", page, "--json").records
    assert [method["accuracy"] for method in record["methods"]] == [1, 1]
    assert page.exists()


@pytest.mark.parametrize("view", ["dmm", "hon4d", "stop", "flow:silhouettes"])
def test_each_descriptor_works_alone(folder, view):
    data = load_dataset(folder / "depth.csv")
    assert ActionRecognizer("dtw", view).fit(data[:6]).score(data[6:9], LABELS) == 1


def test_views_that_do_not_fit_are_refused(folder):
    data = load_dataset(folder / "depth.csv")[:3]
    for view, message in (("dmm+occupancy", "do not share their frames"), ("bones", "for depth, choose from")):
        with pytest.raises(InputError, match=message):
            ActionRecognizer(view=view).fit(data)


def test_detect_spots_actions_in_a_room(act, film, cli, folder, depth_model):
    takes = [film(act(label, 5), room=1) for label in LABELS]
    frames = [take.raw(frame) for take in takes for frame in np.clip(range(-15, len(take) + 15), 0, len(take) - 1)]
    save(DepthSequence(frames, takes[0].camera, 10), folder / "stream.b4d")
    events = cli("detect", depth_model, folder / "stream.b4d", "--json").records
    assert [event["label"] for event in events] == list(LABELS)


def test_a_fused_model_takes_both_or_either(cli, folder):
    assert cli("train", folder / "two.csv", "-o", folder / "two.model").exit_code == 0
    assert type(load_model(folder / "two.model").views_).__name__ == "FusedViews"
    paths = [folder / name for name in ("kick3-both.b4d", "kick3.csv", "kick3.b4d")]
    records = cli("predict", folder / "two.model", *paths, "--json").records
    assert [record["label"] for record in records] == ["kick"] * 3
    assert ["alone" in " ".join(record["notes"]) for record in records] == [False, True, True]


def test_a_skeleton_carries_the_depth_of_its_own_span(folder):
    skeleton = load(folder / "squat0-both.b4d")
    assert depth_of(skeleton[4:9]).times == pytest.approx(skeleton.times[4:9])
    assert depth_of(load(folder / "squat0.csv")) is None
    with pytest.raises(InputError, match="no clock to match them by"):
        paired(skeleton, depth_of(skeleton)[:5].replace(timed=False))


def test_a_manifest_names_the_partner_of_either_file(folder):
    rows = ["kick0.b4d,,kick0.csv", "kick0.csv,45.5,", "kick0.csv,gone.b4d,"]
    (folder / "odd.csv").write_text("\n".join(["path,Depth,Skeleton", *rows]))
    data = load_dataset(folder / "odd.csv")
    assert (data[0].kind, depth_of(data[0]).kind, depth_of(data[1])) == ("skeleton", "depth", None)
    with pytest.raises(InputError, match=r"gone\.b4d"):
        data[2]
