"""`body4d shape`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from operator import getitem
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option

from body4d.reports.files import check_table
from body4d.reports.words import quantity
from tasks.cli.analysis.shape_surfaces import ModelFile, change, match, tissue
from tasks.cli.identity.commands import identity_commands
from tasks.cli.options import Csv, Force, Height, Json, Reading, Top, reads_recordings
from tasks.cli.terminal import Terminal, save_table

if TYPE_CHECKING:
    from body4d.shape import BodyFit
app = identity_commands("body4d.shape.search:ShapeModality", "Fit, measure, match and recognise the shapes of bodies.")
for command in (match, change, tissue):
    app.command()(command)


class ScanSource(NamedTuple):
    path: str
    subject: str | None
    read: Callable[[], Any]


def scan_sources(source: str, reading: Reading) -> list[ScanSource]:
    """What a path holds. A bad one gives a source that fails when it is read, so that errors keep their order."""
    from sensors import InputError, load, load_recordings

    try:
        if scans := _scans_in(Path(source)):
            scans += _beside_scans(Path(source), reading)
            names = [source] if scans == [Path(source)] else list(map(str, scans))
            subjects = [scan.parent.name if scan.parent.parent == Path(source) else None for scan in scans]
            return list(map(ScanSource, names, subjects, (partial(load, name, **reading) for name in names)))
        dataset = load_recordings(source, ("subject",), **reading)
    except InputError:
        return [ScanSource(source, None, partial(load_recordings, source, **reading))]
    # A row goes to a worker as a data set of its own, and not with all the others.
    return [
        ScanSource(row["path"], row.get("subject"), partial(getitem, dataset[place : place + 1], 0))
        for place, row in enumerate(dataset.rows)
    ]


def work_through(
    work: Callable[[ScanSource], Any], scans: Sequence[ScanSource], doing: str, terminal: Terminal
) -> Iterator[tuple[ScanSource, Any]]:
    """Each scan with its result, in order. Bad ones are reported and left out."""
    from sensors import InputError
    from sensors._runtime.batch import try_each

    with terminal.progress(doing, len(scans) if len(scans) > 1 else None) as tick:
        for scan, result in zip(scans, try_each(work, scans, keep=False), strict=True):
            tick()
            if not isinstance(result, InputError):
                yield scan, result
                continue
            with terminal.attempt(scan.path):
                raise result


def _scans_in(place: Path) -> list[Path]:
    """A mesh, or those in a folder and its subfolders. They are not frames, unless times lie beside them."""
    from sensors.formats import frame_files
    from sensors.formats.common.frame_folders import TIMES
    from sensors.formats.meshes import PARSERS
    from sensors.loading import manifest_in

    if not place.is_dir():
        return [place] if place.suffix.lower() in PARSERS else []
    folders = _folders(place)
    if manifest_in(place) or any((folder / TIMES).exists() for folder in folders):
        return []
    return [scan for folder in folders for scan in frame_files(folder, *PARSERS)]


def _beside_scans(place: Path, reading: Reading) -> Iterator[Path]:
    """The other recordings in those folders. A table that is none may be a list of the people, or their measures."""
    from sensors import InputError, load
    from sensors._runtime.files import visible_entries
    from sensors.formats import is_whole

    for file in (file for folder in _folders(place) for file in visible_entries(folder) if is_whole(file.name)):
        with suppress(InputError):
            if file.suffix.lower() not in (".csv", ".tsv") or load(file, **reading):
                yield file


def _folders(place: Path) -> list[Path]:
    from sensors._runtime.files import visible_entries

    return [place, *filter(Path.is_dir, visible_entries(place))] if place.is_dir() else []


@app.command()
@reads_recordings
def fit(
    path: Annotated[str, Argument(metavar="PATH", help="A skeleton, depth, scans or an AMASS file.")],
    reading: Reading,
    outputs: Annotated[
        list[str] | None,
        Option("--output", "-o", metavar="OUT", help="A .glb, .bvh or .npz. Repeatable. By default, NAME-body.glb."),
    ] = None,
    registered: Annotated[
        str | None, Option(metavar="DIR", help="Also write a mesh for each frame that follows the measured surface.")
    ] = None,
    model: ModelFile = None,
    height: Height = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Fit one shape and smooth poses, and write an animated glTF, BVH or the parameters."""
    from body4d.shape.fitting.body_fit import output_suffix
    from body4d.shape.registration import register_fit
    from sensors import load, save
    from sensors.core.errors import AlreadyExistsError

    with Terminal(as_json, about=path) as terminal:
        outputs = list(dict.fromkeys(outputs or [f"{Path(path).resolve().stem}-body.glb"]))
        for output in outputs:
            output_suffix(output)
            if Path(output).exists() and not force:
                raise AlreadyExistsError(output)
        if registered and Path(registered).exists() and not force:
            raise AlreadyExistsError(registered)
        body = fitted(path, model, height, reading, terminal)
        if registered:
            save(register_fit(body, load(path, **reading)).surface(), registered, force)
            terminal.say(f"Wrote {registered}")
        for output in outputs:
            body.save(output, force)
        frames = quantity(len(body.poses), "frame")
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
    from body4d.shape.fitting import rig_of
    from sensors.motion.size import check_height

    with Terminal(as_json) as terminal:
        check_height(height)
        check_table(csv, ("path", "measure", "value", "margin"))
        rig_of(model)
        scans, table = [scan for path in paths for scan in scan_sources(path, reading)], []
        work = partial(_measured, model, height, reading, paths)
        for scan, record in work_through(work, scans, "Measuring", terminal):
            for note in record["notes"]:
                terminal.note(f"{scan.path}: {note}")
            terminal.emit(record)
            terminal.say(f"{scan.path}, from the {record['evidence']}")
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
            whose = {"path": scan.path} | ({"subject": scan.subject} if scan.subject else {})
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
    method: Annotated[str, Option(help="body, shape-dna, geodesic, d2, canonical, reeb or skeleton.")] = "body",
    model: ModelFile = None,
    top: Top = 10,
    as_json: Json = False,
) -> None:
    """Rank scans by how like this one's body theirs is, whatever the pose."""
    from body4d.shape import ShapeIndex
    from sensors import load
    from sensors.core.errors import error_context

    with Terminal(as_json, about=path) as terminal:
        index, subjects = ShapeIndex(method, model), {}
        wanted, own = index.describe(load(path, **reading)), Path(path).resolve()
        scans = [each for source in among for each in scan_sources(source, reading) if Path(each.path).resolve() != own]
        for scan, vector in work_through(lambda scan: index.describe(scan.read()), scans, "Describing", terminal):
            index.add(scan.path, vector)
            subjects[scan.path] = scan.subject
        with error_context(path):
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
    model: str | None, height: float | None, reading: Reading, typed: list[str], scan: ScanSource
) -> dict[str, Any]:
    from body4d.shape import fit_body, measure_body

    # Only its file has an AMASS recording's own shape.
    body = fit_body(scan.path if model and scan.path in typed else scan.read(), model, height, **reading)
    return _record(scan.path, body) | {"measures": {name: asdict(one) for name, one in measure_body(body).items()}}


def _record(path: str, body: "BodyFit") -> dict[str, Any]:
    return {"path": path, "model": body.rig.whole.name, "evidence": body.evidence, "notes": body.notes}


def _centimetres(metres: float | None) -> str:
    return "" if metres is None else f"{100 * metres:.1f}"
