"""`body4d shape`."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from tasks.commands.options import Csv, Force, Height, Json, Paths, Reading, Top, reads_recordings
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
    paths: Paths,
    reading: Reading,
    model: ModelFile = None,
    height: Height = None,
    csv: Csv = None,
    as_json: Json = False,
) -> None:
    """Measure height, limb lengths and girths, each with how far it can be trusted."""
    from body4d.shape import measure_body
    from body4d.shape.fitting import check_height, rig_of

    with Terminal(as_json) as terminal:
        check_height(height)
        check_table(csv, ("path", "measure", "value", "margin"))
        rig_of(model)
        records = []
        for path in paths:
            with terminal.attempt(path):
                body = fitted(path, model, height, reading, terminal)
                measures = measure_body(body)
                terminal.emit(_record(path, body) | {"measures": {name: asdict(one) for name, one in measures.items()}})
                terminal.say(f"{path}, from the {body.evidence}")
                rows = [
                    (name.replace("_", " "), _centimetres(one.value), _centimetres(one.margin), one.basis, one.reason)
                    for name, one in measures.items()
                ]
                terminal.table(["Measure", "cm", "Give or take", "Basis", "Why"], rows)
                records += [{"path": path, "measure": name, **asdict(one)} for name, one in measures.items()]
        save_table(csv, records, terminal)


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
        wanted = index.describe(load(path, **reading))
        entries: list[tuple[str, str | None, Callable[[], Any]]] = []
        for source in among:
            with terminal.attempt(source):
                entries += [
                    entry for entry in _scans(source, reading) if Path(entry[0]).resolve() != Path(path).resolve()
                ]
        with terminal.progress("Describing", len(entries)) as tick:
            for name, subjects[name], read in entries:
                with terminal.attempt(name):
                    index.add(name, read())
                tick()
        with blaming(path):
            ranking = [
                {"path": hit.name, "subject": subjects[hit.name], "distance": hit.distance}
                for hit in index.nearest(wanted)[: top or None]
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


def _record(path: str, body: "BodyFit") -> dict[str, Any]:
    return {"path": path, "model": body.rig.whole.name, "evidence": body.evidence, "notes": body.notes}


def _centimetres(metres: float | None) -> str:
    return "" if metres is None else f"{100 * metres:.1f}"


def _scans(source: str, reading: Reading) -> Iterator[tuple[str, str | None, Callable[[], Any]]]:
    """The name, subject and reader of each. A folder of meshes is many scans here, and not the frames of one."""
    from sensors import load, load_dataset
    from sensors.formats import MANIFEST, frame_files, is_recording
    from sensors.formats.scans import PARSERS

    place = Path(source)
    files = frame_files(place, *PARSERS) if place.is_dir() and not (place / MANIFEST).exists() else []
    if files or (place.suffix.lower() != ".csv" and is_recording(place)):
        yield from ((str(file), None, partial(load, file, **reading)) for file in files or [place])
    else:
        dataset = load_dataset(source, folders="subject", **reading)
        yield from (
            (row["path"], row.get("subject"), partial(dataset.__getitem__, n)) for n, row in enumerate(dataset.rows)
        )
