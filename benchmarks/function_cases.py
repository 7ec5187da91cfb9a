"""What `functions_speed.py` times. A group makes its inputs at one size, and yields each name with its call."""

from functools import partial as call
from pathlib import Path

import numpy as np
import trimesh

import body4d
import face4d
import sensors
from body4d import emotion, gait, rehab, shape, skeleton, surface, temporal
from sensors import simulation
from sensors.devices.replay import replay
from sensors.models import free_face
from sensors.motion import LiveReconstruction

SEED = 2027


def _walks(shape):
    return np.random.default_rng(SEED).normal(size=shape).cumsum(axis=-2)


def walk(seconds):
    make = call(simulation.simulate_walk, seed=SEED, seconds=seconds)
    yield "simulate_walk", make
    sequence = (plain := make()).replace(confidence=np.full(plain.positions.shape[:2], 0.9))
    for suffix in ("csv", "c3d", "b4d"):
        yield f"save, .{suffix}", call(sensors.save, sequence, f"walk.{suffix}", True)
        yield f"load, .{suffix}", call(sensors.load, f"walk.{suffix}")
    yield "load_tracks, .b4d", call(sensors.load_tracks, "walk.b4d")
    yield "open_source, each frame", lambda: sum(1 for _ in sensors.open_source("walk.b4d"))
    cleaners = skeleton.clean, skeleton.fill_gaps, skeleton.filter_by_confidence, skeleton.find_gaps
    analyses = gait.find_events, gait.gait_cycles, body4d.analyse_gait, body4d.measure_mobility, body4d.fit_body
    for function in (*cleaners, skeleton.repair_swaps, *analyses, body4d.joint_angles, sensors.reconstruct):
        yield function.__name__, call(function, sequence)
    analysis = body4d.analyse_gait(sequence)
    yield "pool", call(gait.pool, [analysis, analysis])
    yield "compare_visits", call(gait.compare_visits, analysis, analysis)
    yield "compare_sides", call(gait.compare_sides, analysis, analysis)
    yield "physical_performance", call(rehab.physical_performance, [body4d.measure_mobility(sequence[:180])])
    yield "LiveReconstruction.follow, the first 8 s", lambda: list(LiveReconstruction().follow(sequence[:240]))
    yield "discover", call(body4d.discover, sequence)
    yield "MotionIndex", (index := call(body4d.MotionIndex, [sequence]))
    yield "MotionIndex.search", call(index().search, sequence[:60])
    yield "measure_body", call(body4d.measure_body, body4d.fit_body(sequence[:180]))
    model = body4d.ActionRecognizer().fit(simulation.simulate_actions(3, 2, SEED))
    online = body4d.OnlineRecognizer(model)
    yield "OnlineRecognizer.detect", lambda: list(online.detect(sequence))


