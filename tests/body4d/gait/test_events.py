from dataclasses import replace

import numpy as np
import pytest

from benchmarks.force_plates import as_kinect, errors, invented, read_trials
from body4d.gait import analyse_gait, find_events
from body4d.temporal.signals import runs
from sensors import InputError, SkeletonSequence, load
from sensors.anatomy.joints import both_sides
from sensors.anatomy.proportions import middle
from sensors.core.arrays import lengths
from sensors.simulation import ACTIONS, STYLES, Person, simulate_action, simulate_gait


def assert_found(walk, seconds):
    """The events away from the ends are the true ones, in order and on time."""
    found = [(event.kind, event.side, event.time) for event in find_events(walk.sequence)]
    truth = [event for event in walk.events if 0.2 < event[2] < walk.sequence.duration - 0.2]
    found = [event for event in found if truth[0][2] - 0.07 < event[2] < truth[-1][2] + 0.07]
    assert [event[:2] for event in found] == [event[:2] for event in truth]
    assert np.mean([abs(ours[2] - true[2]) for ours, true in zip(found, truth, strict=True)]) < seconds


@pytest.mark.parametrize("style", STYLES)
def test_every_style_on_markers_and_on_a_kinect(style):
    assert_found(simulate_gait(style, seconds=8, rate=100, noise=0.0005, heels=True), 0.02)
    assert_found(simulate_gait(style, seconds=8), 0.025)


@pytest.mark.parametrize(
    "options",
    [
        {"person": Person.average(1.0)},
        {"person": replace(Person.average(), pace=0.3)},
        {"turn": 180},
        {"stand": 2},
        {"treadmill": True},
        {"rate": 15},
    ],
)
def test_children_slow_walkers_turns_stops_and_treadmills(options):
    assert_found(simulate_gait(seconds=12, **options), 0.025)


def test_events_are_finer_than_a_frame():
    assert_found(simulate_gait(seconds=8, rate=15, noise=0), 1 / 15 / 4)


@pytest.mark.parametrize("action", ACTIONS)
def test_other_movements_give_no_events(action):
    assert find_events(simulate_action(action)) == []


@pytest.fixture(scope="module")
def trials(data):
    return read_trials(data / "clinical-gait")


@pytest.mark.parametrize(("kinect", "limit"), [(False, 0.0105), (True, 0.02)])
def test_against_force_plates(trials, kinect, limit):
    rng = np.random.default_rng(0)
    chosen = [as_kinect(trial, rng) for trial in trials] if kinect else trials
    found = [find_events(trial.sequence) for trial in chosen]
    missed = np.abs(np.concatenate(list(map(errors, chosen, found))))
    kinds = np.array([event.kind for trial in chosen for event in trial.truth])
    assert np.isnan(missed).sum() <= kinect
    assert sum(map(invented, chosen, found)) == 0
    assert max(np.nanmean(missed[kinds == kind]) for kind in ("strike", "off")) < limit


def test_real_speed_is_that_of_the_hips_and_survives_centring(trials):
    ratios = []
    for trial in trials:
        sequence, analysis = trial.sequence, analyse_gait(trial.sequence)
        assert (analysis.mode == "treadmill") == (trial.name in ("treadmill_events", "subject01_walk1"))
        if analysis.mode == "overground":
            hips = middle(sequence.positions, sequence.layout, "hip")
            during = (sequence.times >= analysis.used[0].start) & (sequence.times <= analysis.used[-1].end)
            first, last = np.flatnonzero(during & np.isfinite(hips[:, 0]))[[0, -1]]
            speed = lengths(hips[last] - hips[first]) / (sequence.times[last] - sequence.times[first])
            assert analysis.summary["speed"] == pytest.approx(speed, rel=0.04)
            if len(ratios) == 6:
                continue
            centred = SkeletonSequence(
                sequence.positions - hips[:, None], sequence.joints, times=sequence.times, up="y"
            )
            ratios.append(analyse_gait(centred).summary["cadence"] / analysis.summary["cadence"])
    assert np.abs(np.array(ratios) - 1).max() < 0.04


def test_running_against_a_force_plate(data):
    analysis = analyse_gait(load(data / "clinical-gait/opensim-rajagopal/motion_capture_run.trc"))
    # The vertical force in grf_run.mot is over 20 N for 0.247 s at each step.
    assert analysis.running and analysis.summary["contact_time"] == pytest.approx(0.247, abs=0.02)


def test_events_from_the_file_or_the_plates_are_used_and_set_against_ours(data):
    walk = load(data / "plug-in-gait/RCH/dynamic/RCH.08.c3d")
    ours, stored, plates = (analyse_gait(walk, events=source) for source in ("detected", "File", "plates"))
    assert stored.events == list(walk.laboratory.events) and stored.event_source == "file"
    assert set(walk.laboratory.plate_events) < set(plates.events) and len(plates.events) == len(ours.events)
    for analysis in (stored, plates):
        assert analysis.summary["stance"] == pytest.approx(ours.summary["stance"], abs=1.5)
    assert [check.source for check in ours.event_checks if not check.agrees] == ["file"]


def test_a_table_of_strikes_moves_the_strides_and_shows_the_disagreement(tmp_path):
    walk, table = simulate_gait(seconds=6, noise=0.002), tmp_path / "events.csv"
    strikes = [(side, time + 0.06) for kind, side, time in walk.events if kind == "strike" and 0.3 < time < 5.7]
    table.write_text(
        "Time;Side;Event\n" + "".join(f"{time:.3f};{side.title()};Foot Strike\n" for side, time in strikes)
    )
    analysis = analyse_gait(walk.sequence, events=table)
    assert analysis.used[0].start == pytest.approx(strikes[0][1], abs=1e-3)
    assert len(analysis.event_checks) == len(strikes) and not any(check.agrees for check in analysis.event_checks)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,side,kind\n1,left,jump", "line 2"),
        ("time,side,kind\n99,left,off", "no event in that time"),
        ("a,b", "columns"),
    ],
)
def test_a_bad_table_of_events_says_what_is_wrong(tmp_path, text, cause):
    (table := tmp_path / "events.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        analyse_gait(simulate_gait(seconds=2).sequence, events=str(table))


@pytest.mark.parametrize("source", ["file", "plates"])
def test_events_that_a_recording_lacks_are_refused(source):
    with pytest.raises(InputError, match="--events"):
        analyse_gait(simulate_gait(seconds=2).sequence, events=source)


def test_legs_that_the_fit_exchanged_between_two_crossings_spoil_no_measure():
    walk = simulate_gait(seconds=8, noise=0, heading=90, heels=True)
    sequence = walk.sequence
    behind = (sequence.joint("left_ankle") - sequence.joint("right_ankle"))[:, 0] < 0
    first, after = runs(behind)[3]
    legs, positions = sequence.layout.indices(both_sides("knee", "ankle", "heel", "foot")), sequence.positions.copy()
    positions[first:after, legs] = positions[first:after][:, np.roll(legs, 4)]
    fitted = sequence.replace(positions=positions, uncertainty=np.full(sequence.seen.shape, 0.02))
    found, true = analyse_gait(fitted), analyse_gait(sequence)
    assert "legs confused" in found.left_out
    assert found.summary["cadence"] == pytest.approx(true.summary["cadence"], abs=1)
