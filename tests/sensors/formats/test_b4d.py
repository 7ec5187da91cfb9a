import errno
import io
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sensors import Camera, DepthSequence, InputError, SurfaceSequence, load, load_tracks
from sensors.anatomy.laboratory import GaitEvent, Laboratory
from sensors.formats.b4d import Recorder, blocks, recorder
from sensors.saving import save
from sensors.simulation import simulate_action

RNG = np.random.default_rng(0)
CAMERA = Camera(32, 24, 30, 30, 16, 12, (0.1, 0, 0, 0)).placed([0, 1, 0])
DEPTH = DepthSequence(RNG.integers(0, 2**16, (40, 24, 32)), CAMERA, 30, units=0.00025)
BODY = simulate_action("squat").replace(track=3, timed=False)


def same(one, other):
    assert vars(one).keys() ^ vars(other).keys() <= {"_depth"}
    for name in vars(one).keys() - {"source", "frames", "others", "_depth"}:
        np.testing.assert_equal(vars(one)[name], vars(other)[name], name)
    for frame in range(len(one) if one.kind == "depth" else 0):
        np.testing.assert_array_equal(one.raw(frame), other.raw(frame), strict=True)


def record_in_blocks(path, sequence, size=10):
    with Recorder(path) as writer:
        for start in range(0, len(sequence), size):
            writer.append(sequence[start : start + size])
            writer.flush()


@given(arrays(st.sampled_from(["<u2", "<f4", "<f8"]), array_shapes(max_dims=3)))
def test_packing_keeps_every_bit(values):
    assert blocks.unpack(blocks.pack(values), values.shape, values.dtype.str).tobytes() == values.tobytes()


def test_every_kind_comes_back_exactly_from_one_file(tmp_path):
    face = SurfaceSequence(
        rate=25, landmarks=RNG.random((300, 68, 3)), actions=RNG.random((300, 1)), action_names=["a"]
    )
    floats = DepthSequence(RNG.random((2, 5, 6)), rate=1, units="none", track=1)
    save([DEPTH, floats, face, BODY], path := tmp_path / "all.b4d")
    same(load(path), BODY)
    same(load(path, kind="face"), face)
    for read, written in zip(load_tracks(path, kind="depth"), [DEPTH, floats], strict=True):
        same(read, written)


def test_a_laboratory_s_markers_and_events_are_kept_but_not_its_subject_s_name(tmp_path):
    events = (GaitEvent("strike", "left", 0.2), GaitEvent("off", "right", 1.0))
    markers, cup = RNG.random((len(BODY), 2, 3)), RNG.random((len(BODY), 3))
    laboratory = Laboratory(
        ("LASI", "RASI"), BODY.times, markers, events, events[:1], {"mass": 70}, "Ann", {"cup": cup}
    )
    save(body := BODY.replace(laboratory=laboratory), path := tmp_path / "a.b4d")
    np.testing.assert_equal(vars(load(path).laboratory), vars(laboratory) | {"subject": None})
    stated = load(path, rate=BODY.rate / 2, up="-y").laboratory
    assert stated.events[1].time == pytest.approx(2) and (stated.objects["cup"][:, 1] == -cup[:, 1]).all()
    save(body[:10], path, overwrite=True)
    assert (len(load(path).laboratory.markers), load(path).laboratory.events) == (10, events[:1])


def test_frames_reach_the_file_without_a_close(tmp_path, monkeypatch):
    clock = iter(np.arange(1000) / 30)
    monkeypatch.setattr(recorder.time, "monotonic", lambda: next(clock))
    writer = Recorder(tmp_path / "killed.b4d")
    for frame in BODY:
        writer.append(frame)
    kept = load(tmp_path / "killed.b4d")
    assert len(BODY) - 15 <= len(kept) < len(BODY)
    same(kept, BODY[: len(kept)])
    writer.close()


def test_a_file_cut_anywhere_gives_its_whole_blocks(tmp_path):
    record_in_blocks(path := tmp_path / "take.b4d", DEPTH)
    data = path.read_bytes()
    for size in np.linspace(0.3 * len(data), len(data) - 1, 12).astype(int):
        path.write_bytes(data[:size])
        kept = load(path)
        assert len(kept) == 10 * int(4 * size / len(data))
        assert "cut short" in kept.notes[0]
        np.testing.assert_array_equal(kept.raw(-1), DEPTH.raw(len(kept) - 1))


def test_damage_is_found_and_stays_local(tmp_path):
    for sequence in (BODY[:40], DEPTH):
        record_in_blocks(path := tmp_path / f"{sequence.kind}.b4d", sequence)
        data = bytearray(path.read_bytes())
        data[int(0.4 * len(data))] ^= 0x10
        path.write_bytes(data)
    np.testing.assert_array_equal(load(tmp_path / "skeleton.b4d").times, BODY.times[np.r_[:10, 20:40]])
    with pytest.raises(InputError, match=r"frame 1\d is damaged"):
        [frame.raw() for frame in load(tmp_path / "depth.b4d")]


def test_a_full_disk_keeps_what_came_before(tmp_path, monkeypatch):
    class Small(io.FileIO):
        def write(self, data):
            if self.tell() >= 40_000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[: 40_000 - self.tell()])

    monkeypatch.setattr(recorder, "FileIO", Small)
    with pytest.raises(InputError, match=r"No space left.*kept"):
        record_in_blocks(tmp_path / "full.b4d", DEPTH)
    same(load(tmp_path / "full.b4d"), DEPTH[:20])


def test_memory_stays_flat(tmp_path):
    picture, held = RNG.integers(0, 5000, (60, 80)), []
    tracemalloc.start()
    with Recorder(tmp_path / "long.b4d") as writer:
        for frame in range(900):
            writer.append(DepthSequence(picture, times=[frame / 30]))
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held[-300:]) < max(held[:300]) + 200_000


def test_nothing_is_replaced_by_accident(tmp_path):
    save(DEPTH, path := tmp_path / "take.b4d")
    with pytest.raises(InputError, match="--force"):
        Recorder(path)
    Recorder(path, overwrite=True).close()
    save(load(path)[5:], path, overwrite=True)
    same(load(path), DEPTH[5:])
    with Recorder(tmp_path / "order.b4d") as writer, pytest.raises(InputError, match="in order"):
        writer.append(BODY[1])
        writer.append(BODY[0])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"time,x\n1,2\n3,4", "not a body4d"),
        (blocks.START.pack(blocks.MAGIC, 3), "newer"),
        (blocks.START.pack(blocks.MAGIC, 1) + blocks.MARK, "before its first frame"),
        (blocks.START.pack(blocks.MAGIC, 1) + blocks.block({"stream": 1}, []), "did not write"),
        (
            blocks.START.pack(blocks.MAGIC, 1) + blocks.block({"stream": {"shapes": {"a": []}}, "frames": 2**40}, []),
            "limit",
        ),
    ],
)
def test_other_bytes_are_refused_with_the_cause(tmp_path, data, cause):
    (tmp_path / "bad.b4d").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "bad.b4d")
