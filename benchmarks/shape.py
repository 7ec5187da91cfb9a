"""Accuracy of fitting, measuring and searching. Name parts to run only those: fit, height, turn, search, reid.

Settings were chosen on simulated people numbered from 1000, and on a few frames of real depth.
"""

import sys
from collections.abc import Iterator

import numpy as np
from common import data_folder, print_header, print_row

from body4d.learning.identity import evaluate_identity
from body4d.reid.gallery import GaitModality
from body4d.shape import MEASURES, ShapeIndex, fit_body, measure_body
from body4d.shape.markers import is_marker, marker_skin
from body4d.shape.measures import tape
from body4d.shape.polishing import SOLES, stands
from body4d.skeleton.cleaning import clean
from sensors import LAYOUTS, Camera, InputError, SequenceDataset, SkeletonSequence, load, load_dataset
from sensors.arrays import lengths
from sensors.models.animation import rotation_vectors
from sensors.models.rig import HIGHEST, LOWEST, USUAL, free_rig
from sensors.pairing import paired
from sensors.simulation import Person, simulate_walk
from sensors.simulation.body import rotation
from sensors.simulation.depth_camera import DepthCamera
from sensors.simulation.people import Figure
from sensors.simulation.props import room

KINECT_SETS = ("msr-action3d", "utd-mhad", "n-ucla", "kgbd", "kimore", "ui-prmd")
RIG = free_rig()


def spread(name: str, count: int) -> Iterator[SkeletonSequence]:
    recordings = load_dataset(data_folder(name))
    return (recordings[int((place + 0.5) * len(recordings) / count)] for place in range(count))


def marker_walks() -> Iterator[SkeletonSequence]:
    for path in sorted(data_folder("clinical-gait").glob("*/*.c3d")):
        walk = load(path)
        yield walk.between(walk.times[0], walk.times[0] + 4)


def mean_and_interval(values: list[float]) -> str:
    return f"{np.mean(values):.2f} ± {1.96 * np.std(values, ddof=1) / np.sqrt(len(values)):.2f}"


def fit() -> None:
    print_header(
        "Recordings",
        "Count",
        "Distance, cm",
        "Limbs' own joints, cm",
        "Wrist jerk, ours over theirs",
        "Standing feet, cm/s: ours; theirs",
    )
    groups = {name: spread(name, 12) for name in KINECT_SETS} | {"clinical-gait": marker_walks()}
    limbs = [
        f"{side}_{joint}" for side in ("left", "right") for joint in ("shoulder", "elbow", "wrist", "knee", "ankle")
    ]
    for name, recordings in groups.items():
        distances, own, jerks, slides = [], [], [], []
        for recording in recordings:
            try:
                body = fit_body(recording := recording[:300])
            except InputError as error:
                print(error, file=sys.stderr)
                continue
            ours, theirs = body.skeleton(), clean(recording)[np.isin(recording.times, body.times)]
            shared = [joint for joint in limbs if joint in theirs.joints]
            distances.append(100 * body.distance)
            own.append(100 * np.nanmean(lengths(ours.select(shared).positions - theirs.select(shared).positions)))
            if "left_wrist" in shared:
                jerks.append(
                    [np.nanmean(lengths(np.diff(one.joint("left_wrist"), 3, axis=0))) for one in (ours, theirs)]
                )
            for point, first, after in stands(ours.select(SOLES).positions, ours.rate):
                if SOLES[point] in theirs.joints and SOLES[point].endswith("foot"):
                    steps = [lengths(np.diff(one.joint(SOLES[point])[first:after], axis=0)) for one in (ours, theirs)]
                    slides += list(100 * ours.rate * np.transpose(steps))
        jerk = np.nanmedian(np.divide(*np.transpose(jerks)))
        feet = "{:.1f}; {:.1f}".format(*np.nanmean(slides, axis=0)) if slides else "no feet"
        print_row(
            name,
            len(distances),
            mean_and_interval(distances),
            f"{np.mean(own):.1f}",
            f"{jerk:.2f}",
            feet,
        )


def height() -> None:
    """Against the heights that laboratories typed into their C3D files."""
    import ezc3d

    errors, held = [], []
    for walk in marker_walks():
        try:
            groups = ezc3d.c3d(walk.source)["parameters"].values()
        except (OSError, RuntimeError, ValueError):
            continue
        typed = [group["Height"]["value"][0] / 1000 for group in groups if "Height" in group]
        if typed and (found := measure_body(fit_body(walk[::4]))["height"]).value:
            errors.append(100 * abs(found.value - typed[0]))
            held.append(errors[-1] <= 100 * found.margin)
    print_header("People", "Error of height, cm", "Within the margin")
    print_row(len(errors), mean_and_interval(errors), sum(held))


