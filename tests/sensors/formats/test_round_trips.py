from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from body4d import analyse_gait, reconstruct
from sensors import InputError, SkeletonSequence, load, load_tracks, save
from sensors.anatomy.laboratory import GaitEvent, Laboratory
from sensors.motion import ESTIMATED_SIZE
from sensors.simulation import filming, simulate_action, simulate_walk

CLIP = simulate_action("kick")
SUFFIXES = (".csv", ".c3d", ".trc", ".bvh")


def with_gaps(clip):
    positions = clip.positions.copy()
    positions[5:9, 3] = positions[20] = positions[:2, 0] = np.nan
    return clip.replace(positions=positions)


FORMS = {
    "plain": CLIP,
    "gaps": with_gaps(CLIP),
    "late start": CLIP.replace(times=2.5 + np.arange(len(CLIP)) / 100),
    "dropped frames": with_gaps(CLIP)[np.r_[:12, 17:30, 31:40]],
    "wall clock": CLIP.replace(times=1.7e9 + CLIP.times + np.random.default_rng(0).uniform(0, 0.01, len(CLIP))),
    "negative times": CLIP.replace(times=CLIP.times - 1),
    "one frame": CLIP[:1],
    "not metric": CLIP.replace(metric=False),
    "lying along z": CLIP.replace(positions=CLIP.positions[..., [0, 2, 1]] * [1, -1, 1]),
    "upside down": CLIP.replace(positions=CLIP.positions * [-1, -1, 1]),
    "own names": SkeletonSequence(CLIP.positions[:, :3], ["tail", "épaule", "sensor 2"], 30, units="m", up="y"),
}


def assert_same(read, written):
    assert (sorted(read.joints), read.metric) == (sorted(written.joints), written.metric)
    np.testing.assert_allclose(read.times, written.times, rtol=0, atol=1e-5)
    np.testing.assert_allclose(read.select(written.joints).positions, written.positions, rtol=0, atol=1e-5)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("form", FORMS)
def test_times_gaps_and_names_survive(tmp_path, form, suffix):
    save(FORMS[form], tmp_path / f"take{suffix}")
    assert_same(load(tmp_path / f"take{suffix}"), FORMS[form])


