"""Renaming, moving, correcting, deleting, restoring and erasing."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from sensors import InputError
from tasks.app.form import Form, spelled_as_before
from tasks.app.jobs import gestures, history, labels, references
from tasks.app.jobs.history.exercises import keep_scores
from tasks.app.jobs.running import Job, Outcome
from tasks.app.storage.item import HISTORY, KINDS, Item
from tasks.app.storage.workspace import Workspace


def delete(job: Job) -> Outcome:
    """Move the items and people of `ids` to Deleted. A person takes their history along."""
    workspace, ids = job.workspace, job.form.items("ids")
    with workspace.lock:
        items = [item for item in workspace.everything() if item.id in ids and not item.deleted]
        people = workspace.people()
        for place, person in enumerate(people):
            if person.id in ids and not person.deleted:
                theirs = [item for item in workspace.belongings(person) if not item.deleted]
                people[place], items = replace(person, deleted_with=[item.id for item in theirs]), items + theirs
        workspace.set_people(people)
        _put(workspace, [replace(item, deleted=True) for item in items])
    return _relearned(job, items)


def restore(job: Job) -> Outcome:
    workspace, ids = job.workspace, set(map(str, job.form.items("ids")))
    with workspace.lock:
        people = workspace.people()
        ids |= {each for person in people if person.id in ids for each in person.deleted_with or ()}
        items = [item for item in workspace.everything() if item.id in ids and item.deleted]
        _put(workspace, [replace(item, deleted=False) for item in items])
        # A visit cannot be reached without its person.
        ids |= {person.id for person in people for item in items if person.is_called(item.row.get("subject"))}
        workspace.set_people(replace(person, deleted_with=None) if person.id in ids else person for person in people)
    return _relearned(job, items)


def erase(job: Job) -> Outcome:
    """Remove for good the deleted items and people of `ids`. A model that held parts of them is learned again."""
    workspace, ids = job.workspace, job.form.items("ids")
    with workspace.lock:
        people = workspace.people()
        gone = [person for person in people if person.id in ids and person.deleted]
        items = [item for item in workspace.everything() if item.id in ids and item.deleted]
        models = workspace.erase([*items, *(item for person in gone for item in workspace.belongings(person))])
        workspace.set_people(person for person in people if person not in gone)
    if "gestures" in models:
        with suppress(InputError):
            gestures.train(job)
    if "exercises" in models:
        references.learn_exercises(job)
    return {"models": {name: workspace.models[name].path.exists() for name in models}}


def edit(job: Job) -> Outcome:
    """Change those columns of an item that the form has. If they bear on its result, that is measured again."""
    workspace, form = job.workspace, job.form
    before = workspace.item(form.get("id"))
    after = before.changed(**_columns(workspace, before, form))
    reread = (after.reading, after.track) != (before.reading, before.track)
    result = None
    if after.shelf in HISTORY and (reread or _purpose(after) != _purpose(before)):
        job.reach("Measuring again")
        result = history.measure(workspace, after)
    elif after.shelf == "exercises" and (reread or after.owner != before.owner):
        with before.blamed():
            references.check_reference(workspace, after)
    elif reread:
        after.person()
    job.reach("Saving")
    with workspace.lock:
        workspace.item(after.id)
        _put(workspace, [after])
        if result:
            workspace.results.save(after, result)
    return _relearned(job, [after]) | {"measured": result and result.text}


def rename_group(job: Job) -> Outcome:
    """Rename a gesture or an exercise, wherever it is named."""
    workspace, form = job.workspace, job.form
    shelf, old = "exercises" if form.get("shelf") == "exercises" else "gestures", form.get("old")
    column, shelves = KINDS[shelf].owner or "", ("exercises", "visits") if shelf == "exercises" else (shelf,)
    name = form.name("name", shelf.removesuffix("s"))
    with workspace.lock:
        items = [item for item in workspace.everything() if item.shelf in shelves]
        others = [item.row.get(column) for item in items if item.row.get(column) != old]
        if spelled_as_before(name, others, column) in others:
            raise InputError(f"“{name}” is in use, perhaps in Deleted; to join the two, move each recording with Edit")
        if shelf == "exercises":
            keep_scores(workspace)
        renamed = [item.changed(**{column: name}) for item in items if item.row.get(column) == old]
        workspace.put(renamed)
    return _relearned(job, renamed)


def _columns(workspace: Workspace, item: Item, form: Form) -> dict[str, Any]:
    columns = {name: value for name, value in form.reading().items() if name in form}
    if "title" in form:
        columns["title"] = item.title if form.text("title") == item.title else form.name("title", "recording")
    if "track" in form:
        columns["track"] = form.track()
    if item.shelf == "gestures" and "label" in form:
        columns["label"] = gestures.gesture_named(workspace, form)
    if item.shelf == "exercises" and "exercise" in form:
        columns["exercise"] = references.exercise_named(workspace, form)
    if item.shelf not in HISTORY:
        return columns
    if date := form.recorded():
        columns["recorded"] = date
    if "height" in form:
        columns["height"] = form.height()
    if "person" in form:
        columns["subject"] = workspace.person(form.get("person")).name if form.get("person") else None
    if "activity" in form and (activity := history.activity_of(form))[0] == item.shelf:
        columns |= activity[1]
    return columns


def _purpose(item: Item) -> list[Any]:
    """What it is measured as. An exercise is scored by its angles, which no height changes."""
    return [*map(item.row.get, ("exercise", "side", "test")), item.shelf != "visits" and item.height]


def _put(workspace: Workspace, items: list[Item]) -> None:
    shelves = {item.shelf for item in items}
    if "exercises" in shelves:
        keep_scores(workspace)
    workspace.put(items)
    if "labelling" in shelves:
        labels.list_intervals(workspace)


def _relearned(job: Job, items: list[Item]) -> Outcome:
    return references.learn_exercises(job) if any(item.shelf == "exercises" for item in items) else {}
