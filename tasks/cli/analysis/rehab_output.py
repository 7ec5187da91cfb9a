"""What the `rehab` commands print."""

from contextlib import suppress

from body4d.rehab import Assessment, LiveScorer, Mobility, RehabEvaluation, Repetition
from body4d.reports.rehab import evaluation, mobility
from body4d.reports.rehab.tables import REPETITION_HEADER, advice, headline, interval_words, measures, repetition_rows
from sensors.devices import Source
from tasks.cli.terminal import Terminal


def show_assessment(path: str, result: Assessment, terminal: Terminal) -> None:
    terminal.emit({"path": path, **result.to_dict()})
    for each in (result, *result.others):
        terminal.say(f"{path}{f' (track {each.track})' if result.others else ''}: {headline(each)}")
        terminal.table(REPETITION_HEADER, repetition_rows(each))
        for line in filter(None, [" ".join(measures(each)), interval_words(each)]):
            terminal.say(line)
        for note in each.notes:
            terminal.say(f"Note: {note}")
        terminal.say()


def follow(session: LiveScorer, source: Source, terminal: Terminal) -> None:
    """Announce repetitions and hints until the source ends or the user stops it."""

    def announce(repetitions: list[Repetition]) -> None:
        for each in repetitions:
            terminal.emit({"path": source.name, "event": "repetition", "count": session.count, **each.to_dict()})
            points = "" if each.score is None else f"{each.score:.0f}"
            terminal.say(f"{session.count if each.counted else 'partial':>7}  {points:>3}  {advice(each)}")

    hint = session.hint if not source.live else None
    with suppress(KeyboardInterrupt):
        for frame in source:
            announce(session.push(frame))
            if session.hint and session.hint != hint:
                terminal.note(session.hint)
            hint = session.hint
    announce(session.finish())


def show_mobility(path: str, result: Mobility, terminal: Terminal) -> None:
    terminal.emit({"path": path, **result.to_dict()})
    for line in (path, *mobility.timings(result)):
        terminal.say(line)
    terminal.table(mobility.RANGE_HEADER, mobility.range_rows(result))
    for line in (*mobility.remarks(result), ""):
        terminal.say(line)


def show_evaluation(result: RehabEvaluation, terminal: Terminal) -> None:
    terminal.table(*evaluation.exercise_table(result))
    terminal.say(f"{len(result.tested)} recordings; {result.splits.protocol}")
    for line in (*evaluation.headlines(result), *evaluation.refusals(result)):
        terminal.say(line)
    for warning in result.splits.warnings:
        terminal.tell(warning)
    terminal.emit(
        {
            "path": terminal.about,
            **result.measures(),
            "intervals": result.intervals,
            "baseline": result.baselines(),
            "protocol": result.splits.protocol,
            "folds": len(result.splits.folds),
            "exercises": result.by_exercise(),
            "refused": result.refused.sum(),
            "warnings": result.splits.warnings,
            "predictions": evaluation.predictions(result),
        }
    )
