import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest
from filelock import FileLock

from bot.service.child import Child, ChildError, Stop, StoppedError
from bot.service.lock import is_running, only_instance
from config.errors import KetfolioError
from config.settings import load_settings


@pytest.fixture
def stop():
    return Stop(grace_seconds=0.1)


@pytest.fixture
def child(home, stop):
    with Child(home, stop) as child:
        yield child


def test_runs_share_a_process_that_ends_with_the_block(home, stop):
    with Child(home, stop) as child:
        first, second = child.run(os.getpid, 120), child.run(os.getpid, 120)
    assert first == second != os.getpid()
    with pytest.raises(ProcessLookupError):
        os.kill(first, 0)


def test_hung_work_is_killed_at_its_deadline_and_the_next_run_starts_afresh(child):
    hung = child.run(os.getpid, 120)
    with pytest.raises(ChildError, match="deadline"):
        child.run(partial(time.sleep, 600), 0.1)
    with pytest.raises(ProcessLookupError):
        os.kill(hung, 0)
    assert child.run(os.getpid, 120) != hung


def test_a_death_is_told_from_an_expected_failure(child, home):
    with pytest.raises(ChildError, match="killed by signal 9"):
        child.run(partial(signal.raise_signal, signal.SIGKILL), 120)
    home.root.mkdir()
    home.settings_file.write_text("lable = 'x'")
    with pytest.raises(ChildError, match=r"Did you mean label\?$"):
        child.run(partial(load_settings, home), 120)


def test_a_crash_is_logged_without_secrets(child, monkeypatch, capfd):
    monkeypatch.setenv("FRED_API_KEY", "hush-hush")
    with pytest.raises(ChildError, match=r"ValueError.*\*\*\*.*This is a bug"):
        child.run(partial(int, "hush-hush"), 120)
    log = capfd.readouterr().err
    assert "Traceback" in log and "hush-hush" not in log


def test_a_stop_cuts_work_short_without_calling_it_a_failure(child, stop):
    child.run(os.getpid, 120)
    threading.Timer(0.05, stop.request).start()
    with pytest.raises(StoppedError):
        child.run(partial(time.sleep, 600), 600)
    with pytest.raises(StoppedError):
        child.run(os.getpid, 120)


def hold(path):
    with FileLock(path):
        print("holding", flush=True)
        time.sleep(600)


def test_a_killed_service_leaves_neither_its_child_nor_its_lock(home, tmp_path):
    script = f"""
import sys, functools, pathlib
from {__name__} import Child, Stop, hold, only_instance
from config.home import Home
home = Home(pathlib.Path(sys.argv[1]))
with only_instance(home):
    Child(home, Stop()).run(functools.partial(hold, sys.argv[2]), 600)
"""
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", script, home.root, tmp_path / "held"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as service:
        try:
            assert service.stdout.readline() == b"holding\n"
            assert is_running(home)
            with pytest.raises(KetfolioError, match="Another"), only_instance(home):
                pass
        finally:
            service.kill()
    with FileLock(tmp_path / "held", timeout=60):
        assert not is_running(home)
