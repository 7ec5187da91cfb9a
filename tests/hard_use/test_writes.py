"""Each kind of write, cut short by a kill or a full disk in a process of its own."""

import errno
import gc
import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from body4d import Gallery, annotate_video, fit_body, joint_angles
from body4d.gait.norms.reference import published_reference
from body4d.rehab.scoring.results import Assessment
from body4d.rehab.visits import Visit
from body4d.reports.gait.angles import write_mot
from body4d.reports.page import Page
from sensors import (
    Camera,
    DepthSequence,
    InputError,
    SequenceDataset,
    SkeletonSequence,
    Surface,
    SurfaceSequence,
    load,
    save,
)
from sensors._runtime.files import atomic_path, visible_entries
from sensors.core.stream import Frame
from sensors.formats.tables.table import write_table
from sensors.formats.video.recorder import VideoRecorder
from sensors.simulation import simulate_action, simulate_walk
from tasks.app.storage.people import Person, write_people
from tools.fuzz.stored import fitted_walk

resource = pytest.importorskip("resource", reason="needs a limit on the size of files")
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
REFUSED = 3


def depth(seed):
    return DepthSequence(np.random.default_rng(seed).integers(500, 3000, (3, 48, 64)), Camera.nominal(64, 48), 30)


def cloud(seed):
    return SurfaceSequence([Surface(np.random.default_rng(seed).random((300, 3)))])


def intervals(seed):
    rows = [{"path": "a.mp4", "label": "wave", "start": start, "end": start + 1} for start in range(seed, 99)]
    return SequenceDataset(rows, None, "labels")


def reference(seed):
    return replace(published_reference(1 + seed, 1.7, True), sensor="markers")


@cache
def body():
    return fit_body(simulate_action("bow")[:20])


def annotated(path, seed):
    if not (video := path.parent.with_suffix(".mp4")).exists():
        with closing(VideoRecorder(video)) as recorder:
            recorder.append(Frame(0, colour=np.zeros((128, 72, 3), np.uint8)))
    points = np.random.default_rng(seed).random((2, 33, 3))
    track = SkeletonSequence(points, "mediapipe", 30).replace(
        pixels=70 * points[..., :2], camera=Camera.nominal(72, 128)
    )
    annotate_video(video, path, overwrite=True, tracks=[track])


def saving(make):
    return lambda path, seed: save(make(seed), path, overwrite=True)


WRITES = {
    **{f"a.{end}": saving(lambda seed: simulate_action("bow", seed=seed)) for end in "b4d csv c3d trc bvh".split()},
    **dict.fromkeys(("a.ply", "a.obj"), saving(cloud)),
    "frames": saving(depth),
    "table.csv": lambda path, seed: write_table(path, ["seed"], [[seed]] * 1000),
    **dict.fromkeys(("a.html", "a.pdf"), lambda path, seed: Page(str(seed), []).save(path)),
    **dict.fromkeys(("a.eaf", "a.boris", "manifest.csv"), saving(intervals)),
    "a.mp4": annotated,
    "a.mot": lambda path, seed: write_mot(joint_angles(fitted_walk(seed)), path),
    "reference.json": lambda path, seed: reference(seed).save(path),
    "a.visit": lambda path, seed: Visit(str(seed), Assessment(None, "nobody moved")).save(path),
    "people.json": lambda path, seed: write_people(path, [Person(str(seed))] * 50),
    **dict.fromkeys(("body.glb", "body.npz", "body.bvh"), lambda path, seed: body().save(path, overwrite=True)),
}


def contents(folder):
    return {path: contents(path) if path.is_dir() else path.read_bytes() for path in visible_entries(folder)}


def status_of(work, room=None, killed=False):
    """Run `work` in a copy of this process, where a file that passes `room` bytes kills it or gives an error."""
    if not (child := os.fork()):
        # The parent's garbage may own threads, which are not here to be joined.
        gc.freeze()
        status = 1
        try:
            if room is not None:
                signal.signal(signal.SIGXFSZ, signal.SIG_DFL if killed else signal.SIG_IGN)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            work()
            status = 0
        except InputError:
            status = REFUSED
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.parametrize("name", [*WRITES, "a.model"])
def test_the_old_file_outlives_a_full_disk_and_a_kill(tmp_path, model, name):
    write, path = WRITES.get(name, lambda path, _: model.save(path)), tmp_path / name
    write(path, 0)
    before = contents(tmp_path)
    assert status_of(lambda: write(path, 1), 500) == REFUSED
    assert list(tmp_path.iterdir()) == [path]
    assert status_of(lambda: write(path, 1), 500, killed=True) == -signal.SIGXFSZ
    assert contents(tmp_path) == before
    assert len(list(tmp_path.iterdir())) > 1 and status_of(lambda: write(path, 1)) == 0
    assert list(tmp_path.iterdir()) == [path]


def test_tidying_spares_writers_that_live_and_those_of_other_machines(tmp_path):
    others = [tmp_path / name for name in (".partial-body4d-00000000-999999999-abcdefgh.csv", ".partial-mine")]
    with atomic_path(tmp_path / "slow.csv") as partial:
        for other in others:
            other.touch()
        assert status_of(lambda: write_table(tmp_path / "quick.csv", ["a"], [[1]])) == 0
        assert all(map(Path.exists, [partial, *others]))


