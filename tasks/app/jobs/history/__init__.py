"""A person's history: adding walks, exercise visits and mobility tests to it, and their reports.

Each of the three has a module with `measure(workspace, item)`, which gives a `Result`, and `page(workspace, item)`.
"""

from typing import Any

from body4d.rehab import MOBILITY_TESTS
from sensors import InputError
from tasks.app.form import Form
from tasks.app.jobs.history import exercises, mobility, walks
from tasks.app.jobs.intake import date_of, dropped_recordings, each_dropped, keep, new_item, staged, staged_together
from tasks.app.jobs.running import Job, Outcome
from tasks.app.storage.drops import Dropped
from tasks.app.storage.item import HISTORY, Item, stamp
from tasks.app.storage.results import Result
from tasks.app.storage.workspace import Workspace
from tasks.app.wording import explained

_MODULES: dict[str, Any] = {"walks": walks, "visits": exercises, "tests": mobility}


def planned(workspace: Workspace, form: Form) -> tuple[str, dict[str, Any]]:
    """The shelf and the columns of what a person is about to do, or has done in a file."""
    person = workspace.person(form.get("person")) if form.get("person") else None
    shelf, facts = activity_of(form)
    return shelf, {"subject": person and person.name, **facts, "height": form.height() or (person and person.height)}


def activity_of(form: Form) -> tuple[str, dict[str, Any]]:
    """The shelf and the columns of an `activity`: `walks`, `visits:EXERCISE` or `tests:TEST`."""
    shelf, _, name = (form.text("activity") or "").partition(":")
    if shelf not in HISTORY or (shelf == "tests" and name not in MOBILITY_TESTS):
        raise InputError("choose a walk, an exercise or a test")
    if shelf == "visits":
        return shelf, {"exercise": name or None, "side": form.text("side")}
    return shelf, {"test": name} if shelf == "tests" else {}


def add_to_history(job: Job) -> Outcome:
    """Each dropped recording by itself, or with `together`, all as one movement that several phones filmed."""
    workspace, date = job.workspace, job.form.recorded()
    shelf, facts = planned(workspace, job.form)
    recordings, together = dropped_recordings(job), job.form.get("together")

    def add(dropped: Dropped) -> str:
        files = recordings if together else [dropped]
        item = new_item(job, shelf, *files, **facts, recorded=date or stamp(date_of(dropped)))
        with staged_together(job, files, item) if together else staged(job, dropped, item) as item:
            job.reach(f"Measuring {dropped.name}")
            result = measure(workspace, item)
            if reason := result.details.get("nothing_found"):
                raise InputError(reason)
            workspace.results.save(item := keep(job, item), result)
            return item.id

    return each_dropped(job, add, recordings[:1] if together else recordings)


def measure(workspace: Workspace, item: Item) -> Result:
    with item.blamed():
        return _MODULES[item.shelf].measure(workspace, item)


def measure_waiting(job: Job) -> Outcome:
    """Measure those of `ids` that have no result yet, such as those of version 0.1.0. Gives the `reasons` why not."""
    workspace, wanted, reasons = job.workspace, job.form.items("ids"), {}
    waiting = [item for item in workspace.everything() if item.id in wanted and item.shelf in HISTORY]
    for place, item in enumerate(waiting):
        job.reach("Measuring", place / len(waiting))
        try:
            if not workspace.results.of(item):
                workspace.results.save(item, measure(workspace, item))
        except InputError as error:
            reasons[item.id] = explained(InputError(error.reason))
    return {"reasons": reasons}


def report(job: Job) -> Outcome:
    workspace = job.workspace
    item = workspace.item(job.form.get("id"), *HISTORY)
    job.reach("Drawing the report")
    with item.blamed():
        page, shown = _MODULES[item.shelf].page(workspace, item)
    return workspace.pages.add(page, item.heading, shown)


def compare(job: Job) -> Outcome:
    """Any two walks, the earlier one first."""
    pair = [job.workspace.item(job.form.get(field), "walks") for field in ("id", "other")]
    before, after = sorted(pair, key=lambda item: item.row.get("recorded") or "")
    job.reach("Measuring the walks")
    return job.workspace.pages.add(walks.comparison(before, after), f"{after.heading} against {before.heading}", pair)


def score_again(job: Job) -> Outcome:
    """Replace a visit's score with the one that today's references give."""
    item = job.workspace.item(job.form.get("id"), "visits")
    job.reach("Scoring")
    before, result = job.workspace.results.of(item), measure(job.workspace, item)
    job.reach("Saving")
    job.workspace.results.save(item, result)
    return {"before": before and before.text, "after": result.text}
