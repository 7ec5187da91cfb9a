"""Fitting and scoring exercises, on simulated recordings."""

from functools import partial

from common import best_time, print_header, print_row

from body4d.rehab import ExerciseScorer, LiveScorer, measure_mobility
from sensors.devices.replay import replay
from sensors.simulation.exercises import EXERCISES, SimulatedFault, simulate_exercise

references = [simulate_exercise(name) for name in EXERCISES]
one, several = ExerciseScorer().fit(references[0]), ExerciseScorer().fit(references, list(EXERCISES))
hour = simulate_exercise("squat", 1000, [SimulatedFault("left_knee", -25)], seed=1).between(0, 3600)
minute = hour.between(0, 60)
frames = list(replay([minute]))

print_header("Work", "Seconds")
for title, work, repeats in (
    ("Fit on one recording of five repetitions", partial(ExerciseScorer().fit, references[0]), 5),
    ("Score one minute", partial(one.score, minute), 5),
    (f"Score one minute, choosing among {len(EXERCISES)} exercises", partial(several.score, minute), 5),
    ("Score one hour", partial(one.score, hour), 1),
    ("Follow one minute live", lambda: list(LiveScorer(one).follow(frames)), 1),
    ("Measure one minute", partial(measure_mobility, minute), 5),
):
    print_row(title, f"{best_time(work, repeats)[0]:.3f}")
