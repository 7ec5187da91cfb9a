import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensors import InputError, SurfaceSequence, load, load_tracks
from sensors.saving import save


def table(tmp_path, rows, axes="XYZ"):
    header = ["frame", "face_id", "timestamp", "success", *(f"{axis}_{point}" for axis in axes for point in range(68))]
    lines = [header, *([*row[:4], *np.arange(68 * len(axes)) * row[4]] for row in rows)]
    (path := tmp_path / "faces.csv").write_text("\n".join(", ".join(map(str, line)) for line in lines))
    return path


def test_faces_become_tracks_and_failed_frames_nan(tmp_path):
    rows = [(1, 0, 0, 1, 0.1), (1, 1, 0, 1, 1), (2, 0, 0.04, 1, 0.1), (2, 1, 0.04, 0, 1), (3, 1, 0.08, 1, 1)]
    main, other = load_tracks(table(tmp_path, rows))
    assert (main.track, main.times.tolist(), len(other)) == (1, [0, 0.04, 0.08], 2)
    np.testing.assert_allclose(main.landmarks[:, 1], [[0.001, -0.069, -0.137], [np.nan] * 3, [0.001, -0.069, -0.137]])


def test_pixels_alone_and_a_missing_clock(tmp_path):
    face = load(table(tmp_path, [(1, 0, 0, 1, 1), (2, 0, 0, 1, 1)], "xy"))
    assert (face.landmarks.shape, face.metric, face.timed) == ((2, 68, 2), False, False)
    with pytest.raises(InputError, match="no frame in which a face"):
        load(table(tmp_path, [(1, 0, 0, 0, 1)]))
    with pytest.raises(InputError, match="-3Dfp"):
        load(table(tmp_path, [(1, 0, 0, 1, 1)], ""))


@pytest.mark.parametrize("metric", [True, False])
def test_any_scheme_survives_a_round_trip(tmp_path, metric):
    rng, pose = np.random.default_rng(0), np.tile(np.eye(4), (4, 1, 1))
    pose[:, :3, :3], pose[:, :3, 3] = Rotation.from_rotvec(rng.normal(0, 0.4, (4, 3))).as_matrix(), rng.random((4, 3))
    arrays = {"landmarks": rng.random((4, 478, 3)), "pose": pose, "actions": rng.random((4, 2))}
    for values in arrays.values():
        values[2] = np.nan
    written = SurfaceSequence(rate=25, **arrays, action_names=["AU12_r", "jawOpen"], metric=metric)
    save(written, tmp_path / "face.csv")
    read = load(tmp_path / "face.csv")
    assert (read.scheme, read.action_names, read.metric) == ("mediapipe-478", written.action_names, metric)
    for name in (*arrays, "times"):
        np.testing.assert_allclose(getattr(read, name), getattr(written, name), atol=2e-6)


def test_a_real_head_shake_is_still_once_its_pose_is_removed(data):
    face = load(data / "buhmap/clips/p00_2_1.csv")
    own = (face.landmarks - face.pose[:, None, :3, 3]) @ face.pose[:, :3, :3]
    assert own.std(axis=0).mean() < 0.0015 < 0.004 < face.landmarks.std(axis=0).mean()
    nose, chin, left_eye = own[0, [30, 8, 45]]
    assert nose[2] > 0.015 and chin[1] < -0.05 and left_eye[0] > 0.03
    assert (len(face.action_names), face.rate) == (35, pytest.approx(30, abs=0.05))
