"""`body4d shape`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from tasks.commands.options import Csv, Force, Height, Json, Reading, Top, reads_recordings
from tasks.commands.shape_batches import Entry, entries_of, work_through
from tasks.outputs import check_table, save_table
from tasks.terminal import Terminal

if TYPE_CHECKING:
    from body4d.shape import BodyFit

app = typer.Typer(help="Fit a body to a recording, measure it, and search by shape.", no_args_is_help=True)
ModelFile = Annotated[
    str | None, Option("--model", metavar="FILE", help="Your SMPL, SMPL+H or SMPL-X file. By default, the free body.")
]


@app.command()
@reads_recordings
def fit(
    path: Annotated[str, Argument(metavar="PATH", help="A skeleton, depth, scans or an AMASS file.")],
    reading: Reading,
    outputs: Annotated[
        list[str] | None,
        Option("--output", "-o", metavar="OUT", help="A .glb, .bvh or .npz. Repeatable. By default, NAME-body.glb."),
    ] = None,
    model: ModelFile = None,
    height: Height = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Fit one shape and smooth poses, and write an animated glTF, BVH or the parameters."""
    from body4d.shape.fit import output_suffix
    from sensors.errors import AlreadyExistsError

    with Terminal(as_json, about=path) as terminal:
        outputs = list(dict.fromkeys(outputs or [f"{Path(path).resolve().stem}-body.glb"]))
        for output in outputs:
            output_suffix(output)
            if Path(output).exists() and not force:
                raise AlreadyExistsError(output)
        body = fitted(path, model, height, reading, terminal)
        for output in outputs:
            body.save(output, force)
        frames = f"{len(body.poses)} frame{'s' * (len(body.poses) > 1)}"
        terminal.say(f"{frames}, on average {100 * body.distance:.1f} cm from the {body.evidence}")
        terminal.say(f"Wrote {', '.join(outputs)}")
        facts = {"frames": len(body.poses), "distance": body.distance, "shape": body.shape, "outputs": outputs}
        terminal.emit(_record(path, body) | facts)


@app.command()
@reads_recordings
def measure(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Recordings, folders of them, or a manifest.")],
    reading: Reading,
    model: ModelFile = None,
    height: Height = None,
    csv: Csv = None,
    as_json: Json = False,
) -> None:
    """Measure height, limb lengths and girths, each with how far it can be trusted."""
    from body4d.shape.fitting import check_height, rig_of

    with Terminal(as_json) as terminal:
        check_height(height)
        check_table(csv, ("path", "measure", "value", "margin"))
        rig_of(model)
        entries, table = [entry for path in paths for entry in entries_of(path, reading)], []
        work = partial(_measured, model, height, reading, paths)
        for entry, record in work_through(work, entries, "Measuring", terminal):
            for note in record["notes"]:
                terminal.note(f"{entry.path}: {note}")
            terminal.emit(record)
            terminal.say(f"{entry.path}, from the {record['evidence']}")
            rows = [
                (
                    name.replace("_", " "),
                    _centimetres(one["value"]),
                    _centimetres(one["margin"]),
                    one["basis"],
                    one["reason"],
                )
                for name, one in record["measures"].items()
            ]
            terminal.table(["Measure", "cm", "Give or take", "Basis", "Why"], rows)
            whose = {"path": entry.path} | ({"subject": entry.subject} if entry.subject else {})
            table += [{**whose, "measure": name, **one} for name, one in record["measures"].items()]
        save_table(csv, table, terminal)


@app.command()
@reads_recordings
def search(
    path: Annotated[str, Argument(metavar="SCAN", help="The scan or depth recording to look for.")],
    among: Annotated[
        list[str], Argument(metavar="AMONG...", help="Scans, a folder of them or of subject/scan, or a manifest.")
    ],
    reading: Reading,
    method: Annotated[str, Option(help="body, shape-dna, geodesic or d2.")] = "body",
    model: ModelFile = None,
    top: Top = 10,
    as_json: Json = False,
) -> None:
    """Rank scans by how like this one's body theirs is, whatever the pose."""
    from body4d.shape import ShapeIndex
    from sensors import load
    from sensors.errors import blaming

    with Terminal(as_json, about=path) as terminal:
        index, subjects = ShapeIndex(method, model), {}
        wanted, own = index.describe(load(path, **reading)), Path(path).resolve()
        entries = [each for source in among for each in entries_of(source, reading) if Path(each.path).resolve() != own]
        for entry, vector in work_through(lambda entry: index.describe(entry.read()), entries, "Describing", terminal):
            index.add(entry.path, vector)
            subjects[entry.path] = entry.subject
        with blaming(path):
            ranking = [
                {"path": hit.name, "subject": subjects[hit.name], "distance": hit.distance}
                for hit in index.search(wanted)[: top or None]
            ]
        terminal.emit({"path": path, "ranking": ranking})
        terminal.table(
            ["Scan", "Subject", "Distance"],
            [(hit["path"], hit["subject"] or "", f"{hit['distance']:.3f}") for hit in ranking],
        )


def fitted(path: str, model: str | None, height: float | None, reading: Reading, terminal: Terminal) -> "BodyFit":
    from body4d.shape import fit_body

    with terminal.progress("Fitting") as tick:
        body = fit_body(path, model, height, tick, **reading)
    for note in body.notes:
        terminal.note(f"{path}: {note}")
    return body


def _measured(
    model: str | None, height: float | None, reading: Reading, typed: list[str], entry: Entry
) -> dict[str, Any]:
    from body4d.shape import fit_body, measure_body

    # Only its file has an AMASS recording's own shape.
    body = fit_body(entry.path if model and entry.path in typed else entry.read(), model, height, **reading)
    return _record(entry.path, body) | {"measures": {name: asdict(one) for name, one in measure_body(body).items()}}


def _record(path: str, body: "BodyFit") -> dict[str, Any]:
    return {"path": path, "model": body.rig.whole.name, "evidence": body.evidence, "notes": body.notes}


def _centimetres(metres: float | None) -> str:
    return "" if metres is None else f"{100 * metres:.1f}"
