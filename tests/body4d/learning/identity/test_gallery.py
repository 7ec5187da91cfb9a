import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from body4d.learning.identity import TemplateGallery
from sensors import InputError


@pytest.fixture
def gallery(tmp_path, points):
    return TemplateGallery(tmp_path / "new folder" / "who #1 50%41.gallery", points)


def fill(gallery, take, people, takes=2, **options):
    gallery.add((f"p{who}", gallery.modality.template(take(who, n, **options))) for who in people for n in range(takes))


def query(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("people", [1, 2, 5, 30])
def test_the_enrolled_are_named_and_strangers_are_not(gallery, take, people):
    fill(gallery, take, range(people), takes=1)
    known, stranger = gallery.identify(take(0, 9)), gallery.identify(take(99))
    assert (known.subject, known.calibrated) == ("p0", True)
    assert stranger.subject is None and not stranger
    scores = [score for _, score in stranger.ranking]
    assert len(scores) == min(people, 10) and scores == sorted(scores, reverse=True)
    assert gallery.verify("P0", take(0, 9)) and not gallery.verify("p0", take(99))


def test_the_evidence_of_several_recordings_adds_up_but_not_that_of_copies(gallery, take):
    fill(gallery, take, range(20), takes=1, apart=0.6)
    probes = [[take(who, number, apart=0.6) for number in (1, 2, 3)] for who in range(20)]
    alone, together = ([gallery.identify(own[:count]).subject for own in probes] for count in (1, 3))
    assert together.count(None) < alone.count(None)
    assert all(subject in (None, f"p{who}") for who, subject in enumerate(together))
    assert gallery.identify(3 * probes[0][:1]) == gallery.identify(probes[0][0])
    with pytest.raises(InputError, match="nothing to search for"):
        gallery.identify([])


def test_a_forgotten_person_leaves_no_trace(gallery, tmp_path, points, take):
    fill(gallery, take, range(10))
    gallery.enroll("Zoë Secret", take(77), take(77, 1))
    fill(gallery, take, range(10, 20))
    row = points.template(take(77))["place"][0].tobytes()
    assert row in gallery.path.read_bytes()
    assert gallery.forget("ZOË SECRET") == 2
    content = gallery.path.read_bytes()
    assert row not in content and b"ecret" not in content
    assert os.listdir(gallery.path.parent) == [gallery.path.name]
    fill(never := TemplateGallery(tmp_path / "never", points), take, range(20))
    assert query(gallery.path, "SELECT * FROM learned") == query(never.path, "SELECT * FROM learned") != []
    with pytest.raises(InputError, match="nobody called"):
        gallery.forget("Zoë Secret")


def test_an_open_gallery_sees_what_others_change(gallery, points, take):
    fill(gallery, take, range(2))
    assert gallery.identify(take(1, 5)).subject == "p1"
    TemplateGallery(gallery.path, points).forget("p1")
    assert [name for name, _ in gallery.identify(take(1, 5)).ranking] == ["p0"]
    gallery.forget("p0")
    assert gallery.people() == []
    with pytest.raises(InputError, match="nobody in it"):
        gallery.identify(take(0))


def test_a_recording_is_enrolled_once_under_one_spelling(gallery, take):
    assert gallery.enroll("O'Neil; --", take(0)) == 1
    assert gallery.enroll(" o'neil; --", take(0), take(0, 1)) == 1
    assert [(person.subject, person.recordings) for person in gallery.people()] == [("O'Neil; --", 2)]


@pytest.mark.parametrize("spoil", ["DELETE FROM learned", "UPDATE learned SET model = x'00'"])
def test_what_was_learned_is_only_a_cache(gallery, points, take, spoil):
    fill(gallery, take, range(20))
    cached = TemplateGallery(gallery.path, points).identify(take(3, 7))
    query(gallery.path, spoil)
    assert TemplateGallery(gallery.path, points).identify(take(3, 7)) == cached


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_only_the_owner_can_read_it(gallery, take):
    gallery.enroll("ann", take(0))
    assert gallery.path.stat().st_mode & 0o077 == 0


def test_enrolments_at_once_are_all_kept(gallery, points, take):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda who: TemplateGallery(gallery.path, points).enroll(f"p{who}", take(who)), range(12)))
    assert [gallery.identify(take(who, 1)).subject for who in range(12)] == [f"p{who}" for who in range(12)]


def test_a_killed_enrolment_leaves_the_gallery_as_it_was(gallery, take):
    fill(gallery, take, range(3))
    before = gallery.path.read_bytes()
    dying = (
        "import os, sys, types, numpy\n"
        "from body4d.learning.identity.store import open_store\n"
        "with open_store(sys.argv[1], types.SimpleNamespace(name='points', version=1), 'write') as store:\n"
        "    store.add([('half', {'place': numpy.ones((50_000, 24))})], 'default')\n"
        "    os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", dying, gallery.path]).returncode == 9
    assert gallery.path.read_bytes() != before
    assert [person.subject for person in gallery.people()] == ["p0", "p1", "p2"]
    assert gallery.identify(take(2, 5)).subject == "p2"


def test_other_modalities_and_versions_are_refused(gallery, points, take):
    gallery.enroll("ann", take(0))
    other = type("Faces", (type(points),), {"name": "face"})()
    for action in (lambda g: g.identify(take(0)), lambda g: g.enroll("bob", take(1)), lambda g: g.forget("ann")):
        with pytest.raises(InputError, match="is a points gallery, and cannot be used for face"):
            action(TemplateGallery(gallery.path, other))
    later = TemplateGallery(gallery.path, type("Later", (type(points),), {"version": 2})())
    with pytest.raises(InputError, match="enrol everyone again"):
        later.identify(take(0))
    assert later.forget("ann") == 1
    query(gallery.path, "PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer body4d"):
        gallery.people()


def test_other_files_are_left_alone(tmp_path, points, take):
    (tmp_path / "walk.csv").write_text("time,head_x\n" * 20)
    query(tmp_path / "notes.db", "CREATE TABLE notes (text)")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(InputError, match="is not a body4d gallery"):
            TemplateGallery(path, points).enroll("ann", take(0))
        assert path.read_bytes() == before
    with pytest.raises(InputError, match="make one with `enroll`"):
        TemplateGallery(tmp_path / "absent", points).identify(take(0))
    assert not (tmp_path / "absent").exists()


def test_missing_features_are_bridged_and_never_help_a_stranger(gallery, take):
    fill(gallery, take, range(30))
    partial, lost = take(4, 9), np.arange(24) >= 16
    partial[:, lost] = np.nan
    assert gallery.identify(partial).ranking[0][0] == "p4"
    assert not any(gallery.identify(np.where(lost, np.nan, take(who))) for who in range(100, 150))
    with pytest.raises(InputError, match="too few cues in common"):
        gallery.identify(partial * np.nan)
