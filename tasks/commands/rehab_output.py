"""What the `rehab` commands print."""

from contextlib import suppress

import numpy as np

from body4d.rehab import Assessment, LiveScorer, Mobility, RehabEvaluation, Repetition
from body4d.rehab.limits import PASS_MARK
from sensors.devices import Source
from tasks.reports.rehab import REPETITION_HEADER, advice, headline, repetition_rows
from tasks.terminal import Terminal

_FORMATS = {"accuracy": "{:.1%}", "auc": "{:.3f}", "mae": "{:.1f}", "spearman": "{:.2f}"}
_NAMES = {"accuracy": "Accuracy", "auc": "AUC", "mae": "Mean absolute error", "spearman": "Spearman"}


def show_assessment(path: str, result: Assessment, terminal: Terminal) -> None:
    terminal.emit({"path": path, **result.as_dict()})
    for each in (result, *result.others):
        terminal.say(f"{path}{f' (track {each.track})' if result.others else ''}: {headline(each)}")
        terminal.table(REPETITION_HEADER, repetition_rows(each))
        for note in each.notes:
            terminal.say(f"Note: {note}")
        terminal.say()


def follow(session: LiveScorer, source: Source, terminal: Terminal) -> None:
    """Announce repetitions and hints until the source ends or the user stops it."""

    def announce(repetitions: list[Repetition]) -> None:
        for each in repetitions:
            terminal.emit({"path": source.name, "event": "repetition", "count": session.count, **each.as_dict()})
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
    terminal.emit({"path": path, **result.as_dict()})
    terminal.say(path)
    rows = [(n.replace("_", " "), round(r.least), round(r.most), round(r.span)) for n, r in result.ranges.items()]
    terminal.table(["Angle, degrees", "Least", "Most", "Range"], rows)
    if stands := result.sit_to_stand:
        seated = f" ({stands.seconds_to_seated:.1f} s to sitting again)" if stands.seconds_to_seated else ""
        terminal.say(f"Five-times sit-to-stand: {stands.seconds:.1f} s{seated}; {stands.stands} stands in all")
    if trip := result.up_and_go:
        phases = ", ".join(f"{phase.name.replace('_', ' ')} {phase.seconds:.1f}" for phase in trip.phases)
        terminal.say(f"Timed Up and Go: {trip.seconds:.1f} s ({phases})")
    for name, reason in result.absent.items():
        terminal.say(f"No {name.replace('_', ' ')}: {reason}")
    for note in result.notes:
        terminal.say(f"Note: {note}")
    terminal.say()


def show_evaluation(result: RehabEvaluation, terminal: Terminal) -> None:
    measures, baselines, intervals = result.measures(), result.baselines(), result.intervals()
    exercises = {str(name): result.of(result.exercises == name).measures() for name in dict.fromkeys(result.exercises)}
    if len(exercises) > 1:
        rows = [[name, *(_shown(key, value) for key, value in each.items())] for name, each in exercises.items()]
        terminal.table(["Exercise", *(_NAMES[key] for key in measures)], rows)
        terminal.say()
    terminal.say(f"{len(result.tested)} recordings; {result.splits.protocol}")
    trivial = "predicting the mean" if result.by_score else "always giving the commoner label"
    for key, value in measures.items():
        low, high = (_shown(key, limit) for limit in intervals[key])
        baseline = f"{trivial if key in ('accuracy', 'mae') else 'chance'} gives {_shown(key, baselines[key])}"
        terminal.say(f"{_NAMES[key]} {_shown(key, value)} (95% interval {low} to {high}); {baseline}")
    if refused := int(result.refused.sum()):
        terminal.say(f'`score` would answer "cannot score" for {refused} of them; here they were scored all the same.')
    for warning in result.splits.warnings:
        terminal.tell(warning)
    predictions = [
        {"path": example.path, "exercise": example.exercise, "score": score, "refused": refusal}
        | ({"truth": truth} if result.by_score else {"truth": _label(truth), "label": _label(score >= PASS_MARK)})
        for example, truth, score, refusal in zip(
            result.tested, result.truth, result.scores, result.refused, strict=True
        )
    ]
    terminal.emit(
        {
            "path": terminal.about,
            **measures,
            "intervals": intervals,
            "baseline": baselines,
            "protocol": result.splits.protocol,
            "folds": len(result.splits.folds),
            "exercises": exercises,
            "refused": refused,
            "warnings": result.splits.warnings,
            "predictions": predictions,
        }
    )


def _label(correct: bool) -> str:
    return "correct" if correct else "incorrect"


def _shown(key: str, value: float) -> str:
    return _FORMATS[key].format(value) if np.isfinite(value) else "none"
