"""Real processes, and a real Dask scheduler with two workers, all on loopback."""

import json
import os
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest

from body4d import ActionRecognizer, evaluate
from body4d.learning import training
from body4d.temporal import DtwClassifier, pairwise
from sensors import InputError, load_dataset, save
from sensors._runtime import dask_cluster, workers
from sensors._runtime.dask_cluster import cluster
from sensors._runtime.workers import parallel_map

pytest.importorskip("distributed")


def dying_once(marker):
    """A function whose first worker to get item 3 is killed."""
    parent = os.getpid()

    def square(number):
        if number == 3 and os.getpid() != parent and not marker.exists():
            marker.touch()
            psutil.Process().kill()
        return number**2, os.getpid()

    return square


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setenv("BODY4D_THREADS", "2")
    monkeypatch.setattr(workers, "WORTH_PROCESSES", 0)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """The address of a scheduler whose two workers run in another folder, and are restarted if they die."""
    folder = tmp_path_factory.mktemp("dask")
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", str(file := folder / "scheduler.json")]
    commands = (["scheduler", "--port", "0"], ["worker", "--nworkers", "2", "--nthreads", "1"])
    started = [
        psutil.Popen([sys.executable, "-m", "dask", *command, *shared], cwd=folder, stderr=subprocess.DEVNULL)
        for command in commands
    ]
    try:
        for _ in range(1200):
            if file.exists() and file.read_text().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with pytest.importorskip("distributed").Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address
    finally:
        for process in started:
            for each in [*process.children(recursive=True), process][::-1]:
                each.kill()
            process.wait()


def test_short_work_stays_in_this_process(monkeypatch):
    monkeypatch.setenv("BODY4D_THREADS", "2")
    assert set(parallel_map(lambda _: os.getpid(), range(20), 20)) == {os.getpid()}


def test_processes_keep_the_order_and_outlive_a_killed_one(eager, tmp_path):
    squares, places = zip(*parallel_map(dying_once(tmp_path / "died"), range(12), 12), strict=True)
    assert squares == tuple(number**2 for number in range(12))
    assert (tmp_path / "died").exists() and os.getpid() in places


def test_what_cannot_be_sent_runs_here(eager):
    lock = threading.Lock()
    assert list(parallel_map(lambda number: lock and number, range(3), 3)) == [0, 1, 2]


def test_a_script_needs_no_main_guard_and_the_local_cluster_is_private(tmp_path):
    (script := tmp_path / "script.py").write_text(
        """
import os, psutil
from sensors._runtime import workers
from body4d import cluster
print("started")
workers.WORTH_PROCESSES = 0
print(os.getpid() in workers.parallel_map(lambda _: os.getpid(), range(4), 4))
with cluster() as client:
    print(os.getpid() in workers.parallel_map(lambda _: os.getpid(), range(4), 4))
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    print(*{each.laddr.ip for process in family for each in process.net_connections()})
    print(client.scheduler.address[:3], "dashboard" in client.cluster.scheduler.http_application.applications)
    # A worker that cannot stop must not keep this process from ending.
    psutil.Process(min(client.run(os.getpid).values())).suspend()
"""
    )
    run = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, env=os.environ | {"BODY4D_THREADS": "2"}
    )
    assert run.stdout.split() == ["started", "False", "False", "127.0.0.1", "tls", "False"], run.stderr
    assert not run.stderr


@pytest.mark.parametrize("metric", ["dtw", "log-euclidean"])
def test_distances_on_dask_equal_those_here(scheduler, metric):
    rng = np.random.default_rng(0)
    clips = [rng.normal(size=(rng.integers(10, 30), 3)) for _ in range(37)]
    with cluster(scheduler):
        within, between = pairwise(clips, metric=metric), pairwise(clips, clips[:5], metric)
    np.testing.assert_allclose(within, pairwise(clips, metric=metric), rtol=1e-5)
    np.testing.assert_allclose(between, pairwise(clips, clips[:5], metric), rtol=1e-5, atol=1e-6)


def test_training_folds_and_prediction_on_dask_equal_those_here(scheduler, gestures, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    for row, sequence in zip(gestures.rows, gestures, strict=True):
        save(sequence, f"clips/{row['path']}")
    monkeypatch.setattr(training, "FEW_CLIPS", 20)
    monkeypatch.setattr("body4d.learning.recognizer._SAMPLE", 10)
    monkeypatch.setattr(training, "batches", lambda count: np.array_split(np.arange(count), 4))
    model, files = ActionRecognizer(DtwClassifier(max_prototypes=10), "velocity"), load_dataset("clips")

    def work():
        return model.fit(files).predict_proba(files), evaluate(model, gestures[::4], "loso").confidences

    with cluster(scheduler) as client:
        there = work()
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 60
    assert not caplog.records
    for theirs, ours in zip(there, work(), strict=True):
        np.testing.assert_allclose(theirs, ours, atol=1e-9)


def test_commands_on_dask_print_what_they_print_here(scheduler, gestures, tmp_path, cli):
    paths = [
        path
        for row, clip in zip(gestures.rows[:8], gestures, strict=False)
        for path in save(clip, tmp_path / "clips" / row["path"])
    ]
    paths[1].write_text("spoiled")
    results = []
    for option in ([], ["--scheduler", scheduler]):
        trained = cli("train", tmp_path / "clips", "-o", tmp_path / "model", "--method", "dtw", "--json", *option)
        results.append(trained.records + cli("predict", tmp_path / "model", *paths, "--json", *option).records)
    assert results[0] == results[1] and sum("error" in record for record in results[0]) == 2


def test_dask_outlives_a_killed_worker(scheduler, tmp_path):
    with cluster(scheduler):
        squares, places = zip(*parallel_map(dying_once(tmp_path / "died"), range(12), 12), strict=True)
    assert squares == tuple(number**2 for number in range(12))
    assert (tmp_path / "died").exists() and os.getpid() not in places


def test_a_bad_address_or_other_version_is_a_clear_error(scheduler, monkeypatch):
    with pytest.raises(InputError, match="no Dask scheduler answers"), cluster("nonsense://"):
        pass
    monkeypatch.setattr(dask_cluster, "_version", lambda: os.getpid())
    with pytest.raises(InputError, match="install that version"), cluster(scheduler):
        pass
