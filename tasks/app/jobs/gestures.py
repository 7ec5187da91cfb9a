"""The jobs of teaching gestures."""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from body4d import ActionRecognizer, OnlineRecognizer
from body4d.built_in import built_in_gestures
from body4d.learning.evaluation import evaluate
from body4d.learning.online.evaluation import Detections, Timeline
from body4d.learning.online.recognizer import USUAL_SENSITIVITY
from body4d.learning.splits import make_splits
from body4d.reports.recognition.evaluation import evaluation_page
from body4d.reports.recognition.timeline import timeline_page
from body4d.skeleton.matching import source_kind
from face4d.expression.task_inference import shows_hands
from sensors import InputError, SequenceDataset, load, open_source
from sensors.formats import is_video
from sensors.simulation import simulate_action
from tasks.app.form import Form, spelled_as_before
from tasks.app.jobs.intake import dropped_recordings, each_dropped, find_skeletons, keep, new_item, staged
from tasks.app.jobs.running import Job, Outcome
from tasks.app.storage.drops import Dropped
from tasks.app.storage.item import Item
from tasks.app.storage.workspace import Workspace
from tasks.app.wording import explained

LONGEST_TAKE = 30
_LEAST_TRACKED = 0.5
_COMPARED_TAKES = 6


def gesture_named(workspace: Workspace, form: Form) -> str:
    known = (item.owner for item in workspace.shelves["gestures"].everything())
    return spelled_as_before(form.name("label", "gesture"), known, "label")


def taught_kind(workspace: Workspace) -> str | None:
    """Whether the takes show a `skeleton` or `hands`. One model learns only one of the two."""
    return next((item.row.get("shows") or "skeleton" for item in workspace.shelves["gestures"].items()), None)


def kind_in(job: Job, dropped: Dropped) -> str:
    """What to look for in a file: what the takes show, or with none yet, what `body4d train` would choose."""
    if job.form.get("built_in"):
        return "skeleton"
    if (kind := taught_kind(job.workspace)) or not is_video(dropped.path):
        return kind or "skeleton"
    try:
        find_skeletons(job, dropped, found := dropped.path.with_name(f"{dropped.path.name}.b4d"), "hands")
    except InputError:
        return "skeleton"
    video, hands = (SequenceDataset([{"path": str(path)}], lambda _: load(found)) for path in (dropped.path, found))
    return "hands" if shows_hands(video, lambda: hands) else "skeleton"


def check_take(workspace: Workspace, take: Item) -> Item:
    """Refuse a take that training would stumble on, such as one recorded too close to the camera."""
    person = take.person()
    if person.kind != "skeleton":
        raise InputError("holds no body and no hands")
    kind = "hands" if source_kind(person.layout) == "hands" else "skeleton"
    if taught_kind(workspace) not in (None, kind):
        shown, taught = ("hands", "the body") if kind == "hands" else ("the body", "hands")
        raise InputError(f"shows {shown}, and the other takes {taught}; delete those, or use another work folder")
    if "left_hip" in person.layout and person.seen.mean() < _LEAST_TRACKED and not _has_arms(person):
        raise InputError("too little of the body was in view; step back from the camera")
    others, faults = workspace.models["gestures"].examples()[:_COMPARED_TAKES], list[InputError]()
    readable = SequenceDataset([{"path": "", "item": other} for other in others], lambda row: row["item"].person())
    takes = [*readable.loaded(faults.append), person.replace(source=take.id)]
    _recognizer().usable(SequenceDataset.from_sequences(takes), faults.append)
    if fault := next((fault for fault in faults if fault.path == take.id), None):
        raise InputError(fault.reason)
    return take.changed(shows="hands") if kind == "hands" else take


def add_takes(job: Job) -> Outcome:
    """Dropped recordings become takes of the named gesture, or with no name, of the folders that they lie in.

    One long recording is no take: it was dropped to be tried, and gives a timeline.
    """
    workspace, recordings, lines = job.workspace, dropped_recordings(job), list[Timeline]()

    def add(dropped: Dropped) -> str | None:
        folder = dropped.parts[-2] if len(dropped.parts) > 1 else None
        label = gesture_named(workspace, Form({"label": job.form.text("label") or folder}))
        with staged(job, dropped, new_item(job, "gestures", dropped, label=label), kind_in(job, dropped)) as take:
            if (seconds := take.person().duration) <= LONGEST_TAKE:
                return keep(job, check_take(workspace, take)).id
            if len(recordings) > 1 or not workspace.models["gestures"].examples():
                raise InputError(f"lasts {seconds:.0f} s, and a take at most {LONGEST_TAKE} s; cut it up under Label")
            lines.append(timeline(job, take, dropped.name))
            return None

    outcome = each_dropped(job, add, recordings)
    return _timelines(job, lines) | {"kept": [], "refused": []} if lines else outcome


