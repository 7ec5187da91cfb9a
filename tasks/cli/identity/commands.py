"""The commands that every biometric has: enroll, identify, verify, forget, list and evaluate."""

from pkgutil import resolve_name
from typing import Annotated, Any

from typer import Argument, Option, Typer

from body4d.reports.files import check_page, check_table
from tasks.cli.options import Csv, Json, Paths, Reading, Report, Scheduler, Top, reads_recordings
from tasks.cli.terminal import Terminal, counted, save_report, save_table
from tasks.cli.working import without_test_rows, workers_of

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
Together = Annotated[bool, Option("--together", help="The recordings show one person; give one answer for all.")]
MATCH_COLUMNS = ("path", "subject", "accepted", "score", "threshold", "notes")


def identity_commands(
    modality: str,
    description: str,
    usual_protocol: str = "recording",
    page: str = "body4d.reports.identity:identity_page",
) -> Typer:
    """A group of commands for a `Modality` class and its report's `page`, each named as `module:name`."""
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
        together: Together = False,
        method: Method = None,
        csv: Csv = None,
        as_json: Json = False,
    ) -> None:
        """Say who is in each recording, or that they are unknown."""
        with Terminal(as_json, about=gallery) as terminal:
            check_table(csv, MATCH_COLUMNS)
            (known := opened(gallery, method)).check()
            matches = answers(known, paths, reading, together, terminal, top=top)
            show_identified(matches, csv, terminal)

    @app.command()
    @reads_recordings
    def verify(
        gallery: GalleryPath,
        subject: Subject,
        paths: Paths,
        reading: Reading,
        together: Together = False,
        method: Method = None,
        csv: Csv = None,
        as_json: Json = False,
    ) -> None:
        """Say whether each recording is of the named person."""
        with Terminal(as_json, about=gallery) as terminal:
            check_table(csv, MATCH_COLUMNS)
            (known := opened(gallery, method)).check(subject)
            matches = answers(known, paths, reading, together, terminal, claimed=subject)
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
            people, coloured = opened(gallery).people(), set(opened(gallery).with_colour())
            for person in people:
                terminal.emit(vars(person) | ({"colour": person.subject in coloured} if coloured else {}))
            terminal.table(["Subject", "Recordings", "First enrolled"], [list(vars(p).values()) for p in people])
            terminal.say(f"{counted(len(people), 'person', 'people')} in {gallery}")
            if coloured:
                terminal.say(f"It holds descriptors of colour, but no pictures, for {len(coloured)} of them.")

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
            save_report(report, lambda: resolve_name(page)(result), terminal)

    return app


def enroll_from(gallery: Any, sources: list[str], subject: str | None, reading: Reading, terminal: Terminal) -> None:
    from body4d.learning.identity.gallery import read_templates
    from sensors import InputError, load, load_dataset

    gallery.check(may_be_new=True)
    entries = []
    for source in sources:
        with terminal.attempt(source), terminal.progress("Reading"):
            if subject is not None:
                entries.append((subject, gallery.modality.enrolment(load(source, **reading))))
                continue
            try:
                everything = load_dataset(source, folders="subject", **reading)
            except InputError as error:
                raise InputError(f"{error.reason}. To enrol one recording, add --subject NAME", error.path) from error
            dataset = without_test_rows(everything, terminal)
            entries += read_templates(gallery.modality, dataset, terminal.fail)
    if terminal.failed and not entries:
        return
    with terminal.progress("Learning"):
        added, people = gallery.add(entries), len(gallery.people())
    for remark in dict.fromkeys(remarks := [r for _, template in entries for r in gallery.modality.remarks(template)]):
        terminal.note(f"In {remarks.count(remark)} of {counted(len(entries), 'recording')}, {remark}.")
    repeats = f" ({len(entries) - added} were there already)" if added < len(entries) else ""
    terminal.say(
        f"Enrolled {counted(added, 'recording')}{repeats}. {counted(people, 'person', 'people')} in the gallery."
    )
    calibrated = gallery.modality.calibration(gallery.method or "default") is not None
    terminal.emit({"path": gallery.path, "recordings": added, "people": people, "calibrated": calibrated})


def answers(
    gallery: Any, paths: list[str], reading: Reading, together: bool, terminal: Terminal, **question: Any
) -> list[tuple[str, Any]]:
    """The match of each recording, or one match for all of them `together`."""
    from sensors import load

    matches, templates = [], {}

    def answer(name: str, probes: Any, **about: Any) -> None:
        matches.append((name, match := gallery.search(probes, **question)))
        ranking = [{"subject": subject, "score": score} for subject, score in match.ranking]
        terminal.emit({**about, **vars(match), "accepted": bool(match), "ranking": ranking})

    with terminal.progress("Searching", len(paths)) as advance:
        for path in paths:
            with terminal.attempt(path):
                template = gallery.modality.template(recording := load(path, **reading))
                if together:
                    templates[path] = template
                else:
                    answer(path, template, path=path, track=recording.track)
                terminal.say_whom(path, recording)
            advance()
    if used := list(templates):
        answer(", ".join(used), list(templates.values()), path=used[0], paths=used)
    return matches


def show_identified(matches: list[tuple[str, Any]], csv: str | None, terminal: Terminal) -> None:
    rows = [
        [path, match.subject or "(unknown)", *_standing(match), _candidates(match), "; ".join(match.notes)]
        for path, match in matches
    ]
    terminal.table(["Recording", "Subject", "Score", "Needed", "Closest", _notes_header(rows)], rows)
    save_table(csv, (_record(*each) for each in matches), terminal)


def show_verified(subject: str, matches: list[tuple[str, Any]], csv: str | None, terminal: Terminal) -> None:
    rows = [
        [path, "accepted" if match else "rejected", *_standing(match), "; ".join(match.notes)]
        for path, match in matches
    ]
    terminal.table(["Recording", f"As {subject}", "Score", "Needed", _notes_header(rows)], rows)
    save_table(csv, (_record(*each) for each in matches), terminal)


def show_evaluation(result: Any, terminal: Terminal) -> None:
    from body4d.reports.identity import CUE_HEADER, cue_rows, headlines

    terminal.table(CUE_HEADER, cue_rows(result))
    terminal.say()
    terminal.say(f"{result.probes.name}; {result.splits.protocol}")
    for line in headlines(result):
        terminal.say(line)
    for warning in result.warnings:
        terminal.tell(warning)
    terminal.emit({"path": terminal.about, **result.summary()})


def _record(path: str, match: Any) -> dict[str, Any]:
    cells = (path, match.subject, bool(match), match.score, match.threshold, match.notes)
    return dict(zip(MATCH_COLUMNS, cells, strict=True))


def _standing(match: Any) -> list[str]:
    return [f"{match.score:.2f}", f"{match.threshold:.2f}"]


def _candidates(match: Any) -> str:
    return ", ".join(f"{subject} {score:.2f}" for subject, score in match.ranking[:3])


def _notes_header(rows: list[list[str]]) -> str:
    return "Notes" if any(row[-1] for row in rows) else ""
