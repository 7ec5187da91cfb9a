import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from body4d.explore import MotionEncoder, MotionIndex, audit, discover, embed
from sensors import InputError, SequenceDataset, load_dataset, save
from sensors.simulation import Person, one_after_another, simulate_action
from sensors.simulation.body import rotation

NAMES = ["kick", "bow", "clap", "kick", "clap", "bow", "bow", "kick", "clap"]


@pytest.fixture(scope="module")
def stream():
    return one_after_another([simulate_action(name, seed=seed) for seed, name in enumerate(NAMES)])


def test_one_example_labels_other_people(gestures):
    first = gestures.subjects == gestures.subjects[0]
    model = make_pipeline(MotionEncoder(), KNeighborsClassifier(1)).fit(
        list(gestures[first]), gestures.labels[first].astype(str)
    )
    assert model.score(list(gestures[~first]), gestures.labels[~first].astype(str)) > 0.85


def test_a_vector_ignores_place_and_size_and_its_company(gestures):
    clip = gestures[0]
    moved = clip.replace(positions=1.2 * clip.positions[..., ::-1] * [1, 1, -1] + [3, 0, 1])
    vectors = embed([clip, moved, gestures[5]]).vectors
    assert np.linalg.norm(vectors[0] - vectors[1]) < 0.05
    np.testing.assert_allclose(MotionEncoder().transform([clip])[0], vectors[0], atol=1e-5)


def test_search_finds_each_occurrence_on_the_recordings_clock(stream):
    recording, spans = stream
    # A long absence must not shift the times after it.
    late = recording.replace(times=recording.times + 60 * (recording.times > spans[2][1] + 0.5))
    found = MotionIndex([late]).search(simulate_action("kick", seed=20), top=3)
    middles = [np.mean(span) + 60 * (place > 2) for place, span in enumerate(spans) if NAMES[place] == "kick"]
    assert sorted((each.start + each.end) / 2 for each in found) == pytest.approx(middles, abs=0.5)
    tilted = recording.replace(positions=recording.positions @ rotation(0, np.array([15]))[0])
    assert MotionIndex([tilted]).search(tilted.between(*spans[0]))[0].distance < 0.25
    with pytest.raises(InputError, match="is 2D"):
        MotionIndex([late]).search(recording[:60].replace(positions=recording.positions[:60, :, :2]))


def test_discovered_movements_make_a_manifest(cli, stream, tmp_path):
    save(stream[0], tmp_path / "long.csv")
    records = cli(
        "discover", tmp_path / "long.csv", "-o", tmp_path / "out.csv", "--report", tmp_path / "a.html", "--json"
    ).records
    motifs = [next(r["motif"] for r in records if r["start"] <= np.mean(span) <= r["end"]) for span in stream[1]]
    assert len(set(zip(NAMES, motifs, strict=True))) == len(set(motifs)) == 3
    assert load_dataset(tmp_path / "out.csv")[0].duration == pytest.approx(
        records[0]["end"] - records[0]["start"], abs=0.1
    )
    assert len(discover(simulate_action("kick")).segments) == 1


def test_one_movement_repeated_is_one_motif():
    kicks = [simulate_action("kick", Person.average(), seed=seed) for seed in range(6)]
    assert [each.motif for each in discover(kicks).segments] == [0] * 6


def test_an_audit_finds_each_planted_fault(gestures):
    clips, labels, people = (
        [*gestures, gestures[3]],
        [*gestures.labels, gestures.labels[3]],
        [*gestures.subjects, "new"],
    )
    labels[7] = "kick" if labels[7] != "kick" else "bow"
    lost = clips[12].positions.copy()
    lost[::2] = np.nan
    clips[12] = clips[12].replace(positions=lost)
    leaping = clips[14].positions.copy()
    leaping[-3:] += [2, 0, 0]
    clips[14] = clips[14].replace(positions=leaping)
    splits = ["test" if place == 20 else "train" for place in range(len(clips))]
    dataset = SequenceDataset.from_sequences(
        clips, path=map(str, range(len(clips))), label=labels, subject=people, split=splits
    )
    found = {(each.path, each.kind) for each in audit(dataset).findings}
    tracking = {("12", "tracking"), ("14", "tracking")}
    assert found - {("14", "label")} == {("7", "label"), (str(len(gestures)), "duplicate"), ("20", "split"), *tracking}


def test_the_commands_take_a_folder_of_one_clip(cli, gestures, tmp_path):
    save(gestures[0], tmp_path / "data/one.csv")
    (record,) = cli("embed", tmp_path / "data", "--report", tmp_path / "map.html", "--json").records
    assert len(record["vector"]) == 128 and cli("audit", tmp_path / "data", "--json").records == []
    best = cli(
        "search", tmp_path / "data/one.csv", tmp_path / "data", "--joints", "left_wrist,right_wrist", "--json"
    ).records[0]
    assert best["distance"] < 0.5


def test_of_two_people_the_commands_say_whom_they_used(cli, tmp_path):
    bow = simulate_action("bow")
    save([bow, bow.replace(positions=bow.positions + 2, track=1)], pair := tmp_path / "pair.csv")
    assert cli("embed", pair).stderr.count("used track") == 1
    assert cli("search", pair, pair).stderr.count("used track") == 2
    assert "used track" not in cli("embed", pair, "--track", 1).stderr


def test_segments_keep_how_their_recordings_were_read(cli, stream, tmp_path):
    paths = [save(stream[0][:200], tmp_path / f"{name}.csv")[0] for name in "ab"]
    cli("discover", *paths, "--rate", 25, "-o", tmp_path / "out.csv")
    rows = load_dataset(tmp_path / "out.csv").rows
    assert {(row["path"], row["rate"]) for row in rows} == {("a.csv", 25), ("b.csv", 25)}
    cli("discover", paths[0], "-o", tmp_path / "out.eaf")
    assert load_dataset(tmp_path / "out.eaf").rows[0]["label"].startswith("motif")