def actions(clips):
    make = call(simulation.simulate_actions, clips // 20, 2, SEED)
    yield "simulate_actions", lambda: make().loaded()
    dataset, folder = make().loaded(), Path("clips")
    for row, clip in zip(dataset.rows, dataset, strict=True):
        sensors.save(clip, folder / row["path"])
    yield "load_dataset, each clip", lambda: sensors.load_dataset(folder).loaded()
    yield "load_recordings, listing", call(sensors.load_recordings, folder)
    yield "ActionRecognizer.fit", call((model := body4d.ActionRecognizer()).fit, dataset)
    yield "ActionRecognizer.predict", call(model.predict, dataset)
    yield "ActionRecognizer.explain, one clip", call(model.explain, dataset[0])
    yield "ActionRecognizer.save, which also fits the detector", call(model.save, "model")
    yield "load_model", call(body4d.load_model, "model")
    yield "evaluate", (folds := call(body4d.evaluate, body4d.ActionRecognizer(), dataset))
    yield "embed", call(body4d.embed, dataset)
    yield "audit", call(body4d.audit, dataset)
    lengths = [clip.duration for clip in dataset]
    yield "SequenceRegressor.fit", call(body4d.SequenceRegressor().fit, dataset, lengths)

    def on_dask():
        with body4d.cluster():
            folds()

    yield "evaluate, with starting a cluster", on_dask


def untrimmed(recordings):
    rows = []
    for number, clips in enumerate(simulation.simulate_actions(recordings, 1, SEED).group_by("subject").values()):
        stream, spans = simulation.one_after_another(list(clips))
        sensors.save(stream, f"{number}.b4d")
        rows += [f"{number}.b4d,{number},{label},{a},{b}" for label, (a, b) in zip(clips.labels, spans, strict=True)]
    Path("manifest.csv").write_text("\n".join(["path,subject,label,start,end", *rows]))
    yield "evaluate_detection", call(body4d.evaluate_detection, body4d.ActionRecognizer(), sensors.load_dataset("."))


def people(walks):
    make = call(simulation.simulate_walks, walks // 4, 2, SEED, ("normal", "short_left_step"), seconds=6)
    yield "simulate_walks", lambda: make().loaded()
    dataset = make().loaded()
    for kind in (body4d.GaitRecognizer, body4d.EmotionRecognizer):
        yield f"{kind.__name__}.fit", call((model := kind()).fit, dataset)
        yield f"{kind.__name__}.predict", call(model.predict, dataset)
    for number, (subject, sequence) in enumerate(zip(dataset.subjects, dataset, strict=True)):
        sensors.save(sequence, f"study/{subject}/{number % 2}/{number}.b4d")
    yield "load_study", (study := call(gait.load_study, "study"))
    yield "analyse_study", (entries := lambda: list(gait.analyse_study(study())))
    yield "pool_visits", call(gait.pool_visits, entries())
    yield "build_reference, 6 people", call(gait.build_reference, list(map(body4d.analyse_gait, dataset[:24:4])))
    yield "study_cues", call(emotion.study_cues, dataset)
    yield from _gallery(body4d.Gallery, dataset)
    yield "evaluate_reid", call(body4d.evaluate_reid, dataset)


def _gallery(kind, dataset):
    gallery, name, subject = kind("gallery"), kind.__name__, dataset.column("subject")[0]
    yield f"{name}.enroll_dataset", call(gallery.enroll_dataset, dataset)
    yield f"{name}.identify, one", call(gallery.identify, dataset[0])
    yield f"{name}.verify, one", call(gallery.verify, subject, dataset[0])
    yield f"{name}.forget, one", call(gallery.forget, subject)


def exercise(repetitions):
    make = call(simulation.simulate_exercise, "squat", repetitions, seed=SEED)
    yield "simulate_exercise", make
    session, scorer = make(), body4d.ExerciseScorer()
    yield "ExerciseScorer.fit", call(scorer.fit, session)
    yield "ExerciseScorer.score", call(scorer.score, session)
    yield "count_repetitions", call(rehab.count_repetitions, session)
    yield "LiveScorer.follow", lambda: list(body4d.LiveScorer(scorer).follow(replay([session])))


def face(seconds):
    make = call(simulation.film_face, free_face().random_person(SEED), seconds, seed=SEED)
    yield "film_face", lambda: sensors.save(make().depth, "face.b4d", True)
    depth = sensors.load("face.b4d")
    yield "find_face, one frame", call(face4d.find_face, depth)
    yield "find_faces, one frame", call(face4d.find_faces, depth)
    yield "FaceTracker.track", lambda: face4d.FaceTracker().track(depth)
    yield "fuse_faces", (fuse := call(face4d.fuse_faces, list(face4d.FaceTracker().follow(depth))))
    yield "fit_face", call(face4d.fit_face, fuse())
    yield "facial_curves", call(face4d.facial_curves, fuse().heights())
    yield "measure_face", call(face4d.measure_face, depth)
    yield "analyse_expression", call(face4d.analyse_expression, depth)


def faces(recordings):
    persons = [free_face().random_person(SEED + number) for number in range(recordings // 2)]
    yield "build_face_model", call(face4d.build_face_model, [person.surface() for person in persons])
    takes = [simulation.film_face(persons[n // 2], 0.1, seed=n).depth for n in range(recordings)]
    for number, take in enumerate(takes):
        sensors.save(take, f"faces/{number // 2}/{number}.b4d")
    dataset = sensors.load_dataset("faces", folders="subject")
    yield from _gallery(face4d.FaceGallery, dataset)
    yield "evaluate_faces", call(face4d.evaluate_faces, dataset)


def pair(frames):
    a, b = _walks((2, frames, 30))
    for name in "dtw_distance dtw_path srvf_distance srvf_align srvf_geodesic".split():
        yield name, call(getattr(temporal, name), a, b)
    for name in "srvf_transform covariance covariance_hierarchy fit_lds".split():
        yield name, call(getattr(temporal, name), a)
    yield "hankel", call(temporal.hankel, a, 5)
    yield "gram_factor", call(temporal.gram_factor, a, 4)
    series = np.sin(np.arange(frames) / 3) + 0.02 * a[:, 0]
    for name in "choose_delay delay_embedding lyapunov_exponent".split():
        yield name, call(getattr(temporal, name), series)
    yield "choose_dimension", call(temporal.choose_dimension, series, 4)
    yield "divergence_curve", call(temporal.divergence_curve, points := temporal.delay_embedding(series, 3, 4), 10)
    yield "shape_distribution", call(temporal.shape_distribution, points)


def batch(size):
    clips, labels = list(_walks((size, 70, 18))), np.arange(size) % 4
    for metric in temporal.METRICS:
        yield f"pairwise, {metric}", call(temporal.pairwise, clips, metric=metric)
    for name in "dtw_barycentre srvf_mean srvf_pca fit_hmm".split():
        yield name, call(getattr(temporal, name), clips)
    yield "srvf_partial_distances", call(temporal.srvf_partial_distances, clips[0], clips)
    systems = [temporal.fit_lds(clip) for clip in clips]
    yield "martin_distances", call(temporal.martin_distances, systems)
    yield "observability, each", (subspaces := lambda: list(map(temporal.observability, systems)))
    stacks = {
        "spd": [temporal.covariance(clip) for clip in clips],
        "gram": [temporal.gram_factor(clip, 4) for clip in clips],
        "grassmann": subspaces(),
    }
    for space, stack in stacks.items():
        for name in (f"{space}_distances", f"{space}_mean"):
            yield name, call(getattr(temporal, name), stack)
        if space != "gram":
            yield f"{space}_log", (log := call(getattr(temporal, f"{space}_log"), stack, stack[0]))
            yield f"{space}_exp", call(getattr(temporal, f"{space}_exp"), log(), stack[0])
    yield "grassmann_kernel", call(temporal.grassmann_kernel, stacks["grassmann"])
    yield "principal_angles, one pair", call(temporal.principal_angles, *stacks["grassmann"][:2])
    for name in sorted({name for name in temporal.__all__ if name.endswith("Classifier")} - {"PrototypeClassifier"}):
        yield f"{name}.fit", call((model := getattr(temporal, name)()).fit, clips, labels)
        yield f"{name}.predict", call(model.predict, clips)


def mesh(vertices):
    ball = trimesh.creation.icosphere(round(np.log(vertices / 10) / np.log(4)))
    points, triangles = ball.vertices * [0.1, 0.15, 0.2] * (1 + 0.1 * np.sin(5 * ball.vertices)), np.array(ball.faces)
    names = "vertex_normals principal_curvatures laplacian repaired shape_dna heat_kernel_signatures"
    for name in f"{names} moments moment_invariants shape_distribution".split():
        yield f"surface.{name}", call(getattr(surface, name), points, triangles)
    yield "spectrum, 30 values", call(surface.spectrum, points, triangles, 30)
    yield "samples, 10,000", call(surface.samples, points, triangles, 10_000)
    yield "geodesic_distances, 10 sources", call(surface.geodesic_distances, points, triangles, range(10))
    yield "cloud_normals", call(surface.cloud_normals, points)
    normals, target = surface.vertex_normals(points, triangles), 1.02 * points + 0.003
    for function in (surface.spin_images, surface.shape_contexts):
        yield f"{function.__name__}, 100 centres", call(function, points, normals, np.arange(100), 0.1)
    for function in (surface.shape_index, surface.curvedness):
        yield function.__name__, call(function, surface.principal_curvatures(points, triangles))
    for function in (surface.best_motion, surface.icp, surface.shape_distance):
        yield function.__name__, call(function, points, target)
    yield "moved", call(surface.moved, points, np.eye(4))
    yield "mean_shape", call(surface.mean_shape, np.stack([points, target]))
    yield "srnf_transform", call(surface.srnf_transform, points, triangles)
    for function in (surface.srnf_distance, surface.srnf_geodesic):
        yield function.__name__, call(function, points, target, triangles)
    for function in (surface.srnf_mean, surface.srnf_pca):
        yield f"{function.__name__}, 3 meshes", call(function, np.stack([points, target, 0.9 * points]), triangles)
    for function in (surface.canonical_form, surface.curve_skeleton, surface.reeb_graph):
        yield function.__name__, call(function, points, triangles)
    yield "functional_correspondence", call(surface.functional_correspondence, points, triangles, target, triangles)
    curvature = surface.principal_curvatures(points, triangles).mean(axis=1)
    yield "mesh_dog", call(surface.mesh_dog, points, triangles, curvature)
    yield "mesh_lbp", call(surface.mesh_lbp, points, triangles, curvature, [0.02, 0.04])
    yield "mesh_sift, 100 keypoints", call(surface.mesh_sift, points, triangles, np.arange(100), 0.04)
    yield "register", call(surface.register, points, triangles, target)


def bodies(scans):
    figures = [simulation.Figure.random(SEED + number) for number in range(scans)]
    recordings = [sensors.SurfaceSequence([figure.scan(figure.turn(2, place=(0, 0, 0))[0])]) for figure in figures]
    index = body4d.ShapeIndex()
    yield "ShapeIndex.add, each", lambda: [index.add(str(number), scan) for number, scan in enumerate(recordings)]
    yield "ShapeIndex.search, one", call(index.search, recordings[0])
    yield "register_body, one", call(shape.register_body, recordings[0])
    yield "match_shapes, one pair", call(shape.match_shapes, *recordings[:2])
    yield "compare_scans, one pair", call(shape.compare_scans, *recordings[:2])


def expressions(clips):
    make = call(
        simulation.simulate_expressions, people=clips // 3, labels=("happiness", "surprise", "disgust"), seed=SEED
    )
    dataset = make()
    for number, (label, clip) in enumerate(zip(dataset.labels, dataset, strict=True)):
        sensors.save(clip, f"clips/{label}/{number}.b4d")
    yield "ExpressionRecognizer.fit", call((model := face4d.ExpressionRecognizer()).fit, sensors.load_dataset("clips"))
    yield "ExpressionRecognizer.predict", call(model.predict, sensors.load_dataset("clips"))


def sessions(recordings):
    faults = [[simulation.SimulatedFault("left_knee", -30)] * (n % 2) for n in range(recordings)]
    takes = [simulation.simulate_exercise("squat", 2, each, seed=SEED + n) for n, each in enumerate(faults)]
    labels, subjects = ["correct", "incorrect"] * (recordings // 2), [str(n // 2 % 5) for n in range(recordings)]
    dataset = sensors.SequenceDataset.from_sequences(takes, label=labels, subject=subjects)
    yield "evaluate_scorer", call(body4d.evaluate_scorer, dataset)


GROUPS = [
    (walk, "A walk of {} s", (8, 800)),
    (actions, "{} clips of actions", (60, 600)),
    (untrimmed, "{} recordings of ten actions", (2, 20)),
    (people, "{} walks of 6 s", (24, 240)),
    (exercise, "A session of {} squats", (3, 60)),
    (sessions, "{} labelled sessions", (10, 200)),
    (face, "A face in depth for {} s", (1, 10)),
    (faces, "{} short takes of faces", (8, 40)),
    (expressions, "{} depth clips of expressions", (6, 18)),
    (bodies, "{} scans of bodies", (2, 10)),
    (mesh, "A mesh of {} vertices", (642, 10_242)),
    (pair, "Arrays of {} frames", (120, 6000)),
    (batch, "{} arrays of 70 frames", (24, 240)),
]
