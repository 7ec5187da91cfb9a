"""`body4d face track`, `fuse` and `model`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from body4d.reports.files import check_page, check_table
from tasks.cli.options import Csv, Force, Json, Paths, Reading, Report, reads_recordings
from tasks.cli.terminal import Terminal, save_report, save_table

_COLUMNS = ("time", "confidence", "yaw", "pitch", "roll", "nose_x", "nose_y", "nose_z")


@reads_recordings
def track(
    paths: Paths,
    reading: Reading,
    csv: Csv = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Follow a head through depth frames or scans: its angles, its nose tip and a confidence."""
    import numpy as np

    with Terminal(as_json) as terminal:
        check_page(report)
        check_table(csv, _COLUMNS)
        rows, summaries, shown = [], [], []
        for path in paths:
            with terminal.attempt(path):
                tracked, fused = _followed(path, reading, terminal, fusing=bool(report))
                table = _table(tracked)
                found = table[table[:, 1] > 0]
                poses = [dict(zip(_COLUMNS, row, strict=True)) for row in table]
                terminal.emit({**_facts(path, tracked), "poses": poses})
                ranges = [
                    f"{low:z.0f} to {high:z.0f}" for low, high in np.percentile(found[:, 2:5], [0, 100], axis=0).T
                ]
                summaries.append([path, len(table), len(found), *ranges])
                rows += [{"path": path, **pose} for pose in poses]
                shown.append((path, tracked, fused))
        terminal.table(["Recording", "Frames", "Tracked", "Yaw, degrees", "Pitch", "Roll"], summaries)
        save_table(csv, rows, terminal)
        _report(report, shown, terminal)


@reads_recordings
def fuse(
    path: Annotated[str, Argument(metavar="PATH", help="Depth frames or scans of one face.")],
    reading: Reading,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="MESH", help="A .ply or .obj. By default, NAME-face.ply here.")
    ] = None,
    fitted: Annotated[str | None, Option(metavar="MESH", help="Also write the fitted model, a whole head.")] = None,
    model: Annotated[str | None, Option(metavar="NPZ", help="A model from `face model`, in place of ours.")] = None,
    report: Report = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Fuse many noisy frames into one better mesh, and fit the face model for identity and expression."""
    from face4d import fit_face
    from sensors import SurfaceSequence, save
    from sensors.models import FaceModel, free_face

    with Terminal(as_json, about=path) as terminal:
        output = output or f"{Path(path).resolve().stem}-face.ply"
        _check_unused([output, fitted], force, (".ply", ".obj"))
        check_page(report)
        morphable = FaceModel.load(model) if model else free_face()
        tracked, face = _followed(path, reading, terminal, fusing=True)
        fit = fit_face(face, morphable)
        for target, surface in ((output, face.surface), (fitted, fit.surface)):
            if target:
                save(SurfaceSequence([surface], metric=face.metric), target, force)
                terminal.say(f"Wrote {target}: {len(surface.points):,} vertices")
        facts, actions = _facts(path, tracked), dict(zip(morphable.action_names, fit.actions.round(3), strict=True))
        terminal.say(f"The face was tracked in {facts['tracked']} of {facts['frames']} frames.")
        terminal.say(f"The model fits it within {fit.error * 1000:.1f} mm (median).")
        weights = {"identity": fit.identity.round(3), "actions": actions, "fit_error": round(fit.error, 6)}
        terminal.emit({**facts, "output": output, "vertices": len(face.surface.points), **weights})
        _report(report, [(path, tracked, face)], terminal)


@reads_recordings
def model(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Neutral scans with the same triangles, or folders.")],
    reading: Reading,
    output: Annotated[str, Option("--output", "-o", metavar="NPZ", help="The model to write.")],
    components: Annotated[int, Option(min=1, help="The most components to keep.")] = 60,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Build a morphable face model from your own registered scans."""
    from face4d import build_face_model
    from sensors import InputError, SurfaceSequence, load

    with Terminal(as_json) as terminal:
        _check_unused([output], force)
        scans = []
        for file in (file for path in map(Path, paths) for file in _scans_in(path)):
            scan = load(file, **reading)
            if not isinstance(scan, SurfaceSequence) or scan.kind != "surface" or not scan.metric:
                raise InputError("is not a scan in known units; give meshes, and set --units", file)
            scans.append(scan.surface())
        built = build_face_model(scans, components)
        built.save(output, force)
        terminal.say(f"Wrote {output}: {len(built.identity)} components from {len(scans)} scans")
        terminal.emit({"path": output, "scans": len(scans), "components": len(built.identity)})


def _scans_in(path: Path) -> list[Path]:
    """A file, or the meshes of a folder without their textures and notes."""
    from sensors.formats import frame_files
    from sensors.formats.meshes import PARSERS

    return frame_files(path, *PARSERS) if path.is_dir() else [path]


def _followed(path: str, reading: Reading, terminal: Terminal, fusing: bool) -> tuple[Any, Any]:
    from face4d import FaceFuser, FaceTracker
    from sensors import load

    fuser = FaceFuser()
    sequence: Any = load(path, **reading)
    terminal.say_whom(path, sequence)
    with terminal.progress("Tracking", len(sequence)) as advance:

        def each(face: Any) -> None:
            advance()
            fuser.add(face if fusing else None)

        tracked = FaceTracker().track(sequence, each)
    for note in tracked.notes:
        terminal.note(f"note: {path}: {note}")
    return tracked, fuser.face() if fusing else None


def _table(tracked: Any) -> Any:
    import numpy as np

    from face4d.geometry.face import head_angles
    from sensors.models import free_face

    nose = tracked.landmarks[:, list(free_face().landmarks).index("nose_tip")]
    angles = head_angles(tracked.pose).round(2)
    return np.c_[tracked.times.round(6), tracked.confidence.round(3), angles, nose.round(4)]


def _facts(path: str, tracked: Any) -> dict[str, Any]:
    counts = {"frames": len(tracked), "tracked": (tracked.confidence > 0).sum()}
    return {"path": path, **counts, "metric": tracked.metric, "notes": tracked.notes}


def _check_unused(paths: list[str | None], force: bool, suffixes: tuple[str, ...] = ()) -> None:
    from sensors import InputError
    from sensors.core.errors import AlreadyExistsError

    for path in map(Path, filter(None, paths)):
        if suffixes and path.suffix.lower() not in suffixes:
            raise InputError(f"is not a mesh's name; end it in {' or '.join(suffixes)}", path)
        if path.exists() and not force:
            raise AlreadyExistsError(path)


def _report(page: str | None, shown: list[Any], terminal: Terminal) -> None:
    if page and shown:
        from face4d.reports.tracking import tracking_page

        save_report(page, lambda: tracking_page(shown), terminal)
