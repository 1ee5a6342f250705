import os
import signal

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from evolution import open_workers


def test_workers_keep_order_and_use_one_thread_each():
    def job(number):
        np.ones((9, 9)) @ np.ones((9, 9))
        return number, os.getpid(), {pool["num_threads"] for pool in threadpool_info()}

    with open_workers(2) as workers:
        numbers, pids, threads = zip(*workers.map(job, [(n,) for n in range(6)]), strict=True)
    assert numbers == tuple(range(6))
    assert os.getpid() not in pids
    assert threads == ({1},) * 6


def test_a_dead_worker_is_replaced_but_not_for_ever(tmp_path):
    def die_once(marker):
        if not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return "done"

    with open_workers(2) as workers:
        assert workers.map(die_once, [(tmp_path / "died",)] * 3) == ["done"] * 3
        with pytest.raises(ChildProcessError, match="died 3 times"):
            workers.map(os._exit, [(1,)])
