import threading
from contextlib import closing
from itertools import count

import pytest

from sensors._runtime.threads import prefetched, run_side_by_side

pytestmark = pytest.mark.usefixtures("two_threads")


@pytest.fixture
def two_threads(monkeypatch):
    monkeypatch.setenv("BODY4D_THREADS", "2")


def test_prefetched_items_keep_their_order_and_an_error_comes_in_its_turn():
    def made():
        yield from ([], None, threading.get_ident())
        raise KeyError

    items = prefetched(made())
    assert [next(items), next(items)] == [[], None] and next(items) != threading.get_ident()
    with pytest.raises(KeyError):
        next(items)


def test_prefetching_runs_only_a_few_items_ahead_and_stops_when_closed():
    numbers, threads = count(), threading.active_count()
    with closing(prefetched(numbers)) as items:
        assert next(items) == 0
    assert next(numbers) < 10 and threading.active_count() <= threads


def test_each_share_runs_once():
    done = []
    run_side_by_side(done.append, 3)
    assert sorted(done) == [0, 1, 2]