@given(st.sampled_from(SUFFIXES), st.lists(st.sampled_from([0.0, 0.0004, 0.02, 0.021, 0.3]), min_size=3, max_size=12))
def test_any_clock_survives(tmp_path_factory, suffix, steps):
    clip = CLIP[: len(steps) + 2].replace(times=np.cumsum([0, 0.02, *steps]))
    path = tmp_path_factory.mktemp("clock") / f"take{suffix}"
    save(clip, path)
    assert_same(load(path), clip)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_nobody_is_lost_and_nothing_is_overwritten(tmp_path, suffix):
    other = simulate_action("bow")[:15].replace(track=4)
    files = save([CLIP, other], tmp_path / f"two{suffix}")
    for read, written in zip([track for file in files for track in load_tracks(file)], [CLIP, other], strict=True):
        assert_same(read, written)
    with pytest.raises(InputError, match="already exists"):
        save(CLIP, files[0])


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    flat = SkeletonSequence(CLIP.positions[..., :2], CLIP.joints, 30, timed=False)
    save(flat, tmp_path / "flat.csv")
    assert_same(load(tmp_path / "flat.csv"), flat)
    assert not load(tmp_path / "flat.csv").timed
    with pytest.raises(InputError, match="2D"):
        save(flat, tmp_path / "flat.c3d")
    with pytest.raises(InputError, match="--rate"):
        save(CLIP.replace(timed=False), tmp_path / "take.trc")
    with pytest.raises(InputError, match=r"use .*\.bvh"):
        save(CLIP, tmp_path / "take.fbx")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_damaged_files_raise_only_input_errors(tmp_path, suffix):
    (path,) = save(FORMS["dropped frames"], tmp_path / f"take{suffix}")
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    path.write_bytes(whole[: len(whole) // 2 + 3])
    with pytest.raises(InputError, match="cut short"):
        load(path)
    refused = 0
    for _ in range(60):
        data = np.frombuffer(whole, np.uint8).copy()
        data[rng.integers(0, 3000, 4)] = rng.integers(0, 256 if suffix == ".c3d" else 128, 4)
        path.write_bytes(data.tobytes())
        try:
            load(path)
        except InputError:
            refused += 1
    assert refused


@pytest.fixture(scope="module")
def filmed():
    """A body fitted to a video of a walk towards the camera."""
    walk = simulate_walk(seconds=5, heading=0, heels=True, noise=0)
    return reconstruct(filming.filmed(walk, filming.camera_facing(walk.positions.mean(axis=(0, 1)), 0, 7), 0))


@pytest.mark.parametrize("suffix", [".csv", ".c3d", ".trc"])
@pytest.mark.parametrize("frames", [slice(None), np.r_[:40, 43:150]], ids=["steady", "dropped frames"])
def test_a_filmed_body_does_not_come_back_as_a_measured_one(tmp_path, filmed, suffix, frames):
    written = filmed[frames]
    read = load(*save(written, tmp_path / f"walk{suffix}"))
    assert_same(read, written)
    assert read.filmed and (read.centred, read.notes[-1]) == (written.centred, ESTIMATED_SIZE)
    if suffix != ".trc":
        np.testing.assert_allclose(read.uncertainty, written.uncertainty, atol=1e-5)
        np.testing.assert_allclose(read.viewpoints, written.viewpoints, atol=1e-5)
    found, wanted = (analyse_gait(walk).intervals for walk in (read, written))
    assert found.keys() == wanted.keys() and "step_length_asymmetry" not in found
    assert np.ptp(found["cadence"]) == pytest.approx(np.ptp(wanted["cadence"]), rel=0.1)


def test_each_person_in_a_table_keeps_their_own_camera(tmp_path, filmed):
    people = [filmed, filmed[20:60].replace(track=3, viewpoints=filmed.viewpoints[20:60] + 1, notes=())]
    read = {track.track: track for track in load_tracks(*save(people, tmp_path / "two.csv"))}
    for person in people:
        np.testing.assert_allclose(read[person.track].viewpoints, person.viewpoints, atol=1e-5)
    assert ESTIMATED_SIZE in read[0].notes and ESTIMATED_SIZE not in read[3].notes


def test_capitals_in_the_header_do_not_hide_the_camera(tmp_path, filmed):
    (path,) = save(filmed[:5], tmp_path / "walk.csv")
    path.write_text(path.read_text().replace("_", " ").title())
    assert load(path).filmed and ESTIMATED_SIZE in load(path).notes


def test_a_table_keeps_what_a_laboratory_recorded(tmp_path):
    walk = simulate_walk(seconds=2, heels=True)
    events = GaitEvent("strike", "left", 0.512), GaitEvent("a,=b", "", 0.6), GaitEvent("strike", "left", 1.5)
    markers, cup = walk.positions[:, :2] + 0.01, walk.joint("head") + 0.2
    laboratory = Laboratory(("C7", "=T 10"), walk.times, markers, events, events[:1], {"LLegLength": 900}, "Ann")
    (path,) = save(walk.replace(laboratory=replace(laboratory, objects={"cup": cup}))[3:], tmp_path / "walk.csv")
    assert_same(read := load(path), walk[3:])
    kept = read.laboratory
    assert (kept.labels, kept.plate_events, kept.measurements) == (("C7", "=T 10"), events[:1], {"LLegLength": 900})
    assert kept.events == (events[0], GaitEvent("a_=b", "", 0.6), events[2]) and "Ann" not in path.read_text()
    np.testing.assert_allclose(kept.markers, markers[3:], atol=1e-5)
    np.testing.assert_allclose(kept.objects["cup"], cup[3:], atol=1e-5)