def train(job: Job) -> Outcome:
    """Learn the takes, unless that is done. Those that cannot be used are left out, and named."""
    stored = job.workspace.models["gestures"]
    if job.form.get("built_in"):
        job.reach("Preparing the built-in gestures")
        _built_in().window_scorer()
    if job.form.get("built_in") or stored.is_current:
        return {"left_out": []}
    items, faults = stored.examples(), list[InputError]()
    takes = _takes(job, items, faults)
    job.reach("Learning the gestures")
    model = _recognizer().fit(takes)
    job.reach("Learning when to stay quiet")
    model.window_scorer()
    job.reach("Saving")
    stored.save(model, items)
    return {"left_out": list(map(explained, faults))}


def confusions(job: Job) -> Outcome:
    """Which takes a model that has not seen them gets wrong. It comes after `train`, so that trying need not wait."""
    items, faults = job.workspace.models["gestures"].examples(), list[InputError]()
    takes, left_out = _takes(job, items, faults), list(map(explained, faults))
    counts = Counter(takes.labels.tolist())
    takes = takes.filter(lambda row: counts[row["label"]] > 1)
    if len(set(takes.labels.tolist())) < 2:
        reason = "To see which get confused, record two gestures or more, with two takes or more of each."
        return {"reason": reason, "left_out": left_out}
    splits, done = make_splits(takes), count(1)
    job.reach(step := "Testing each take", 0)
    result = evaluate(_recognizer(), takes, splits, lambda: job.reach(step, next(done) / len(splits.folds)))
    mistakes = [{"id": result.tested.rows[place]["_id"], "label": result.labels[place]} for place in result.mistakes()]
    page = job.workspace.pages.add(evaluation_page({"default": result}, takes), "Confusions between gestures", items)
    return page | {"tested": len(result.hits), "mistakes": mistakes, "left_out": left_out}


def detector(workspace: Workspace, form: Form) -> OnlineRecognizer:
    """That of the taught gestures, or with `built_in`, of those that need no teaching."""
    model = _built_in() if form.get("built_in") else workspace.models["gestures"].path
    if isinstance(model, Path) and not model.exists():
        raise InputError("nothing is trained yet; press Train")
    sensitivity = form.number("sensitivity", 0, 1)
    return OnlineRecognizer(model, USUAL_SENSITIVITY if sensitivity is None else sensitivity)


def detect(job: Job) -> Outcome:
    """A timeline of the gestures in each dropped file. Nothing of them is kept."""
    train(job)

    def search(dropped: Dropped) -> Timeline:
        with staged(job, dropped, job.workspace.shelves["gestures"].new_item(), kind_in(job, dropped)) as item:
            return timeline(job, item, dropped.name)

    outcome = each_dropped(job, search)
    lines = outcome.pop("kept")
    return outcome | _timelines(job, lines) if lines else outcome


def timeline(job: Job, item: Item, name: str) -> Timeline:
    """The events that the takes, as they are now, find in a recording."""
    train(job)
    online = detector(job.workspace, job.form)
    job.reach("Looking for the gestures")
    with item.blamed(), open_source(item.path, None, **item.reading) as source:
        times = np.unique(np.concatenate([track.times for track in source.tracks()]))
        return Timeline(name, times, list(online.detect(source)), [])


def warm_up() -> None:
    """Load what training needs while the user is still recording, by training on simulated takes."""
    labels = ["clap", "kick"] * 2
    takes = [simulate_action(label, seed=seed) for seed, label in enumerate(labels)]

    OnlineRecognizer(_recognizer().fit(takes, labels)).push(takes[0])


@cache
def _built_in() -> ActionRecognizer:
    return built_in_gestures()


def _recognizer() -> ActionRecognizer:
    # Someone who stands by in every take is no partner in the gesture.
    return ActionRecognizer(people=1)


def _has_arms(person: Any) -> bool:
    """Someone at a desk shows no legs, and can still teach gestures with an arm."""
    wrists = [joint for joint in ("left_wrist", "right_wrist") if joint in person.layout]
    return bool(person.seen[:, person.layout.indices(wrists)].any(axis=1).mean() >= _LEAST_TRACKED / 2)


def _takes(job: Job, items: list[Item], faults: list[InputError]) -> SequenceDataset:
    if not items:
        raise InputError("there is nothing to learn from yet; name a gesture and record it")
    job.reach("Reading the takes")
    takes = _recognizer().usable(job.workspace.shelves["gestures"].dataset(items, faults.append), faults.append)
    if not len(takes):
        raise faults[0]
    return replace(takes, name="your gestures")


def _timelines(job: Job, lines: list[Timeline]) -> Outcome:
    return job.workspace.pages.add(timeline_page(Detections(lines), "Gestures"), f"Gestures in {lines[0].path}")
