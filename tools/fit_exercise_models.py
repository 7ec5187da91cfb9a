"""Fit the two small models of exercise scoring, and print their coefficients.

    BODY4D_DATA=... python -m tools.fit_exercise_models [tolerance] [mismatch]

`tolerance` is how far people's correct repetitions differ (`body4d/rehab/scoring/tolerance.py`). `mismatch` tells an
exercise from other movements (`body4d/rehab/repetitions/mismatch.py`). Both are fitted on people judged against other
people, in UI-PRMD, IntelliRehabDS, KIMORE and Pose Trainer. Each is first fitted on half of the exercises and tried on
the other half, both ways round.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import spearmanr

from body4d.rehab.examples import Example
from body4d.rehab.kinematics import Motion
from body4d.rehab.scoring import tolerance
from body4d.rehab.scoring.reference import Reference
from body4d.rehab.scoring.tolerance import Coefficients
from sensors import InputError, load, load_dataset
from sensors.core.arrays import Array

# Where the search starts, and is drawn back to: about three usual spreads, and much more for what hardly matters.
START = Coefficients(15, 30, 15, 5, 12, 5, 6, 40, 2, 20, 0.1, 0.1, 15, 25, 3, 3, 0.3, 0.3, 1.3, 0.45)
# To fail a correct repetition is worse than to pass an incorrect one, and so is to refuse it.
CORRECT_WEIGHT = 0.58
# Stated limits: a limb that does no work is judged only for gross movement, and trackers bend a straight elbow.
LEAST = {"elsewhere_path": 22, "bend": 18}
ALIKE = [{"shoulder_abduction", "shoulder_scaption"}, *({f"exercise{n}", f"exercise{n + 1}"} for n in (0, 2, 4, 7))]


class Take(NamedTuple):
    """`truth` is 1 for correct and 0 for incorrect, or a clinician's score."""

    exercise: str
    person: str
    truth: float
    motion: Motion


class Case(NamedTuple):
    """References, other people's takes of their exercise, and some of other exercises."""

    data: str
    reference: Reference
    own: list[Take]
    foreign: list[Take]


def read(folder: Path) -> dict[str, list[Take]]:
    takes = defaultdict(list)
    for name in ("ui-prmd", "intellirehab", "kimore"):
        dataset = load_dataset(folder / name)
        dataset = dataset[1::3] if name == "ui-prmd" else dataset
        for row, recording in zip(dataset.rows, dataset, strict=True):
            truth = row["score"] if name == "kimore" else row["label"] == "correct"
            takes[name].append(Take(row["exercise"], row["subject"], truth, Motion.of(recording)))
    for path in sorted(folder.glob("intellirehab/pose-trainer/*/*/*.npy")):
        motion = Motion.of(load(path, layout="openpose-18", rate=30))
        takes["pose-trainer"].append(Take(path.parts[-3], path.stem, path.parts[-2] == "correct", motion))
    return takes


def teachers(data: str, takes: Sequence[Take]) -> Iterator[tuple[str, list[str], list[str]]]:
    """A name for each way of dealing people, who gives the references, and who is judged."""
    people = list(dict.fromkeys(take.person for take in takes))
    if data == "kimore":
        for best in sorted(takes, key=lambda take: -take.truth)[:3]:
            yield data, [best.person], [person for person in people if person != best.person]
    elif data == "pose-trainer":
        for fold in range(3):
            yield data, [person for person in people if person not in people[fold::3]], people[fold::3]
    else:
        for place, person in enumerate(people):
            yield data, [person], [people[(place + step) % len(people)] for step in (1, 3)]
        for half in (0, 1) if len(people) > 2 else ():
            yield f"{data}, five people", people[half::2], people[1 - half :: 2]


def cases(takes: dict[str, list[Take]]) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for data, every in takes.items():
        for exercise in dict.fromkeys(take.exercise for take in every):
            own = [take for take in every if take.exercise == exercise]
            for name, taught, judged in teachers(data, own):
                good = [take for take in own if take.person in taught and take.truth]
                examples = [Example(0, "", exercise, taught.index(t.person), None, None, t.motion) for t in good]
                try:
                    reference = Reference(exercise).fit(examples, strict=False) if examples else None
                except InputError:
                    continue
                others = [t for t in every if t.person in judged and t.truth and t.motion.view == own[0].motion.view]
                others = [t for t in others if t.exercise != exercise and {t.exercise, exercise} not in ALIKE]
                if reference:
                    foreign = [others[place] for place in rng.permutation(len(others))[:8]]
                    yield Case(name, reference, [take for take in own if take.person in judged], foreign)


def errors_of(case: Case) -> dict[str, Any]:
    reference, rows = case.reference, []
    for place, take in enumerate(case.own):
        for attempt in reference.best_candidates(take.motion):
            curves = reference.aligner_.align(attempt)
            deviations = reference.band_.deviations(curves, reference.template_.working)
            errors = reference.limits_.errors(reference.band_, curves, deviations)
            rows.append((place, errors.degrees, errors.tracking, errors.height))
    columns = dict(zip(("take", "degrees", "tracking", "height"), map(np.array, zip(*rows, strict=True)), strict=True))
    about = {"data": case.data, "exercise": reference.name, "limits": reference.limits_}
    return (
        columns | about | {"truth": np.array([take.truth for take in case.own], float), "ids": list(map(id, case.own))}
    )


def log_severities(model: Coefficients, case: dict[str, Any]) -> Array:
    limits = np.hypot(case["limits"].limits(model), case["tracking"])
    ratios = tolerance.ratios_of(model, case["degrees"], limits, case["limits"].realism_, case["height"])
    return np.bincount(case["take"], np.log(tolerance.combined(ratios) + 1e-3)) / np.bincount(case["take"])


