"""Errors of the measures of simulated people. Settings were chosen on others, numbered from 1000."""

import numpy as np
from common import print_header, print_row
from shape_common import RIG, kinect_joints, mean_and_interval

from body4d.shape import MEASURES, fit_body, measure_body
from body4d.shape.measures import tape
from sensors.simulation import DepthCamera, Figure, room


def truth(figure: Figure) -> list[float]:
    return list(tape(RIG, figure.body.vertices, figure.body.joints[RIG.kept]).values())


def turn(people: range = range(16)) -> None:
    """One turn in 48 frames, 2.2 to 2.8 m away, with a floor and a wall."""
    results: dict[str, list] = {}
    stereo = DepthCamera(noise=0.003, growth=2, holes=0.1)
    for number in people:
        rng, figure = np.random.default_rng(number), Figure.random(number)
        close, loose = figure.dressed(0.002, number), figure.dressed(0.01, number)
        poses = close.turn(48, (rng.uniform(-0.3, 0.3), -1, -rng.uniform(2.2, 2.8)), number)
        filmed = DepthCamera().record(close.moving(poses, 10, [room()]), number)
        takes = {
            "One turn, close clothes": filmed,
            "One frame, from the front": filmed[0],
            "Skeleton alone": kinect_joints(figure, poses, 10, rng),
        }
        if number % 4 == 1:
            takes["One turn, stereo camera"] = stereo.record(close.moving(poses, 10, [room()]), number)
        elif number % 4 == 2:
            takes["One turn, 1 cm of clothes"] = DepthCamera().record(loose.moving(poses, 10, [room()]), number)
        for name, take in takes.items():
            found = np.array([(one.value, one.margin) for one in measure_body(fit_body(take)).values()], float).T
            results.setdefault(name, []).append([*found, truth(figure), truth(loose if "1 cm" in name else close)])
    shown = [
        MEASURES.index(name) for name in ("height", "waist_girth", "chest_girth", "hips_girth", "thigh", "shank_girth")
    ]
    print_header(
        "Recording",
        "People",
        "Height",
        "Waist",
        "Chest",
        "Hips",
        "Thigh length",
        "Calf",
        "Waist, less clothes",
        "Within margins",
    )
    for name, rows in results.items():
        values, margins, bare, worn = np.array(rows).transpose(1, 0, 2)
        errors, waist = 100 * np.abs(values - worn), 100 * np.abs(values - bare)[:, shown[1]]
        cells = [mean_and_interval(errors[:, place]) for place in shown[:2]] + [
            f"{np.nanmean(errors[:, place]):.1f}" for place in shown[2:]
        ]
        print_row(
            name,
            len(rows),
            *cells,
            f"{waist.mean():.1f}",
            f"{np.mean((errors <= 100 * margins)[np.isfinite(values)]):.0%}",
        )
    worn = np.array(results["One turn, close clothes"])[:, 3]
    guess = 100 * np.abs(worn - np.median(worn, axis=0)).mean(axis=0)
    print_row("The median person", len(worn), *(f"{guess[place]:.1f}" for place in shown), "", "")


if __name__ == "__main__":
    turn()
