"""Real A3C, with spawned workers."""

import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

from config.errors import TrainingError
from tests.kit.market import write_market
from tests.kit.timing import SIGNAL_SETTINGS, fit, write_signal
from tests.training.test_timing import PLAIN, agreement

ASYNCHRONOUS = {"a3c.deterministic": False, "a3c.workers": 2}


def test_workers_in_processes_teach_the_shared_network(store):
    write_signal(store, 0.004)
    alive = []
    fitted, market = fit(
        store,
        PLAIN | ASYNCHRONOUS,
        settings=SIGNAL_SETTINGS,
        on_progress=lambda *_: alive.append(len(multiprocessing.active_children())),
    )
    assert agreement(fitted.policy, market) > 0.95
    assert set(alive) == {2}
    assert not multiprocessing.active_children()


def test_a_dead_worker_ends_the_run_and_the_other_worker(store):
    write_signal(store, 0.004)

    def kill_one(what, done, total):
        if done == 1:
            multiprocessing.active_children()[0].kill()

    with pytest.raises(TrainingError, match="worker died"):
        fit(store, PLAIN | ASYNCHRONOUS, settings=SIGNAL_SETTINGS, on_progress=kill_one)
    assert not multiprocessing.active_children()


def test_ctrl_c_leaves_no_traceback_no_worker_and_no_policy(home, store):
    write_market(store, ["^GSPC"])
    command = [sys.executable, "-m", "cli", "--home", home.root, "train", "paper-a3c"]
    command += ["--set=forecast=false", "--set=a3c.workers=2", "--set=a3c.episodes=1000000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as run:
        assert run.stderr.readline().startswith("Training: 0/")
        os.killpg(run.pid, signal.SIGINT)  # as a terminal does
        rest = run.stderr.read()  # ends only once every process has let go of the pipe
    assert (run.returncode, "Traceback" in rest) == (130, False)
    assert not home.policies.exists()
