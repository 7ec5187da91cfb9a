"""What the page is told of the work folder."""

from pathlib import Path
from typing import Any

from body4d.rehab import MOBILITY_TESTS, READY_EXERCISES
from sensors import InputError
from sensors.devices.cameras import DRIVERS
from tasks.app.form import MAX_NAME
from tasks.app.jobs.gestures import LONGEST_TAKE, taught_kind
from tasks.app.storage import drops
from tasks.app.storage.item import Item
from tasks.app.storage.results import Result
from tasks.app.storage.workspace import Workspace
from tasks.app.wording import plain


def state(workspace: Workspace, source: str | None) -> dict[str, Any]:
    with workspace.lock:
        people, items = workspace.people(), workspace.everything()
    subjects = {item.row.get("subject") for item in items}
    ids = {name: next((person.id for person in people if person.is_called(name)), None) for name in subjects}
    own = [["given", Path(source).name]] if source else []
    return {
        "folder": str(workspace.folder),
        "people": [
            {"id": p.id, "name": p.name, "height": _centimetres(p.height), "deleted": p.deleted} for p in people
        ],
        "items": [_described(workspace, item) | {"person": ids[item.row.get("subject")]} for item in items],
        "trained": workspace.models["gestures"].is_current,
        "taught_kind": taught_kind(workspace),
        "ready": {name: each.instruction for name, each in READY_EXERCISES.items()},
        "tests": {key: {"title": each.title, "instruction": each.instruction} for key, each in MOBILITY_TESTS.items()},
        "sources": own + [[name, driver.title] for name, driver in DRIVERS.items() if driver.has_depth],
        "limits": {"bytes": drops.MAX_DROP_BYTES, "name": MAX_NAME, "take": LONGEST_TAKE},
    }


def _described(workspace: Workspace, item: Item) -> dict[str, Any]:
    """No file name of ours is in it, so the page cannot show one."""
    try:
        result = workspace.results.of(item)
    except InputError:
        result = None
    return {
        **{name: getattr(item, name) for name in ("id", "shelf", "title", "name", "owner", "deleted", "track")},
        **{name: item.row.get(name) for name in ("recorded", "exercise", "side", "test")},
        "file": item.row.get("name"),
        "height": _centimetres(item.height),
        "reading": item.reading,
        "video": bool(item.video),
        "result": result and _summary(item, result),
    }


def _summary(item: Item, result: Result) -> dict[str, Any]:
    summary = {"text": plain(result.text), "values": result.values, "people": result.details.get("people")}
    return summary | {"intervals": result.details.get("intervals", {}) if item.shelf == "walks" else {}}


def _centimetres(metres: float | None) -> float | None:
    return metres and round(100 * metres, 1)
