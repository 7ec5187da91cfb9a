"""Three weeks of squats, from a therapist's recording to the progress report. Copy it, and load your own files.

python -m tasks.rehab_session [FOLDER]
"""

import sys
from pathlib import Path

from body4d import ExerciseScorer
from sensors.simulation import SimulatedFault, simulate_exercise
from tasks.outputs import write_records
from tasks.reports.rehab import Visit, write_report
from tasks.reports.rehab_tables import headline, repetition_records


def main(output: str = "rehab-session") -> None:
    # For real recordings: `from sensors import load`, then `load("therapist.mp4")`.
    reference = simulate_exercise("squat")
    recordings = {
        f"week {week} (simulated)": simulate_exercise(
            "squat", faults=[SimulatedFault("left_knee", -short), SimulatedFault("side_lean", -short / 2)], seed=week
        )
        for week, short in enumerate([40, 28, 18], 1)
    }

    scorer = ExerciseScorer().fit(reference)
    visits = [Visit(name, scorer.score(recording), recording) for name, recording in recordings.items()]
    for visit in visits:
        print(f"{visit.name}: {headline(visit.assessment)}", *visit.assessment.feedback, sep="\n  ")

    folder = Path(output)
    scorer.save(folder / "squat.model")
    rows = [row for visit in visits for row in repetition_records(visit.name, visit.assessment)]
    write_records(folder / "repetitions.csv", rows)
    write_report(scorer, visits, folder / "report.html")
    print(f"Report: {folder / 'report.html'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
