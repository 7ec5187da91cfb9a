"""What the identity commands do with a gallery, and print."""

from collections.abc import Callable
from typing import Any

from tasks.commands.options import Reading
from tasks.commands.rows import without_test_rows
from tasks.outputs import save_table
from tasks.terminal import Terminal

MATCH_COLUMNS = ("path", "subject", "accepted", "score", "threshold", "notes")


def enroll_from(gallery: Any, sources: list[str], subject: str | None, reading: Reading, terminal: Terminal) -> None:
    from body4d.learning.identity.gallery import read_templates
    from body4d.learning.identity.matcher import FEWEST_TO_CALIBRATE, UNCALIBRATED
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
    repeats = f" ({len(entries) - added} were there already)" * (added < len(entries))
    terminal.say(
        f"Enrolled {counted(added, 'recording')}{repeats}. {counted(people, 'person', 'people')} in the gallery."
    )
    if not (calibrated := people >= FEWEST_TO_CALIBRATE):
        terminal.note(UNCALIBRATED)
    terminal.emit({"path": gallery.path, "recordings": added, "people": people, "calibrated": calibrated})


def answers(paths: list[str], reading: Reading, ask: Callable[[Any], Any], terminal: Terminal) -> list[tuple[str, Any]]:
    from body4d.learning.identity.matcher import UNCALIBRATED
    from sensors import load

    matches = []
    with terminal.progress("Searching", len(paths)) as advance:
        for path in paths:
            with terminal.attempt(path):
                matches.append((path, match := ask(load(path, **reading))))
                ranking = [{"subject": subject, "score": score} for subject, score in match.ranking]
                terminal.emit({"path": path, **vars(match), "accepted": bool(match), "ranking": ranking})
            advance()
    if any(not match.calibrated for _, match in matches):
        terminal.note(UNCALIBRATED)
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
    from tasks.reports.identity import CUE_HEADER, cue_rows, headlines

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


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"