def truth(figure: Figure) -> list[float]:
    return list(tape(RIG, figure.body.vertices, figure.body.joints[RIG.kept]).values())


def kinect_joints(figure: Figure, poses: np.ndarray, rate: float, rng: np.random.Generator) -> SkeletonSequence:
    """Joints that err by 1 cm in each frame, and by 1 cm throughout a recording."""
    skin = marker_skin(RIG, [joint for joint in LAYOUTS["kinect-v1"] if is_marker(joint)])
    joints = figure.body.joints[RIG.kept]
    near = lengths(skin.rest[:, None] - RIG.model.joints).argmin(axis=1)
    rest = skin.rest + (joints - RIG.model.joints)[near] + rng.normal(0, 0.01, skin.rest.shape)
    points = np.array([skin.posed(pose, (rest, joints)).points for pose in poses])
    return SkeletonSequence(points + rng.normal(0, 0.01, points.shape), "kinect-v1", rate, units="m", up="y")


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


def search(people: range = range(50), methods: tuple[str, ...] = ("body", "d2")) -> None:
    """Each person is enrolled in one pose and sought in another, each time in new clothes and with a new mesh."""
    rng = np.random.default_rng(0)
    real = [
        fit_body(clip[int(0.45 * len(clip))]).poses[0] for name in ("utd-mhad", "ui-prmd") for clip in spread(name, 50)
    ]
    wild = USUAL + 0.7 * (rng.uniform(LOWEST.clip(-9), HIGHEST.clip(max=9), (100, 63)) - USUAL) * (np.arange(63) > 5)
    print_header("Poses and clothes", *(f"`{method}`" for method in methods))
    for name, poses, thickest in (
        ("Recorded poses, 1 to 5 mm", real, 0.005),
        ("Random poses, 1 to 15 mm", wild, 0.015),
    ):
        indexes, hits = [ShapeIndex(method) for method in methods], np.zeros(len(methods))
        for take, pose in enumerate(rng.permutation(poses)[: 2 * len(people)]):
            pose[3:6] = rotation_vectors(rotation(1, rng.uniform(0, 360, 1))[0] @ RIG.rotations(pose)[0])
            person = people[take % len(people)]
            scan = Figure.random(person).dressed(rng.uniform(0.001, thickest), take).scan(pose, take)
            for place, index in enumerate(indexes):
                try:
                    if take < len(people):
                        index.add(str(person), scan)
                    else:
                        hits[place] += index.search(scan)[0].name == str(person)
                except InputError as error:
                    print(f"{index.method} refused a scan: {error}", file=sys.stderr)
        print_row(name, *(f"{100 * count / len(people):.0f}" for count in hits))


def reid(people: range = range(12)) -> None:
    """Two walks each, of 2.5 s towards the camera. Everyone's gait is drawn from one small stock, which is hard."""
    rng, modality, templates = (
        np.random.default_rng(0),
        GaitModality(),
        {"Skeleton": [], "Skeleton and depth": [], "Depth": []},
    )
    gaits = [fit_body(simulate_walk(person=Person.average(), seed=seed, noise=0)[:75:2]) for seed in range(6)]
    for number in people:
        for take in range(2):
            gait, figure = (
                gaits[rng.integers(len(gaits))],
                Figure.random(number).dressed(rng.uniform(0.002, 0.01), 2 * number + take),
            )
            start, end = gait.poses[[0, -1], :3]
            ahead = (end - start) * [1, 0, 1] / lengths((end - start) * [1, 0, 1])
            camera = Camera.nominal(320, 288, 65).placed(
                end + 2.2 * ahead, np.c_[np.cross([0, 1, 0], ahead), [0, 1, 0], ahead]
            )
            depth = DepthCamera(camera).record(figure.moving(gait.poses, 15), take)
            skeleton = kinect_joints(figure, gait.poses, 15, rng)
            for kept, recording in zip(templates.values(), (skeleton, paired(skeleton, depth), depth), strict=True):
                kept.append(modality.template(recording))
    subjects = np.repeat(people, 2).astype(str)
    rows = SequenceDataset.from_sequences([skeleton] * len(subjects), subject=subjects)
    print_header("Recordings", "Rank-1", "Rank-1 by shape alone", "Strangers accepted")
    for name, kept in templates.items():
        summary = evaluate_identity(modality, rows, "recording", "default", templates=kept).summary()
        alone = summary["cues"].get("shape")
        print_row(
            name,
            f"{100 * summary['rank1']:.0f}",
            f"{100 * alone['rank1']:.0f}" if alone else "",
            summary["false_accepts"],
        )


if __name__ == "__main__":
    for part in (fit, height, turn, search, reid):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
            print()
