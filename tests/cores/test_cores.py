import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from hilo_core import HiloError, Settings, cores, pipeline
from hilo_core.avatar.gltf import glb


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_steps_overlap_and_their_results_keep_their_order():
    meeting = threading.Barrier(2, timeout=30)
    assert cores.side_by_side(lambda: (meeting.wait(), "a")[1], lambda: (meeting.wait(), "b")[1]) == ("a", "b")
    assert cores.each(np.negative, range(9)) == list(range(0, -9, -1))


def test_nested_calls_end_though_they_outnumber_the_threads():
    sums = cores.each(lambda row: sum(cores.each(lambda column: row * column, range(20))), range(20))
    assert sums == [190 * row for row in range(20)]


def test_steps_still_run_once_the_pool_has_shut_down(monkeypatch):
    with ThreadPoolExecutor(1) as ended:
        monkeypatch.setattr(cores, "_helpers", ended)
    assert cores.side_by_side(int, lambda: cores.each(abs, [-1, -2])) == (0, [1, 2])


def test_a_refusal_in_the_second_step_reaches_the_caller():
    def refuse():
        raise HiloError("no surface")

    with pytest.raises(HiloError, match="no surface"):
        cores.side_by_side(int, refuse)


def test_the_last_caller_to_leave_gives_blas_its_threads_back():
    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), cores.serial_blas(), cores.serial_blas()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() <= {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before


def test_the_avatar_does_not_depend_on_how_many_steps_overlap(example_fit, example_avatar, monkeypatch):
    wanted = glb(example_avatar.character, "person")
    with ThreadPoolExecutor(7) as many:
        monkeypatch.setattr(cores, "_helpers", many)
        assert glb(pipeline.build(example_fit, Settings(quality="draft")).character, "person") == wanted