def by_data(pairs: Sequence[tuple[dict[str, Any], Array]]) -> Iterator[tuple[str, list[tuple[Array, Array]]]]:
    for data in dict.fromkeys(case["data"] for case, _ in pairs):
        yield data, [(case["truth"], values) for case, values in pairs if case["data"] == data]


def fit_tolerance(known: Sequence[dict[str, Any]]) -> Coefficients:
    def loss(logs: Array) -> float:
        model, total = Coefficients(*np.exp(logs)), 0.01 * np.sum((logs - np.log(START)) ** 2)
        for data, pairs in by_data([(case, log_severities(model, case)) for case in known]):
            if data == "kimore":
                total += 2 * np.mean([np.corrcoef(truth, values)[0, 1] for truth, values in pairs])
                continue
            truth, values = map(np.concatenate, zip(*pairs, strict=True))
            # Some labels cannot be told from a skeleton, so a gross miss costs little more than a near one.
            misses = np.log1p(np.logaddexp(0, 4 * np.where(truth, values, -values)))
            total += CORRECT_WEIGHT * misses[truth > 0].mean() + (1 - CORRECT_WEIGHT) * misses[truth == 0].mean()
        return float(total)

    bounds = [(np.log(LEAST.get(name, 1e-3)), None) for name in Coefficients._fields]
    best = minimize(
        loss, np.log(tolerance.FITTED), method="L-BFGS-B", bounds=bounds, options={"maxiter": 10, "eps": 1e-3}
    )
    return Coefficients(*(float(f"{value:.2g}") for value in np.exp(best.x)))


def show_tolerance(title: str, pairs: Sequence[tuple[dict[str, Any], Array]]) -> None:
    print(title)
    for data, each in by_data(pairs):
        truth, values = map(np.concatenate, zip(*each, strict=True))
        if data == "kimore":
            print("  kimore: Spearman", np.round([-spearmanr(*pair)[0] for pair in each], 2))
        else:
            passed, failed = np.mean(values[truth > 0] < 0), np.mean(values[truth == 0] > 0)
            print(f"  {data}: {passed:.0%} of the correct pass, {failed:.0%} of the incorrect fail")


def halves(names: Sequence[str]) -> Array:
    return np.unique(names, return_inverse=True)[1] % 2


def tolerance_model(errors: Sequence[dict[str, Any]], validate: bool = True) -> None:
    half = halves([case["exercise"] for case in errors])
    if validate:
        models = [fit_tolerance([c for c, part in zip(errors, half, strict=True) if part != k]) for k in (0, 1)]
        show_tolerance(
            "Exercises left out", [(c, log_severities(models[k], c)) for c, k in zip(errors, half, strict=True)]
        )
    model = fit_tolerance(errors)
    show_tolerance("All exercises", pairs := [(case, log_severities(model, case)) for case in errors])
    judged = defaultdict(list)
    for case, values in pairs:
        for take, value in zip(case["ids"], values, strict=True):
            judged[take] += [value] if case["limits"].people_ == 1 else []
    spread = np.sqrt(np.mean([np.var(values, ddof=1) for values in judged.values() if len(values) > 1]))
    print(f"FITTED = Coefficients{tuple(model)}\nREFERENCE_SPREAD = {spread:.2f}")


def mismatches_of(case: Case) -> Iterator[tuple[str, str, bool, Array]]:
    for take in [*case.own, *case.foreign]:
        if attempts := [each for each in case.reference.best_candidates(take.motion) if each.finished]:
            signs = np.median(case.reference.mismatches(attempts), axis=0)
            yield case.data.partition(",")[0], case.reference.name, take.exercise == case.reference.name, signs


def mismatch_model(rows: Sequence[tuple[str, str, bool, Array]]) -> None:
    """The last two signs are rare and decisive, and keep their weights."""
    data, names, own, signs = map(np.array, zip(*rows, strict=True))
    terms = np.column_stack([np.ones(len(own)), -signs[:, :-2]]) * np.where(own, 1, -1)[:, None]
    shares = [np.sqrt(np.sum(data == d)) / np.sum((data == d) & (own == o)) for d, o in zip(data, own, strict=True)]
    shares = np.array(shares) * np.where(own, CORRECT_WEIGHT, 1 - CORRECT_WEIGHT)

    def fit(part: Array) -> Array:
        w, x = shares[part] / shares[part].sum(), terms[part]

        def loss(c: Array) -> tuple[float, Array]:
            return w @ np.logaddexp(0, -x @ c) + 3e-5 * c @ c, 6e-5 * c - (w * expit(-x @ c)) @ x

        return minimize(loss, np.ones(x.shape[1]), jac=True, bounds=[(0, None)] * x.shape[1]).x

    half = halves(names.tolist())
    right = np.where(half == 0, terms @ fit(half == 1), terms @ fit(half == 0)) > 0
    for name in dict.fromkeys(data):
        kept, refused = (right[(data == name) & (own == kind)].mean() for kind in (True, False))
        print(f"{name}, exercises left out: {kept:.0%} of their own are accepted, {refused:.0%} of others refused")
    bias, *weights = fit(half >= 0).round(1).tolist()
    print(f"SAME_EXERCISE_BIAS = {bias}\nMISMATCH_WEIGHTS = Mismatch{(*weights, 5.0, 5.0)}")


if __name__ == "__main__":
    wanted, every = sys.argv[1:] or ["tolerance", "mismatch"], list(cases(read(Path(os.environ["BODY4D_DATA"]))))
    if "tolerance" in wanted:
        tolerance_model([errors_of(case) for case in every])
    if "mismatch" in wanted:
        mismatch_model([row for case in every for row in mismatches_of(case)])
