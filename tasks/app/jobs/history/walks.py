"""Walks, measured as `body4d gait` measures them."""

from dataclasses import replace
from typing import Any

from body4d.gait import GaitAnalysis, analyse_study, pool
from body4d.reports.gait.page import gait_page
from body4d.reports.page import Page
from sensors import SequenceDataset
from tasks.app.storage.item import Item
from tasks.app.storage.results import Result, people_in
from tasks.app.storage.workspace import Workspace

_CHARTS = {"speed": "speed, m/s", "cadence": "steps a minute"}


def measure(workspace: Workspace, item: Item) -> Result:
    return _result(item, _passes(item))


def page(workspace: Workspace, item: Item) -> tuple[Page, list[Item]]:
    passes = _passes(item)
    workspace.results.save(item, _result(item, passes))
    return gait_page(passes), [item]


def comparison(before: Item, after: Item) -> Page:
    earlier, later = (replace(pool(_passes(item)), source=item.title) for item in (before, after))
    return gait_page([later], [earlier])


def _passes(item: Item) -> list[GaitAnalysis]:
    """An analysis of each time that the person walks through the picture."""
    # The report takes its stills from the walk's source, and finds them by the video's own clock.
    filmed = item.video and not item.row.get("video_rate")
    walk = item.person().replace(source=str(item.video) if filmed else item.title)
    study = SequenceDataset([item.row | {"path": item.title, "date": item.row.get("recorded")}], lambda _: walk)
    passes = [entry.analysis for entry in analyse_study(study)]
    return [replace(each, source=str(each.source).replace(walk.source, item.title)) for each in passes]


def _result(item: Item, passes: list[GaitAnalysis]) -> Result:
    whole = pool(passes) if len(passes) > 1 else passes[0]
    speed, cadence = (whole.summary[name] for name in _CHARTS)
    about = "about " if "speed" in whole.rough else ""
    parts = [f"{about}{speed:.2f} m/s" if speed else "", f"{cadence:.0f} steps a minute" if cadence else ""]
    parts += [f"{len(passes)} passes"] if len(passes) > 1 else []
    values = {title: whole.summary[name] for name, title in _CHARTS.items()}
    details: dict[str, Any] = {"people": people_in(item), "nothing_found": whole.reason}
    details["intervals"] = {title: whole.intervals.get(name) for name, title in _CHARTS.items()}
    return Result(whole.reason or ", ".join(filter(None, parts)), values, details)
