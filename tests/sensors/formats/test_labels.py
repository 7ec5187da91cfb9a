"""Interval labels from ELAN and BORIS."""

import json
import os
from xml.etree.ElementTree import parse

import pytest

from sensors import InputError, SequenceDataset, load_dataset, load_recordings, save
from sensors.simulation import simulate_walk

EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT FORMAT="3.0"><HEADER TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/study/sound.wav" MIME_TYPE="audio/x-wav"/>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/study/take%201.mp4" MIME_TYPE="video/mp4" TIME_ORIGIN="500"/></HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="1000"/>
<TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="1500"/><TIME_SLOT TIME_SLOT_ID="unaligned"/></TIME_ORDER>
<TIER TIER_ID="turn" PARTICIPANT="P1">{}{}</TIER><TIER TIER_ID="phase" PARENT_REF="turn">{}</TIER>
</ANNOTATION_DOCUMENT>"""
ANNOTATION = (
    '<ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="{}" TIME_SLOT_REF2="{}">'
    "<ANNOTATION_VALUE>{}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"
)
MANIFEST = "path,label,subject,start,end\ntake 1.csv,a<&>é,P1,0,1\ntake 1.csv,b,P1,0.5,1.25\ntake 2.csv,b,,1,2\n"


@pytest.fixture
def folder(tmp_path):
    for name in ("take 1.csv", "take 2.csv"):
        save(simulate_walk(seconds=2.5), tmp_path / name)
    return tmp_path


def intervals(dataset):
    return sorted((r["path"][-10:], r["label"], r["start"], r["end"], r.get("subject")) for r in dataset.rows)


def test_elan_labels_find_the_recording_beside_them(folder):
    spans = (("a", "b", " walk "), ("b", "c", ""), ("a", "unaligned", "stroke"))
    (path := folder / "study.eaf").write_text(EAF.format(*(ANNOTATION.format(*span) for span in spans)))
    expected = [("take 1.csv", "turn", 1.5, 2, "P1"), ("take 1.csv", "walk", 0.5, 1.5, "P1")]
    assert (
        intervals(load_dataset(path)) == intervals(load_dataset(folder)) == intervals(load_recordings(path)) == expected
    )
    assert load_dataset(path)[0].times[[0, -1]] == pytest.approx([0.5, 1.5])


def test_boris_states_over_two_files_in_turn(folder):
    files = ["D:\\videos\\take 1.mp4", "D:\\videos\\take 2.mp4"]
    events = [
        [time, "P1", code, "", ""]
        for time, code in ((13, "walk"), (10, "walk"), (11, "walk"), (14, "walk"), (12, "trip"))
    ]
    observation = {"file": {"1": files}, "media_info": {"length": dict.fromkeys(files, 2.5)}, "time offset": 10}
    kinds = {"0": {"code": "walk", "type": "State event"}, "1": {"code": "trip", "type": "Point event"}}
    project = {"behaviors_conf": kinds, "observations": {"first": observation | {"events": events}}}
    (path := folder / "study.boris").write_text(json.dumps(project))
    assert intervals(load_dataset(path)) == [("take 1.csv", "walk", 0, 1, "P1"), ("take 2.csv", "walk", 0.5, 1.5, "P1")]
    del events[0]
    path.write_text(json.dumps(project))
    with pytest.raises(InputError, match="'walk' of 'first' never stops"):
        load_dataset(path)


def test_the_table_of_aggregated_events_that_boris_exports(folder):
    header = "Observation id\tMedia file name\tSubject\tBehavior\tBehavior type\tStart (s)\tStop (s)\n"
    rows = "1\ttake 1.csv\tP1\twalk\tSTATE\t0.5\t1.5\n1\ttake 1.csv\tP1\ttrip\tPOINT\t1\t1\n"
    (folder / "events.tsv").write_text(header + rows)
    assert intervals(load_dataset(folder / "events.tsv")) == [("take 1.csv", "walk", 0.5, 1.5, "P1")]


@pytest.mark.parametrize(("name", "count"), [("labels.eaf", 2), ("labels.boris", 1), ("manifest.csv", 1)])
def test_labels_come_back_from_each_format(folder, name, count):
    (folder / "list.csv").write_text(MANIFEST, encoding="utf-8")
    labels = load_dataset(folder / "list.csv")
    assert len(files := save(labels, folder / "out" / name)) == count
    assert intervals(read := load_dataset(folder / "out")) == intervals(labels)
    assert sorted(map(len, read)) == sorted(map(len, labels))
    if name.endswith(".eaf"):
        assert [tier.get("TIER_ID") for tier in parse(files[0]).iter("TIER")] == ["P1", "P1 2"]
    with pytest.raises(InputError, match="already exists"):
        save(labels, folder / "out" / name)


def test_convert_turns_one_form_of_labels_into_another(folder, cli):
    (folder / "list.csv").write_text(MANIFEST, encoding="utf-8")
    assert cli("convert", folder / "list.csv", folder / "a.boris").exit_code == 0
    assert cli("convert", folder / "a.boris", folder / "back.csv").exit_code == 0
    assert intervals(load_dataset(folder / "back.csv")) == intervals(load_dataset(folder / "list.csv"))


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such file names")
@pytest.mark.parametrize("name", ["50%20 é.mp4", "a\x1b.mp4"])
def test_elan_links_a_recording_of_any_name(tmp_path, name):
    (tmp_path / name).touch()
    rows = [{"path": str(tmp_path / name), "label": "wave", "start": 0, "end": 1}]
    (labels,) = save(SequenceDataset(rows, None, "labels"), tmp_path / "a.eaf")
    assert load_dataset(labels).rows[0]["path"] == str(tmp_path / name)
