"""The commands that every biometric has: enroll, identify, verify, forget, list and evaluate."""

from pkgutil import resolve_name
from typing import Annotated, Any

from typer import Argument, Option, Typer

from tasks.commands.identity_work import (
    MATCH_COLUMNS,
    answers,
    counted,
    enroll_from,
    show_evaluation,
    show_identified,
    show_verified,
)
from tasks.commands.options import Csv, Json, Paths, Reading, Report, Scheduler, Top, reads_recordings
from tasks.commands.working import workers_of
from tasks.outputs import check_page, check_table
from tasks.terminal import Terminal

GalleryPath = Annotated[str, Argument(metavar="GALLERY", help="The file of enrolled people.")]
Subject = Annotated[str, Argument(metavar="SUBJECT", help="A name in the gallery.")]
People = Annotated[
    str, Argument(metavar="DATA", help="A folder of subject/recording, a manifest, or a public data set's folder.")
]
Enrolments = Annotated[
    list[str],
    Argument(metavar="DATA...", help="A folder of subject/recording or a manifest; with --subject, recordings."),
]
Method = Annotated[str | None, Option(help="How recordings are compared. By default, as last named when enrolling.")]
Protocol = Annotated[
    str, Option(help="recording (one of each person is left out at a time), split, a column, or column=value.")
]


def identity_commands(
    modality: str,
    description: str,
    usual_protocol: str = "recording",
    writer: str = "tasks.reports.identity:write_identity",
) -> Typer:
    """A group of commands for a `Modality` class and a report's `writer`, named as `module:name` to import late."""
    app = Typer(help=description, no_args_is_help=True, rich_markup_mode=None)

    def opened(path: str, method: str | None = None) -> Any:
        from body4d.learning.identity import TemplateGallery

        return TemplateGallery(path, resolve_name(modality)(), method)

    @app.command()
    @reads_recordings
    def enroll(
        gallery: GalleryPath,
        data: Enrolments,
        reading: Reading,
        subject: Annotated[str | None, Option(help="Whose recordings these are.")] = None,
        method: Method = None,
        scheduler: Scheduler = None,
        as_json: Json = False,
    ) -> None:
        """Add people to a gallery, which is made if there is none. Ask for their consent first."""
        with Terminal(as_json, about=gallery) as terminal, workers_of(scheduler):
            enroll_from(opened(gallery, method), data, subject, reading, terminal)

    @app.command()
    @reads_recordings
    def identify(
        gallery: GalleryPath,
        paths: Paths,
        reading: Reading,
        top: Top = 10,
        method: Method = None,
        csv: Csv = None,
        as_json: Json = False,
    ) -> None:
        """Say who is in each recording, or that they are unknown."""
        with Terminal(as_json, about=gallery) as terminal:
            check_table(csv, MATCH_COLUMNS)
            (known := opened(gallery, method)).check()
            matches = answers(paths, reading, lambda recording: known.identify(recording, top), terminal)
            show_identified(matches, csv, terminal)

    @app.command()
    @reads_recordings
    def verify(
        gallery: GalleryPath,
        subject: Subject,
        paths: Paths,
        reading: Reading,
        method: Method = None,
        csv: Csv = None,
        as_json: Json = False,
    ) -> None:
        """Say whether each recording is of the named person."""
        with Terminal(as_json, about=gallery) as terminal:
            check_table(csv, MATCH_COLUMNS)
            (known := opened(gallery, method)).check(subject)
            matches = answers(paths, reading, lambda recording: known.verify(subject, recording), terminal)
            show_verified(subject, matches, csv, terminal)

    @app.command()
    def forget(
        gallery: GalleryPath,
        subjects: Annotated[list[str], Argument(metavar="SUBJECT...", help="Names in the gallery.")],
        as_json: Json = False,
    ) -> None:
        """Erase people from a gallery, and from all that was learned from it."""
        from body4d.learning.identity.modality import person_key

        with Terminal(as_json, about=gallery) as terminal:
            known, keys = opened(gallery), [person_key(subject) for subject in subjects]
            enrolled = {person_key(person.subject) for person in known.people()}
            last = max((keys.index(key) for key in enrolled.intersection(keys)), default=0)
            for place, subject in enumerate(subjects):
                with terminal.attempt(gallery):
                    recordings = known.forget(subject, relearn=place >= last)
                    terminal.say(f"Forgot {subject} ({counted(recordings, 'recording')}).")
                    terminal.emit({"path": gallery, "subject": subject, "recordings": recordings})

    @app.command("list")
    def list_people(gallery: GalleryPath, as_json: Json = False) -> None:
        """Show who is enrolled."""
        with Terminal(as_json, about=gallery) as terminal:
            people = opened(gallery).people()
            for person in people:
                terminal.emit(vars(person))
            terminal.table(["Subject", "Recordings", "First enrolled"], [list(vars(p).values()) for p in people])
            terminal.say(f"{counted(len(people), 'person', 'people')} in {gallery}")

    @app.command()
    @reads_recordings
    def evaluate(
        data: People,
        reading: Reading,
        protocol: Protocol = usual_protocol,
        method: Annotated[str, Option(help="How recordings are compared.")] = "default",
        report: Report = None,
        scheduler: Scheduler = None,
        as_json: Json = False,
    ) -> None:
        """Measure how well people are told apart, and strangers kept out."""
        from body4d.learning.identity import evaluate_identity
        from sensors import load_dataset

        with Terminal(as_json, about=data) as terminal, workers_of(scheduler):
            check_page(report)
            dataset, kind = load_dataset(data, folders="subject", **reading), resolve_name(modality)()
            with terminal.progress("Evaluating"):
                result = evaluate_identity(kind, dataset, protocol, method.lower(), on_error=terminal.fail)
            show_evaluation(result, terminal)
            if report:
                resolve_name(writer)(result, report)
                terminal.say(f"Report: {report}")

    return app