def test_tidying_spares_a_writer_that_has_been_idle_for_weeks(tmp_path, monkeypatch):
    with atomic_path(tmp_path / "slow.csv") as partial:
        monkeypatch.setattr("time.time", lambda: 1e11)
        assert status_of(lambda: write_table(tmp_path / "quick.csv", ["a"], [[1]])) == 0
        assert partial.exists()


@pytest.mark.parametrize("use", ["a file added", "copied", "its place taken"])
def test_tidying_spares_an_old_folder_that_the_user_has_put_to_use(tmp_path, use):
    save(depth(0), frames := tmp_path / "frames")

    def die_in_the_swap(event, _):
        if event == "os.rename" and not frames.exists():
            os._exit(9)

    assert status_of(lambda: sys.addaudithook(die_in_the_swap) or save(depth(1), frames, True)) == 9
    (old,) = visible_entries(tmp_path)
    if use == "its place taken":
        frames.mkdir()
    else:
        shutil.copytree(old, frames)
    if use == "copied":
        old = shutil.copytree(old, old.with_name(f"{old.name} copy"))
    elif use == "a file added":
        (old / "notes.txt").write_text("mine")
    before = contents(old)
    assert status_of(lambda: write_table(tmp_path / "next.csv", ["a"], [[1]])) == 0
    assert before and contents(old) == before


@pytest.mark.parametrize("step", range(7))
def test_a_kill_while_a_folder_is_replaced_leaves_no_half(tmp_path, step):
    save(depth(0), tmp_path / "frames")
    (tmp_path / "frames/.notes").write_text("mine")
    steps = iter(range(99))

    def die_at_step(event, _):
        if event in ("os.rename", "os.remove") and next(steps) == step:
            os._exit(9)

    assert status_of(lambda: sys.addaudithook(die_at_step) or save(depth(1), tmp_path / "frames", True)) == 9
    left = [[frame.raw().tolist() for frame in load(folder)] for folder in visible_entries(tmp_path)]
    whole = [[frame.raw().tolist() for frame in depth(seed)] for seed in (0, 1)]
    assert left and all(frames in whole for frames in left)
    assert any((folder / ".notes").exists() for folder in visible_entries(tmp_path))
    assert status_of(lambda: write_table(tmp_path / "next.csv", ["a"], [[1]])) == 0
    assert sorted(os.listdir(tmp_path)) == ["frames", "next.csv"] and (tmp_path / "frames/.notes").read_text() == "mine"
    assert [frame.raw().tolist() for frame in load(tmp_path / "frames")] in whole


def test_a_folder_that_cannot_be_replaced_is_put_back(tmp_path, monkeypatch):
    save(depth(0), tmp_path / "frames")
    before, rename = contents(tmp_path), Path.rename

    def failing(self, target):
        if self.name.startswith(".partial"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(self, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(InputError, match="No space"):
        save(depth(1), tmp_path / "frames", overwrite=True)
    assert contents(tmp_path) == before


def test_view_replaces_its_own_page_unasked_and_no_other(cli, gestures, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(gestures[0], "index.csv")
    assert cli("view", "index.csv").exit_code == cli("view", "index.csv").exit_code == 0
    Page("Gait report", []).save("index.html")
    assert "another page" in cli("view", "index.csv").stderr
    assert cli("view", "index.csv", "--force").exit_code == 0
    Path("index.html").write_text("<p>Mine")
    assert (cli("view", "index.csv").exit_code, Path("index.html").read_text()) == (1, "<p>Mine")


def test_a_pipe_or_device_is_never_replaced_by_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(InputError, match="device"), atomic_path(pipe):
        pass
    assert pipe.is_fifo()


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("room", [0.1, 0.6, 0.95])
def test_a_gallery_stays_whole_when_enrolling_or_forgetting_is_cut_short(tmp_path, room, killed):
    walks, path = [simulate_walk(seconds=6, seed=seed) for seed in range(3)], tmp_path / "people"
    for name, walk in zip(("ann", "bob"), walks, strict=False):
        Gallery(path).enroll(name, walk)
    room = int(room * path.stat().st_size)
    status = status_of(lambda: Gallery(path).enroll("eve", walks[2]), room, killed)
    assert status == (-signal.SIGXFSZ if killed else REFUSED)
    assert [person.subject for person in Gallery(path).people()] in (["ann", "bob"], ["ann", "bob", "eve"])
    assert status_of(lambda: Gallery(path).forget("bob"), room // 2, killed) in (0, REFUSED, -signal.SIGXFSZ)
    for person in Gallery(path).people():
        walk = walks[("ann", "bob", "eve").index(person.subject)]
        assert Gallery(path).identify(walk).ranking[0][0] == person.subject


def test_two_processes_that_start_a_gallery_at_once_lose_nobody(tmp_path):
    script = (
        "import sys; from body4d import Gallery; from sensors.simulation import simulate_walk\n"
        "walks = {seed: simulate_walk(seconds=6, seed=int(seed)) for seed in sys.argv[2]}\n"
        "print(flush=True); sys.stdin.read()\n"
        "for seed, walk in walks.items(): Gallery(sys.argv[1]).enroll(seed, walk)"
    )
    pipes, path = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}, tmp_path / "people"
    with (
        subprocess.Popen([sys.executable, "-c", script, path, "012"], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", script, path, "345"], **pipes) as second,
    ):
        first.stdout.readline(), second.stdout.readline()
        first.stdin.close(), second.stdin.close()
    assert (first.returncode, second.returncode) == (0, 0)
    found = [Gallery(path).identify(simulate_walk(seconds=6, seed=seed)).ranking[0][0] for seed in range(6)]
    assert found == list("012345")
